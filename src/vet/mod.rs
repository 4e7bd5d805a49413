//! What a reviewer needs to know of a package, and what reviewers have decided. No I/O.

pub(crate) mod facts;
mod verdicts;

pub(crate) use self::verdicts::{ReviewSet, Reviews, Status};
