//! `skillpm-reviews.toml`: who has read which bytes, and what they decided.

use std::fmt::Display;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::conflict;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::base::format::{self, FormatVersion, Versioned};
use crate::base::name::PackageName;
use crate::formats::lockfile::{Locked, PackageSource, Pin};

pub(crate) const FILE: &str = "skillpm-reviews.toml";
const VERSION: FormatVersion = FormatVersion(1);

/// What a reviewer decided. Of several verdicts on the same files, the last in this order holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename = "Verdict", rename_all = "lowercase")]
pub(crate) enum ReviewVerdict {
    /// Nobody has read it, and it may be used for now.
    Exempt,
    /// It was read, and may be used.
    Approved,
    /// It must not be used.
    Rejected,
}

/// One person's verdict on one digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Review {
    /// The package's name at its source. The verdict holds under any other name too.
    pub(crate) name: PackageName,
    pub(crate) version: Option<Version>,
    /// The digest of its files, as the lock has it.
    pub(crate) digest: Digest,
    /// What its marketplace entry adds to its own manifest. An approval holds only with the same.
    pub(crate) entry: Option<String>,
    pub(crate) verdict: ReviewVerdict,
    pub(crate) reviewer: String,
    pub(crate) note: Option<String>,
    /// Where it was asked for, as the lock has it.
    #[cfg_attr(test, schemars(with = "String"))]
    pub(crate) source: PackageSource,
    #[serde(flatten)]
    pub(crate) pin: Pin,
    /// The keys of a later release, which are written back as they are.
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    unknown: toml::Table,
}

impl Review {
    /// Returns a review of the files that `locked` pins. It fails for a live folder.
    pub(crate) fn new(
        locked: &Locked,
        verdict: ReviewVerdict,
        reviewer: &str,
        note: Option<&str>,
    ) -> Result<Self> {
        let Some(digest) = &locked.digest else {
            bail!(
                Code::InvalidArgument,
                "`{}` is a live folder, so it has no digest to review", locked.name;
                "it counts as the project's own code: review its changes as you do the rest"
            );
        };
        Ok(Self {
            name: locked.upstream_name().clone(),
            version: locked.version.clone(),
            digest: digest.clone(),
            entry: locked.entry.clone(),
            verdict,
            reviewer: on_one_line(reviewer),
            note: note.map(on_one_line),
            source: locked.source.clone(),
            pin: locked.pin.clone(),
            unknown: toml::Table::new(),
        })
    }

    /// Returns whether its verdict holds for `locked`.
    ///
    /// A marketplace's entry can add hooks and servers to the same files, so an approval covers
    /// only the entry that was read.
    pub(crate) fn covers(&self, locked: &Locked) -> bool {
        locked.digest.as_ref() == Some(&self.digest)
            && (self.verdict == ReviewVerdict::Rejected || self.entry == locked.entry)
    }

    /// Returns a row of a lock by which the reviewed files can be fetched again.
    pub(crate) fn to_locked(&self) -> Locked {
        Locked {
            version: self.version.clone(),
            digest: Some(self.digest.clone()),
            entry: self.entry.clone(),
            ..Locked::new(self.name.clone(), self.source.clone(), self.pin.clone())
        }
    }

    fn has_same_subject(&self, other: &Self) -> bool {
        self.digest == other.digest && self.entry == other.entry
    }
}

/// Joins the lines of `text`, so that none of them can pass for a conflict marker in the file.
fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// `skillpm-reviews.toml`: who has read which bytes. `skillpm vet` writes it; commit it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ReviewFile {
    /// The version of this format.
    version: u32,
    /// It rises with each change, so that an older copy of a signed file can be refused.
    pub(crate) serial: u64,
    /// In order of name, and for each name in the order in which they were made.
    #[serde(default, rename = "review", skip_serializing_if = "Vec::is_empty")]
    pub(crate) reviews: Vec<Review>,
    /// The keys of a later release, which are written back as they are.
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    unknown: toml::Table,
}

impl Default for ReviewFile {
    fn default() -> Self {
        Self {
            version: VERSION.0,
            serial: 0,
            reviews: Vec::new(),
            unknown: toml::Table::new(),
        }
    }
}

impl ReviewFile {
    /// Reads a file. One that holds git's conflict markers is merged, and comes with a diagnostic.
    pub(crate) fn parse(source: &str, path: &dyn Display) -> Result<(Self, Option<Diagnostic>)> {
        let hint = "`skillpm install` merges both sides, and keeps every review";
        conflict::parse_merging(source, path, Self::parse_clean, Self::merge, hint)
    }

    /// Reads a file that may have no conflict markers.
    pub(crate) fn parse_clean(source: &str, path: &dyn Display) -> Result<Self> {
        VERSION.check(format::toml::<Versioned>(source, path)?.version, path)?;
        let mut file: Self = format::toml(source, path)?;
        // `[[reviews]]` would pass for a later release's key, and its rejections would not hold.
        for key in file.unknown.keys() {
            if key.to_lowercase().trim_end_matches('s') == "review" {
                bail!(
                    Code::InvalidFile,
                    "`{path}` is not valid: unknown key `{key}`";
                    "did you mean `review`?"
                );
            }
        }

        for review in &mut file.reviews {
            if matches!(review.pin, Pin::Folder { .. }) {
                bail!(
                    Code::InvalidFile,
                    "`{path}` has a review of the live folder `{}`, which has no digest", review.name;
                    "delete that review"
                );
            }
            Pin::remove_keys(&mut review.unknown);
        }
        Ok(file)
    }

    /// Writes the file in the current format.
    pub(crate) fn render(&self) -> String {
        let toml = toml::to_string_pretty(self).expect("a review file is a table");
        format!("# Written by `skillpm vet`. Commit it.\n{toml}")
    }

    /// Adds `reviews`, and raises the serial if that changes anything.
    ///
    /// Each takes the place of its reviewer's earlier one of the same files. An exemption is only
    /// for files that have no review.
    pub(crate) fn record(&mut self, reviews: Vec<Review>) {
        let before = self.reviews.clone();
        for new in reviews {
            let is_reviewed = self.reviews.iter().any(|old| old.has_same_subject(&new));
            if self.reviews.contains(&new) || (new.verdict == ReviewVerdict::Exempt && is_reviewed)
            {
                continue;
            }
            self.reviews
                .retain(|old| !(old.has_same_subject(&new) && old.reviewer == new.reviewer));
            self.reviews.push(new);
        }

        if self.reviews != before {
            self.finish_change();
        }
    }

    /// Adds the other side of a merge conflict. Every review of either side stays.
    fn merge(&mut self, theirs: Self) {
        for review in theirs.reviews {
            if !self.reviews.contains(&review) {
                self.reviews.push(review);
            }
        }
        for (key, value) in theirs.unknown {
            self.unknown.entry(key).or_insert(value);
        }
        self.serial = self.serial.max(theirs.serial);
        self.finish_change();
    }

    fn finish_change(&mut self) {
        self.reviews.sort_by(|a, b| a.name.cmp(&b.name));
        self.serial = self.serial.saturating_add(1);
    }
}
