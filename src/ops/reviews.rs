//! Loading the reviews that count in a scope, and recording new ones.

use std::sync::Arc;

use crate::apply;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::{PackageName, Scope};
use crate::base::text;
use crate::base::tree::Tree;
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::Manifest;
use crate::formats::package::{Package, custom};
use crate::formats::reviews::{Review, ReviewFile};
use crate::link::Linked;
use crate::project::Project;
use crate::project::managed::SharedReviews;
use crate::source::shared_reviews;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::lock::Access;
use crate::sys::{atomic, git};
use crate::vet::{ReviewSet, Reviews, Status};

/// Returns the reviews that count in the scope of `project`: the policies' shared files, which are
/// fetched and verified, and its own.
///
/// It fails if a shared file is refused, or if it cannot be had and no copy is kept.
pub(super) fn load(project: &Project) -> Result<Reviews> {
    let (own, _) = project.review_file()?;
    combine(project, own, &project.manifest()?)
}

/// Does what [`load`] does, for a scope whose own file and manifest are already read.
pub(super) fn combine(project: &Project, own: ReviewFile, manifest: &Manifest) -> Result<Reviews> {
    let policies = project.policies()?;
    let SharedReviews { mut sets, warnings } = project.shared_reviews(|| fetch_shared(project))?;
    sets.push(Arc::new(ReviewSet {
        origin: project.show(&project.reviews_path()),
        file: own,
        may_approve: policies.iter().all(|it| it.review_signers.is_none()),
        signer: None,
        copied_at: None,
    }));

    let are_required =
        manifest.project.require_review || policies.iter().any(|policy| policy.require_review);
    Ok(Reviews {
        sets,
        are_required,
        warnings,
    })
}

/// Adds `reviews` to the scope's own file. It takes the scope's lock, so hold no transaction.
///
/// It reads no shared file, so it works for the team that is still to publish one.
pub(super) fn record(project: &Project, reviews: Vec<Review>) -> Result<()> {
    fs_err::create_dir_all(&project.root)?;
    let _guard = project.lock(Access::Exclusive)?;
    let (old, conflict) = project.review_file()?;
    let mut new = old.clone();
    new.record(reviews);

    if new != old || conflict.is_some() {
        atomic::replace(&project.reviews_path(), render(project, &new)?.as_bytes())?;
    }
    Ok(())
}

/// Returns the text with which to replace the scope's own file. It fails if that must not be done.
pub(super) fn render(project: &Project, file: &ReviewFile) -> Result<String> {
    let path = project.reviews_path();
    apply::require_inside(project, &path)?;
    let old_text = fs::read_text(&path)?.unwrap_or_default();
    Ok(text::ending_like(&old_text, &file.render()))
}

/// Fails if any package of `linked`, in either scope, may not be used in `project`.
///
/// Each needs what its own scope requires, and a rejection in either scope stops it.
pub(super) fn require_all(project: &Project, linked: &Linked) -> Result<()> {
    let packages = locked_packages(linked);
    if packages.is_empty() {
        return Ok(());
    }

    let user = project.user_scope();
    let mut errors = Vec::new();
    for judge in [project, &user] {
        let reviews = load(judge)?;
        if !reviews.refuse_anything() {
            continue;
        }
        for (package, locked) in &packages {
            let locked = with_digest(locked, custom::shipped_files(package));
            if package.scope == judge.scope {
                errors.extend(refusal(judge, &reviews, &locked, locked.name.as_str()));
            } else if package.scope == Scope::User {
                errors.extend(reviews.rejection(&locked, user.flag()));
            } else {
                errors.extend(reviews.rejection(&locked, project.flag()));
            }
        }
    }
    Error::all(Diagnostic::distinct(errors))
}

