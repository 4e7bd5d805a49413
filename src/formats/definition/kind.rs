//! The kinds of definition, and the namespaces that their names are in.

use serde::{Deserialize, Serialize};

/// What a definition is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Skill,
    Command,
    Agent,
}

impl Kind {
    /// Returns the namespace that definitions of this kind are named in.
    pub(crate) fn namespace(self) -> Namespace {
        match self {
            Self::Agent => Namespace::Agents,
            Self::Skill | Self::Command => Namespace::Skills,
        }
    }
}

/// A set of names within which each must be unique.
///
/// Skills and commands are called by one tool, so they share a namespace. Agents have their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(crate) enum Namespace {
    #[strum(to_string = "agent")]
    Agents,
    #[strum(to_string = "skill")]
    Skills,
}

impl Namespace {
    pub(crate) const BOTH: [Self; 2] = [Self::Agents, Self::Skills];
}
