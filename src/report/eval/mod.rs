//! An eval's summary as a report.
//!
//! | Module | Job |
//! |---|---|
//! | `junit`, `markdown`, `html` | One format each |
//! | `plot` | The page's drawings |
//! | `escape` | Putting anyone's text into XML and HTML |

mod escape;
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod markdown;
mod plot;
#[cfg(test)]
mod tests;
