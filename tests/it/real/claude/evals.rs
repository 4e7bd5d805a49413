//! The same cases and scripted replies, scored by `claude plugin eval` and by `skillpm eval`.

use super::offline;
use crate::support::*;

/// Graders that pass on one side and fail on the other. The judge looks for its word in capitals.
const GRADERS: &[&str] = &[
    r"regex, pattern: '(?<=Total: )\d+(?!x)'",
    "regex, pattern: SORRY, flags: i, match: contains, target: last_message",
    "regex, pattern: sorry, match: not_contains",
    "regex, pattern: '^total', flags: im, match: 'count:2'",
    "regex, pattern: '^total', flags: im, match: 'count:1'",
    "regex, pattern: 'Adding up', match: 'count:0', target: trace",
    r#"regex, pattern: '"name":"Read"', target: trace"#,
    "regex, pattern: '^out/PLUM.txt$', flags: m, target: files",
    "regex, pattern: PEAR, target: {source: file, path: out/PLUM.txt}",
    "regex, pattern: absent, match: not_contains, target: {source: file, path: notes.md}",
    "tool_used, tool: Read",
    "tool_used, tool: Grep",
    "tool_used, tool: Glob, min: 2",
    "tool_used, tool: Glob, max: 1",
    "tool_used, tool: Agent, min: 0, max: 0",
    r#"tool_used, tool: Write, input_match: '"content":"PEAR"'"#,
    "tool_used, tool: Skill, arm: both",
    "tool_order, before: Write, after: Glob",
    "tool_order, before: Glob, after: Read",
    "tool_order, before: {tool: Glob, input_match: txt}, after: {tool: Write, input_match: notes}",
    "file_exists, path: '**/*.txt'",
    "file_exists, path: '*.??'",
    "file_exists, path: notes.md, exists: false",
    "llm, criteria: WANTS=apple",
    "llm, criteria: WANTS=fig, focus: trace",
    "llm, criteria: WANTS=plum, focus: files",
    "llm, criteria: WANTS=pear, focus: {source: file, path: out/PLUM.txt}",
    "baseline, criteria: WANTS=apple, baseline_file: saved.jsonl",
];

/// Graders that only the package can pass, and so are not scored beside another kind.
const NEEDS_PACKAGE: &[&str] = &[
    "tool_used, tool: Skill",
    "regex, pattern: APPLE, arm: with-only",
];

/// Returns a case whose weights are powers of two, so that its score tells which graders passed.
fn case(name: &str, graders: &[&str]) -> File {
    let mut text = format!(
        "schema_version: '1.1'\nname: {name}\nexecution:\n  prompt: Add them up\n  \
         allowed_tools: [Read, Glob, Grep, Skill, Agent, Write]\ngraders:\n"
    );
    for (index, grader) in graders.iter().enumerate() {
        let weight = 1_u32 << index;
        text += &format!("  - {{name: g{index}, weight: {weight}, type: {grader}}}\n");
    }
    file(&format!("evals/{name}/case.yaml"), text)
}

fn suite() -> Files {
    let saved = json!({"type": "assistant", "message": {"role": "assistant", "content": [
        {"type": "text", "text": "It is 42."}
    ]}});
    let mixed = [NEEDS_PACKAGE, &GRADERS[..2]].concat();
    vec![
        plugin("kit", "1.0.0"),
        skill("sum", "", "Adding up is done by hand."),
        agent("helper", "", "IDENTITY=helper"),
        case("every", GRADERS),
        file("evals/every/saved.jsonl", format!("{saved}\n")),
        case("mixed", &mixed),
        case("unscored", NEEDS_PACKAGE),
    ]
}

/// Plays the judge, the subagent, and a main agent that works one way with `kit` and another without.
fn reply(request: &Request) -> Reply {
    let text = request.text();
    if let Some((_, rest)) = text.split_once("WANTS=") {
        let word: String = rest.chars().take_while(char::is_ascii_lowercase).collect();
        let is_there = text.contains(&word.to_uppercase());
        return say(if is_there { "PASS" } else { "FAIL" });
    }

    let (steps, last) = if request.who() == "helper" {
        (vec![grep("x")], "done")
    } else if request.body.to_string().contains("helper") {
        let steps = vec![
            use_skill("kit:sum"),
            write_file("out/PLUM.txt", "PEAR"),
            glob("*.txt"),
            delegate("kit:helper"),
        ];
        (steps, "Total: 12\nTotal: 30 APPLE")
    } else {
        let steps = vec![
            glob("*.txt"),
            read_file("missing"),
            write_file("notes.md", "FIG"),
            glob("*.md"),
        ];
        (steps, "total: none, sorry")
    };
    match steps.get(request.turn()) {
        Some(step) => call(step.clone()),
        None => say(last),
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn every_grader_scores_as_the_clients_does() {
    let model = Model::lenient(reply);
    let world = offline(&World::with(&suite()), &model);
    let flags = "--runs 1 -j 2 --threshold 0 --json";
    let ours = world.ok(&format!("eval kit --against none {flags}")).json();
    let arguments =
        format!("plugin eval ../kit --trust-plugin --no-publish --allow-tools Write {flags}");
    let theirs = world.run_program("claude", &arguments).exits(0).json();

    let sides = &named(&theirs["cases"], "every")["arms"];
    for (index, grader) in GRADERS.iter().enumerate() {
        let [with, without] = ["with", "without"]
            .map(|side| &named(&only(&sides[side])["graders"], &format!("g{index}"))["passed"]);
        assert_ne!(with, without, "both sides get one answer from `{grader}`");
    }

    for name in ["every", "mixed", "unscored"] {
        for (side, field) in [("with", "score"), ("without", "baseline_score")] {
            let trial = only(&named(&theirs["cases"], name)["arms"][side]);
            let theirs = trial["score"].as_f64().unwrap();
            let ours = named(&ours["cases"], name)[field].as_f64().unwrap();
            assert!(
                (theirs - ours).abs() < 1e-12,
                "{name}, {side}: {theirs} and {ours}\n{trial:#}"
            );
        }
    }
}
