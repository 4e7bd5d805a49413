//! What a user asks of `eval`.

use crate::base::money::Usd;
use crate::ops::run::Runner;

/// One eval, as it was asked for.
pub(crate) struct EvalRequest {
    /// The package whose cases to run. With none, they are the project's.
    pub(crate) package: Option<String>,
    pub(crate) baseline: Option<EvalBaseline>,
    /// Wildcards for the names of the cases to run. With none, all run.
    pub(crate) cases: Vec<String>,
    /// The number of trials of each case on each side, in place of the case's own.
    pub(crate) runs: Option<u32>,
    /// How many trials may run at once.
    pub(crate) jobs: Option<usize>,
    pub(crate) runner: Runner,
    pub(crate) threshold: Option<f64>,
    pub(crate) model: Option<String>,
    pub(crate) judge_model: Option<String>,
    pub(crate) max_budget: Option<Usd>,
    /// Whether capabilities are used without the user's approval.
    pub(crate) trust: bool,
    /// Whether every trial is run anew, even if one is kept.
    pub(crate) fresh: bool,
    /// Whether only to say what would run.
    pub(crate) dry_run: bool,
}

/// What the candidate is compared with.
#[derive(Clone, PartialEq)]
pub(crate) enum EvalBaseline {
    /// The packages as their authors ship them.
    Original,
    /// The project without the package, or without any skill or agent.
    None,
    /// The project as this commit has it.
    Commit(String),
    /// The project as it is. The candidate is then what `update` would give.
    Lock,
}

impl EvalBaseline {
    /// Returns its name for a person.
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Original => "original",
            Self::None => "none",
            Self::Commit(reference) => reference,
            Self::Lock => "skillpm.lock",
        }
    }
}
