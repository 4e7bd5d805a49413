//! Which commit an address means: its branch, tag, range or hash.

use crate::support::*;

/// A world in which three hosts mirror `../acme/tools`, which has three versions and a skill in a
/// subfolder.
fn with_tools_repository() -> World {
    let world = World::new();
    world.commit(
        "../acme/tools",
        &kit_with(&below("extra/lint", &[skill("lint", "", "x")])),
    );
    world.git("../acme/tools", "tag v1.0.0");
    world.commit("../acme/tools", &[plugin("kit", "1.1.0")]);
    world.git("../acme/tools", "tag -a -m x kit--v1.1.0");
    world.git("../acme/tools", "branch feature/x");
    world.commit("../acme/tools", &[plugin("kit", "2.0.0")]);

    let over_ssh = "insteadOf = git@example.com:\ninsteadOf = ssh://git@example.com/\n";
    world.mirror_github().append("~/.gitconfig", over_ssh);
    world
}

#[test]
fn every_spelling_of_a_git_source_installs() {
    let world = with_tools_repository();
    let url = world.url("../acme/tools");
    let first = world.git("../acme/tools", "rev-parse v1.0.0");
    let cases = [
        ("acme/tools", "kit 2.0.0"),
        ("github:acme/tools#v1.0.0", "kit 1.0.0"),
        ("acme/tools#^1.0", "kit 1.1.0"),
        ("acme/tools#^2", "kit 2.0.0"),
        ("acme/tools/extra/lint", "lint"),
        (
            "https://github.com/acme/tools/tree/feature/x/extra/lint",
            "lint",
        ),
        ("https://github.com/acme/tools/tree/feature/x", "kit 1.1.0"),
        ("git@example.com:acme/tools", "kit 2.0.0"),
        ("ssh://git@example.com/acme/tools#feature/x", "kit 1.1.0"),
        (&format!("{url}#{first}"), "kit 1.0.0"),
        (&format!("{url}#{first:.8}"), "kit 1.0.0"),
        ("../acme/tools#v1.0.0", "kit 1.0.0"),
        ("../acme/tools --as renamed", "renamed 2.0.0"),
    ];

    for (index, (spec, expected)) in cases.into_iter().enumerate() {
        let project = world.beside(&format!("p{index}"));
        project.ok(&format!("install {}", spec.replace('#', "\\#")));
        assert_eq!(project.installed(), [expected], "{spec}");
        project.ok("check --offline");
    }
}

#[test]
fn a_range_that_no_tag_meets_is_refused() {
    with_tools_repository()
        .refuses("install 'acme/tools#^3'")
        .stderr_has("no version of `kit`");
}

#[test]
fn a_reference_that_does_not_exist_is_refused() {
    with_tools_repository()
        .refuses("install 'acme/tools#nope'")
        .stderr_has("no branch, tag or commit `nope`");
}

#[test]
fn a_repository_of_either_hash_installs_whatever_gits_default() {
    for (theirs, ours, protocol) in [
        ("sha256", "sha1", 2),
        ("sha256", "sha1", 0),
        ("sha1", "sha256", 2),
    ] {
        let world = World::new();
        world.git(
            "../kit",
            &format!("init -q -b main --object-format={theirs}"),
        );
        let url = world.commit("../kit", &kit());
        let commit = world.git("../kit", "rev-parse HEAD");
        let config =
            format!("[init]\ndefaultObjectFormat = {ours}\n[protocol]\nversion = {protocol}\n");
        let world = world.env("GIT_DEFAULT_HASH", ours);

        let references = [
            String::new(),
            format!("#{commit}"),
            format!("#{commit:.10}"),
        ];
        for (index, reference) in references.iter().enumerate() {
            let user = world
                .beside(&format!("p{index}"))
                .as_user(&format!("u{index}"));
            user.write("~/.gitconfig", &config)
                .ok(&format!("install '{url}{reference}'"));
            user.read("skillpm.lock").has(&commit);
        }
    }
}

/// A world whose `../kit` has a tag and a branch `v1`, and a tag `v0`; and the repository's URL.
fn with_twin_refs() -> (World, String) {
    let world = World::new();
    world.commit(
        "../kit",
        &[plugin("kit", "1.0.0"), agent("reviewer", "", "TAGGED")],
    );
    world.git("../kit", "tag v0");
    world.git("../kit", "tag v1");
    let url = world.commit("../kit", &[agent("reviewer", "", "BRANCHED")]);
    world.git("../kit", "branch v1");
    (world, url)
}

/// Writes a manifest that takes `kit` from `url` at `reference`.
fn depend(world: &World, url: &str, reference: &str) {
    world.write(
        "skillpm.toml",
        format!("[dependencies]\nkit = {{ git = \"{url}\", {reference} }}\n"),
    );
}

#[test]
fn branch_takes_the_branch_over_a_tag_of_its_name() {
    let (world, url) = with_twin_refs();
    let cases = [
        ("tag = \"v1\"", "TAGGED"),
        ("ref = \"v1\"", "TAGGED"),
        ("branch = \"v1\"", "BRANCHED"),
        ("branch = \"v0\"", "TAGGED"),
    ];
    for flag in ["", "--offline"] {
        for (index, (reference, body)) in cases.into_iter().enumerate() {
            let project = world.beside(&format!("p{index}{flag}"));
            depend(&project, &url, reference);
            project.ok(&format!("install {flag}"));
            project.read(INSTALLED_REVIEWER).has(body);
        }
    }
}

#[test]
fn a_lock_that_has_the_tag_for_a_branch_holds_until_an_update() {
    let (world, url) = with_twin_refs();
    depend(&world, &url, "tag = \"v1\"");
    world.ok("install");
    world
        .read("skillpm.lock")
        .has(&format!("source = \"git+{url}#v1\""));

    depend(&world, &url, "branch = \"v1\"");
    world.as_user("teammate").ok("install --locked");
    world.ok("update");
    world.read(INSTALLED_REVIEWER).has("BRANCHED");
}

#[test]
fn an_edit_of_a_dependency_keeps_its_branch() {
    let (world, url) = with_twin_refs();
    depend(&world, &url, "branch = \"v1\"");
    world.ok("install kit@^1");
    world.read("skillpm.toml").has("branch = \"v1\"");
}
