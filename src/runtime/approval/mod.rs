//! Getting a yes or a no: from the rules, from a hook, or from the user.

mod approver;
#[cfg(test)]
mod tests;
mod user;

pub(crate) use self::approver::{ApprovalRequest, Approver};
pub(crate) use self::user::{User, UserQuery};
