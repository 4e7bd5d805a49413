//! What `vet` says of a package, whatever the format. It is also the command's JSON.

use std::collections::BTreeMap;
use std::fmt::Display;

use semver::Version;
use serde::Serialize;

use crate::base::diagnostic::Diagnostic;
use crate::base::digest::Digest;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::vet::facts::{PackageFacts, ShownFile};

/// All that one `vet` found.
#[derive(Serialize)]
pub(crate) struct VetReport {
    /// Whether no package is rejected, or lacks a review that is required.
    pub(crate) ok: bool,
    pub(crate) packages: Vec<VettedPackage>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// One package, with where it stands and what it holds.
#[derive(Serialize)]
pub(crate) struct VettedPackage {
    pub(crate) name: PackageName,
    pub(crate) version: Option<Version>,
    pub(crate) source: String,
    pub(crate) commit: Option<String>,
    /// `None` for a live folder.
    pub(crate) digest: Option<Digest>,
    /// What its marketplace entry adds to its own manifest, as JSON.
    pub(crate) entry: Option<String>,
    pub(crate) dependencies: Vec<PackageName>,
    pub(crate) status: &'static str,
    pub(crate) review: Option<ShownReview>,
    #[serde(flatten)]
    pub(crate) facts: PackageFacts,
    pub(crate) since_approval: Option<ChangeSinceApproval>,
    /// Every file, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<ShownFile>,
}

/// The review that decides a package's status.
#[derive(Serialize)]
pub(crate) struct ShownReview {
    pub(crate) reviewer: String,
    pub(crate) note: Option<String>,
    /// The path or URL of the file that it is in.
    pub(crate) origin: String,
    pub(crate) signer: Option<String>,
}

impl ShownReview {
    /// Returns the reviewer, whose name is free text, and the signer if that is someone else.
    pub(crate) fn author(&self) -> String {
        match &self.signer {
            Some(signer) if *signer != self.reviewer => {
                format!("{} (signed by {signer})", self.reviewer)
            }
            Some(_) | None => self.reviewer.clone(),
        }
    }
}

/// How a package differs from a release of it that was approved or exempted.
#[derive(Serialize)]
pub(crate) struct ChangeSinceApproval {
    pub(crate) digest: Digest,
    /// Whether that release was only exempted, so that nobody may have read it.
    pub(crate) is_exempt: bool,
    /// The marketplace entry that was approved with those files.
    pub(crate) entry: Option<String>,
    pub(crate) files: Vec<ShownFile>,
}

impl VettedPackage {
    /// Returns what identifies it and where it stands, as labels with their values.
    pub(crate) fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = vec![("status", self.status.to_owned())];
        if let Some(review) = &self.review {
            fields.push(("reviewer", review.reviewer.clone()));
            fields.push(("review in", review.origin.clone()));
            fields.extend(field("signer", review.signer.as_ref()));
            fields.extend(field("note", review.note.as_ref()));
        }
        fields.extend(field("version", self.version.as_ref()));
        fields.push(("source", self.source.clone()));
        fields.extend(field("commit", self.commit.as_ref()));
        fields.extend(field("digest", self.digest.as_ref()));
        fields.extend(field("entry", self.entry.as_ref()));
        if let Some(since) = &self.since_approval
            && since.entry != self.entry
        {
            let old = since.entry.as_deref().unwrap_or("none");
            fields.push(("old entry", old.to_owned()));
        }
        fields
    }

    /// Returns each sort of fact that it has, as a title with its lines.
    pub(crate) fn sections(&self) -> Vec<(&'static str, Vec<String>)> {
        let facts = &self.facts;
        let changed = self.since_approval.iter().flat_map(|since| &since.files);
        let changed = Vec::from_iter(changed.map(|file| file.path.clone()));
        let mut sections = vec![
            ("Escapes the lock", lines(&facts.escapes)),
            ("Capabilities", lines(&facts.capabilities)),
            ("Changed files", self.marked(&changed)),
            ("Definitions", lines(&facts.definitions)),
            ("Scripts", self.marked(&facts.scripts)),
            ("Eval cases with a scaffold script", lines(&facts.scaffolds)),
            ("Not text", self.marked(&facts.not_text)),
            (
                "Escapes that other files mention",
                lines(&facts.mentioned_escapes),
            ),
            ("Hosts", host_lines(&facts.hosts)),
            ("Not installed", lines(&facts.not_installed)),
        ];
        sections.retain(|(_, lines)| !lines.is_empty());
        sections
    }

    /// Returns the change since an approval and the files themselves, each under a title.
    pub(crate) fn readings(&self) -> Vec<(String, &[ShownFile])> {
        let mut readings = Vec::new();
        if let Some(since) = &self.since_approval {
            let verdict = if since.is_exempt {
                "exempt"
            } else {
                "approved"
            };
            let title = format!("Changed since the {verdict} {}", since.digest);
            readings.push((title, since.files.as_slice()));
        }
        if !self.files.is_empty() {
            readings.push(("Files".to_owned(), self.files.as_slice()));
        }
        readings
    }

    /// Marks the shown files that are not installed, and puts them after the others.
    pub(crate) fn put_installed_first(&mut self) {
        let not_installed = &self.facts.not_installed;
        let changed = self.since_approval.iter_mut().map(|since| &mut since.files);
        for files in changed.chain([&mut self.files]) {
            files.sort_by_key(|file| not_installed.contains(&file.path));
            for file in files {
                if not_installed.contains(&file.path) {
                    file.about += "; not installed";
                }
            }
        }
    }

    fn marked(&self, paths: &[RelPath]) -> Vec<String> {
        let mut lines = Vec::new();
        for path in paths {
            if self.facts.not_installed.contains(path) {
                lines.push(format!("{path} (not installed)"));
            } else {
                lines.push(path.to_string());
            }
        }
        lines
    }
}

/// Returns a line for each host, and under it one for each place that names it.
fn host_lines(hosts: &BTreeMap<String, Vec<String>>) -> Vec<String> {
    let mut lines = Vec::new();
    for (host, places) in hosts {
        lines.push(host.clone());
        lines.extend(places.iter().map(|place| format!("  {place}")));
    }
    lines
}

fn field(label: &'static str, value: Option<impl Display>) -> Option<(&'static str, String)> {
    Some((label, value?.to_string()))
}

fn lines(items: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
