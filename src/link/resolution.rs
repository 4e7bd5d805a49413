//! The linker's answer for one name: the winner, the rule that chose it, and the losers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::name::{PackageName, QualifiedName};
use crate::base::text::shell_word;
use crate::formats::definition::{Definition, Namespace};

/// The steps of the linker's order, strongest first, and the ways to come out of it with no winner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    Managed,
    RunOverride,
    Override,
    Project,
    Discovery,
    UserOverride,
    User,
    Package,
    Dependency,
    OtherPackage,
    Builtin,
    Fallback,
    Ambiguous,
    Unbound,
}

impl Rule {
    pub(crate) fn is_override(self) -> bool {
        matches!(
            self,
            Self::RunOverride | Self::Override | Self::UserOverride
        )
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Bound(Arc<Definition>),
    /// An empty slot whose work the main agent does.
    Main,
    Ambiguous(Vec<Arc<Definition>>),
    /// The name is bound to this, which does not exist or cannot be read. It never falls back to another.
    Broken(String),
    Unbound,
}

/// What one rule would bind a name to.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) rule: Rule,
    pub(crate) outcome: Outcome,
    /// For a person: "the project overrides it".
    pub(crate) reason: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Resolution {
    pub(crate) space: Namespace,
    /// With no package prefix.
    pub(crate) name: String,
    /// The package whose name it is, or else the one that used it.
    pub(crate) package: Option<PackageName>,
    pub(crate) rule: Rule,
    pub(crate) outcome: Outcome,
    pub(crate) reason: String,
    /// The definition that would win, if its file could be read.
    pub(crate) unreadable: Option<Arc<Definition>>,
    /// The keys of the patches that the winner carries.
    pub(crate) patches: Vec<String>,
    pub(crate) shadowed: Vec<(Rule, Arc<Definition>)>,
    /// Whether someone declared it as a slot.
    pub(crate) is_slot: bool,
    /// Whether an override could bind it differently on another branch.
    pub(crate) varies: bool,
}

impl Resolution {
    pub(crate) fn winner(&self) -> Option<&Arc<Definition>> {
        match &self.outcome {
            Outcome::Bound(definition) => Some(definition),
            _ => None,
        }
    }

    /// Whether calling it can only fail.
    pub(crate) fn is_open(&self) -> bool {
        !matches!(self.outcome, Outcome::Bound(_) | Outcome::Main)
    }

    /// Whether nothing of ours has the name, and Claude Code has a definition of its own by it.
    pub(crate) fn is_claude_codes(&self) -> bool {
        matches!(self.outcome, Outcome::Unbound)
            && !self.is_slot
            && super::client::has(self.space, &self.name)
    }

    pub(crate) fn qualified(&self) -> String {
        QualifiedName::new(self.package.as_ref(), &self.name).to_string()
    }

    /// The command that binds it.
    pub(crate) fn fix(&self) -> String {
        format!(
            "skillpm override {} <{}>",
            shell_word(&self.name),
            self.space.to_string().to_uppercase()
        )
    }
}
