//! With `require-review`, no command writes or runs an unreviewed digest.

use super::*;

/// A project that requires reviews and has no package, and the URL of the unreviewed `kit`.
fn requiring() -> (World, String) {
    let world = World::new();
    require_review(&world);
    let url = world.commit("../kit", &kit());
    (world, url)
}

/// A project that installed `kit`, and only then came to require reviews.
fn with_unreviewed_kit() -> World {
    let world = World::with(&kit_with(&[file("notes.md", "x"), eval_case()]));
    require_review(&world);
    world
}

/// A project that requires reviews, and has `kit`, which is approved.
fn with_approved_kit() -> World {
    let world = with_unreviewed_kit();
    review(&world, &world.url("../kit"), "approve");
    world
}

#[test]
fn an_approved_package_is_installed_checked_and_run() {
    let (world, url) = requiring();
    review(&world, &url, "approve");
    world.ok(&format!("install {url}"));
    world.ok("check");
    world.using(&Model::saying("done")).ok("run -p go");
}

#[test]
fn no_flag_installs_an_unreviewed_package() {
    let (world, url) = requiring();
    for flags in [
        "",
        "--force",
        "--yes",
        "--as other",
        "--only flow",
        "--dry-run",
    ] {
        assert_stopped(&world, &format!("install {url} {flags}"), UNREVIEWED);
    }
}

#[test]
fn an_approval_holds_under_another_name() {
    let (world, url) = requiring();
    review(&world, &url, "approve");
    world.ok(&format!("install {url} --as other"));
}

#[test]
fn an_approval_does_not_cover_what_a_marketplace_entry_adds_later() {
    let (world, _) = requiring();
    let listing = |entry: Value| [marketplace(json!([entry]))];
    world.write_all("../market/kit", &kit());
    let url = world.commit(
        "../market",
        &listing(json!({"name": "kit", "source": "./kit"})),
    );
    review(&world, &url, "approve");
    world.ok(&format!("install {url}"));

    let servers = json!({"late": {"command": "true"}});
    let entry = json!({"name": "kit", "source": "./kit", "strict": false, "mcpServers": servers});
    world.commit("../market", &listing(entry));
    assert_stopped(&world, "update --yes", "another marketplace entry");
}

#[test]
fn a_dependency_needs_a_review_of_its_own() {
    let (world, _) = requiring();
    publish(&world, "lib", "1.0.0", "");
    publish(&world, "app", "1.0.0", "lib = \"1\"");
    world.ok("registry add acme ../registry");
    review(&world, "app", "approve");
    assert_stopped(&world, "install app --yes", "`lib` v1.0.0 has no review");
}

#[test]
fn a_lock_is_not_restored() {
    let world = with_unreviewed_kit();
    world.delete(".claude");
    for arguments in ["install", "install --locked", "install --offline --force"] {
        assert_stopped(&world, arguments, UNREVIEWED);
    }
}

#[test]
fn an_install_with_nothing_to_do_notices_a_withdrawn_approval() {
    let world = with_approved_kit();
    world.ok("install");
    world.delete(REVIEWS);
    assert_stopped(&world, "install", UNREVIEWED);
}

#[test]
fn an_install_with_nothing_to_do_notices_a_new_policy() {
    let world = under(&World::with(&kit()), "");
    world.ok("install");
    under(&world, "require-review = true");
    assert_stopped(&world, "install", UNREVIEWED);
}

#[test]
fn an_update_is_shown_and_not_made() {
    let world = with_approved_kit();
    world.commit("../kit", &[plugin("kit", "1.1.0")]);
    assert_stopped(&world, "update --yes", UNREVIEWED);
    assert_stopped(&world, "update --latest --yes", UNREVIEWED);
    world.ok("outdated").stdout_has("1.1.0");
}

#[test]
fn check_fails() {
    with_unreviewed_kit().fails("check").stderr_has(UNREVIEWED);
}

#[test]
fn no_kind_of_run_starts() {
    let world = with_unreviewed_kit();
    for flags in ["", "--trust", "--only kit", "--locked", "--dry-run"] {
        assert_stopped(&world, &format!("run -p go {flags}"), UNREVIEWED);
    }
}

