//! Files as people really save them give the same result as clean ones.

use crate::support::*;

type Saver = fn(&str) -> Vec<u8>;

const SAVERS: [(&str, Saver); 6] = [
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("both, with no final newline", |text| {
        format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into()
    }),
    ("blank lines first", |text| format!("\n\n{text}").into()),
    ("tabs", |text| {
        text.replace(": ", ":\t")
            .replace(" = ", "\t=\t")
            .replace("\n  ", "\n\t")
            .into()
    }),
    ("spaces at line ends", |text| {
        text.replace('\n', "  \n").into()
    }),
];

/// What skillpm understood of a project and of the package in it.
fn understanding(save: Saver, rename: fn(&str) -> String) -> Value {
    let world = World::new();
    let files = [
        marketplace(json!([{"name": "kit", "source": "./kit"}])),
        file(
            "kit/.claude-plugin/plugin.json",
            "{\n  \"name\": \"kit\",\n  \"version\": \"1.0.0\"\n}\n",
        ),
        file(
            "kit/skillpm.toml",
            "[slots.judge]\ndescription = \"Judges\"\n",
        ),
        file(
            "kit/skills/確認/SKILL.md",
            agent_text("確認", "context: fork\nagent: judge", "本文"),
        ),
        file(
            "kit/agents/審査.md",
            agent_text("審査", "tools:\n  - Read\n  - Grep", "本文"),
        ),
    ];
    for (path, text) in files {
        world.write(
            &format!(
                "../market/{}",
                if path.starts_with("kit/") {
                    rename(&path)
                } else {
                    path
                }
            ),
            save(&text),
        );
    }
    let url = world.commit("../market", &[]);
    world.write(
        "skillpm.toml",
        save(&format!(
            "# ours\n[dependencies]\nkit = {{ git = \"{url}\" }}\n"
        )),
    );
    world
        .write(
            ".claude/agents/mine.md",
            save(&agent_text("mine", "tools: Read", "x")),
        )
        .write("CLAUDE.md", save("- judge -> mine\n\nKEPT\n"));
    world.ok("import");
    world.ok("check");
    world.read("CLAUDE.md").has("KEPT");
    world.read("skillpm.toml").has("# ours");
    let info = world.ok("info kit --json").json();
    let described = |it: &Value| json!([it["name"], it["kind"], it["description"], it["tools"]]);
    json!([
        info["version"],
        info["slots"],
        info["definitions"]
            .as_array()
            .unwrap()
            .iter()
            .map(described)
            .collect::<Value>()
    ])
}

#[test]
fn however_the_files_are_saved_they_mean_the_same() {
    let clean = understanding(|text| text.into(), str::to_owned);
    assert_eq!(
        json!([clean[1][0]["bound_to"], clean[2][1]]),
        json!(["mine", ["審査", "agent", "About 審査.", ["Read", "Grep"]]])
    );
    for (name, save) in SAVERS {
        assert_eq!(understanding(save, str::to_owned), clean, "{name}");
    }
    let recased = |path: &str| {
        path.replace("SKILL.md", "skill.md")
            .replace("agents/", "Agents/")
            .replace("plugin.json", "Plugin.json")
            .replace("審査.md", "審査.MD")
    };
    assert_eq!(understanding(|text| text.into(), recased), clean);
}

#[test]
fn each_spelling_of_a_list_and_a_hash_in_a_description_are_read_whole() {
    let spellings = [
        "tools: Read, Grep",
        "tools: Read Grep",
        "tools: [Read, Grep]",
        "tools: \"Read,Grep\"",
        "tools:\n- Read\n- Grep",
        "Tools: Read、Grep",
        "tools: ['Read', \"Grep\"]",
    ];
    let agents = spellings.iter().enumerate().map(|(n, tools)| {
        file(
            &format!("agents/a{n}.md"),
            format!("---\nname: a{n}\ndescription: Fixes issue #1: fast\n{tools}\n---\nx"),
        )
    });
    let world = World::with(&agents.collect::<Vec<_>>());
    let info = world.ok("info kit --json").json();
    for (n, spelling) in spellings.iter().enumerate() {
        assert_eq!(
            json!([
                info["definitions"][n]["description"],
                info["definitions"][n]["tools"]
            ]),
            json!(["Fixes issue #1: fast", ["Read", "Grep"]]),
            "{spelling}"
        );
    }
    world
        .read(".claude/skills/kit/agents/a0.md")
        .has("\"Fixes issue #1: fast\"");
}

