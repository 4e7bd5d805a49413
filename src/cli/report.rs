//! `--report`, for the commands that have it.

use std::path::PathBuf;

use clap::{Arg, Args};

use super::terminal::Terminal;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::quoted;
use crate::eval::Summary;
use crate::ops::report::{Delivery, ReportFormat, ReportRequest};
use crate::report::Report;
use crate::report::update::{self, UpdateReport};

/// The flag that asks for reports.
#[derive(Args)]
pub(super) struct ReportArgs {
    /// Write a `sarif`, `github` or `markdown` report to FILE, or else to stdout; may be repeated
    #[arg(long, value_name = "FORMAT[=FILE]", value_parser = result_request)]
    report: Vec<ReportRequest>,
}

impl ReportArgs {
    /// Returns whether no report is asked for.
    pub(super) fn is_empty(&self) -> bool {
        self.report.is_empty()
    }

    /// Returns how many of the reports want stdout.
    pub(super) fn on_stdout(&self) -> usize {
        let requests = self.report.iter();
        requests.filter(|request| request.file.is_none()).count()
    }

    /// Returns the delivery of the reports, with nothing checked yet.
    pub(super) fn delivery(&self, terminal: Terminal) -> Delivery {
        // `Shell` tells of a working folder that cannot be read.
        let cwd = std::env::current_dir().unwrap_or_default();
        let summary = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());

        let delivery = Delivery::new(self.report.clone(), cwd, summary.map(PathBuf::from));
        terminal.diagnostics(&delivery.warning());
        delivery
    }
}

/// Writes the reports, shows why any could not be, and returns whether all were.
pub(super) fn deliver(terminal: Terminal, delivery: &Delivery, report: &Report) -> bool {
    let delivered = delivery.deliver(report, |text| terminal.report(text));
    if let Err(error) = &delivered {
        terminal.error(error);
    }
    delivered.is_ok()
}

/// Does what [`deliver`] does, for the report of an update.
pub(super) fn deliver_update(
    terminal: Terminal,
    delivery: &Delivery,
    report: &UpdateReport,
) -> bool {
    let text = update::render(report);
    if text.chars().count() > update::MAX_CHARACTERS {
        let message = "the report is too long for a pull request, since no capability is left out";
        let warning = Diagnostic::warning(Code::OverLimit, message);
        terminal.diagnostics([&warning.hint("update fewer packages at once, by naming them")]);
    }

    let delivered = delivery.deliver_text(&text, |text| terminal.report(text));
    if let Err(error) = &delivered {
        terminal.error(error);
    }
    delivered.is_ok()
}

/// Does what [`deliver`] does, for an eval.
pub(super) fn deliver_eval(terminal: Terminal, delivery: &Delivery, summary: &Summary) -> bool {
    let delivered = delivery.deliver_eval(summary, |text| terminal.report(text));
    if let Err(error) = &delivered {
        terminal.error(error);
    }
    delivered.is_ok()
}

/// Gives the flag of [`ReportArgs`] the formats of an eval.
pub(super) fn eval_formats(flag: Arg) -> Arg {
    flag.help(
        "Write a `junit`, `html` or `markdown` report to FILE, or else to stdout; may be repeated",
    )
    .value_parser(|typed: &str| request(typed, ReportFormat::OF_EVAL))
}

/// Gives the flag of [`ReportArgs`] the formats of `vet`.
pub(super) fn vet_formats(flag: Arg) -> Arg {
    flag.help(
        "Write a `cyclonedx` or `markdown` report to FILE, or else to stdout; may be repeated",
    )
    .value_parser(|typed: &str| request(typed, ReportFormat::OF_VET))
}

/// Narrows the flag of [`ReportArgs`] for a command whose only format is Markdown.
pub(super) fn only_markdown(flag: Arg) -> Arg {
    flag.help("Write a `markdown` report, for a pull request's body, to FILE or else to stdout")
        .value_parser(markdown_request)
}

fn markdown_request(typed: &str) -> Result<ReportRequest, String> {
    let (format, _) = typed.split_once('=').unwrap_or((typed, ""));
    if format.parse() != Ok(ReportFormat::Markdown) {
        return Err("the only format is `markdown`".into());
    }
    request(typed, &[ReportFormat::Markdown])
}

fn result_request(typed: &str) -> Result<ReportRequest, String> {
    request(typed, ReportFormat::OF_RESULT)
}

/// Parses `FORMAT` or `FORMAT=FILE`, where the format is one of `formats`.
fn request(typed: &str, formats: &[ReportFormat]) -> Result<ReportRequest, String> {
    let (format, file) = match typed.split_once('=') {
        Some((_, "" | "-")) => return Err("name a file, or for stdout leave out the `=`".into()),
        Some((_, file)) if file.starts_with("~/") => {
            return Err("no shell expands `~` there; write `$HOME`".into());
        }
        Some((format, file)) => (format, Some(PathBuf::from(file))),
        None => (typed, None),
    };
    match format.parse() {
        Ok(format) if formats.contains(&format) => Ok(ReportRequest { format, file }),
        Ok(_) | Err(_) => Err(format!("the formats are {}", quoted(formats))),
    }
}
