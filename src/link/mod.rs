//! The linker: which definition each name means, and why. It takes and gives values, with no I/O.
//!
//! [`LinkInputs`] are what the scopes hold. A [`SymbolTable`] indexes them by name, and says which
//! [`Facts`] about the project its rules read. The table and those facts make a [`Linked`], which
//! gives a [`Resolution`] for any name. [`report`] has what commands say about a link.

mod builtin;
mod facts;
#[cfg(test)]
pub(crate) mod fixtures;
mod id;
mod index;
mod inputs;
mod linked;
mod member;
mod preface;
mod replaced_file;
pub(crate) mod report;
mod resolution;
mod resolve;
mod symbols;
#[cfg(test)]
mod tests;
mod uses;

pub(crate) use self::builtin::is_claude_code_command;
pub(crate) use self::facts::{BranchChanges, Facts, LanguageUse};
pub(crate) use self::id::DefinitionId;
pub(crate) use self::index::by_name;
pub(crate) use self::inputs::{Layer, LinkInputs};
pub(crate) use self::linked::Binding;
pub use self::linked::Linked;
pub(crate) use self::member::Member;
pub(crate) use self::preface::{discovery_note, preface};
pub(crate) use self::replaced_file::ReplacedFile;
pub(crate) use self::resolution::{BaselinePatch, BindingOutcome, BindingRule, Resolution};
pub(crate) use self::symbols::SymbolTable;
pub(crate) use self::uses::Use;
