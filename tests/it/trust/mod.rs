//! Who may let a package run programs: the user by a yes, within an administrator's policy.

mod approvals;
mod consent;
mod own_code;
mod policy;
mod runs;