#[test]
fn a_file_in_another_encoding_is_read_or_named() {
    let world = World::new();
    let utf16: Vec<u8> = format!("\u{feff}{}", agent_text("wide", "tools: Read", "x"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    world
        .write("../kit/agents/wide.md", utf16)
        .ok("install ../kit");
    world
        .read(".claude/skills/kit/agents/wide.md")
        .has("tools: Read");
    world
        .write("../kit/agents/old.md", b"caf\xe9")
        .ok("install")
        .has("`agents/old.md` is not UTF-8");
    world
        .write("../kit/agents/old.md", "---\rtools: Read\r---\rx\r")
        .ok("install")
        .has("CR alone");
}

/// The agent `name`, limited to `Read`, saved as Latin-1.
fn latin1_agent(name: &str, header: &str) -> Vec<u8> {
    agent_text(name, &format!("tools: Read\n{header}"), "caf\u{e9}")
        .chars()
        .map(|c| c as u8)
        .collect()
}

/// 確認, saved as Shift-JIS.
const SHIFT_JIS: &[u8] = b"\x8a\x6d\x94\x46";

fn ask_hook(world: &World, agent: &str) -> String {
    let event = json!({"tool_name": "Agent", "cwd": world.project, "tool_input": model::to(agent)});
    world.feed("hook", &event.to_string()).exits(0).out
}

#[test]
fn an_unreadable_file_of_a_package_costs_that_file_alone() {
    let world = World::new();
    world.write_all("../kit", &kit());
    world
        .write("../kit/commands/old.md", SHIFT_JIS)
        .write("../kit/agents/aged.md", latin1_agent("aged", ""));

    let installed = world.ok("install ../kit");
    assert_eq!(
        installed
            .err
            .matches("in `kit`, `commands/old.md` is not UTF-8")
            .count(),
        1
    );
    for command in [
        "install",
        "check",
        "list",
        "info kit",
        "why flow",
        "run flow --dry-run",
    ] {
        world
            .ok(command)
            .has("`commands/old.md` is not UTF-8")
            .has("`agents/aged.md` is not UTF-8");
    }
    let listed = &world.ok("list --json").json()["packages"][0];
    assert_eq!(
        [&listed["agents"], &listed["commands"]],
        [&json!(["reviewer"]), &json!([])]
    );
}

#[test]
fn an_agent_that_cannot_be_read_reaches_no_client() {
    let text = agent_text("aged", "tools: Read", "x");
    let unmarked_utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        latin1_agent("aged", ""),
        text.replace('\n', "\r").into(),
        unmarked_utf16,
    ] {
        let world = World::new();
        world.write(
            "skillpm.toml",
            "project.hosts = [\"claude\", \"codex\", \"opencode\", \"gemini\"]\n",
        );
        world
            .write_all("../kit", &kit())
            .write("../kit/agents/aged.md", bytes);
        world
            .ok("install ../kit")
            .has("the agent `aged` is left out");
        world
            .tree(".")
            .into_keys()
            .collect::<Vec<_>>()
            .join("\n")
            .has("reviewer.md")
            .lacks("aged");
    }
}

#[test]
fn an_unreadable_file_of_a_scopes_own_stops_no_command() {
    let huge_header = agent_text("old", &format!("x: {}", "y".repeat(70_000)), "x").into_bytes();
    for (path, bytes, cause) in [
        (
            ".claude/commands/old.md",
            SHIFT_JIS.to_vec(),
            "commands/old.md` is not UTF-8",
        ),
        (
            "~/.claude/agents/old.md",
            latin1_agent("old", ""),
            "agents/old.md` is not UTF-8",
        ),
        (
            ".claude/skills/old/SKILL.md",
            vec![b'x'; 3 << 20],
            "SKILL.md` is over the limit of 2 MiB",
        ),
        (
            ".claude/agents/old.md",
            huge_header,
            "old.md` is over the limit of 64 KiB",
        ),
    ] {
        let world = World::with(&kit()).using(&Model::new(|_| say("done")));
        world
            .write(path, bytes)
            .own_agent("mine", "", "x")
            .ok("override reviewer mine");
        for command in [
            "check",
            "list",
            "why reviewer",
            "run flow",
            "graph",
            "trust --list",
        ] {
            world.ok(command).has(cause);
        }
        for command in ["info kit", "update"] {
            world.ok(command);
        }
        ask_hook(&world, "kit:reviewer").has("\"subagent_type\":\"mine\"");
        world.ok("remove kit");
    }
}

#[cfg(unix)]
#[test]
fn a_file_of_the_projects_own_that_cannot_be_opened_is_named() {
    let world = World::with(&kit());
    world
        .own_agent("mine", "", "x")
        .write(".claude/skills/knot/notes.txt", "x");
    std::os::unix::fs::symlink("knot.md", world.path(".claude/agents/knot.md")).unwrap();
    std::os::unix::fs::symlink("SKILL.md", world.path(".claude/skills/knot/SKILL.md")).unwrap();
    world
        .ok("check")
        .has("`.claude/agents/knot.md` cannot be read")
        .has("knot/SKILL.md` cannot be read");
}

#[test]
fn a_name_that_an_unreadable_file_of_the_project_takes_never_falls_back_to_the_packages() {
    let slot = package("kit", "1.0.0", "[slots.reviewer]\ndiscover = \"flow\"");
    for (name, header, rules) in [
        ("reviewer", "", ""),
        ("mine", "", "[overrides]\nreviewer = \"mine\"\n"),
        ("mine", "skills: ref-flow", ""),
    ] {
        let world = World::with(&[kit(), vec![slot.clone()]].concat());
        world
            .write(".claude/agents/saved.md", latin1_agent(name, header))
            .append("skillpm.toml", rules);
        let cause = "`.claude/agents/saved.md` is not UTF-8";

        world.ok("install").has(cause);
        world
            .read(".claude/skills/kit/agents/reviewer.md")
            .lacks("IDENTITY=plugin");
        world
            .fails("check")
            .has("error: `kit` calls the agent `reviewer`, but its definition cannot be read");
        world.refuses("run flow").has(cause);
        ask_hook(&world, "kit:reviewer").has("\"deny\"").has(cause);
    }
}

/// `kit`, whose `reviewer` cannot be read, beside a package and a user who each have a `reviewer` too.
fn with_unreadable_reviewer() -> World {
    let world = World::new();
    world
        .write_all("../kit", &kit())
        .write("../kit/agents/reviewer.md", latin1_agent("reviewer", ""));
    world.write_all("../other", &[agent("reviewer", "", "IDENTITY=other")]);
    world
        .write_all("~/.claude", &[agent("reviewer", "", "IDENTITY=user")])
        .ok("install ../kit ../other");
    world
}

#[test]
fn a_name_that_an_unreadable_file_of_a_package_has_never_falls_back_to_another() {
    let world = with_unreadable_reviewer();
    let cause = "cannot be read: in `kit`, `agents/reviewer.md` is not UTF-8";
    world.fails("check").has(cause);
    world.refuses("run flow").has(cause);
    world.refuses("run kit:reviewer").has(cause);
    assert_eq!(world.winner("kit:reviewer"), "nothing");
    ask_hook(&world, "kit:reviewer").has("\"deny\"").has(cause);
}

#[test]
fn an_override_takes_the_place_of_a_packages_unreadable_file() {
    let world = with_unreadable_reviewer();
    world
        .own_agent("mine", "", "IDENTITY=mine")
        .ok("override kit:reviewer mine");
    world
        .read(".claude/skills/kit/agents/reviewer.md")
        .has("name: reviewer")
        .has("IDENTITY=mine");
    world.ok("check");
}

#[test]
fn disabling_an_unreadable_definition_ends_its_warning() {
    let world = World::new();
    world
        .write_all("../kit", &kit())
        .write("../kit/commands/old.md", SHIFT_JIS)
        .ok("install ../kit");
    world.ok("disable kit:old");
    world.ok("check").lacks("warning");
}

#[test]
fn the_hook_lets_a_call_to_another_plugin_pass_an_unreadable_namesake() {
    let world = World::with(&kit());
    world.write(".claude/agents/aged.md", latin1_agent("aged", ""));
    assert_eq!(ask_hook(&world, "stranger:aged"), "");
}
