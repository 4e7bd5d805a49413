//! Judging an eval: from what its trials did, to scores, to a verdict. It runs nothing.
//!
//! | Module | Job |
//! |---|---|
//! | `result` | All that an eval measured. Start here |
//! | `grade` | Whether one trial passes each of its graders, and its score |
//! | `summary` | What follows from that: each case's standing, and whether the eval fails |
//! | `failures` | Which graders failed in a case, and why |
//! | `comparison` | Whether the candidate is better or worse than the baseline |
//! | `sample`, `permutation`, `interval`, `sensitivity` | The statistics behind that |
//! | `wording`, `json` | A summary in sentences, and as JSON |

mod comparison;
mod failures;
#[cfg(test)]
pub(crate) mod fixtures;
pub(crate) mod grade;
mod interval;
mod json;
mod permutation;
mod result;
mod sample;
mod sensitivity;
mod summary;
#[cfg(test)]
mod tests;
mod wording;

pub(crate) use self::comparison::EvalVerdict;
pub(crate) use self::interval::Difference;
pub(crate) use self::permutation::Direction;
pub(crate) use self::result::{CaseResult, EvalResult, GraderResult, TrialResult, UnrunnableCase};
pub(crate) use self::summary::{CaseSummary, Summary};
pub(crate) use self::wording::Quoting;
