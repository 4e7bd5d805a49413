//! Instruction files, where the conformance suite cannot show them: the administrator's, skillpm's
//! own, and the warnings.

use crate::support::*;

/// Runs one prompt in `world`, and returns what the model was sent and what the user saw.
fn run(world: &World) -> (Request, Output) {
    let model = Model::saying("done");
    let output = world.using(&model).ok("run -p go");
    (model.last(), output)
}

#[test]
fn an_administrators_instructions_cannot_be_excluded() {
    let world = World::new().managed();
    world
        .write("../managed/CLAUDE.md", "POLICY")
        .write("CLAUDE.md", "PROJECT")
        .write_json(
            ".claude/settings.json",
            &json!({"claudeMdExcludes": ["**/CLAUDE.md"]}),
        );
    run(&world).0.has("POLICY").lacks("PROJECT");
}

#[test]
fn an_agent_that_omits_instructions_keeps_the_administrators() {
    let model = Model::calling(&[delegate("lean")]);
    let world = World::with(&[agent("lean", "omitClaudeMd: true", "IDENTITY=lean")]).managed();
    world
        .using(&model)
        .write("../managed/CLAUDE.md", "POLICY")
        .write("CLAUDE.md", "PROJECT")
        .ok("run -p go");
    model.first_of("lean").has("POLICY").lacks("PROJECT");
}

#[test]
fn an_agents_own_denial_keeps_an_import_from_it() {
    let model = Model::calling(&[delegate("w")]);
    World::with(&[agent("w", "disallowedTools: Read(./plan.md)", "IDENTITY=w")])
        .using(&model)
        .write("CLAUDE.md", "PROJECT @plan.md")
        .write("plan.md", "THE-PLAN")
        .ok("run -p go");
    model.first_of("main").has("THE-PLAN");
    model.first_of("w").has("PROJECT").lacks("THE-PLAN");
}

#[test]
fn the_override_map_stays_out_of_a_run() {
    for own_file in ["CLAUDE.md", "AGENTS.md"] {
        let world = World::with(&kit());
        world
            .write(own_file, "HOUSE-RULES")
            .own_agent("mine", "", "MINE");
        world.ok("override reviewer mine");

        let places = ["CLAUDE.md", ".claude/rules/skillpm.md"];
        let place = places.into_iter().find(|path| world.exists(path)).unwrap();
        let map = world.read(place);
        let rule = map.lines().find(|line| line.contains("mine")).unwrap();
        run(&world).0.has("HOUSE-RULES").lacks(rule);
    }
}

#[test]
fn each_file_that_is_left_out_is_named_with_the_reason() {
    let world = World::new();
    world
        .write(
            "CLAUDE.local.md",
            "@../outside.md @logo.bin @.env @absent.md",
        )
        .write("../outside.md", "OUTSIDE")
        .write("logo.bin", b"\xff\0\xfe")
        .write(".env", "SECRET")
        .write("AGENTS.md", "DISPLACED")
        .write_json(
            ".claude/settings.json",
            &json!({"permissions": {"ask": ["Read(.env)"]}}),
        );

    let (request, output) = run(&world);
    request.lacks("OUTSIDE").lacks("SECRET").lacks("DISPLACED");
    output
        .stderr_has("outside.md` is left out: it leads outside the project")
        .stderr_has("`logo.bin` is left out")
        .stderr_has("`.env` is left out: a rule restricts reading it")
        .stderr_has("`AGENTS.md` is left out")
        .stderr_lacks("absent.md");
}

#[test]
fn a_file_that_a_denial_of_all_reading_leaves_out_is_named() {
    let world = World::new();
    world.write("CLAUDE.local.md", "PRIVATE").write_json(
        ".claude/settings.json",
        &json!({"permissions": {"deny": ["Read"]}}),
    );

    let (request, output) = run(&world);
    request.lacks("PRIVATE");
    output.stderr_has("`CLAUDE.local.md` is left out: the settings deny `Read`");
}

#[test]
fn instructions_are_bounded_in_all() {
    let world = World::new();
    for name in ["a", "b", "c", "d"] {
        let text = format!("RULE-{name} {}", "x".repeat(90 << 10));
        world.write(&format!(".claude/rules/{name}.md"), text);
    }

    let (request, output) = run(&world);
    request.has("RULE-c").lacks("RULE-d");
    output.stderr_has("d.md` is left out: instructions may have 300 KiB in all");
}
