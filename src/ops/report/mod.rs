//! `--report`: what a command's report says, and where it may be written.
//!
//! | Module | Job |
//! |---|---|
//! | `content` | Makes the report of a check or of a run |
//! | `delivery` | Checks each destination before the work, and writes to it afterwards |
//! | `file` | Says whether a file can safely take a report |

mod content;
mod delivery;
mod file;

pub(crate) use self::content::{of_check, of_run};
pub(crate) use self::delivery::{Delivery, ReportFormat, ReportRequest};