#[test]
fn claude_code_is_not_started() {
    // If the gate let it through, there would be no client to find.
    let world = with_unreviewed_kit().env("PATH", "/nowhere");
    assert_stopped(&world, "run flow --via claude --trust", UNREVIEWED);
}

#[test]
fn claude_code_is_not_started_on_the_files_of_an_earlier_release() {
    let world = World::with(&kit());
    let earlier = world.tree(".claude/skills/kit");
    let url = world.commit("../kit", &[skill("flow", "", "A second release.")]);
    world.ok("update");
    review(&world, &url, "approve");
    require_review(&world);

    // As after a pull where the files are not committed. The edit keeps a run from replacing them.
    for (path, text) in earlier.iter().filter(|(_, text)| !text.is_empty()) {
        world.write(&format!(".claude/skills/kit/{path}"), text);
    }
    let world = world
        .append(INSTALLED_FLOW, "An edit.\n")
        .env("PATH", "/nowhere");
    assert_stopped(
        &world,
        "run flow --via claude --trust",
        "not the reviewed ones",
    );
}

#[test]
fn a_run_from_a_commit_takes_its_reviews_from_that_commit() {
    let world = with_unreviewed_kit();
    world.commit(".", &[]);
    review(&world, &world.url("../kit"), "approve");
    assert_stopped(&world, "run -p go --config-from HEAD", UNREVIEWED);

    world.commit(".", &[]);
    let world = world.delete(REVIEWS).using(&Model::saying("done"));
    world.ok("run -p go --config-from HEAD");
}

#[test]
fn nothing_is_copied_out_of_an_unreviewed_package() {
    let world = with_unreviewed_kit();
    for arguments in [
        "eject reviewer",
        "override reviewer mine",
        "override kit:notes.md mine.md",
    ] {
        assert_stopped(&world, arguments, UNREVIEWED);
    }
}

#[test]
fn no_other_change_writes_its_files_again() {
    let world = with_unreviewed_kit();
    world.append(INSTALLED_FLOW, "An edit.\n");
    assert_stopped(&world, &format!("patch {INSTALLED_FLOW}"), UNREVIEWED);
    assert_stopped(&world, "disable flow --force", UNREVIEWED);
}

#[test]
fn nothing_is_imported() {
    let (world, _) = requiring();
    let listing = marketplace(json!([{"name": "kit", "source": "./"}]));
    world.commit("../acme/kit", &kit_with(&[listing]));
    let settings = json!({
        "extraKnownMarketplaces": {"acme": {"source": {"source": "github", "repo": "acme/kit"}}},
        "enabledPlugins": {"kit@acme": true},
    });
    world
        .mirror_github()
        .write_json(".claude/settings.json", &settings);
    assert_stopped(&world, "import --yes", UNREVIEWED);
}

#[test]
fn a_policy_holds_in_the_user_scope() {
    let world = under(&World::new(), "require-review = true");
    let url = world.commit("../kit", &kit());
    assert_stopped(&world, &format!("install -g {url} --yes"), UNREVIEWED);

    world.ok(&format!("vet -g {url} --approve"));
    world.ok(&format!("install -g {url}"));
}

#[test]
fn under_a_policy_the_users_packages_are_neither_run_nor_copied() {
    let world = World::new();
    world.ok(&format!("install -g {}", world.commit("../kit", &kit())));
    let world = under(&world, "require-review = true");
    assert_stopped(&world, "run -p go --trust", UNREVIEWED);
    assert_stopped(&world, "override reviewer mine", UNREVIEWED);
}

#[test]
fn an_eval_does_not_run_the_candidate() {
    assert_stopped(&with_unreviewed_kit(), "eval kit", UNREVIEWED);
}

#[test]
fn an_eval_does_not_run_an_update() {
    let world = with_approved_kit();
    world.commit("../kit", &[plugin("kit", "1.1.0")]);
    assert_stopped(&world, "eval kit --update", UNREVIEWED);
}

