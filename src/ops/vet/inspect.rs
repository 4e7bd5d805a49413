//! Reading packages for a reviewer.

use super::shown;
use super::subjects::{self, Subjects, VetTarget};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::Manifest;
use crate::formats::package::{Package, custom, lean};
use crate::formats::reviews::ReviewVerdict;
use crate::ops::{load, reviews};
use crate::project::Project;
use crate::report::vet::{ChangeSinceApproval, ShownReview, VetReport, VettedPackage};
use crate::source::Sources;
use crate::sys::parallel;
use crate::vet::facts::{PackageFacts, ShownFile};
use crate::vet::{Reviews, Status};

/// How much is shown of each package. Each level has all of those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Detail {
    Facts,
    /// The change since an approval.
    Change,
    /// Every file.
    Files,
}

/// What reading any package of one scope takes.
struct Inspector<'a> {
    project: &'a Project,
    sources: Sources<'a>,
    manifest: Manifest,
    reviews: Reviews,
    detail: Detail,
}

/// Returns the status and the facts of each package that `target` stands for.
pub(crate) fn inspect(project: &Project, target: &VetTarget, detail: Detail) -> Result<VetReport> {
    let Subjects { named, brought } = subjects::find(project, target)?;
    let rows = [named, brought].concat();
    let inspector = Inspector {
        project,
        sources: load::sources(project)?,
        manifest: project.manifest()?,
        reviews: reviews::load(project)?,
        detail,
    };

    let mut packages = Vec::new();
    let mut refusals = Vec::new();
    for read in parallel::map(&rows, |row| inspector.read(row, target)) {
        let (package, refusal) = read?;
        packages.push(package);
        refusals.extend(refusal);
    }

    let mut diagnostics = inspector.reviews.warnings.clone();
    let mut warnings = inspector.sources.take_warnings();
    // Threads add them in any order.
    warnings.sort_by(|one, other| one.message.cmp(&other.message));
    diagnostics.extend(warnings);
    if target.typed.is_none() {
        diagnostics.extend(not_locked(project, &inspector.manifest, &rows));
    } else {
        for row in &rows {
            if let Err(error) = shown::remember(project, row) {
                diagnostics.extend(error.into_warnings());
            }
        }
    }

    let ok = refusals.is_empty();
    diagnostics.extend(refusals.into_iter().map(Diagnostic::tolerated));
    Ok(VetReport {
        ok,
        packages,
        diagnostics,
    })
}

/// Returns a warning for each dependency of `manifest` that is not among `rows`.
fn not_locked(project: &Project, manifest: &Manifest, rows: &[Locked]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for name in manifest.dependencies.keys() {
        if !rows.iter().any(|row| row.name == *name) {
            let message = format!("`{name}` is in the manifest, and not yet in the lock");
            let hint = format!("read it with `skillpm vet{} {name}`", project.flag());
            warnings.push(Diagnostic::warning(Code::NotInstalled, message).hint(hint));
        }
    }
    warnings
}

impl Inspector<'_> {
    /// Returns what is shown of `locked`, and the error if the reviews refuse it.
    fn read(
        &self,
        locked: &Locked,
        target: &VetTarget,
    ) -> Result<(VettedPackage, Option<Diagnostic>)> {
        let parts = self.manifest.parts_of(&locked.name);
        let package = lean::with_parts(self.restore(locked)?, &parts)?;
        for (_, warning) in package.hidden_text() {
            self.sources.warn(warning);
        }
        self.warn_of_moved_tag(locked);

        let judged = reviews::with_digest(locked, custom::shipped_files(&package));
        let arguments = target.arguments_for(locked);
        let refusal = reviews::refusal(self.project, &self.reviews, &judged, &arguments);
        let (status, found) = match self.reviews.status(&judged) {
            Status::Approved(found) => ("approved", Some(found)),
            Status::Exempt(found) => ("exempt", Some(found)),
            Status::Rejected(found) => ("rejected", Some(found)),
            Status::Unreviewed => ("unreviewed", None),
            Status::BuiltIn => ("built-in", None),
            Status::Live => ("live", None),
        };
        let commit = match &locked.pin {
            Pin::Git { commit, .. } => Some(commit.to_string()),
            Pin::Archive { .. } | Pin::Folder { .. } | Pin::Registry {} => None,
        };
        let mut vetted = VettedPackage {
            name: locked.name.clone(),
            version: locked.version.clone(),
            source: locked.source.to_string(),
            commit,
            digest: locked.digest.clone(),
            entry: locked.entry.clone(),
            dependencies: locked.dependencies.clone(),
            status,
            review: found.map(|found| ShownReview {
                reviewer: found.review.reviewer.clone(),
                note: found.review.note.clone(),
                origin: found.set.origin.clone(),
                signer: found.set.signer.clone(),
            }),
            facts: PackageFacts::of(&package),
            since_approval: None,
            files: Vec::new(),
        };

        let is_approved = matches!(self.reviews.status(locked), Status::Approved(_));
        if self.detail >= Detail::Change && !is_approved {
            vetted.since_approval = self.change_since_approval(locked, &package);
        }
        if self.detail >= Detail::Files {
            vetted.files = ShownFile::all(custom::shipped_files(&package));
        }
        vetted.put_installed_first();
        Ok((vetted, refusal))
    }

    fn restore(&self, locked: &Locked) -> Result<Package> {
        load::package(self.project, locked, self.sources.restore(locked)?)
    }

    fn warn_of_moved_tag(&self, locked: &Locked) {
        let warnings: Vec<Diagnostic> = match self.sources.moved_tag(locked, &self.manifest) {
            Ok(warning) => Vec::from_iter(warning),
            Err(_) if self.project.settings.offline => Vec::new(),
            Err(error) => {
                let error = error.context("cannot tell whether a tag has moved");
                error.into_warnings().collect()
            }
        };
        for warning in warnings {
            self.sources.warn(warning);
        }
    }

    /// Compares `package` with the best approved or exempt release that can still be had.
    fn change_since_approval(
        &self,
        locked: &Locked,
        package: &Package,
    ) -> Option<ChangeSinceApproval> {
        for found in self.reviews.earlier_approvals(locked) {
            let review = found.review;
            match self.sources.restore(&review.to_locked()) {
                Ok(old) => {
                    return Some(ChangeSinceApproval {
                        digest: review.digest.clone(),
                        is_exempt: review.verdict == ReviewVerdict::Exempt,
                        entry: review.entry.clone(),
                        files: ShownFile::changes(&old.tree, custom::shipped_files(package)),
                    });
                }
                Err(error) => {
                    let what = format!("cannot show the change since {}", review.digest);
                    for warning in error.context(what).into_warnings() {
                        self.sources.warn(warning);
                    }
                }
            }
        }
        None
    }
}
