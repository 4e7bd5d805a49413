//! A report as GitHub Actions shows it: annotations on the lines, and the job's summary.

use std::collections::BTreeMap;

use super::content::{Problem, Report};
use super::markdown;
use super::markup::plain;
use crate::base::diagnostic::Severity;
use crate::base::text::{count, one_line};

/// How many annotations of each level GitHub keeps of one step. It drops the rest without a word.
const ANNOTATIONS_PER_LEVEL: usize = 10;

/// The length at which the runner cuts a message, in UTF-16 code units.
const MESSAGE_LIMIT: usize = 4096;

/// The longest title that GitHub takes, in characters.
const TITLE_LIMIT: usize = 255;

/// The size past which GitHub drops all of a step's summary.
const SUMMARY_LIMIT: usize = 1024 * 1024;

/// What ends a message that was too long.
const CUT_NOTICE: &str = "… (cut here; the job summary has the rest)";

/// Returns the workflow commands that annotate the problems, a line each.
pub(crate) fn annotations(report: &Report) -> String {
    let mut commands = String::new();
    // One notice is kept for saying what was left out.
    let mut used = BTreeMap::from([(Severity::Note, 1)]);
    let mut left_out = 0;
    for problem in report.listed() {
        let used = used.entry(problem.severity).or_default();
        if *used < ANNOTATIONS_PER_LEVEL {
            *used += 1;
            commands += &annotation(&problem);
        } else {
            left_out += 1;
        }
    }

    if left_out > 0 {
        let more = count(left_out, "more problem");
        commands += &format!("::notice title=skillpm::no room for {more}; see the job summary\n");
    }
    commands
}

/// Returns what to add to a step's summary that already has `used_bytes`.
pub(crate) fn summary(report: &Report, used_bytes: usize) -> String {
    // The blank line ends whatever paragraph an earlier command left open.
    let room = SUMMARY_LIMIT.saturating_sub(used_bytes + 1);
    format!("\n{}", markdown::render_within(report, room))
}

fn annotation(problem: &Problem) -> String {
    let level = match problem.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let title = match &problem.agent {
        Some(agent) => format!("{} finding of {agent}", problem.label),
        None => format!("skillpm {}", problem.rule),
    };

    let title = one_line(&plain(&title), TITLE_LIMIT);
    let mut properties = format!("title={}", escape_property(&title));
    if let Some(place) = &problem.place {
        let file = escape_property(&plain(&place.file));
        properties += &format!(",file={file},line={}", place.line);
    }
    let message = escape_data(&shortened(plain(&problem.message())));
    format!("::{level} {properties}::{message}\n")
}

/// Returns `message` within the runner's limit, saying so if it was cut.
fn shortened(message: String) -> String {
    if message.encode_utf16().count() <= MESSAGE_LIMIT {
        return message;
    }

    let mut kept = String::new();
    let mut length = CUT_NOTICE.len();
    for character in message.chars() {
        length += character.len_utf16();
        if length > MESSAGE_LIMIT {
            break;
        }
        kept.push(character);
    }
    kept + CUT_NOTICE
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
