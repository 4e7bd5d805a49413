use super::*;
use crate::base::path::RelPath;
use crate::base::tree::File;

type Files<'a> = &'a [(&'a str, &'a str)];

const BOTH_FORMATS: Files = &[
    (
        "evals/deep/a/case.yaml",
        "schema_version: \"1.1\"\nname: first\nruns: 2\nunknown: 1\n\
         execution:\n  prompt: old\n  max_turns: 4\n  model: haiku\n\
         skillpm:\n  target: flow\n  args: [12, post]\n  files: files\n  change: c.diff\n  graders:\n    \
         - {name: found, type: finding, file: ./a.txt, lines: [1, 2]}\n",
    ),
    (
        "evals/deep/a/prompt.md",
        "---\nmax_turns: 7\n---\n\nTwo\nlines\n",
    ),
    (
        "evals/deep/a/graders/says.md",
        "---\ntype: regex\nweight: 2\n---\nyes(?!terday)\n",
    ),
    ("evals/deep/a/c.diff", "--- a/a.txt\n+++ b/a.txt\n"),
    ("skills/s/SKILL.md", "---\nname: tidy\n---\n"),
    (
        "skills/s/evals/queries.json",
        "[\n{\"query\": \"q\", \"should_trigger\": false}]",
    ),
];
const DATA: Files = &[
    ("evals/deep/a/files/a.txt", "one\n"),
    ("evals/deep/a/files/prompt.md", "Only data\n"),
];

fn saved_as(files: Files, save: fn(&str) -> Vec<u8>) -> Vec<(RelPath, File)> {
    files
        .iter()
        .map(|(path, text)| (RelPath::trusted(*path), File::plain(save(text))))
        .collect()
}

fn read(files: Files) -> Suite {
    read_suite(&saved_as(files, |text| text.into()).into_iter().collect())
}

#[test]
fn a_folder_is_read_with_its_prompt_over_its_yaml() {
    let suite = read(&[BOTH_FORMATS, DATA].concat());
    assert!(suite.unreadable.is_empty(), "{:?}", suite.unreadable);
    assert_eq!(suite.cases.len(), 2);

    let case = &suite.cases[0];
    assert_eq!((case.name.as_str(), case.runs), ("first", Some(2)));
    assert_eq!(case.task.prompt, "Two\nlines");
    assert_eq!(case.task.max_turns, Some(7));
    assert_eq!(case.task.model.as_deref(), Some("haiku"));
    assert_eq!(case.task.args, ["12", "post"]);
    let paths: Vec<_> = case.setup.files.paths().map(RelPath::as_str).collect();
    assert_eq!(paths, ["a.txt", "prompt.md"]);
    let graders: Vec<_> = case
        .graders
        .iter()
        .map(|one| (one.name.as_str(), one.weight))
        .collect();
    assert_eq!(graders, [("found", 1.0), ("says", 2.0)]);
}

#[test]
fn a_trigger_file_is_about_the_skill_beside_it() {
    let case = &read(&[BOTH_FORMATS, DATA].concat()).cases[1];
    assert_eq!(case.name, "s/trigger-1");
    let skill = Some("tidy".to_owned());
    assert_eq!(
        case.graders[0].check,
        Check::Trigger {
            skill,
            is_expected: false
        }
    );
}

#[test]
fn a_case_is_the_same_however_it_is_saved() {
    let clean = read(&[BOTH_FORMATS, DATA].concat());

    let mut windows = saved_as(BOTH_FORMATS, |text| {
        format!("\u{feff}{text}").replace('\n', "\r\n").into()
    });
    windows.extend(saved_as(DATA, |text| text.replace('\n', "\r\n").into()));
    assert_eq!(
        read_suite(&windows.into_iter().collect()).cases,
        clean.cases
    );

    let mut wide = saved_as(BOTH_FORMATS, |text| {
        format!("\u{feff}{}", text.trim_end())
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    });
    wide.extend(saved_as(DATA, |text| text.into()));
    assert_eq!(read_suite(&wide.into_iter().collect()).cases, clean.cases);
}

#[test]
fn each_spelling_of_a_list_gives_the_same_case() {
    let usual = r#"{"evals": [{"id": 1, "prompt": "p", "expectations": ["e"], "files": []}]}"#;
    let expected = read(&[("evals/evals.json", usual)]).cases;
    assert_eq!(expected.len(), 1);

    for spelling in [
        r#"{"evals": [{"id": 1, "prompt": "p", "expected_output": "x", "assertions": ["e"]}]}"#,
        r#"[{"id": 1, "task": "p", "assertions": [{"id": "1.1", "text": "e"}]}]"#,
        r#"[{"id": "eval-1", "question": "p", "ground_truth": "x", "expected_behavior": ["e"]}]"#,
        r#"[{"skills": ["s"], "query": "p", "expected_behavior": "e"}]"#,
        r#"{"question": "p", "expected_behavior": ["e"]}"#,
    ] {
        assert_eq!(
            read(&[("evals/evals.json", spelling)]).cases,
            expected,
            "{spelling}"
        );
    }
}

#[test]
fn a_case_that_expects_only_no_skill_is_a_trigger_case() {
    let list = r#"[{"question": "p", "expected_skill": null, "expected_behavior": []}]"#;
    let case = &read(&[("evals/evals.json", list)]).cases[0];
    assert_eq!(
        case.graders[0].check,
        Check::Trigger {
            skill: None,
            is_expected: false
        }
    );
}

