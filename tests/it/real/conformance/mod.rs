//! `skillpm run` against the real Claude Code, on the scenarios in `tests/conformance`.
//!
//! The `README.md` there gives their format. Each scenario is played once for each program. A
//! play gives facts, and the two lists of facts must be equal but for the listed differences.

mod difference;
mod fact;
mod file;
mod model;
mod observation;
mod play;
mod scenario;
mod servers;
mod stage;
mod suite;
mod tls;
mod turn;
mod verdict;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use self::play::{Play, Program};
use self::scenario::Scenario;
use self::suite::Suite;
use self::verdict::Verdict;
use crate::support::*;

#[test]
#[ignore = "needs Claude Code and the corpus"]
fn run_does_what_claude_code_does_but_for_the_listed_differences() {
    let suite = Suite::load();
    let filter = std::env::var("SCENARIO").unwrap_or_default();
    let mut chosen: Vec<_> = suite.scenarios.iter().collect();
    chosen.retain(|scenario| scenario.title().contains(&filter));
    assert!(!chosen.is_empty(), "no scenario has `{filter}` in its name");

    let verdicts: Vec<_> = chosen
        .par_iter()
        .map(|scenario| judge(scenario, &suite))
        .collect();

    let mut counts = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for (scenario, verdict) in chosen.iter().zip(&verdicts) {
        for group in [scenario.source_kind(), "all"] {
            *counts.entry(group).or_default().entry(verdict).or_default() += 1;
        }
    }
    for (group, counts) in counts {
        let total: usize = counts.values().sum();
        // Unlike `println!`, this shows even if the test passes.
        writeln!(std::io::stderr(), "{group}: {total} scenarios, {counts:?}").unwrap();
    }
    assert!(!verdicts.contains(&Verdict::Fails), "see the report above");
}

/// Plays `scenario` in both programs, and prints whatever is wrong.
fn judge(scenario: &Scenario, suite: &Suite) -> Verdict {
    let client = Play::run(scenario, Program::Claude);
    let ours = Play::run(scenario, Program::Skillpm);
    let (verdict, problems) = verdict::compare(scenario, &client, &ours, &suite.differences);

    let mut report = String::new();
    if verdict == Verdict::Fails {
        report += &format!("\nFAILED {}\n{}\n", scenario.title(), problems.join("\n"));
    }
    if std::env::var_os("SHOW").is_some() {
        report += &format!("\nSHOWN {}\n{client}{ours}", scenario.title());
    }
    print!("{report}");
    verdict
}

#[test]
fn every_scenario_is_well_formed_and_every_difference_is_shown_by_one() {
    assert_eq!(Suite::load().mistakes(), NONE);
}

#[test]
fn the_manual_has_the_table_of_the_listed_differences() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference/running.md");
    let manual = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = manual.split_once(difference::TABLE_HEAD).unwrap();
    let after = rest.lines().skip_while(|line| line.starts_with('|'));
    let after: String = after.map(|line| format!("{line}\n")).collect();

    let table = difference::table(&Suite::load().differences);
    let stored = snapbox::Data::read_from(&path, None).raw();
    snapbox::assert_data_eq!(format!("{before}{table}{after}"), stored);
}
