//! Each kind of grader, answered from a trial's evidence.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use regex::Regex;

use super::answer::Grade;
use super::blind;
use super::evidence::{Evidence, ToolCall, bare_name};
use super::judge::{self, JudgeQuestion};
use crate::base::name::is_same_name;
use crate::base::path::RelPath;
use crate::base::text;
use crate::formats::eval::{CallPattern, Check, Grader, Occurs, Subject, Task};

/// How far a grader gets without a model.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Grading {
    Done(Grade),
    /// Ask this [`judge::VOTES`] times, and give the replies to [`judge::count_votes`].
    AskJudge(JudgeQuestion),
}

/// Answers `grader` for one trial of `task`, or says what a judge must be asked.
pub(crate) fn grade(grader: &Grader, task: &Task, evidence: &Evidence) -> Grading {
    let grade = match &grader.check {
        Check::Regex {
            pattern,
            subject,
            occurs,
        } => match subject_text(subject, evidence) {
            Ok(text) => {
                let count = pattern.count(&text);
                let passed = match occurs {
                    Occurs::AtLeastOnce => count > 0,
                    Occurs::Exactly(wanted) => count == *wanted,
                };
                Grade::new(
                    passed,
                    format!("`{pattern}` matched {}", text::count(count, "time")),
                )
            }
            Err(failure) => failure,
        },
        Check::Llm { criteria, subject } => match judged_text(subject, criteria, evidence) {
            Ok(text) => return Grading::AskJudge(judge::meets(task, criteria, &text)),
            Err(failure) => failure,
        },
        Check::Baseline {
            criteria,
            transcript,
        } => {
            let trace = blind::trace(evidence, criteria);
            return Grading::AskJudge(judge::compares(task, criteria, transcript, &trace));
        }
        Check::ToolUsed { call, times } => tool_used(call, times, evidence),
        Check::ToolOrder { before, after } => tool_order(before, after, evidence),
        Check::FileExists { glob, exists } => file_exists(glob, *exists, evidence),
        Check::Command { run } => command(run, evidence),
        Check::Outcome { outcome } => match &evidence.outcome {
            Some(found) => Grade::new(
                found.eq_ignore_ascii_case(outcome),
                format!("the outcome was `{found}`"),
            ),
            None => Grade::new(false, "there was no outcome"),
        },
        Check::Finding { file, lines } => finding(file, lines, evidence),
        Check::Trigger { skill, is_expected } => trigger(skill.as_deref(), *is_expected, evidence),
    };
    Grading::Done(grade)
}

/// Returns the text that a judge of `criteria` is shown.
fn judged_text<'a>(
    subject: &Subject,
    criteria: &str,
    evidence: &'a Evidence,
) -> Result<Cow<'a, str>, Grade> {
    match subject {
        Subject::Work => Ok(blind::work(evidence, criteria).into()),
        Subject::Trace => Ok(blind::trace(evidence, criteria).into()),
        Subject::LastMessage | Subject::FileNames | Subject::File(_) => {
            subject_text(subject, evidence)
        }
    }
}

/// Returns the text to grade. A missing file is a failure, whatever was to be asked of it.
fn subject_text<'a>(subject: &Subject, evidence: &'a Evidence) -> Result<Cow<'a, str>, Grade> {
    Ok(match subject {
        Subject::LastMessage => Cow::from(&evidence.last_message),
        Subject::Trace => Cow::from(&evidence.trace),
        Subject::FileNames => {
            let names: Vec<_> = evidence.created.iter().map(String::as_str).collect();
            Cow::from(names.join("\n"))
        }
        Subject::File(path) => match evidence.files.get(path.as_str()) {
            Some(text) => Cow::from(text),
            None => return Err(Grade::new(false, format!("there is no file `{path}`"))),
        },
        Subject::Work => Cow::from(blind::work(evidence, "")),
    })
}

fn is_match(wanted: &CallPattern, call: &ToolCall) -> bool {
    let input = wanted.input.as_ref();
    call.tool == wanted.tool && input.is_none_or(|input| input.count(&call.input.to_string()) > 0)
}

