//! An update as Markdown, for the body of a pull request.

use std::fmt::Display;

use super::changed_package::ChangedPackage;
use super::markup::{block, span, wrap};
use super::update_diffs;
use crate::base::diagnostic::{Diagnostic, Error};
use crate::base::file_diff::FileDiff;
use crate::base::text::count;

/// The most characters that GitHub takes as a pull request's body.
pub(crate) const MAX_CHARACTERS: usize = 65_536;

/// The characters that are kept free in each section, for its heading and for what it left out.
const ROOM_FOR_FRAME: usize = 120;

/// The most characters of one changelog, so that a long one leaves room for the others.
const MAX_CHANGELOG: usize = 6_000;

/// What a changelog at a package's root is called, in lower case and less its extension.
const CHANGELOG_NAMES: [&str; 6] = [
    "changelog",
    "changes",
    "history",
    "news",
    "release-notes",
    "release_notes",
];

/// What an update changes, or would change.
#[derive(Default)]
pub(crate) struct UpdateReport {
    pub(crate) is_dry_run: bool,
    /// Whether it goes past the manifest's ranges and tags.
    pub(crate) is_latest: bool,
    /// Why the update was not made, if it failed.
    pub(crate) failure: Option<Error>,
    pub(crate) capabilities: Vec<Remark>,
    pub(crate) problems: Vec<Diagnostic>,
    pub(crate) packages: Vec<ChangedPackage>,
    /// What it means for the scope's overrides, patches and saved edits.
    pub(crate) customisations: Vec<Remark>,
    /// The releases that the manifest does not allow.
    pub(crate) newer: Vec<String>,
}

/// One item of a list: our own words, and then anyone's text.
pub(crate) struct Remark {
    label: &'static str,
    text: String,
}

impl Remark {
    /// Returns a remark. `label` is Markdown, and `text` will be set as code.
    pub(crate) fn new(label: &'static str, text: impl Display) -> Self {
        let text = text.to_string();
        Self { label, text }
    }

    fn render(&self) -> String {
        format!("- {}: {}\n", self.label, span(&self.text))
    }
}

/// A heading, and the pieces below it. A piece is shown whole or not at all.
struct Section {
    heading: &'static str,
    pieces: Vec<String>,
}

impl Section {
    /// Returns the section with the pieces that fit in `room`, and takes them from it.
    fn render_within(&self, room: &mut usize) -> String {
        if self.pieces.is_empty() {
            return String::new();
        }

        let mut text = format!("### {}\n\n", self.heading);
        let mut left_out = 0;
        for piece in &self.pieces {
            if let Some(rest) = room.checked_sub(piece.chars().count()) {
                *room = rest;
                text += piece;
            } else {
                left_out += 1;
            }
        }

        let mut text = format!("{}\n\n", text.trim_end());
        if left_out > 0 {
            text += &format!("**{} did not fit here.**\n\n", count(left_out, "item"));
        }
        text
    }
}

/// Returns the report. Only its capabilities, which are never cut, can take it past the limit.
pub(crate) fn render(report: &UpdateReport) -> String {
    let mut page = format!("## {}\n\n", headline(report));
    if !report.packages.is_empty() {
        page += "### Capabilities\n\n";
        if report.capabilities.is_empty() {
            page += "No package gains or loses any.\n";
        }
        page.extend(report.capabilities.iter().map(Remark::render));
        page.push('\n');
    }

    // Room is given out in this order, which is not the order of reading.
    let sections = [
        customisations(report),
        lines_changed(report),
        newer(report),
        problems(report),
        changelogs(report),
    ];
    let used = page.chars().count() + sections.len() * ROOM_FOR_FRAME + update_diffs::FRAME;
    let mut room = MAX_CHARACTERS.saturating_sub(used);
    let [customisations, lines, newer, problems, changelogs] =
        sections.map(|section| section.render_within(&mut room));
    let diffs = update_diffs::render(&report.packages, report.is_latest, room);

    page.extend([problems, lines, changelogs, customisations, newer, diffs]);
    page
}

fn headline(report: &UpdateReport) -> String {
    let packages = count(report.packages.len(), "package");
    if report.failure.is_some() {
        "skillpm update did not finish".to_owned()
    } else if report.is_dry_run {
        format!("skillpm update would change {packages}")
    } else {
        format!("skillpm update changes {packages}")
    }
}

fn problems(report: &UpdateReport) -> Section {
    let mut problems = report.problems.clone();
    if let Some(failure) = &report.failure {
        problems = Diagnostic::distinct([failure.diagnostics(), &problems].concat());
    }
    problems.sort_by_key(|problem| !problem.is_error());

    let mut pieces = Vec::new();
    for problem in problems {
        let label = if problem.is_error() {
            "Error"
        } else {
            "Warning"
        };
        pieces.push(format!(
            "{label}:\n\n{}",
            block(&wrap(&problem.to_string()))
        ));
    }
    Section {
        heading: "Problems",
        pieces,
    }
}

fn lines_changed(report: &UpdateReport) -> Section {
    let mut pieces = Vec::new();
    for package in &report.packages {
        let title = span(&format!("{} {}", package.name, package.versions));
        let mut line = format!("- {} {title}", package.verb);
        if !package.files.is_empty() {
            let added: usize = package.files.iter().map(|file| file.diff.added.len()).sum();
            let removed: usize = package.files.iter().map(|file| file.diff.removed).sum();
            let files = count(package.files.len(), "file");
            line += &format!(": +{added} -{removed} in {files}");
        }
        if !package.not_installed.is_empty() {
            let others = count(package.not_installed.len(), "changed file");
            line += &format!(". Not installed, and not shown: {others}");
        }
        pieces.push(line + "\n");
    }
    Section {
        heading: "Lines changed",
        pieces,
    }
}

fn changelogs(report: &UpdateReport) -> Section {
    let mut pieces = Vec::new();
    for package in &report.packages {
        let installed = package.files.iter().map(|file| &file.diff);
        let mut files = installed.chain(&package.not_installed);
        let Some(file) = files.find(|file| is_changelog(file) && !file.added.is_empty()) else {
            continue;
        };

        let added = file.added.join("\n");
        let start: String = added.chars().take(MAX_CHANGELOG).collect();
        let mut piece = format!("#### {}\n\n{}", span(&package.name), block(&wrap(&start)));
        if start.len() < added.len() {
            piece += &format!("It goes on in {}.\n\n", span(file.path.as_str()));
        }
        pieces.push(piece);
    }
    Section {
        heading: "Changelog",
        pieces,
    }
}

fn is_changelog(file: &FileDiff) -> bool {
    let path = file.path.as_str().to_lowercase();
    let stem = path.strip_suffix(".md").or(path.strip_suffix(".txt"));
    CHANGELOG_NAMES.contains(&stem.unwrap_or(&path))
}

fn customisations(report: &UpdateReport) -> Section {
    let mut pieces: Vec<_> = report.customisations.iter().map(Remark::render).collect();
    if pieces.is_empty() && !report.packages.is_empty() {
        pieces.push("None is affected.\n".to_owned());
    }
    Section {
        heading: "Your overrides, patches and saved edits",
        pieces,
    }
}

fn newer(report: &UpdateReport) -> Section {
    let releases = report.newer.iter();
    let remarks = releases.map(|release| Remark::new("Not taken", release).render());
    Section {
        heading: "Newer than the manifest allows",
        pieces: remarks.collect(),
    }
}
