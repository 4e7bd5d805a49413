//! How one package changes: its text, its tools, its capabilities and its cost. It does no I/O.

mod action;
mod capabilities;
mod definitions;
mod package;
#[cfg(test)]
mod tests;

pub(crate) use self::action::ChangeAction;
pub(crate) use self::definitions::DefinitionChange;
pub(super) use self::package::PackageState;
pub(crate) use self::package::{PackageChange, PackageSide};
