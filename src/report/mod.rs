//! A command's result in the formats that other programs show. Text from packages and models stays
//! text in each.
//!
//! | Module | Job |
//! |---|---|
//! | `content` | What a report says, whatever its format. Start here |
//! | `markdown`, `sarif`, `github` | One format each |
//! | `update`, `update_diffs`, `changed_package` | An update, as the body of a pull request |
//! | `eval` | An eval, as JUnit, Markdown or a page |
//! | `vet` | Packages with their facts and reviews, as CycloneDX or Markdown |
//! | `markup` | Putting anyone's text into Markdown |

pub(crate) mod changed_package;
mod content;
pub(crate) mod eval;
pub(crate) mod github;
pub(crate) mod markdown;
mod markup;
pub(crate) mod sarif;
#[cfg(test)]
mod tests;
pub(crate) mod update;
mod update_diffs;
pub(crate) mod vet;

pub(crate) use self::content::{Place, Problem, Report, Verdict};
