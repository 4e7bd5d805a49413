//! `vet`: showing what packages hold, and recording verdicts. It plans no sync, so it works when a
//! missing review or a rejection stops every other command.

mod inspect;
mod record;
mod shown;
mod subjects;

pub(crate) use self::inspect::{Detail, inspect};
pub(crate) use self::record::{Reviewer, exempt, record};
pub(crate) use self::subjects::VetTarget;
