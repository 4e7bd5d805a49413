//! The table of frontmatter fields: each one's key, its type, what it applies to, and who may set it.
//!
//! To add a field, add a variant. The compiler then names each place that must decide about it.

use std::fmt;

use strum::VariantArray;

use super::kind::Namespace;
use crate::base::name::{NameKey, is_same_name};

/// A frontmatter field that changes what a client does with a definition.
///
/// Messages list the fields in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(crate) enum Field {
    Name,
    Description,
    Model,
    Tools,
    DisallowedTools,
    Skills,
    MaxTurns,
    InitialPrompt,
    Background,
    OmitClaudeMd,
    Color,
    Effort,
    Memory,
    Isolation,
    AllowedTools,
    Agent,
    Context,
    ArgumentHint,
    Arguments,
    UserInvocable,
    DisableModelInvocation,
    WhenToUse,
    Paths,
    Hooks,
    McpServers,
    PermissionMode,
}

/// The type of a field's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueType {
    /// A name or a keyword.
    Word,
    /// Text for a reader, in which ` #` does not start a comment.
    Prose,
    Flag,
    /// A whole number.
    Count,
    List,
    /// A mapping, or a list of them.
    Nested,
}

/// The definitions on which a field has an effect.
#[derive(Clone, Copy)]
enum AppliesTo {
    All,
    Agents,
    Skills,
}

/// Whether a patch may set a field, and if not, why.
#[derive(Clone, Copy, PartialEq)]
enum PatchPolicy {
    Patchable,
    /// The field says which definition this is. Choosing another is the job of an override.
    Identity,
    /// The field runs code or widens permissions.
    Privilege,
}

/// One row of the table.
struct Row(&'static str, ValueType, AppliesTo, PatchPolicy);

impl Field {
    const fn row(self) -> Row {
        use self::AppliesTo::{Agents, All, Skills};
        use self::PatchPolicy::{Identity, Patchable, Privilege};
        use self::ValueType::{Count, Flag, List, Nested, Prose, Word};

        match self {
            Self::Name => Row("name", Word, All, Identity),
            Self::Description => Row("description", Prose, All, Patchable),
            Self::Model => Row("model", Word, All, Patchable),
            Self::Tools => Row("tools", List, Agents, Patchable),
            Self::DisallowedTools => Row("disallowedTools", List, All, Patchable),
            Self::Skills => Row("skills", List, Agents, Patchable),
            Self::MaxTurns => Row("maxTurns", Count, Agents, Patchable),
            Self::InitialPrompt => Row("initialPrompt", Prose, Agents, Patchable),
            Self::Background => Row("background", Flag, Agents, Patchable),
            Self::OmitClaudeMd => Row("omitClaudeMd", Flag, Agents, Patchable),
            Self::Color => Row("color", Word, Agents, Patchable),
            Self::Effort => Row("effort", Word, All, Patchable),
            Self::Memory => Row("memory", Word, Agents, Patchable),
            Self::Isolation => Row("isolation", Word, Agents, Patchable),
            Self::AllowedTools => Row("allowed-tools", List, Skills, Patchable),
            Self::Agent => Row("agent", Word, Skills, Patchable),
            Self::Context => Row("context", Word, Skills, Patchable),
            Self::ArgumentHint => Row("argument-hint", Prose, Skills, Patchable),
            Self::Arguments => Row("arguments", List, Skills, Patchable),
            Self::UserInvocable => Row("user-invocable", Flag, Skills, Patchable),
            Self::DisableModelInvocation => {
                Row("disable-model-invocation", Flag, Skills, Patchable)
            }
            Self::WhenToUse => Row("when_to_use", Prose, All, Patchable),
            Self::Paths => Row("paths", List, Skills, Patchable),
            Self::Hooks => Row("hooks", Nested, All, Privilege),
            Self::McpServers => Row("mcpServers", Nested, Agents, Privilege),
            Self::PermissionMode => Row("permissionMode", Word, Agents, Privilege),
        }
    }

    /// Returns every field.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// Returns the field that `key` spells, however its words are joined: `max-turns` is `maxTurns`.
    pub(super) fn from_key(key: &str) -> Option<Self> {
        Self::all().find(|field| is_same_key(field.key(), key))
    }

    /// Returns the key as Claude Code spells it.
    pub(crate) const fn key(self) -> &'static str {
        let Row(key, ..) = self.row();
        key
    }

    /// Returns the type of value that the field holds.
    pub(crate) fn value_type(self) -> ValueType {
        let Row(_, value_type, ..) = self.row();
        value_type
    }

    /// Whether the field has an effect on the definitions of `namespace`.
    pub(crate) fn applies_to(self, namespace: Namespace) -> bool {
        let Row(_, _, applies_to, _) = self.row();
        match applies_to {
            AppliesTo::All => true,
            AppliesTo::Agents => namespace == Namespace::Agents,
            AppliesTo::Skills => namespace == Namespace::Skills,
        }
    }

    /// Whether `[patches]` may set the field.
    pub(crate) fn is_patchable(self) -> bool {
        let Row(.., policy) = self.row();
        policy == PatchPolicy::Patchable
    }

    /// Whether the field runs code or widens permissions.
    ///
    /// Claude Code ignores such a field in a plugin's agent, and obeys it in a project's.
    pub(crate) fn is_privilege(self) -> bool {
        let Row(.., policy) = self.row();
        policy == PatchPolicy::Privilege
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.key())
    }
}

/// Keys that authors often write and that no client acts on.
const DESCRIPTIVE_KEYS: [&str; 6] = [
    "license",
    "version",
    "metadata",
    "compatibility",
    "category",
    "author",
];

/// Returns the keys that mark a line as frontmatter, and not as prose with a colon in it.
pub(super) fn known_keys() -> impl Iterator<Item = &'static str> {
    Field::all().map(Field::key).chain(DESCRIPTIVE_KEYS)
}

/// Whether `key` is one of [`known_keys`], in any spelling.
pub(super) fn is_known_key(key: &str) -> bool {
    let key = NameKey::new(key);
    known_keys().any(|known| key.matches(known))
}

fn is_same_key(a: &str, b: &str) -> bool {
    let is_close = a.len().abs_diff(b.len()) <= 2 && a.as_bytes().first() == b.as_bytes().first();
    a == b || (is_close && is_same_name(a, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_field_is_found_by_its_own_key() {
        for field in Field::all() {
            assert_eq!(Field::from_key(field.key()), Some(field));
        }
    }

    #[test]
    fn the_words_of_a_key_may_be_joined_in_any_way() {
        for key in ["max-turns", "max_turns", "maxturns"] {
            assert_eq!(Field::from_key(key), Some(Field::MaxTurns), "{key}");
        }
    }
}
