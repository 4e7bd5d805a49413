//! Each format says all that matters, and whatever it is given stays text.

use proptest::prelude::*;

use super::escape::escape;
use super::{html, junit, markdown};
use crate::base::job_log::commands_in;
use crate::eval::fixtures::{FAILS, PASSES, compared};
use crate::eval::{EvalResult, Summary, UnrunnableCase};
use crate::properties::{seeded, soup};
use crate::report::tests::{MARKUP, outside_code};

const FORMATS: [fn(&Summary) -> String; 3] = [junit::render, markdown::render, html::render];

/// The pieces that mean something to XML or HTML, or that XML forbids.
const TAGS: &str =
    "<|>|\"|'|&|&#0;|]]>|<!--|</pre>|<script>|\0|\u{b}|\u{1b}|\u{ffff}|\u{fffe}|\r|\n|::|:|##[|a";

/// Returns a result with `text` in every place that takes anyone's text.
fn result_full_of(text: &str) -> EvalResult {
    let mut result = compared(&[(&[0.0], &[])]);
    result.baseline = Some(text.to_owned());
    result.partial = Some(text.to_owned());
    result.threshold = Some(1.0);
    result.unreadable.push(UnrunnableCase {
        name: text.to_owned(),
        reason: text.to_owned(),
    });

    let case = &mut result.cases[0];
    case.name = text.to_owned();
    case.candidate[0].transcript = text.to_owned();
    case.candidate[0].graders[0].name = text.to_owned();
    case.candidate[0].graders[0].detail = text.to_owned();
    result
}

fn delimiters(page: &str) -> String {
    page.matches(['<', '>', '"']).collect()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_text_changes_the_markdown_around_it(text in soup(MARKUP), bar in r"\\{0,2}\|?") {
        let [page, harmless] = [text + bar.as_str(), "word".to_owned()]
            .map(|text| markdown::render(&Summary::of(&result_full_of(&text))));
        prop_assert_eq!(outside_code(&page), outside_code(&harmless), "{}", page);
        prop_assert!(commands_in(&page).is_empty(), "{page}");
    }

    #[test]
    fn no_text_adds_a_tag_an_attribute_or_a_workflow_command(text in soup(TAGS)) {
        let results = [result_full_of(&text), result_full_of("word")];
        let [given, harmless] = results.each_ref().map(Summary::of);
        for render in [junit::render, html::render] {
            let page = render(&given);
            prop_assert_eq!(delimiters(&page), delimiters(&render(&harmless)));
            prop_assert!(commands_in(&page).is_empty(), "{page}");
        }
    }
}

#[test]
fn what_xml_forbids_is_spelled_out() {
    assert_eq!(escape("\0\u{ffff}&#0;"), r"\u{0}\u{ffff}&amp;#0;");
}

#[test]
fn every_format_says_that_a_result_is_partial_and_names_an_unreadable_case() {
    let mut result = compared(&[(PASSES, PASSES)]);
    result.partial = Some("the budget ran out".to_owned());
    result.unreadable.push(UnrunnableCase {
        name: "torn".to_owned(),
        reason: "it has no prompt".to_owned(),
    });

    for render in FORMATS {
        let page = render(&Summary::of(&result));
        for words in ["(partial result)", "budget ran out", "torn", "no prompt"] {
            assert!(page.contains(words), "{page}");
        }
    }
}

#[test]
fn junit_fails_the_verdict_and_the_broken_case_but_not_a_case_that_always_failed() {
    let result = compared(&[(FAILS, PASSES), (FAILS, FAILS), (&[], PASSES)]);
    let page = junit::render(&Summary::of(&result));
    let counts = r#"tests="4" failures="2" errors="0" skipped="1""#;
    assert!(page.contains(counts), "{page}");
}

#[test]
fn markdown_keeps_the_failing_case_of_a_suite_that_does_not_fit() {
    let mut cases = vec![(PASSES, PASSES); 120];
    cases.push((FAILS, PASSES));
    let page = markdown::render(&Summary::of(&compared(&cases)));

    assert!(page.contains("| `case-120` | 0.00 (0/5) |"), "{page}");
    assert!(page.contains("21 cases did not fit"), "{page}");
}

#[test]
fn the_page_plots_each_case_and_holds_only_the_transcripts_that_failed() {
    let result = compared(&[(&[1.0, 0.5], &[1.0, 1.0]), (PASSES, PASSES)]);
    let page = html::render(&Summary::of(&result));

    assert_eq!(page.matches("<svg").count(), 3);
    assert!(page.contains(r#"<circle cx="37.5%""#), "{page}");
    assert!(page.contains("an answer worth 0.5"));
    assert!(!page.contains("an answer worth 1"));
}

#[test]
fn the_page_puts_a_worse_case_before_one_that_always_failed() {
    let page = html::render(&Summary::of(&compared(&[(FAILS, FAILS), (FAILS, PASSES)])));
    for first in [r##"href="#case-0">case-1<"##, r#"id="case-0">case-1<"#] {
        assert!(page.contains(first), "{page}");
    }
}
