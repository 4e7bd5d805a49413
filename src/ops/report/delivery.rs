//! Getting a report to each place where it was asked for.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::file;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::eval::Summary;
use crate::report::{Report, eval, github, markdown, sarif, vet};
use crate::sys::atomic;
use crate::sys::settings::Settings;

/// A format of reports.
#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum ReportFormat {
    Sarif,
    Github,
    Markdown,
    Junit,
    Html,
    Cyclonedx,
}

impl ReportFormat {
    /// The formats of a [`Report`].
    pub(crate) const OF_RESULT: &[Self] = &[Self::Sarif, Self::Github, Self::Markdown];

    /// The formats of an eval.
    pub(crate) const OF_EVAL: &[Self] = &[Self::Junit, Self::Html, Self::Markdown];

    /// The formats of `vet`.
    pub(crate) const OF_VET: &[Self] = &[Self::Cyclonedx, Self::Markdown];

    /// Returns the error for a command that lacks this format.
    fn unsupported(self) -> Error {
        let message = format!("this command has no `{self}` report");
        Error::new(Code::InvalidArgument, message)
    }
}

/// One `--report`.
#[derive(Clone)]
pub(crate) struct ReportRequest {
    pub(crate) format: ReportFormat,
    /// As it was typed. With none, the report takes stdout.
    pub(crate) file: Option<PathBuf>,
}

/// The reports that a command owes.
///
/// A destination that fails a check is dropped, so that the others can still tell of the failure.
pub(crate) struct Delivery {
    requests: Vec<ReportRequest>,
    cwd: PathBuf,
    /// The file of the job's summary, if it is to be written.
    summary: Option<PathBuf>,
}

impl Delivery {
    /// Returns the delivery of `requests`. `summary` is the value of `GITHUB_STEP_SUMMARY`.
    pub(crate) fn new(
        requests: Vec<ReportRequest>,
        cwd: PathBuf,
        summary: Option<PathBuf>,
    ) -> Self {
        let mut delivery = Self {
            requests,
            cwd,
            summary: None,
        };
        if delivery.wants_summary() {
            delivery.summary = summary;
        }
        delivery
    }

    fn wants_summary(&self) -> bool {
        let mut requests = self.requests.iter();
        requests.any(|request| request.format == ReportFormat::Github)
    }

    /// Returns a warning if the job's summary was asked for and has no file.
    pub(crate) fn warning(&self) -> Option<Diagnostic> {
        if !self.wants_summary() || self.summary.is_some() {
            return None;
        }
        let message = "`GITHUB_STEP_SUMMARY` is not set, so no job summary is written";
        let warning = Diagnostic::warning(Code::NotFound, message);
        Some(warning.hint("outside GitHub Actions, use `--report markdown=FILE`"))
    }

    /// Fails if a report could not be written.
    pub(crate) fn check(&mut self) -> Result<()> {
        let mut taken = Vec::new();
        let mut faults = self.drop_failing_files(|path| {
            if taken.contains(&path) {
                bail!(
                    Code::InvalidArgument,
                    "two reports would be written to `{}`", path.display();
                    "give each a file of its own"
                );
            }
            taken.push(path);
            Ok(())
        });

        if let Some(summary) = &self.summary
            && let Err(error) = open_summary(summary)
        {
            faults.extend_from_slice(error.diagnostics());
            self.summary = None;
        }
        Error::all(faults)
    }

    /// Fails if a report could not be written, or if git tracks its file, and removes the reports of
    /// an earlier run. A dry run removes nothing, and from here on owes no report.
    ///
    /// An earlier report would be a new file of the change, and if this run were killed it would
    /// pass for this run's.
    pub(crate) fn make_ready_for_run(&mut self, settings: &Settings, is_dry: bool) -> Result<()> {
        let mut faults = self.drop_failing_files(|path| {
            file::refuse_tracked(&path, settings)?;
            if !is_dry && path.exists() {
                fs_err::remove_file(path)?;
            }
            Ok(())
        });
        if let Err(error) = self.check() {
            faults.extend_from_slice(error.diagnostics());
        }

        if is_dry {
            self.requests.clear();
            self.summary = None;
        }
        Error::all(faults)
    }

