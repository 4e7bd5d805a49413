//! The reports against SARIF's published schema and GitHub's Markdown renderer, and the manual's
//! workflows against `actionlint`.

use super::provided;
use crate::report::review_that_says;
use crate::support::*;

/// Text that tries each way out of a span, a block and a paragraph.
const MARKUP: &str = "` @user #1 </code></pre><img src=x> www.example.com [a](b) {0}\n```\n\n# h\r\
    @user\n~~~\n| a |\n|---|\n- [x] <!-- [^1]";

/// Returns what the SARIF 2.1.0 schema has against `log`.
fn faults_in_sarif(log: &Value) -> Vec<String> {
    let schema = std::fs::read_to_string(provided("SKILLPM_TEST_SARIF_SCHEMA")).unwrap();
    // Its pattern for `language`, which we never write, has a stray `]` that the validator refuses.
    let schema: Value = serde_json::from_str(&schema.replace("{2}]?$", "{2}$")).unwrap();

    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(&schema).unwrap();
    let faults = validator.iter_errors(log);
    faults.map(|fault| fault.to_string()).collect()
}

#[test]
#[ignore = "needs the SARIF schema"]
fn the_sarif_of_a_check_fits_the_published_schema() {
    let passing = World::with(&kit());
    let failing = World::new().at("a b#é");
    failing.write("skillpm.toml", "oops");
    let unfinished = World::new();
    unfinished.write("~/.config/skillpm/config.toml", "oops");

    for world in [passing, failing, unfinished] {
        let mut log = world.run("check --report sarif").json();
        assert_eq!(faults_in_sarif(&log), NONE);

        log["runs"][0]["results"] = json!([{"level": "fatal"}]);
        assert_ne!(faults_in_sarif(&log), NONE);
    }
}

#[test]
#[ignore = "needs the SARIF schema"]
fn the_sarif_of_a_run_fits_the_published_schema() {
    let (world, _model) = review_that_says(MARKUP);
    let broken = Model::new(|_| api_error(400, MARKUP));

    for (world, code) in [(world.using(&broken), 1), (world, 3)] {
        let output = world.run("run job --fail-on high --report sarif");
        let log = output.exits(code).json();
        only(&log["runs"][0]["results"]);
        assert_eq!(faults_in_sarif(&log), NONE);
    }
}

/// Returns the HTML that GitHub's renderer makes of a review that says `text`, with no code in it.
fn rendered_outside_code(text: &str) -> String {
    let (world, _model) = review_that_says(text);
    world.ok("run job --report markdown=../review.md");

    let arguments =
        "--unsafe -e autolink -e footnotes -e strikethrough -e table -e tasklist ../review.md";
    let html = world.run_program("cmark-gfm", arguments).exits(0).stdout;
    html.has("@user");
    let code = regex::Regex::new("<code>[^<]*</code>").unwrap();
    code.replace_all(&html, "CODE").into_owned()
}

#[test]
#[ignore = "needs cmark-gfm"]
fn githubs_renderer_finds_no_markup_and_no_mention_in_a_finding() {
    let harmless = rendered_outside_code("@user");
    harmless.lacks("@user");

    let long_delimiter = format!("{} @user", "`".repeat(90));
    for text in [MARKUP, "@user`", "\\` @user `` *a*", &long_delimiter] {
        assert_eq!(rendered_outside_code(text), harmless, "{text}");
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_manuals_workflows_pass_actionlint() {
    let world = World::new();
    world.write("skillpm/action.yml", include_str!("../../../action.yml"));

    let mut workflows = 0;
    for rest in include_str!("../../../docs/guides/ci.md")
        .split("```yaml\n")
        .skip(1)
    {
        let (block, _) = rest.split_once("```").unwrap();
        serde_saphyr::from_str::<Value>(block).unwrap();
        if block.starts_with("# .github/workflows/") {
            // Only of a local action does actionlint know the inputs and the outputs.
            let local = block.replace("OWNER/skillpm@COMMIT", "./skillpm");
            world.write(&format!(".github/workflows/{workflows}.yml"), local);
            workflows += 1;
        }
    }

    assert_eq!(workflows, 3);
    world.run_program("actionlint", "").exits(0);
}
