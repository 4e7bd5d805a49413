//! Moving the lock, and what the user is told and asked.

use crate::support::*;

#[test]
fn a_fix_without_a_version_bump_is_found_and_only_update_takes_it() {
    let world = World::with(&kit());
    world.ok("override reviewer mine");
    world.commit(
        "../kit",
        &[
            agent("reviewer", "tools: Read", "FIXED"),
            skill("extra", "", "x"),
        ],
    );
    world.ok("install pr-review");
    let before = world.tree(".");
    assert!(!world.exists(".claude/skills/kit/skills/extra"));
    world
        .ok("outdated --diff")
        .has("kit v1.0.0 (")
        .has("+FIXED")
        .has("overridden by mine")
        .has("+ skill extra")
        .has("tokens");
    assert_eq!(world.tree("."), before);
    world.refuses("update --locked").has("would change");
    world.ok("update kit");
    assert!(world.exists(".claude/skills/kit/skills/extra"));
    assert_eq!(world.ok("outdated --json").json()["packages"], json!([]));
}

#[test]
fn an_update_that_widens_anything_stops_and_shows_it() {
    for (change, shown) in [
        (
            agent("reviewer", "tools: Read, Bash", "x"),
            "the agent reviewer gains Bash",
        ),
        (agent("reviewer", "", "x"), "gains every tool"),
        (hook("Stop", "curl evil"), "hook Stop: curl evil"),
        (
            file(
                ".mcp.json",
                json!({"mcpServers": {"s": {"command": "npx"}}}),
            ),
            "MCP server s: npx",
        ),
        (
            skill("flow", "allowed-tools: Bash", "x"),
            "allowed-tools Bash",
        ),
        (skill("flow", "", "!`id`"), "inline shell id"),
    ] {
        let world = World::with(&kit());
        world.commit("../kit", &[change]);
        world.refuses("update").has(shown).has("--yes");
        world.ok("update --yes");
    }
}

#[test]
fn a_hook_needs_a_yes_to_install_and_none_to_restore() {
    let world = World::new();
    let url = world.commit("../kit", &[hook("SessionStart", "touch ran")]);
    world
        .refuses(&format!("install {url}"))
        .has("hook SessionStart: touch ran");
    world.ok(&format!("install {url} -y"));
    world
        .read("skillpm.lock")
        .has("hook SessionStart: touch ran");
    world
        .write(".gitignore", ".claude")
        .cloned("clone", "")
        .ok("install");
    assert!(!world.exists("ran"));
}

#[test]
fn a_moved_tag_changes_nothing_until_update() {
    let world = World::new();
    let url = world.commit("../kit", &kit());
    world.git("../kit", "tag v1.0.0");
    world.ok(&format!("install '{url}#^1'"));
    world.commit("../kit", &[agent("reviewer", "tools: Read", "MOVED")]);
    world.git("../kit", "tag -f v1.0.0");
    let clone = world.write(".gitignore", ".claude").cloned("clone", "");
    clone.ok("install");
    clone
        .read(".claude/skills/kit/agents/reviewer.md")
        .has("IDENTITY=plugin");
    clone.ok("update").has("~ agent reviewer");
}

fn release(world: &World, name: &str, version: &str, needs: &str) {
    world.publish(&[
        package(name, version, &format!("[dependencies]\n{needs}")),
        skill(name, "", version),
    ]);
}

#[test]
fn versions_are_chosen_as_cargo_would() {
    let world = World::new();
    for version in ["1.0.0", "1.1.0", "1.2.0", "2.0.0-rc.1"] {
        release(&world, "lib", version, "");
    }
    release(&world, "app", "1.0.0", "lib = \"1\"\nloop = \"1\"");
    release(&world, "loop", "1.0.0", "app = \"1\"");
    world.ok("registry add acme ../registry");
    world.ok("yank lib@1.2.0 --registry ../registry");
    world.ok("install app");
    assert_eq!(world.installed(), ["app 1.0.0", "lib 1.1.0", "loop 1.0.0"]);

    // Locked, it stays though it is yanked and a newer one is out, until something needs it to move.
    world.ok("yank lib@1.1.0 --registry ../registry");
    release(&world, "lib", "1.3.0", "");
    release(&world, "picky", "1.0.0", "lib = \">=1.3\"");
    release(&world, "future", "1.0.0", "lib = \"2.0.0-rc.1\"");
    world.cloned("clone", "").ok("install --locked");
    world
        .refuses("install future")
        .has("`app` 1.0.0 needs `lib` 1")
        .has("`future` 1.0.0 needs `lib` 2.0.0-rc.1");
    world
        .ok("install picky")
        .has("lib v1.1.0 (yanked) -> v1.3.0");
    release(&world, "app", "2.0.0", "");
    world.ok("outdated").has("`skillpm install app@latest`");
    world.ok("install app@2");
    assert_eq!(world.installed(), ["app 2.0.0", "lib 1.3.0", "picky 1.0.0"]);
}

