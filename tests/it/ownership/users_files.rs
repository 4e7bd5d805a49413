//! Files that skillpm did not write.

use crate::support::*;

#[test]
fn undoing_every_command_restores_the_project_byte_for_byte() {
    let world = World::new();
    world.write(
        ".claude/settings.json",
        "{\"future\": 1,\n \"permissions\": {\"deny\": [\"Bash\"]}, \"hooks\": {},}",
    );
    world
        .write("CLAUDE.md", "\u{feff}# Ours\r\nno final newline")
        .own_agent("mine", "", "x");
    world.write_all("pkg", &kit_with(&[hook("Stop", "true")]));
    let before = world.tree(".");

    world.ok("install ./pkg --yes");
    world.ok("override reviewer mine");
    world.read("CLAUDE.md").has("-> mine\r\n");

    world.ok("override reviewer --remove");
    world.ok("remove kit");
    world.delete("skillpm.toml");
    world.delete("skillpm.lock");
    assert_eq!(world.tree("."), before);
}

#[test]
fn a_folder_of_the_users_is_in_the_way() {
    World::with_source(&kit())
        .own_skill("kit", "", "HAND-MADE")
        .refuses("install ../kit")
        .stderr_has("`.claude/skills/kit` is in the way")
        .stderr_has("--as NAME");
}

#[test]
fn a_file_in_place_of_an_installed_folder_is_in_the_way() {
    let world = World::with(&kit());
    world.delete(".claude/skills/kit/agents");
    world
        .write(".claude/skills/kit/agents", "mine")
        .refuses("install")
        .stderr_has("is in the way");
    world.ok("install --force");
    world.ok("check");
}

#[test]
fn a_file_of_the_users_is_not_adopted_for_being_equal_to_the_packages() {
    let world = World::new();
    let url = world.commit("../kit", &kit());
    world.write(INSTALLED_REVIEWER, world.read("../kit/agents/reviewer.md"));
    world
        .refuses(&format!("install {url}"))
        .stderr_has("reviewer.md` is in the way");
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_with_its_line_shown() {
    for (path, text, command, place) in [
        (
            ".claude/settings.json",
            "{\n\"permissions\": {\"deny\": [\"Bash\",]}}",
            "run flow",
            "settings.json:2",
        ),
        (
            "CLAUDE.md",
            "ours\n<!-- skillpm:begin -->\nhalf a block\n",
            "install",
            "CLAUDE.md:2",
        ),
        (
            "skillpm.lock",
            "version = 1\n[[package]\n",
            "install",
            "skillpm.lock:2",
        ),
        (
            "skillpm.toml",
            "[dependencies]\nkit = { git = \n",
            "install pr-review",
            "skillpm.toml:2",
        ),
    ] {
        let world = World::with(&kit()).using(&Model::saying("done"));
        world
            .own_agent("mine", "", "x")
            .ok("override reviewer mine");
        world.write(path, text).refuses(command).stderr_has(place);
    }
}

#[test]
fn a_folder_that_overlaps_its_destination_is_refused_even_by_force() {
    for source in [".claude/skills/kit", ".claude/skills/kit/source"] {
        let world = World::new();
        world.write_all(
            source,
            &[package("kit", "1.0.0", ""), agent("reviewer", "", "MINE")],
        );
        world
            .refuses(&format!("install ./{source} --force"))
            .stderr_has("holds a package's source");
    }
}

#[test]
fn a_repository_that_overlaps_its_destination_is_refused() {
    let world = World::new();
    let url = world.commit(".claude/skills/kit", &[agent("reviewer", "", "MINE")]);
    world
        .refuses(&format!("install {url}"))
        .stderr_has("holds a package's source");
}

#[test]
fn a_source_that_has_an_install_record_outlives_its_removal() {
    let world = World::new();
    world.write_all("source", &kit()).ok("install ./source");
    for path in ["skillpm.toml", "skillpm.lock"] {
        let text = world.read(path);
        world.write(path, text.replace("source\"", ".claude/skills/kit\""));
    }
    world.ok("remove kit");
    world.ok("install pr-review");
    world.read(INSTALLED_REVIEWER).has("IDENTITY=plugin");
}

#[test]
fn a_forged_record_deletes_nothing_outside_its_folder() {
    let world = World::with(&kit());
    let path = ".claude/skills/kit/.skillpm.json";
    let mut record = world.read_json(path);
    world.write("precious", world.read(INSTALLED_REVIEWER));
    record["files"]["../../../precious"] = record["files"]["agents/reviewer.md"].clone();
    world
        .write_json(path, &record)
        .refuses("remove kit")
        .stderr_has("is damaged");
    world.ok("remove kit --force");
    assert!(world.exists("precious"));
}