/// Returns the error for `locked` if the scope of `project` may not write or run it.
///
/// `vet` finds the release by `target`. A live folder must come [`with_digest`].
pub(super) fn refusal(
    project: &Project,
    reviews: &Reviews,
    locked: &Locked,
    target: &str,
) -> Option<Diagnostic> {
    let refusal = reviews.refusal(locked, target, project.flag());
    if refusal.is_some() || !reviews.are_required || !is_outside(locked, project, project) {
        return refusal;
    }

    let message = format!(
        "`{}` {} is a folder outside the repository, and a review is required",
        locked.name,
        locked.label()
    );
    let hint = "install it from git and review that, or move the folder into the repository";
    Some(Diagnostic::error(Code::Unreviewed, message).hint(hint))
}

/// Returns `locked`, and for a live folder gives it the digest of its present `files`.
pub(super) fn with_digest(locked: &Locked, files: &Tree) -> Locked {
    let mut locked = locked.clone();
    if locked.is_live() {
        locked.digest = Some(files.digest());
    }
    locked
}

/// Returns whether `locked`, of the scope `owner`, is a folder outside the repository of `project`.
fn is_outside(locked: &Locked, owner: &Project, project: &Project) -> bool {
    let Pin::Folder { path, subdir } = &locked.pin else {
        return false;
    };
    let root = canonicalize_lenient(&project.checkout().root);
    // A home directory that is kept in git does not make all that is in it the project's.
    let home = canonicalize_lenient(&project.settings.home);
    let repository = git::working_tree(&root).filter(|top| *top != home);

    let folder = subdir.under(&owner.checkout().root.join(path));
    path.starts_with('~') || !canonicalize_lenient(&folder).starts_with(repository.unwrap_or(&root))
}

/// Returns the user's packages that lack a review which the manifest of `project` requires.
///
/// A run there leaves them out.
pub(super) fn unreviewed_of_user(project: &Project) -> Result<Vec<PackageName>> {
    let mut names = Vec::new();
    if project.overlaps_user_scope() || !project.manifest()?.project.require_review {
        return Ok(names);
    }

    let user = project.user_scope();
    let reviews = load(project)?;
    for (name, locked) in user.lockfile()?.unwrap_or_default().packages {
        let is_unreviewed = matches!(reviews.status(&locked), Status::Unreviewed);
        if is_unreviewed || is_outside(&locked, &user, project) {
            names.push(name);
        }
    }
    Ok(names)
}

/// Returns a warning for each of the user's packages that a run in `project` leaves out.
pub(super) fn left_out(project: &Project) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for name in unreviewed_of_user(project)? {
        let message = format!(
            "`{name}` of the user scope is left out, since this project has no review of it"
        );
        let hint = "to use it here, review its source with `skillpm vet`, in this project";
        warnings.push(Diagnostic::warning(Code::Unreviewed, message).hint(hint));
    }
    Ok(warnings)
}

/// Returns a warning for each earlier copy of a shared file by which `linked` is judged.
pub(super) fn warnings(project: &Project, linked: &Linked) -> Result<Vec<Diagnostic>> {
    if locked_packages(linked).is_empty() {
        return Ok(Vec::new());
    }
    Ok(project.shared_reviews(|| fetch_shared(project))?.warnings)
}

/// Returns each package that a lock has, with its row.
fn locked_packages(linked: &Linked) -> Vec<(&Package, &Locked)> {
    let mut found = Vec::new();
    for scope in [Scope::Project, Scope::User] {
        for package in &linked.layer(scope).packages {
            if let Some(locked) = package.locked.as_deref() {
                found.push((package.as_ref(), locked));
            }
        }
    }
    found
}

/// Fetches and verifies every file that a policy names.
fn fetch_shared(project: &Project) -> Result<SharedReviews> {
    let policies = project.policies()?;
    let has_signers = policies.iter().any(|it| it.review_signers.is_some());

    let mut shared = SharedReviews::default();
    for policy in &policies {
        for address in &policy.reviews {
            let (mut set, warning) = shared_reviews::load(address, policy, &project.settings)?;
            set.may_approve = set.signer.is_some() || !has_signers;
            shared.sets.push(Arc::new(set));
            shared.warnings.extend(warning);
        }
    }
    Ok(shared)
}