fn tool_used(wanted: &CallPattern, times: &RangeInclusive<usize>, evidence: &Evidence) -> Grade {
    let count = evidence
        .calls
        .iter()
        .filter(|call| is_match(wanted, call))
        .count();
    let mut reason = format!(
        "`{}` had {}",
        wanted.tool,
        text::count(count, "matching call")
    );
    if times.is_empty() {
        reason.push_str(&format!(
            ", and no number could pass: `min` is {}, above `max`",
            times.start()
        ));
    }
    Grade::new(times.contains(&count), reason)
}

fn tool_order(before: &CallPattern, after: &CallPattern, evidence: &Evidence) -> Grade {
    let first = evidence
        .calls
        .iter()
        .position(|call| is_match(before, call));
    let second = evidence.calls.iter().position(|call| is_match(after, call));
    match (first, second) {
        (None, _) => Grade::new(false, format!("`{}` had no matching call", before.tool)),
        (_, None) => Grade::new(false, format!("`{}` had no matching call", after.tool)),
        (Some(first), Some(second)) => Grade::new(
            first < second,
            format!(
                "`{}` was call {}, and `{}` call {}",
                before.tool,
                first + 1,
                after.tool,
                second + 1
            ),
        ),
    }
}

fn file_exists(glob: &str, exists: bool, evidence: &Evidence) -> Grade {
    let matcher = match glob_regex(glob) {
        Ok(matcher) => matcher,
        Err(error) => return Grade::new(false, error.to_string()),
    };
    match evidence.created.iter().find(|path| matcher.is_match(path)) {
        Some(path) => Grade::new(exists, format!("`{path}` was created")),
        None => Grade::new(!exists, format!("no new file matches `{glob}`")),
    }
}

/// Compiles a glob as Claude Code does: only `*` stops at a slash, and brackets and braces are plain.
fn glob_regex(glob: &str) -> Result<Regex, regex::Error> {
    let mut source = String::from("^");
    let mut rest = glob;
    while let Some(first) = rest.chars().next() {
        let (length, part) = match first {
            '*' if rest.starts_with("**/") => (3, "(?:.*/)?".to_owned()),
            '*' if rest.starts_with("**") => (2, ".*".to_owned()),
            '*' => (1, "[^/]*".to_owned()),
            '?' => (1, ".".to_owned()),
            plain => (plain.len_utf8(), regex::escape(&plain.to_string())),
        };
        source.push_str(&part);
        rest = &rest[length..];
    }
    Regex::new(&format!("{source}$"))
}

fn command(run: &str, evidence: &Evidence) -> Grade {
    let Some(result) = evidence.commands.get(run) else {
        return Grade::new(false, "the command was not run");
    };
    if result.succeeded {
        return Grade::new(true, "the command succeeded");
    }
    match result.output.trim_end().lines().next_back() {
        Some(last) => Grade::new(
            false,
            format!("the command failed: {}", text::one_line(last, 200)),
        ),
        None => Grade::new(false, "the command failed"),
    }
}

fn finding(file: &RelPath, lines: &RangeInclusive<u32>, evidence: &Evidence) -> Grade {
    let mut places = Vec::new();
    for found in &evidence.findings {
        let place = format!("{}:{}", found.file, found.line);
        if found.file == file.as_str() && lines.contains(&found.line) {
            return Grade::new(true, format!("a finding is at `{place}`"));
        }
        places.push(place);
    }

    if places.is_empty() {
        return Grade::new(false, "there was no finding");
    }
    Grade::new(
        false,
        format!("the findings are elsewhere: {}", text::quoted(places)),
    )
}

fn trigger(skill: Option<&str>, is_expected: bool, evidence: &Evidence) -> Grade {
    for call in &evidence.calls {
        if call.tool == "Skill"
            && call.took_effect
            && let Some(chosen) = call.input["skill"].as_str()
            && skill.is_none_or(|skill| is_same_name(bare_name(chosen), bare_name(skill)))
        {
            return Grade::new(is_expected, format!("`{chosen}` was loaded"));
        }
    }
    match skill {
        Some(skill) => Grade::new(!is_expected, format!("`{skill}` was not loaded")),
        None => Grade::new(!is_expected, "no skill was loaded"),
    }
}
