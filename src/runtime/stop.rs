//! The ways in which an agent's work can end.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Error;

/// Why an agent or a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It was done.
    EndTurn,
    /// It used up `maxTurns` or `--max-turns`.
    MaxTurns,
    /// It used up `--max-tokens`.
    MaxTokens,
    /// A reply was cut off by the model's own limit.
    Truncated,
    /// The conversation no longer fits, even summarised.
    ContextFull,
    /// The model declined.
    Refusal,
    /// A hook stopped it.
    Hook,
    /// It called a name that nothing provides.
    Unbound,
    /// A step failed, or reached its bound.
    FlowFailed,
    /// The user stopped it.
    Interrupted,
    /// Something failed that has no reason of its own here.
    Error,
    /// Its session used up `--max-budget-usd`.
    MaxBudget,
    /// It used up `--timeout`.
    Timeout,
    /// The model gave no result that fits `--json-schema`.
    InvalidOutput,
}

/// The end of an agent's work before it was done.
#[derive(Clone, Debug)]
pub(crate) struct Halt {
    pub(crate) stop: Stop,
    pub(crate) error: Error,
    /// What there was of a result.
    pub(crate) partial: String,
    /// Whether it ends the whole run. If not, the agent's caller is told, and goes on.
    pub(crate) is_fatal: bool,
}

impl Halt {
    /// Returns a halt that ends the whole run.
    pub(crate) fn fatal(stop: Stop, error: impl Into<Error>) -> Self {
        Self {
            stop,
            error: error.into(),
            partial: String::new(),
            is_fatal: true,
        }
    }

    /// Returns a halt that ends one agent or one call.
    pub(crate) fn local(stop: Stop, error: impl Into<Error>) -> Self {
        Self {
            is_fatal: false,
            ..Self::fatal(stop, error)
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::fatal(Stop::Error, error)
    }
}