#[test]
fn a_bad_entry_is_named_beside_the_good_ones_whose_names_differ() {
    let good = r#"{"name": "a", "prompt": "p", "expected_output": "x"}"#;
    let leaky = r#"{"name": "c", "prompt": "p", "expected_output": "x", "files": ["evals"]}"#;
    let list = format!(r#"[{good}, {{"name": "b", "prompt": "p"}}, {leaky}, {good}]"#);
    let suite = read(&[("evals/evals.json", &list)]);

    let good: Vec<_> = suite.cases.iter().map(|case| &case.name).collect();
    let bad: Vec<_> = suite.unreadable.iter().map(|case| &case.name).collect();
    assert_eq!(good, ["a", "a-2"]);
    assert_eq!(bad, ["b", "c"]);
}

#[test]
fn a_folder_that_cannot_be_read_says_why() {
    for (yaml, reason) in [
        ("graders: []", "has no grader"),
        ("graders: [", "not valid YAML"),
        ("graders: [{type: regexp}]", "no type `regexp`"),
        (
            "graders: [{type: regex, pattern: '('}]",
            "not a JavaScript pattern",
        ),
        (
            "graders: [{type: regex, pattern: a, flag: i}]",
            "unknown key `flag`",
        ),
        (
            "graders: [{type: regex, pattern: a, match: count}]",
            "`count:N`",
        ),
        ("graders: [{type: llm, criteria: a, weight: 0}]", "above 0"),
        (
            "graders: [{type: finding, file: a, lines: [3, 2]}]",
            "the lower comes first",
        ),
        ("execution: {env: {PATH: x}}", "`EVAL_`"),
        ("context: {history_file: h.jsonl}", "`history_file`"),
        (
            "context: {scaffold_script: ../../../s.sh}",
            "leaves the package",
        ),
        ("skillpm: {files: .}", "must not see"),
        ("skillpm: {files: lost}", "no file or folder `evals/a/lost`"),
        (
            "skillpm: {taget: a, graders: [{type: outcome, outcome: a}]}",
            "unknown key `taget`",
        ),
        ("skilpm: {target: a}", "unknown key `skilpm`"),
        ("execution: {skillpm: {target: a}}", "unknown key `skillpm`"),
        ("schema_version: '2.0'", "reads 1.x"),
    ] {
        let suite = read(&[("evals/a/prompt.md", "Go"), ("evals/a/case.yaml", yaml)]);
        assert!(suite.cases.is_empty(), "{yaml}");
        let message = suite.unreadable[0].reason.message();
        assert!(message.contains(reason), "{yaml}: {message}");
    }
}

#[test]
fn a_plugin_may_name_another_folder_and_the_template_is_a_case() {
    let suite = read(&[
        (
            ".claude-plugin/plugin.json",
            r#"{"experimental": {"evals": "./qa"}}"#,
        ),
        ("qa/a/case.yaml", &template("no: 1")),
    ]);
    assert_eq!(suite.cases[0].name, "no: 1");
}

#[test]
fn a_key_that_claude_code_ignores_gets_a_warning_with_what_was_meant() {
    for (yaml, hint) in [
        ("run: 2", "did you mean `runs`?"),
        ("execution: {max_turn: 1}", "did you mean `max_turns`?"),
        ("context: {add_dir: [a]}", "did you mean `add_dirs`?"),
        ("max_turns: 1", "it belongs under `execution`"),
        ("skills: [a]", "did you mean `skillpm`?"),
    ] {
        let yaml = format!("{yaml}\ngraders: [{{type: regex, pattern: a}}]");
        let suite = read(&[("evals/a/prompt.md", "Go"), ("evals/a/case.yaml", &yaml)]);
        assert_eq!(suite.cases[0].warnings[0].hints(), [hint]);
    }
}

#[test]
fn a_misspelt_key_of_a_list_gets_a_warning_and_a_foreign_one_does_not() {
    let list = r#"[{"prompt": "p", "expected_output": "x", "expectatons": ["e"], "owner": 1}]"#;
    let warnings = &read(&[("evals/evals.json", list)]).cases[0].warnings;
    assert_eq!(warnings.len(), 1);
    assert_eq!(warnings[0].hints(), ["did you mean `expectations`?"]);
}

#[test]
fn a_file_with_nearly_the_right_name_gets_a_warning_unless_it_is_data() {
    for (path, meant) in [
        ("evals/b/case.yml", Some("case.yaml")),
        ("evals/a/case.yml", Some("case.yaml")),
        ("evals/b/promt.md", Some("prompt.md")),
        ("evals/a/grader/x.md", Some("graders")),
        ("skills/s/evals/eval.json", Some("evals.json")),
        ("evals/a/files/case.yml", None),
        ("evals/a/graders/x.md", None),
    ] {
        let suite = read(&[("evals/a/prompt.md", "Go"), (path, "")]);
        let hint = suite
            .warnings
            .first()
            .map(|warning| warning.hints()[0].clone());
        assert_eq!(
            hint,
            meant.map(|name| format!("did you mean `{name}`?")),
            "{path}"
        );
    }
}

#[test]
fn the_template_asks_for_nothing_that_an_empty_workspace_lacks() {
    let case = &read(&[("evals/a/case.yaml", &template("a"))]).cases[0];
    assert!(!case.task.prompt.contains("project"));
    assert_eq!(case.warnings, []);
}
