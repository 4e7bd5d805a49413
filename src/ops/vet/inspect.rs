//! Reading packages for a reviewer.

use super::subjects::{self, Subjects, VetTarget};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::Manifest;
use crate::formats::package::{Package, custom, lean};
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
    for package in parallel::map(&rows, |row| inspector.read(row)) {
        packages.push(package?);
    }

    let reviews = &inspector.reviews;
    let mut diagnostics = reviews.warnings.clone();
    let mut warnings = inspector.sources.take_warnings();
    // Threads add them in any order.
    warnings.sort_by(|one, other| one.message.cmp(&other.message));
    diagnostics.extend(warnings);
    let mut refusals = rows.iter().map(|row| reviews.refusal(row, project.flag()));
    Ok(VetReport {
        ok: refusals.all(|refusal| refusal.is_none()),
        packages,
        diagnostics,
    })
}

impl Inspector<'_> {
    fn read(&self, locked: &Locked) -> Result<VettedPackage> {
        let parts = self.manifest.parts_of(&locked.name);
        let package = lean::with_parts(self.restore(locked)?, &parts)?;
        for (_, warning) in package.hidden_text() {
            self.sources.warn(warning);
        }
        self.warn_of_moved_tag(locked);

        let (status, found) = match self.reviews.status(locked) {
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
        Ok(vetted)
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

    /// Compares `package` with the best approved release that can still be had.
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
