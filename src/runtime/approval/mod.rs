//! Getting a yes or a no: from the rules, from a hook, or from the user.

mod allowed;
mod approver;
#[cfg(test)]
mod tests;
mod user;

pub(crate) use self::allowed::what_is_allowed;
pub(crate) use self::approver::{ApprovalRequest, Approver};
pub(crate) use self::user::{User, UserQuery};