    /// Calls `action` with the real path of each file, and drops those for which either fails.
    fn drop_failing_files(
        &mut self,
        mut action: impl FnMut(PathBuf) -> Result<()>,
    ) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        for request in std::mem::take(&mut self.requests) {
            if let Some(typed) = &request.file
                && let Err(error) = file::resolve(typed, &self.cwd).and_then(&mut action)
            {
                faults.extend_from_slice(error.diagnostics());
            } else {
                self.requests.push(request);
            }
        }
        faults
    }

    /// Writes `report` everywhere that it can, and gives `print` what belongs on stdout.
    pub(crate) fn deliver(
        &self,
        report: &Report,
        print: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        let mut faults = self.write_each(print, |format| match format {
            ReportFormat::Sarif => Ok(sarif::render(report)),
            ReportFormat::Github => Ok(github::annotations(report)),
            ReportFormat::Markdown => Ok(markdown::render(report)),
            ReportFormat::Junit | ReportFormat::Html | ReportFormat::Cyclonedx => {
                Err(format.unsupported())
            }
        });
        if let Some(summary) = &self.summary
            && let Err(error) = append_summary(summary, report)
        {
            faults.extend_from_slice(error.diagnostics());
        }
        Error::all(faults)
    }

    /// Does what [`Self::deliver`] does, for an eval.
    pub(crate) fn deliver_eval(
        &self,
        summary: &Summary,
        print: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        Error::all(self.write_each(print, |format| match format {
            ReportFormat::Junit => Ok(eval::junit::render(summary)),
            ReportFormat::Html => Ok(eval::html::render(summary)),
            ReportFormat::Markdown => Ok(eval::markdown::render(summary)),
            ReportFormat::Sarif | ReportFormat::Github | ReportFormat::Cyclonedx => {
                Err(format.unsupported())
            }
        }))
    }

    /// Does what [`Self::deliver`] does, for `vet`.
    pub(crate) fn deliver_vet(
        &self,
        report: &vet::VetReport,
        print: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        Error::all(self.write_each(print, |format| match format {
            ReportFormat::Cyclonedx => Ok(vet::cyclonedx::render(report)),
            ReportFormat::Markdown => Ok(vet::markdown::render(report)),
            ReportFormat::Sarif
            | ReportFormat::Github
            | ReportFormat::Junit
            | ReportFormat::Html => Err(format.unsupported()),
        }))
    }

    /// Renders and writes each report, and returns why any could not be.
    fn write_each(
        &self,
        print: impl Fn(&str) -> Result<()>,
        render: impl Fn(ReportFormat) -> Result<String>,
    ) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        for request in &self.requests {
            let written = render(request.format).and_then(|text| match &request.file {
                Some(typed) => self.write_file(typed, &text),
                None => print(&text),
            });
            if let Err(error) = written {
                faults.extend_from_slice(error.diagnostics());
            }
        }
        faults
    }

    /// Writes `text`, which is rendered already, to the destination of each report.
    pub(crate) fn deliver_text(
        &self,
        text: &str,
        print: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        for request in &self.requests {
            match &request.file {
                Some(typed) => self.write_file(typed, text)?,
                None => print(text)?,
            }
        }
        Ok(())
    }

    fn write_file(&self, typed: &Path, text: &str) -> Result<()> {
        // It is resolved again, since the run's commands may have put a link in the way.
        let path = file::resolve(typed, &self.cwd)?;
        atomic::replace(&path, text.as_bytes())
    }
}

fn open_summary(path: &Path) -> Result<fs_err::File> {
    let mut options = fs_err::OpenOptions::new();
    let opened = options.create(true).append(true).open(path);
    opened.map_err(|error| Error::from(error).context("cannot write `GITHUB_STEP_SUMMARY`"))
}

fn append_summary(path: &Path, report: &Report) -> Result<()> {
    let mut file = open_summary(path)?;
    let used_bytes = file.metadata()?.len() as usize;
    Ok(file.write_all(github::summary(report, used_bytes).as_bytes())?)
}
