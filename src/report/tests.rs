//! Whatever a report is given, it stays text, and nothing is lost without a word.

use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::Value;

use super::{Place, Problem, Report, Verdict, github, markdown, sarif};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Severity};
use crate::base::job_log::commands_in;
use crate::properties::{seeded, soup};

/// The pieces that mean something to Markdown, to GitHub or to its runner.
pub(super) const MARKUP: &str = "\n|\n\n|\r| |    |\t|`|``|```|`````````|~~~|\\|*|_|# |- |> |---|[a](b)|![|]|<b>|<!--|</pre>|\
    &amp;|$|@user|#1|http://a.b|:+1:|::|::error::|##[|#|%0A|%|,|{0}|\u{1b}[1m|\u{a0}|\u{202e}|word";

fn finding(text: &str) -> Problem {
    Problem {
        rule: "finding".to_owned(),
        severity: Severity::Error,
        label: "High",
        title: text.to_owned(),
        detail: text.to_owned(),
        place: Some(Place {
            file: text.to_owned(),
            line: 7,
            source: Some(text.to_owned()),
        }),
        agent: Some(text.to_owned()),
    }
}

fn report_of(problems: Vec<Problem>) -> Report {
    Report {
        problems,
        ..Report::new("run", Verdict::Failed)
    }
}

/// Returns a report with `text` in every place that takes anyone's text.
fn report_full_of(text: &str) -> Report {
    Report {
        verdict: Verdict::Unfinished(Error::new(Code::Io, text)),
        facts: vec![("Outcome", text.to_owned())],
        result: format!("{text}."),
        ..report_of(vec![finding(text)])
    }
}

/// Returns all that a parser finds in `page` outside code, which is where GitHub looks for mentions.
pub(super) fn outside_code(page: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut is_in_block = false;
    for event in Parser::new_ext(page, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Code(_) => {}
            Event::Text(_) if is_in_block => {}
            other => found.push(format!("{other:?}")),
        }
    }
    found
}

fn sarif_results(report: &Report) -> Value {
    let log: Value = serde_json::from_str(&sarif::render(report)).unwrap();
    log["runs"][0]["results"].clone()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn no_text_changes_the_markdown_around_it(text in soup(MARKUP)) {
        let page = markdown::render(&report_full_of(&text));
        let harmless = markdown::render(&report_full_of("word"));
        prop_assert_eq!(outside_code(&page), outside_code(&harmless), "{}", page);
    }

    #[test]
    fn no_text_puts_a_workflow_command_in_markdown_or_sarif(text in soup(MARKUP)) {
        let report = report_full_of(&text);
        for rendered in [markdown::render(&report), sarif::render(&report)] {
            prop_assert!(commands_in(&rendered).is_empty(), "{rendered}");
        }
    }

    #[test]
    fn no_text_adds_an_annotation_or_a_property(text in soup(MARKUP)) {
        let commands = github::annotations(&report_of(vec![finding(&text)]));
        let shape = r"\A::error title=[^,:\r\n]*,file=[^,:\r\n]*,line=7::[^\r\n]*\n\z";
        prop_assert!(regex::Regex::new(shape).unwrap().is_match(&commands), "{commands}");
        prop_assert!(!commands.contains("##["), "{commands}");
    }

    #[test]
    fn no_text_puts_a_link_or_markup_in_a_sarif_message(text in soup(MARKUP)) {
        let results = sarif_results(&report_of(vec![finding(&text)]));
        let message = &results[0]["message"];
        prop_assert!(outside_code(message["markdown"].as_str().unwrap()).is_empty());

        let unescaped = message["text"].as_str().unwrap().replace("\\\\", "").replace("\\[", "");
        prop_assert!(!unescaped.contains('['), "{message}");
    }
}

#[test]
fn an_escape_that_was_typed_is_shown_as_typed() {
    let commands = github::annotations(&report_of(vec![finding("a%0Ab")]));
    assert!(commands.ends_with("::a%250Ab%0Aa%250Ab\n"), "{commands}");
}

#[test]
fn annotations_past_githubs_limit_are_counted() {
    let mut problems = vec![finding("high"); 12];
    for _ in 0..12 {
        problems.push(Problem {
            severity: Severity::Note,
            ..finding("low")
        });
    }
    let commands = github::annotations(&report_of(problems));

    assert_eq!(commands.matches("::error ").count(), 10);
    assert_eq!(commands.matches("::notice ").count(), 10);
    assert!(commands.ends_with("no room for 5 more problems; see the job summary\n"));
}

#[test]
fn a_long_annotation_says_that_it_was_cut() {
    let problem = Problem {
        detail: "😀".repeat(3000),
        ..finding("title")
    };
    let commands = github::annotations(&report_of(vec![problem]));

    let (_, message) = commands.rsplit_once("::").unwrap();
    assert!(message.replace("%0A", "\n").encode_utf16().count() <= 4096);
    assert!(message.ends_with("(cut here; the job summary has the rest)\n"));
}

#[test]
fn a_summary_keeps_within_githubs_limit_and_says_what_it_left_out() {
    let large = Problem {
        detail: "x".repeat(400_000),
        ..finding("large")
    };
    let report = report_of(vec![large.clone(), large, finding("small")]);
    let summary = github::summary(&report, 400_000);

    assert!(400_000 + summary.len() <= 1024 * 1024);
    assert!(summary.contains("### High: `small`"));
    assert!(summary.contains("**1 section did not fit here.**"));
}

#[test]
fn a_bad_verdict_with_no_problem_is_an_error_in_every_format() {
    let broken = Verdict::Unfinished(Error::new(Code::Io, "broke"));
    for verdict in [Verdict::Failed, broken] {
        let report = Report::new("run", verdict);
        assert!(github::annotations(&report).starts_with("::error "));
        assert!(markdown::render(&report).contains("### Error: "));
        assert_eq!(sarif_results(&report)[0]["level"], "error");
    }
}

#[test]
fn a_path_is_a_uri_in_sarif() {
    let results = sarif_results(&report_of(vec![finding("a b/c:#%é.rs")]));
    let location = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(
        location["artifactLocation"]["uri"],
        "a%20b/c%3A%23%25%C3%A9.rs"
    );
}

#[test]
fn a_fingerprint_outlives_a_move_and_a_rewording_and_is_not_shared() {
    let mut later = finding("code");
    later.title = "other words".to_owned();
    later.place.as_mut().unwrap().line = 70;
    let before = sarif_results(&report_of(vec![finding("code")]));
    let after = sarif_results(&report_of(vec![later, finding("code"), finding("else")]));

    let key = "partialFingerprints";
    assert_eq!(before[0][key], after[0][key]);
    assert_ne!(after[0][key], after[1][key]);
    assert_ne!(after[0][key], after[2][key]);
}
