//! The verdict is right as often as it claims, and says what it rests on.

use serde_json::json;

use super::comparison::EvalVerdict;
use super::fixtures::{FAILS, PASSES, compared};
use super::permutation::Random;
use super::sensitivity::Sensitivity;
use super::{EvalResult, Summary, UnrunnableCase};

const MIXED: &[f64] = &[1.0, 1.0, 1.0, 0.0, 0.0];

fn verdict(result: &EvalResult) -> Option<EvalVerdict> {
    Summary::of(result).verdict()
}

#[track_caller]
fn assert_says(result: &EvalResult, words: &str) {
    let notes = Summary::of(result).notes().join("\n");
    assert!(notes.contains(words), "{notes}");
}

/// Returns five trials, each of which passes `percent` times in a hundred.
fn draw(random: &mut Random, percent: usize) -> Vec<f64> {
    let passed = (0..5).map(|_| random.below(100) < percent);
    passed.map(f64::from).collect()
}

/// Returns how many of 100 suites of 10 cases by 5 trials are called worse.
fn alarms(candidate_percent: usize, baseline_percent: usize) -> usize {
    let mut random = Random::seeded(1);
    let mut alarms = 0;
    for _ in 0..100 {
        let sides: Vec<_> = (0..10)
            .map(|_| [candidate_percent, baseline_percent].map(|rate| draw(&mut random, rate)))
            .collect();
        let cases: Vec<_> = sides.iter().map(|[a, b]| (&a[..], &b[..])).collect();
        if verdict(&compared(&cases)) == Some(EvalVerdict::Worse) {
            alarms += 1;
        }
    }
    println!("{candidate_percent}% against {baseline_percent}%: {alarms} alarms");
    alarms
}

#[test]
fn equal_sides_are_seldom_called_worse() {
    assert!(alarms(50, 50) <= 5);
}

#[test]
fn a_drop_of_three_tenths_is_mostly_found() {
    assert!(alarms(62, 89) >= 80);
}

#[test]
fn the_drop_that_a_suite_claims_to_find_is_found_about_four_times_in_five() {
    let result = compared(&[(PASSES, PASSES); 10]);
    let Sensitivity::Drop(drop) = Summary::of(&result).comparison.unwrap().sensitivity else {
        panic!("this suite can show a drop");
    };
    let found = alarms(100 - (drop * 100.0).round() as usize, 100);
    assert!((70..=92).contains(&found), "{found}");
}

#[test]
fn one_broken_case_is_worse_and_is_named() {
    let mut cases = vec![(MIXED, MIXED); 9];
    cases.push((FAILS, PASSES));
    let result = compared(&cases);

    assert!(Summary::of(&result).fails());
    assert_says(&result, "The score of `case-9` fell");
    assert_says(&result, "One such case decides");
}

#[test]
fn a_gain_elsewhere_does_not_hide_a_broken_case() {
    let mut cases = vec![(PASSES, MIXED); 12];
    cases.push((FAILS, PASSES));
    let result = compared(&cases);

    assert_eq!(verdict(&result), Some(EvalVerdict::Worse));
    assert_says(&result, "The mean score rose");
    assert_says(&result, "whatever else rose");
}

#[test]
fn a_steady_rise_in_fractional_scores_is_better() {
    let result = compared(&[(&[0.7; 5], &[0.6; 5])]);
    assert_eq!(verdict(&result), Some(EvalVerdict::Better));
    assert_says(&result, "The interval includes zero, but");
}

#[test]
fn a_case_whose_interval_leaves_out_zero_by_chance_is_explained() {
    let mut cases = vec![(MIXED, MIXED); 9];
    cases.push((&[1.0, 0.0, 0.0, 0.0, 0.0], PASSES));
    let result = compared(&cases);

    assert_eq!(verdict(&result), Some(EvalVerdict::NoDetectableChange));
    assert_says(&result, "The interval of `case-9` leaves out zero");
}

#[test]
fn an_error_of_rounding_is_no_change() {
    let result = compared(&[(&[0.3; 5][..], &[0.1 + 0.2; 5][..]); 10]);
    assert_eq!(verdict(&result), Some(EvalVerdict::NoDetectableChange));
}

#[test]
fn a_suite_that_can_show_nothing_says_so() {
    let result = compared(&[(&[0.0; 3], &[1.0; 3])]);
    assert_eq!(verdict(&result), Some(EvalVerdict::NoDetectableChange));
    assert_says(&result, "too small to show any change");
}

#[test]
fn scores_that_cannot_fall_are_said_to_be_too_low() {
    assert_says(&compared(&[(FAILS, FAILS); 10]), "too low to show a drop");
}

#[test]
fn the_interval_of_pass_rates_is_agresti_and_coulls() {
    let result = compared(&[(MIXED, PASSES); 10]);
    let difference = Summary::of(&result).comparison.unwrap().difference;
    assert_eq!(difference.text(), "-0.40 (-0.51 to -0.23)");
}

#[test]
fn a_broken_case_is_found_among_three_hundred_with_unequal_trials() {
    let mut cases = vec![(&PASSES[..2], PASSES); 299];
    cases.push((&FAILS[..4], PASSES));
    assert_eq!(verdict(&compared(&cases)), Some(EvalVerdict::Worse));
}

#[test]
fn a_case_with_an_empty_side_is_named_and_not_compared() {
    let result = compared(&[(PASSES, PASSES), (FAILS, &[])]);
    let headline = Summary::of(&result).headline();

    assert_eq!(headline, "No detectable change (partial result)");
    assert_says(&result, "The candidate scores 1.00");
    assert_says(&result, "Scores are missing for `case-1`");
}

#[test]
fn each_case_must_be_known_to_reach_the_threshold() {
    for (scores, threshold, fails) in [(MIXED, 0.6, false), (MIXED, 0.7, true), (&[], 0.1, true)] {
        let mut result = compared(&[(PASSES, PASSES), (scores, scores)]);
        result.threshold = Some(threshold);
        assert_eq!(Summary::of(&result).fails(), fails, "{threshold}");
    }
}

#[test]
fn an_unreadable_case_fails_the_eval() {
    let mut result = compared(&[(PASSES, PASSES)]);
    result.unreadable.push(UnrunnableCase {
        name: "torn".to_owned(),
        reason: "it has no prompt".to_owned(),
    });
    assert!(Summary::of(&result).fails());
    assert_says(&result, "could not read `torn`");
}

#[test]
fn pass_to_the_k_uses_the_fewest_trials() {
    let result = compared(&[(MIXED, &PASSES[..2])]);
    assert_says(&result, "(pass^2) is 30%, and 100% for the baseline");
}

#[test]
fn without_a_baseline_the_json_has_nulls() {
    let mut result = compared(&[(MIXED, &[])]);
    result.baseline = None;
    let mut document = Summary::of(&result).to_json();
    document["notes"].take();

    let case = json!({
        "name": "case-0", "score": 0.6, "baseline_score": null, "trials": 5, "baseline_trials": 0,
        "failures": [{"grader": "finds-the-flaw", "reason": "looked for a finding at line 7", "trials": 2}],
        "baseline_failures": [],
    });
    let expected = json!({
        "verdict": null, "difference": null, "cases": [case], "unreadable": [], "partial": false,
        "notes": null, "total_cost_usd": null,
    });
    assert_eq!(document, expected);
}

#[test]
fn with_a_baseline_the_json_has_the_verdict_and_the_difference() {
    let document = Summary::of(&compared(&[(MIXED, MIXED)])).to_json();
    assert_eq!(document["verdict"], "no-detectable-change");
    assert_eq!(document["difference"]["mean"], 0.0);
}
