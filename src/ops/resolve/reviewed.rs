//! `update --reviewed`: leaving the solver only those releases that the reviews accept.

use std::sync::Arc;

use super::releases::{CandidateRelease, PackageReleases};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::lockfile::{Commit, Locked, Pin};
use crate::formats::manifest::range::Range;
use crate::source::Sources;
use crate::vet::{Reviews, Status};

/// Narrows the releases of `package` to those that are accepted, and the locked one, `old`.
///
/// A branch whose head is not accepted offers its newest commit that is. Nothing goes back before
/// `old`, unless that is rejected.
pub(super) fn narrow(
    package: &mut PackageReleases,
    old: Option<&Locked>,
    range: Option<&Range>,
    reviews: &Reviews,
    sources: &Sources,
) -> Result<()> {
    let floor = old.filter(|old| !matches!(reviews.status(old), Status::Rejected(_)));
    let mut accepted = Vec::new();
    let mut held_back = None;
    for (position, release) in package.releases.iter().enumerate() {
        if !is_in_reach(release, floor, range) {
            continue;
        }
        let row = match package.row_for_review(position, sources) {
            Ok(row) => row,
            // A tag from before the package was made, or moved, holds nothing to approve.
            Err(error) if matches!(error.first().code, Code::NotFound | Code::UnknownPackage) => {
                continue;
            }
            Err(error) => return Err(error),
        };
        if reviews.accepts(&row) || floor.is_some_and(|floor| floor.has_same_files(&row)) {
            accepted.push(release.clone());
            continue;
        }

        if accepted.is_empty() && held_back.is_none() {
            held_back = Some(row.label());
        }
        if matches!(release, CandidateRelease::Head(_))
            && let Some(earlier) = newest_accepted_commit(&row, floor, reviews, sources)?
        {
            accepted.push(CandidateRelease::Head(Arc::new(sources.restore(&earlier)?)));
        }
    }

    if let Some(label) = held_back {
        let name = &package.name;
        let message = format!("`{name}` {label} is not approved, so it is not taken");
        let flag = sources.scope_flag();
        let hint = format!("read it with `skillpm vet{flag} {name} --update`");
        sources.warn(Diagnostic::note(Code::Unreviewed, message).hint(hint));
    }
    accepted.extend(old.cloned().map(CandidateRelease::Locked));
    package.releases = accepted;
    Ok(())
}

/// Returns whether `release` is worth a look: it is in `range`, and no version below `floor`.
fn is_in_reach(release: &CandidateRelease, floor: Option<&Locked>, range: Option<&Range>) -> bool {
    let version = release.version();
    match release {
        CandidateRelease::Head(_) | CandidateRelease::Locked(_) => true,
        CandidateRelease::Builtin(_)
        | CandidateRelease::Published(_)
        | CandidateRelease::Tagged(_) => {
            range.is_none_or(|range| range.admits(version.as_ref()))
                && floor.is_none_or(|floor| version >= floor.version)
        }
    }
}

/// Returns the newest accepted release in the history of `head` that comes after `floor`.
fn newest_accepted_commit(
    head: &Locked,
    floor: Option<&Locked>,
    reviews: &Reviews,
    sources: &Sources,
) -> Result<Option<Locked>> {
    let Pin::Git {
        git,
        commit,
        subdir,
    } = &head.pin
    else {
        return Ok(None);
    };

    // A review may name a mirror or a fork. Only its commit is taken from it.
    let mut candidates = Vec::new();
    for found in reviews.counted() {
        let mut row = found.review.to_locked();
        let is_same_package = row.entry == head.entry || row.name == *head.upstream_name();
        if let Pin::Git {
            git: reviewed_git,
            subdir: reviewed_subdir,
            ..
        } = &mut row.pin
            && reviewed_subdir == subdir
        {
            reviewed_git.clone_from(git);
            row.source = head.source.clone();
            if is_same_package && reviews.accepts(&row) {
                candidates.push(row);
            }
        }
    }
    if candidates.is_empty() {
        return Ok(None);
    }

    for ancestor in sources.history(git, commit)? {
        if floor.and_then(commit_of) == Some(&ancestor) {
            break;
        }
        if let Some(row) = candidates
            .iter()
            .find(|it| commit_of(it) == Some(&ancestor))
        {
            return Ok(Some(row.clone()));
        }
    }
    Ok(None)
}

fn commit_of(locked: &Locked) -> Option<&Commit> {
    match &locked.pin {
        Pin::Git { commit, .. } => Some(commit),
        Pin::Archive { .. } | Pin::Folder { .. } | Pin::Registry {} => None,
    }
}
