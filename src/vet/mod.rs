//! What a reviewer needs to know of a package, and what reviewers have decided. No I/O.

mod verdicts;

pub(crate) use self::verdicts::{ReviewSet, Reviews, Status};
