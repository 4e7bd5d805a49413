//! Loading the reviews that count in a scope, and recording new ones.

use std::sync::Arc;

use crate::apply;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::Scope;
use crate::base::text;
use crate::formats::lockfile::Locked;
use crate::formats::manifest::Manifest;
use crate::formats::reviews::{Review, ReviewFile};
use crate::link::Linked;
use crate::project::Project;
use crate::project::managed::SharedReviews;
use crate::source::shared_reviews;
use crate::sys::lock::Access;
use crate::sys::{atomic, fs};
use crate::vet::{ReviewSet, Reviews};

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
    let pinned = pinned_packages(linked);
    if pinned.is_empty() {
        return Ok(());
    }

    let user = project.user_scope();
    let mut errors = Vec::new();
    for judge in [project, &user] {
        let reviews = load(judge)?;
        for (scope, locked) in &pinned {
            let owner = if *scope == Scope::User {
                &user
            } else {
                project
            };
            if *scope == judge.scope {
                errors.extend(reviews.refusal(locked, owner.flag()));
            } else {
                errors.extend(reviews.rejection(locked, owner.flag()));
            }
        }
    }
    Error::all(Diagnostic::distinct(errors))
}

/// Returns a warning for each earlier copy of a shared file by which `linked` is judged.
pub(super) fn warnings(project: &Project, linked: &Linked) -> Result<Vec<Diagnostic>> {
    if pinned_packages(linked).is_empty() {
        return Ok(Vec::new());
    }
    Ok(project.shared_reviews(|| fetch_shared(project))?.warnings)
}

/// Returns the scope and the lock's row of each package that has a digest.
fn pinned_packages(linked: &Linked) -> Vec<(Scope, &Locked)> {
    let mut pinned = Vec::new();
    for scope in [Scope::Project, Scope::User] {
        for package in &linked.layer(scope).packages {
            if let Some(locked) = package.locked.as_deref()
                && locked.digest.is_some()
            {
                pinned.push((scope, locked));
            }
        }
    }
    pinned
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
