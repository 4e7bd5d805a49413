//! What all the reviews that count in a scope say of a package.

use std::sync::Arc;

use jiff::Timestamp;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::formats::lockfile::{Locked, PackageSource};
use crate::formats::reviews::{Review, ReviewFile, ReviewVerdict};

/// One file of reviews, and how far it is believed.
#[derive(Debug)]
pub(crate) struct ReviewSet {
    /// Its path or URL, as messages show it.
    pub(crate) origin: String,
    pub(crate) file: ReviewFile,
    /// Whether its approvals and exemptions count. Its rejections always do.
    pub(crate) may_approve: bool,
    /// Whose signature on it was verified.
    pub(crate) signer: Option<String>,
    /// For a shared file that could not be had now, when this copy of it was last fetched.
    pub(crate) copied_at: Option<Timestamp>,
}

/// A review, with the file that it is in.
#[derive(Clone, Copy)]
pub(crate) struct FoundReview<'a> {
    pub(crate) review: &'a Review,
    pub(crate) set: &'a ReviewSet,
}

/// Where a package stands, with the review that decides it.
#[derive(Clone, Copy)]
pub(crate) enum Status<'a> {
    Approved(FoundReview<'a>),
    Exempt(FoundReview<'a>),
    Rejected(FoundReview<'a>),
    Unreviewed,
    /// It is part of skillpm itself, and needs no review.
    BuiltIn,
    /// It is a live folder, whose files may change at any time, so no approval is for it.
    Live,
}

/// All the reviews that count in one scope.
pub(crate) struct Reviews {
    /// The policies' shared files, and then the scope's own.
    pub(crate) sets: Vec<Arc<ReviewSet>>,
    /// Whether the manifest or a policy has `require-review`.
    pub(crate) are_required: bool,
    /// One for each shared file of which an earlier copy is used, with that copy's age.
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Reviews {
    /// Returns where the files that `locked` pins stand, whatever they are called.
    pub(crate) fn status(&self, locked: &Locked) -> Status<'_> {
        let covering = self.counted().filter(|found| found.review.covers(locked));
        let deciding = covering.max_by_key(|found| found.review.verdict);
        let is_rejected =
            deciding.is_some_and(|found| found.review.verdict == ReviewVerdict::Rejected);
        if locked.is_live() && !is_rejected {
            return Status::Live;
        }

        match deciding {
            Some(found) => match found.review.verdict {
                ReviewVerdict::Approved => Status::Approved(found),
                ReviewVerdict::Exempt => Status::Exempt(found),
                ReviewVerdict::Rejected => Status::Rejected(found),
            },
            None if locked.source == PackageSource::Builtin => Status::BuiltIn,
            None => Status::Unreviewed,
        }
    }

    /// Returns whether `locked` may be used where reviews are required.
    pub(crate) fn accepts(&self, locked: &Locked) -> bool {
        match self.status(locked) {
            Status::Approved(_) | Status::Exempt(_) | Status::BuiltIn | Status::Live => true,
            Status::Rejected(_) | Status::Unreviewed => false,
        }
    }

    /// Returns the approvals and exemptions of other releases of the package `locked`, the best to compare it
    /// with first. [`Review::to_locked`] says how to fetch each.
    pub(crate) fn earlier_approvals(&self, locked: &Locked) -> Vec<FoundReview<'_>> {
        let mut earlier = Vec::new();
        for found in self.counted() {
            let review = found.review;
            if review.verdict != ReviewVerdict::Rejected
                && review.name == *locked.upstream_name()
                && !review.covers(locked)
                && self.accepts(&review.to_locked())
            {
                earlier.push(found);
            }
        }

        // The highest version that is not above this one, and of equals the last that was made.
        earlier.sort_by_key(|found| {
            let version = &found.review.version;
            (*version <= locked.version, version.clone())
        });
        earlier.reverse();
        earlier
    }

    /// Returns every review that counts.
    pub(crate) fn counted(&self) -> impl Iterator<Item = FoundReview<'_>> {
        self.all().filter(|found| {
            found.set.may_approve || found.review.verdict == ReviewVerdict::Rejected
        })
    }

    /// Returns whether there is any digest that they refuse.
    pub(crate) fn refuse_anything(&self) -> bool {
        let mut reviews = self.all();
        self.are_required || reviews.any(|found| found.review.verdict == ReviewVerdict::Rejected)
    }

    /// Returns the error for `locked` if it may not be written or run.
    ///
    /// A suggested command has `flag` to select its scope, and `vet` finds the release by `target`.
    pub(crate) fn refusal(&self, locked: &Locked, target: &str, flag: &str) -> Option<Diagnostic> {
        if self.are_required && matches!(self.status(locked), Status::Unreviewed) {
            return Some(self.unreviewed(locked, &format!("skillpm vet{flag} {target}")));
        }
        self.rejection(locked, flag)
    }

    /// Returns the error for `locked` if it is rejected.
    pub(crate) fn rejection(&self, locked: &Locked, flag: &str) -> Option<Diagnostic> {
        let Status::Rejected(FoundReview { review, set }) = self.status(locked) else {
            return None;
        };

        let name = &locked.name;
        let message = format!(
            "{} is rejected by {} in `{}`",
            describe(locked),
            review.reviewer,
            set.origin
        );
        let hint = format!(
            "choose another release; if it is installed, run `skillpm update{flag} {name}`, \
             with `--reviewed` to go back to an approved one, or `skillpm remove{flag} {name}`"
        );
        let error = Diagnostic::error(Code::Rejected, message);
        Some(error.detail(review.note.clone()).hint(hint))
    }

    fn unreviewed(&self, locked: &Locked, command: &str) -> Diagnostic {
        let message = format!("{} has no review, and one is required", describe(locked));
        let mut notes = Vec::from_iter(locked.digest.iter().map(|it| format!("digest: {it}")));
        for FoundReview { review, set } in self.all() {
            if review.covers(locked) {
                let origin = &set.origin;
                notes.push(format!(
                    "the review in `{origin}` does not count, since the policy takes only signed ones"
                ));
            } else if locked.digest.as_ref() == Some(&review.digest) {
                notes.push("its files were reviewed with another marketplace entry".to_owned());
            }
        }
        notes.dedup();

        let hint = if self.sets.iter().all(|set| set.may_approve) {
            format!("read it with `{command}`, then add `--approve` and that `--digest`")
        } else {
            "ask those who sign your shared reviews to approve it".to_owned()
        };
        Diagnostic::error(Code::Unreviewed, message)
            .detail(notes)
            .hint(hint)
    }

    fn all(&self) -> impl Iterator<Item = FoundReview<'_>> {
        self.sets.iter().flat_map(|set| {
            let reviews = set.file.reviews.iter();
            reviews.map(move |review| FoundReview { review, set })
        })
    }
}

/// Returns the name of `locked`, with its version and commit if it has them.
fn describe(locked: &Locked) -> String {
    let described = format!("`{}` {}", locked.name, locked.label());
    described.trim_end().to_owned()
}
