//! `skillpm vet`.

use std::process::ExitCode;

use clap::{ArgGroup, Args};
use serde_json::json;

use crate::base::diagnostic::Result;
use crate::base::digest::Digest;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::exit;
use crate::cli::report::{ReportArgs, vet_formats};
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::formats::reviews::ReviewVerdict;
use crate::ops::vet::{self, Detail, Reviewer, VetTarget};
use crate::project::Project;
use crate::report::vet::{ShownReview, VetReport, VettedPackage};

/// How many digits of its commit stand in for the version of a package that has none.
const SHORT_COMMIT: usize = 8;

/// Show what packages hold and who has reviewed them, or record a review
#[derive(Args)]
#[command(mut_arg("report", vet_formats))]
#[command(group = ArgGroup::new("verdict").conflicts_with_all(["report", "files"]))]
#[command(after_help = examples!(
    "vet",
    "vet superpowers --update",
    "vet superpowers --approve --note 'read the hooks'",
    "vet --report cyclonedx=bom.json"
))]
pub(in crate::cli) struct VetArgs {
    /// An installed package, or anything that `install` takes; with none, all are listed
    package: Option<String>,
    /// Choose this plugin of a marketplace; may be repeated
    #[arg(long, value_name = "NAME", requires = "package")]
    plugin: Vec<String>,
    /// Take what `update` would give
    #[arg(long)]
    update: bool,
    /// With `--update`, take what `update --latest` would give
    #[arg(long, requires = "update")]
    latest: bool,
    /// Print every file too
    #[arg(long, requires = "package")]
    files: bool,
    /// Record that it was read, and may be used
    #[arg(long, group = "verdict", requires = "package")]
    approve: bool,
    /// Record that it must not be used
    #[arg(long, group = "verdict", requires = "package")]
    reject: bool,
    /// Let every installed package that has no review be used as it is today
    #[arg(long, group = "verdict", conflicts_with_all = ["package", "update", "digest"])]
    exempt: bool,
    /// Give the verdict to this digest, which `vet` showed, or else fail; may be repeated
    #[arg(long, requires = "verdict", value_parser = parse_digest)]
    digest: Vec<Digest>,
    /// A remark to keep with the verdict
    #[arg(long, value_name = "TEXT", requires = "verdict")]
    note: Option<String>,
    /// Who gives the verdict; by default, git's `user.email`
    #[arg(long, value_name = "NAME", requires = "verdict")]
    reviewer: Option<String>,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    pub(super) reports: ReportArgs,
}

fn parse_digest(typed: &str) -> Result<Digest, &'static str> {
    let typed = typed.trim().to_lowercase();
    let digits = typed.trim_start_matches("sha256:");
    Digest::try_from(format!("sha256:{digits}")).map_err(|_| "give all 64 digits that `vet` shows")
}

/// Records a verdict if one is given, and else shows the packages.
pub(super) fn run(shell: &Shell, args: VetArgs) -> Result<ExitCode> {
    let project = shell.project(&args.scope)?;
    let target = VetTarget {
        typed: args.package.as_deref(),
        plugins: &args.plugin,
        is_update: args.update,
        is_latest: args.latest,
        cwd: &shell.cwd,
    };
    if args.approve || args.reject || args.exempt {
        record(shell, &project, &target, &args)?;
        return Ok(ExitCode::SUCCESS);
    }

    let terminal = shell.terminal;
    let mut delivery = args.reports.delivery(terminal);
    delivery.check()?;
    let detail = if args.files {
        Detail::Files
    } else if args.package.is_some() || args.update {
        Detail::Change
    } else {
        Detail::Facts
    };
    let report = vet::inspect(&project, &target, detail)?;

    if shell.json {
        terminal.json(&report)?;
    } else {
        if args.package.is_none() {
            show_list(shell, &report)?;
        } else {
            for package in &report.packages {
                show_package(terminal, package)?;
            }
        }
        terminal.diagnostics(&report.diagnostics);
    }
    delivery.deliver_vet(&report, |text| terminal.report(text))?;

    if report.ok {
        return Ok(ExitCode::SUCCESS);
    }
    terminal.status(
        "Failed",
        "a package is rejected, or lacks a required review",
    );
    Ok(ExitCode::from(exit::VERDICT))
}

fn record(shell: &Shell, project: &Project, target: &VetTarget, args: &VetArgs) -> Result<()> {
    let reviewer = Reviewer {
        name: args.reviewer.as_deref(),
        note: args.note.as_deref(),
    };
    let (verb, recorded) = if args.exempt {
        ("Exempted", vet::exempt(project, &reviewer, &shell.cwd)?)
    } else {
        let (verb, verdict) = if args.approve {
            ("Approved", ReviewVerdict::Approved)
        } else {
            ("Rejected", ReviewVerdict::Rejected)
        };
        let recorded = vet::record(project, target, &args.digest, verdict, &reviewer)?;
        (verb, recorded)
    };

    for review in &recorded.reviews {
        let release = format!("{} {}", review.name, review.to_locked().label());
        shell
            .terminal
            .status(verb, &format!("{} {}", release.trim_end(), review.digest));
    }
    if recorded.reviews.is_empty() {
        shell.nothing_to_show("no package lacks a review", "list them with `skillpm vet`");
    }
    shell.terminal.diagnostics(&recorded.warnings);
    shell.json_if_asked(&json!({"reviews": recorded.reviews, "diagnostics": recorded.warnings}))
}

fn show_list(shell: &Shell, report: &VetReport) -> Result<()> {
    if report.packages.is_empty() {
        let hint = "read one before you install it, with `skillpm vet <SPEC>`";
        shell.nothing_to_show("no package is installed", hint);
        return Ok(());
    }

    let mut rows = Vec::new();
    for package in &report.packages {
        let version = package.version.as_ref().map(ToString::to_string);
        let commit = package.commit.as_ref();
        let commit = commit.map(|commit| commit.chars().take(SHORT_COMMIT).collect());
        let reviewer = package.review.as_ref().map(ShownReview::author);
        rows.push([
            package.name.to_string(),
            version.or(commit).unwrap_or_default(),
            package.status.to_owned(),
            package.facts.capabilities.len().to_string(),
            package.facts.scripts.len().to_string(),
            package.facts.escapes.len().to_string(),
            reviewer.unwrap_or_default(),
        ]);
    }
    let header = [
        "PACKAGE",
        "VERSION",
        "STATUS",
        "CAPABILITIES",
        "SCRIPTS",
        "ESCAPES",
        "REVIEWER",
    ];
    shell.terminal.table(header, rows)
}

fn show_package(terminal: Terminal, package: &VettedPackage) -> Result<()> {
    terminal.heading(package.name.as_str())?;
    for (label, value) in package.fields() {
        terminal.field(label, &value.replace('\n', " "))?;
    }

    for (title, lines) in package.sections() {
        terminal.heading(&format!("\n{title}"))?;
        for line in lines {
            terminal.print(&format!("  {line}"))?;
        }
    }
    for (title, files) in package.readings() {
        terminal.heading(&format!("\n{title}"))?;
        for file in files {
            terminal.heading(&format!("  {} ({})", file.path, file.about))?;
            // The bar keeps a file's text from passing for a line of ours.
            for line in file.text.as_deref().unwrap_or_default().lines() {
                terminal.print(&format!("  | {line}"))?;
            }
        }
    }
    terminal.print("")
}
