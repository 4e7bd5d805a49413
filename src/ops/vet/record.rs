//! Recording a verdict, or exempting all that is installed.

use std::path::Path;

use super::shown;
use super::subjects::{self, Subjects, VetTarget};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::formats::lockfile::Locked;
use crate::formats::reviews::{Review, ReviewVerdict};
use crate::ops::reviews;
use crate::project::Project;
use crate::source::shared_reviews;
use crate::sys::git;
use crate::vet::Status;

/// Who gives a verdict, and what they have to say.
pub(crate) struct Reviewer<'a> {
    /// `None` is whoever git takes the user for.
    pub(crate) name: Option<&'a str>,
    pub(crate) note: Option<&'a str>,
}

impl Reviewer<'_> {
    fn name_in(&self, project: &Project, cwd: &Path) -> Result<String> {
        let name = match self.name {
            Some(name) => name.to_owned(),
            None => author_email(project, cwd).unwrap_or_default(),
        };
        if name.trim().is_empty() {
            bail!(
                Code::InvalidArgument,
                "a review needs the name of its reviewer";
                "pass `--reviewer NAME`, or set git's `user.email`"
            );
        }
        Ok(name)
    }
}

/// Returns the address that git would put on a commit, unless it would have to guess one.
fn author_email(project: &Project, cwd: &Path) -> Option<String> {
    let arguments = ["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"];
    let identity = git::query(&project.settings, cwd, &arguments).ok()?;
    let (_, rest) = identity.split_once('<')?;
    let (email, _) = rest.split_once('>')?;
    Some(email.to_owned())
}

/// The reviews that were written, and what is still in the way of their packages.
pub(crate) struct Recorded {
    pub(crate) reviews: Vec<Review>,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Gives `verdict` to what `target` names or, if there are `digests`, to exactly those.
pub(crate) fn record(
    project: &Project,
    target: &VetTarget,
    digests: &[Digest],
    verdict: ReviewVerdict,
    reviewer: &Reviewer,
) -> Result<Recorded> {
    let Subjects { named, brought } = subjects::find(project, target)?;
    let chosen = if digests.is_empty() {
        let locked = subjects::locked(project)?;
        for row in &named {
            if !locked.iter().any(|pinned| pinned.has_same_files(row)) {
                shown::require_same(project, row)?;
            }
        }
        named
    } else {
        with_digests(&[named, brought].concat(), digests)?
    };
    write(project, &chosen, verdict, reviewer, target.cwd)
}

/// Exempts each locked package that has no review.
pub(crate) fn exempt(project: &Project, reviewer: &Reviewer, cwd: &Path) -> Result<Recorded> {
    let known = reviews::load(project)?;
    let mut unreviewed = subjects::locked(project)?;
    unreviewed.retain(|row| matches!(known.status(row), Status::Unreviewed));
    // A review that does not count here is still not to be replaced.
    for set in &known.sets {
        unreviewed.retain(|row| !set.file.reviews.iter().any(|review| review.covers(row)));
    }
    write(project, &unreviewed, ReviewVerdict::Exempt, reviewer, cwd)
}

/// Returns the one of `rows` that has each of `digests`.
fn with_digests(rows: &[Locked], digests: &[Digest]) -> Result<Vec<Locked>> {
    let mut chosen = Vec::new();
    for digest in digests {
        let Some(row) = rows.iter().find(|row| row.digest.as_ref() == Some(digest)) else {
            bail!(
                Code::DigestMismatch,
                "the package does not have the digest `{digest}`, so nothing is recorded";
                "it has changed, or this is another release: run the command without a verdict to see which"
            );
        };
        chosen.push(row.clone());
    }
    Ok(chosen)
}

fn write(
    project: &Project,
    rows: &[Locked],
    verdict: ReviewVerdict,
    reviewer: &Reviewer,
    cwd: &Path,
) -> Result<Recorded> {
    let name = reviewer.name_in(project, cwd)?;
    let mut made = Vec::new();
    for row in rows {
        made.push(Review::new(row, verdict, &name, reviewer.note)?);
    }
    let (before, _) = project.review_file()?;
    reviews::record(project, made.clone())?;
    let (after, _) = project.review_file()?;

    let mut warnings = Vec::new();
    for old in &before.reviews {
        if old.verdict == ReviewVerdict::Rejected
            && verdict == ReviewVerdict::Approved
            && !after.reviews.contains(old)
        {
            let message = format!(
                "this replaces the rejection of `{}` by {}",
                old.name, old.reviewer
            );
            warnings.push(Diagnostic::warning(Code::Rejected, message).detail(old.note.clone()));
        }
    }

    let is_signed = project.reviews_path().with_extension("toml.sig").exists();
    if is_signed && after != before {
        let file = project.show(&project.reviews_path());
        let message = format!("`{file}.sig` no longer fits the file");
        let hint = shared_reviews::signing_hint(&file);
        warnings.push(Diagnostic::warning(Code::BadSignature, message).hint(hint));
    } else if verdict != ReviewVerdict::Rejected {
        match reviews::load(project) {
            Ok(known) => {
                let refusals = rows
                    .iter()
                    .filter_map(|row| known.refusal(row, row.name.as_str(), project.flag()));
                warnings.extend(refusals.map(Diagnostic::tolerated));
            }
            Err(error) => warnings.extend(error.into_warnings()),
        }
    }
    Ok(Recorded {
        reviews: made,
        warnings,
    })
}
