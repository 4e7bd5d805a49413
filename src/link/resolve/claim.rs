//! What one rule says about a name.

use std::sync::Arc;

use crate::formats::definition::Definition;
use crate::link::resolution::{BindingOutcome, BindingRule};

/// What one rule would bind a name to, if no stronger rule applied.
#[derive(Clone, Debug)]
pub(in crate::link) struct Claim {
    pub(super) rule: BindingRule,
    pub(super) outcome: BindingOutcome,
    /// The rule in words, such as "the project has its own".
    pub(super) reason: String,
}

impl Claim {
    /// A claim for one definition.
    pub(super) fn bound(
        rule: BindingRule,
        definition: &Arc<Definition>,
        reason: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            outcome: BindingOutcome::Bound(definition.clone()),
            reason: reason.into(),
        }
    }

    /// A claim that cannot choose among `rivals`.
    pub(super) fn tie(rivals: Vec<Arc<Definition>>, reason: impl Into<String>) -> Self {
        Self {
            rule: BindingRule::Ambiguous,
            outcome: BindingOutcome::Ambiguous(rivals),
            reason: reason.into(),
        }
    }

    /// The definition that it is for, if it is for exactly one.
    pub(in crate::link) fn definition(&self) -> Option<&Arc<Definition>> {
        self.outcome.definition()
    }
}
