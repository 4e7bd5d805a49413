//! Property tests of the parsers that we wrote. `PROPTEST_CASES` makes them a fuzzer.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::formats::claude_md::{self, Instructions};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Field, steps};
use crate::formats::manifest::origin::Place;
use crate::formats::manifest::spec::Spec;

/// Returns a configuration that runs the same `cases` cases each time, or `PROPTEST_CASES` of them.
pub(crate) fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES")
        .ok()
        .and_then(|cases| cases.parse().ok())
        .unwrap_or(cases);
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Generates text made mostly of the `|`-separated pieces that mean something to a parser, with any character between.
pub(crate) fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
    let known =
        proptest::sample::select(pieces.split('|').collect::<Vec<_>>()).prop_map(str::to_owned);
    let piece = prop_oneof![8 => known, 1 => any::<char>().prop_map(String::from)];
    proptest::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

/// The pieces that mean something in frontmatter.
const FRONTMATTER: &str = "\n|\n|\n|\r\n|\t| |  |name: |tools:|Tools: |description: |user: |Read|a b|: |：|, |- |[|]|{|}|\
    \"|'| #|>|&a |*a|!|---|<!--|-->|Bash(|)|null|説明";

fn fields(document: &Document) -> impl PartialEq + std::fmt::Debug {
    (
        document.name(),
        document.description(),
        &document.settings().agent.tools,
    )
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn repairing_frontmatter_keeps_its_meaning_and_its_body(yaml in soup(FRONTMATTER)) {
        let document = Document::parse(format!("---\n{yaml}\n---\nBody\n").as_bytes(), &"").unwrap();
        let repaired = document.repaired();
        prop_assert_eq!(fields(&repaired), fields(&document));
        prop_assert_eq!(repaired.body(), document.body());
    }

    #[test]
    fn a_value_that_is_set_is_read_back_and_changes_no_other(yaml in soup(FRONTMATTER), value in soup(FRONTMATTER)) {
        let document = Document::parse(format!("---\n{yaml}\n---\nBody\n").as_bytes(), &"").unwrap();
        let changed = document.with(Field::Description, value.as_str());
        prop_assert_eq!(changed.get(Field::Description), Some(&value.into()));
        prop_assert_eq!((&changed.settings().agent.tools, changed.body()), (&document.settings().agent.tools, document.body()));
    }

    #[test]
    fn a_spec_never_becomes_an_option_or_leaves_its_repository(
        typed in soup("a|o/r|/|/|..|.|@|#|^1|1.2|-|--upload-pack=|https://|git@|:|github:|file://|/tree/|/blob/|%2e|.tgz|?| ")
    ) {
        if let Ok(Spec::Repo { repo, .. }) = Spec::parse(&typed, |_| false) {
            prop_assert!(repo.subdir.parts().all(|part| part != ".."));
            if let Place::Git { url, reference, .. } = repo.place {
                prop_assert!([Some(url), reference].iter().flatten().all(|word| !word.starts_with('-')));
            }
        }
    }

    #[test]
    fn splitting_into_steps_loses_no_text(
        body in soup("\n## Step 1|\n## Step 2|\n## Step 3|\n### Step 2.1|\n# Phase 1|\n# Phase 2|\n## ステップ４|\n# x|\n```|\n> |\n- |\n===|\n|\r|a|.5| ")
    ) {
        if let Ok(split) = steps::split(&body) {
            let [before, after] = split.shared;
            let spans = [before].into_iter().chain(split.sections.iter().map(|section| section.span.clone())).chain([after]);
            prop_assert_eq!(spans.map(|span| &body[span]).collect::<String>(), &*body);
        }
    }

    #[test]
    fn our_block_comes_and_goes_without_a_trace(
        text in soup("\n|\n|\r\n|\u{feff}|```|~~~|<!-- skillpm:begin|<!-- skillpm:end -->|- |  |a-b| -> |→|:|Python|`|\n<<<<<<< a\n|\n=======\n|\n>>>>>>> b\n")
    ) {
        prop_assert!(claude_md::hand_rules(&text).into_iter().all(|rule| text.get(rule.span).is_some()));
        if let Some(mut file) = Instructions::parse(&text, &"").ok().filter(|file| file.block.is_none()) {
            file.block = Some("- a -> b\n".to_owned());
            let mut again = Instructions::parse(&file.render().unwrap(), &"").unwrap();
            prop_assert_eq!((again.block.take(), again.edited), (file.block, false));
            prop_assert_eq!(again.render(), Some(text));
        }
    }
}
