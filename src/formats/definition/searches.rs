//! What has been found in a document's body. One command asks for it many times.

use std::ops::Range;
use std::sync::OnceLock;

use strum::EnumCount;

/// Something that a body is searched for.
#[derive(Clone, Copy, EnumCount)]
pub(super) enum BodySearch {
    LiteralNames,
    LikelyNames,
    SlashNames,
    QualifiedNames,
    CodeBlocks,
}

/// The byte ranges that each search has found in one body, if it has run.
#[derive(Debug, Default)]
pub(super) struct SearchResults([OnceLock<Vec<Range<usize>>>; BodySearch::COUNT]);

impl SearchResults {
    /// Returns where the result of `search` is kept.
    pub(super) fn of(&self, search: BodySearch) -> &OnceLock<Vec<Range<usize>>> {
        &self.0[search as usize]
    }
}

/// Which searches have run makes no difference to a document.
impl PartialEq for SearchResults {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
