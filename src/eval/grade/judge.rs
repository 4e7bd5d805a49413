//! What a judge is asked, and how its replies are read.
//!
//! A judge sees the task and one trial's result. Nothing here knows which side that came from.

use super::answer::Grade;
use crate::base::text;
use crate::formats::eval::Task;

/// How many times a judge is asked each question.
pub(crate) const VOTES: usize = 3;

/// The most bytes of one text that a judge is shown.
const MAX_SHOWN_BYTES: usize = 100_000;

/// One request for a judge, which gets no tools.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JudgeQuestion {
    pub(crate) system: &'static str,
    pub(crate) prompt: String,
}

/// Asks whether `result` meets `criteria`.
pub(super) fn meets(task: &Task, criteria: &str, result: &str) -> JudgeQuestion {
    question(
        include_str!("meets.md"),
        task,
        &[("criteria", criteria), ("result", &fenced(result))],
    )
}

/// Asks whether `result` meets `criteria` at least as well as `saved` does.
pub(super) fn compares(task: &Task, criteria: &str, saved: &str, result: &str) -> JudgeQuestion {
    question(
        include_str!("compares.md"),
        task,
        &[
            ("criteria", criteria),
            ("saved", &fenced(saved)),
            ("result", &fenced(result)),
        ],
    )
}

fn question(template: &str, task: &Task, values: &[(&str, &str)]) -> JudgeQuestion {
    let asked = match &task.target {
        Some(target) => fenced(&format!(
            "/{target} {}\n{}",
            task.args.join(" "),
            task.prompt
        )),
        None => fenced(&task.prompt),
    };
    let mut values = values.to_vec();
    values.push(("task", &asked));
    JudgeQuestion {
        system: include_str!("judge.md"),
        prompt: text::fill(template, &values),
    }
}

/// Returns `text` in a fence that nothing in it can close. A long one loses its middle.
fn fenced(text: &str) -> String {
    let mut shown = text.trim_end().to_owned();
    if shown.len() > MAX_SHOWN_BYTES {
        let start = shown.floor_char_boundary(MAX_SHOWN_BYTES / 2);
        let end = shown.floor_char_boundary(shown.len() - MAX_SHOWN_BYTES / 2);
        shown.replace_range(start..end, &format!("\n[{} bytes left out]\n", end - start));
    }

    let longest = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{shown}\n{fence}")
}

/// Returns what most of a judge's `replies` say. One with both words, or neither, is a failure.
pub(crate) fn count_votes(replies: &[String]) -> Grade {
    let passes = replies
        .iter()
        .filter(|reply| has_word(reply, "pass") && !has_word(reply, "fail"))
        .count();
    Grade::new(
        passes * 2 > replies.len(),
        format!(
            "the judge passed it in {passes} of {}",
            text::count(replies.len(), "vote")
        ),
    )
}

fn has_word(reply: &str, word: &str) -> bool {
    reply
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .any(|found| found.eq_ignore_ascii_case(word))
}
