//! The linker's answer for one name: the winner, the rule that chose it, and the losers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::builtin;
use crate::base::name::{PackageName, QualifiedName, Scope};
use crate::base::text::shell_word;
use crate::formats::definition::{Definition, Namespace};

/// The rule that decided a name, strongest first. It is stored in transcripts and shown in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum BindingRule {
    /// An administrator's definition.
    Managed,
    /// `run --override`.
    RunOverride,
    /// An override in the project's manifest.
    Override,
    /// The project's own definition.
    Project,
    /// A project's agent that offers itself for a slot.
    Discovery,
    /// An override in the user's manifest.
    UserOverride,
    /// The user's own definition.
    User,
    /// An override in a package that depends on the one that uses the name.
    Baseline,
    /// Two such packages disagree.
    Disputed,
    /// The definition in the package that uses the name.
    Package,
    /// A definition in one of that package's dependencies.
    Dependency,
    /// A definition in any other package.
    OtherPackage,
    /// A built-in agent.
    Builtin,
    /// Nothing fills the slot, and it falls back to the main agent.
    Fallback,
    /// Several definitions have an equal claim.
    Ambiguous,
    /// No rule applies.
    Unbound,
}

impl BindingRule {
    /// The rule of an override in the manifest of `scope`.
    pub(crate) fn of_override_in(scope: Scope) -> Self {
        if scope == Scope::User {
            Self::UserOverride
        } else {
            Self::Override
        }
    }

    /// Whether someone named the winner, in a manifest or on the command line.
    pub(crate) fn is_override(self) -> bool {
        matches!(
            self,
            Self::RunOverride | Self::Override | Self::UserOverride | Self::Baseline
        )
    }

    /// Whether an administrator, the project or the user chose the winner, so that no baseline has
    /// a say.
    pub(super) fn is_chosen_by_scope(self) -> bool {
        match self {
            Self::Managed
            | Self::RunOverride
            | Self::Override
            | Self::Project
            | Self::Discovery
            | Self::UserOverride
            | Self::User => true,
            Self::Baseline
            | Self::Disputed
            | Self::Package
            | Self::Dependency
            | Self::OtherPackage
            | Self::Builtin
            | Self::Fallback
            | Self::Ambiguous
            | Self::Unbound => false,
        }
    }
}

/// What a name stands for.
#[derive(Clone, Debug)]
pub(crate) enum BindingOutcome {
    /// This definition.
    Bound(Arc<Definition>),
    /// An empty slot, whose work the main agent does.
    Main,
    /// Any of these, and so none.
    Ambiguous(Vec<Arc<Definition>>),
    /// This target or path, which does not exist, cannot be read or is disputed. No other takes its
    /// place.
    Broken(String),
    /// Nothing.
    Unbound,
}

impl BindingOutcome {
    /// The definition that it stands for, if it stands for exactly one.
    pub(super) fn definition(&self) -> Option<&Arc<Definition>> {
        match self {
            Self::Bound(definition) => Some(definition),
            Self::Main | Self::Ambiguous(_) | Self::Broken(_) | Self::Unbound => None,
        }
    }
}

/// A patch that a baseline has under `key`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct BaselinePatch {
    pub(crate) baseline: PackageName,
    pub(crate) key: String,
}

/// What one name means to the package that uses it, and why.
#[derive(Clone, Debug)]
pub(crate) struct Resolution {
    pub(crate) namespace: Namespace,
    /// The name, with no package prefix.
    pub(crate) name: String,
    /// The package that provides the name, or else the one that used it.
    pub(crate) package: Option<PackageName>,
    pub(crate) rule: BindingRule,
    pub(crate) outcome: BindingOutcome,
    /// The rule in words, such as "the project has its own".
    pub(crate) reason: String,
    /// The definition that would win if its file could be read.
    pub(crate) unreadable: Option<Arc<Definition>>,
    /// The agents that `also` arms start beside the winner, each as the name's other answer.
    ///
    /// None is the winner, none comes twice, and none has others beside it.
    pub(crate) beside: Vec<Resolution>,
    /// The keys of the patches that were applied to the winner.
    pub(crate) patches: Vec<String>,
    /// Those of `patches` that are baselines'. They come first there.
    pub(crate) baseline_patches: Vec<BaselinePatch>,
    /// The definitions that weaker rules would have chosen, strongest first.
    pub(crate) shadowed: Vec<Arc<Definition>>,
    /// Whether a manifest declares the name as a slot.
    pub(crate) is_slot: bool,
    /// Whether an override could bind it differently on another branch.
    pub(crate) depends_on_branch: bool,
    /// Whether another branch could have other agents beside the winner.
    pub(super) beside_depends_on_branch: bool,
}

impl Resolution {
    /// The definition that the name is bound to, with its patches applied.
    pub(crate) fn winner(&self) -> Option<&Arc<Definition>> {
        self.outcome.definition()
    }

    /// Every definition that a call of the name starts: the winner, and then those beside it.
    pub(crate) fn started(&self) -> impl Iterator<Item = &Arc<Definition>> {
        let beside = self.beside.iter().filter_map(Self::winner);
        self.winner().into_iter().chain(beside)
    }

    /// Whether a call of the name could start other definitions on another branch.
    pub(crate) fn varies(&self) -> bool {
        self.depends_on_branch || self.beside_depends_on_branch
    }

    /// Marks the name as broken if the file of its winner cannot be read.
    pub(super) fn refuse_unreadable(&mut self) {
        if let Some(winner) = self.winner().cloned()
            && !winner.is_readable()
        {
            self.outcome = BindingOutcome::Broken(winner.shown.clone());
            self.unreadable = Some(winner);
        }
    }

    /// Whether the name is bound to `definition`, patched or not.
    pub(crate) fn is_won_by(&self, definition: &Definition) -> bool {
        self.winner().is_some_and(|winner| winner.is(definition))
    }

    /// Whether a call to the name can only fail.
    pub(crate) fn is_unresolved(&self) -> bool {
        match self.outcome {
            BindingOutcome::Bound(_) | BindingOutcome::Main => false,
            BindingOutcome::Ambiguous(_) | BindingOutcome::Broken(_) | BindingOutcome::Unbound => {
                true
            }
        }
    }

    /// Whether nothing in the link has the name, but Claude Code has it built in.
    pub(super) fn is_only_in_claude_code(&self) -> bool {
        matches!(self.outcome, BindingOutcome::Unbound)
            && !self.is_slot
            && builtin::only_claude_code_has(self.namespace, &self.name)
    }

    /// `PACKAGE:NAME`, or the name alone if it is no package's.
    pub(crate) fn qualified(&self) -> String {
        QualifiedName::new(self.package.as_ref(), &self.name).to_string()
    }

    /// The command that would bind the name, with a placeholder for the target.
    pub(super) fn override_command(&self) -> String {
        let placeholder = self.namespace.to_string().to_uppercase();
        format!(
            "skillpm override {} <{placeholder}>",
            shell_word(&self.name)
        )
    }
}