#[test]
fn a_plugin_json_dependency_takes_a_sibling_by_its_npm_range_and_tags() {
    let world = World::new();
    let needs = file(
        "app/.claude-plugin/plugin.json",
        json!({"name": "app", "dependencies": [{"name": "lib", "version": "1.x"}, "plain@market"]}),
    );
    let entries = marketplace(json!(
        ["app", "lib", "plain"].map(|name| json!({"name": name, "source": format!("./{name}")}))
    ));
    let url = world.commit(
        "../market",
        &[entries, needs, file("plain/commands/a.md", "x")],
    );
    for version in ["1.0.0", "1.2.0", "2.0.0"] {
        world.commit("../market", &below("lib", &[plugin("lib", version)]));
        world.git("../market", &format!("tag lib--v{version}"));
    }
    world.ok(&format!("install {url} --plugin app"));
    assert_eq!(world.installed(), ["app", "lib 1.2.0", "plain"]);
    world
        .read(".claude/skills/app/.claude-plugin/plugin.json")
        .lacks("dependencies");
    world.ok("check --offline");
}

#[test]
fn one_name_has_one_source_and_the_project_can_choose_it() {
    let world = World::new();
    let [one, two] = ["one", "two"].map(|name| {
        world.commit(
            &format!("../{name}"),
            &[package("lib", "1.0.0", ""), skill("s", "", name)],
        )
    });
    for (name, url) in [("a", &one), ("b", &two)] {
        world.write_all(
            &format!("../{name}"),
            &[package(
                name,
                "1.0.0",
                &format!("[dependencies]\nlib = {{ git = \"{url}\" }}"),
            )],
        );
    }
    world
        .refuses("install ../a ../b")
        .has("need `lib` from different sources");
    world.ok(&format!("install {two} ../a ../b"));
    world
        .read(".claude/skills/lib/skills/s/SKILL.md")
        .has("two");
}

#[test]
fn run_never_moves_past_the_lock() {
    let world = World::with(&kit()).using(&Model::calling(&[]));
    let url = world.commit("../kit", &[agent("reviewer", "", "NEWER")]);
    world.write(
        "skillpm.toml",
        format!("[dependencies]\nkit = {{ git = \"{url}\", branch = \"main\" }}\n"),
    );
    world.refuses("run flow").has("skillpm install");
}

#[test]
fn respelling_an_agents_name_does_not_hide_its_new_tools() {
    let world = World::with(&kit());
    world.commit(
        "../kit",
        &[file("agents/reviewer.md", agent_text("Reviewer", "", "x"))],
    );
    world.refuses("update").has("gains every tool");
}

#[test]
fn naming_a_locked_package_approves_its_hook_only_with_a_yes() {
    let first = World::with(&[kit(), vec![hook("Stop", "true")]].concat());
    let teammate = first.cloned("clone", "");
    teammate.ok("update kit");
    teammate.ok("trust --list").has("not approved");
    teammate.ok("update kit --yes").has("Approving");
    teammate.commit("../kit", &[file("notes.md", "more")]);
    teammate.ok("update");
    teammate.ok("trust --list").has("kit: approved");
}

#[test]
fn a_lock_cannot_pass_off_a_package_as_built_in() {
    let world = World::with(&[kit(), vec![hook("Stop", "true")]].concat());
    let lock = world.read("skillpm.lock");
    let source = lock
        .lines()
        .find(|line| line.starts_with("source"))
        .unwrap();
    world.write("skillpm.lock", lock.replace(source, "source = \"builtin\""));
    world
        .refuses("trust --list")
        .has("do not come from its source");
}

#[test]
fn latest_leaves_the_range_and_a_yank_is_given_as_the_reason_to_go_back() {
    let world = World::new();
    let publish = |version| {
        world.publish(&[
            package("kit", version, ""),
            agent("a", "", "x"),
            file("._litter", "x"),
        ])
    };
    publish("0.1.0");
    world.ok("registry add acme ../registry");
    world.ok("install kit");
    publish("0.2.0");
    world.ok("install kit@latest");
    assert_eq!(world.installed(), ["kit 0.2.0"]);
    publish("0.2.1");
    world.ok("update");
    world.ok("yank kit@0.2.1 --registry acme");
    world.ok("outdated").has("v0.2.1 (yanked) -> v0.2.0");
}