#[test]
fn an_eval_does_not_run_a_commit_from_before_reviews_were_required() {
    let world = World::with(&kit_with(&[eval_case()]));
    world.commit(".", &[]);
    let url = world.commit("../kit", &[plugin("kit", "1.1.0")]);
    world.ok("update");
    review(&world, &url, "approve");
    require_review(&world);
    assert_stopped(
        &world,
        "eval kit --against HEAD",
        "in the baseline: `kit` v1.0.0",
    );
}

#[test]
fn an_exemption_holds_for_todays_digest_only() {
    let world = with_unreviewed_kit();
    world.ok("vet --exempt");
    world.ok("check");
    world.commit("../kit", &[plugin("kit", "1.1.0")]);
    assert_stopped(&world, "update --yes", UNREVIEWED);
}

#[test]
fn a_live_folder_and_a_built_in_package_need_no_review() {
    let (world, _) = requiring();
    world.write_all("own", &kit());
    world.ok("install ./own pr-review");
    world.ok("check");
}

#[test]
fn a_folder_outside_the_repository_is_not_the_projects_own() {
    let (world, _) = requiring();
    assert_stopped(&world, "install ../kit --yes", "outside the repository");

    let world = World::new();
    world.write_all("../kit", &kit());
    world.ok("install ../kit");
    let world = under(&world, "require-review = true");
    for arguments in ["install", "check", "run -p go", "install -g ../kit"] {
        assert_stopped(&world, arguments, "outside the repository");
    }
    world.ok("remove kit");
}

#[test]
fn a_run_leaves_out_the_users_packages_until_the_project_approves_them() {
    let (world, url) = requiring();
    world.ok(&format!("install -g {url}"));
    let world = world.using(&Model::saying("done"));
    world
        .ok("run -p go")
        .stderr_has("`kit` of the user scope is left out");
    world.fails("run flow --dry-run");
    assert_stopped(
        &world.env("PATH", "/nowhere"),
        "run -p go --via claude",
        "Claude Code would load `kit`",
    );

    review(&world, &url, "approve");
    world.ok("run flow --dry-run").never_says("left out");
}

#[test]
fn the_hint_leads_to_the_release_past_a_tag() {
    let (world, url) = requiring();
    world.git("../kit", "tag v1.0.0");
    review(&world, &url, "approve");
    world.ok(&format!("install '{url}#v1.0.0'"));
    world.commit("../kit", &[plugin("kit", "2.0.0")]);
    world.git("../kit", "tag v2.0.0");

    let command = "vet kit --update --latest";
    assert_stopped(&world, "update --latest --yes", command);
    world.ok("update --reviewed").stderr_has(command);
    world
        .ok(&format!("{command} --approve"))
        .stderr_has("v2.0.0");
    world.ok("update --latest --yes");
}

#[test]
fn the_hint_names_what_was_typed_or_what_the_manifest_has() {
    let (world, url) = requiring();
    assert_stopped(&world, &format!("install {url}"), &format!("vet {url}`"));

    world.append(
        "skillpm.toml",
        &format!("[dependencies]\nkit = {{ git = \"{url}\" }}\n"),
    );
    assert_stopped(&world, "install", "vet kit --update`");
    world.ok("vet").stderr_has("not yet in the lock");
    world.run("vet kit").exits(3).stderr_has(UNREVIEWED);
    world.ok("vet kit --update --approve");
    world.ok("install");
}

#[test]
fn an_eval_runs_nothing_that_a_policy_forbids() {
    let server = mcp_servers(json!({"s": {"command": "npx", "args": ["tool"]}}));
    let world = World::new();
    let url = world.commit(
        "../kit",
        &kit_with(&[eval_case(), server, hook("Stop", "true")]),
    );
    world.ok(&format!("install {url} --yes"));
    for key in ["forbid-escapes", "forbid-hooks", "forbid-servers"] {
        let world = under(&world, &format!("{key} = true"));
        assert_stopped(&world, "eval kit --trust", "`policy.toml` forbids");
    }
}
