//! The facts about a project that the conditions of overrides read.

use serde::{Deserialize, Serialize};

use crate::base::language::Language;
use crate::formats::manifest::rules::When;

/// What is known of the project and its branch. A condition on an unknown fact does not hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) language: Option<Language>,
    /// `None` if the branch was not read, as when installing.
    pub(crate) changes: Option<BranchChanges>,
}

/// The changes of a branch against its merge base. It is stored in transcripts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BranchChanges {
    pub(crate) files: Vec<String>,
    /// The language with the most changed lines.
    pub(crate) language: Option<Language>,
}

/// What the project's language can affect in a link. Each case includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LanguageUse {
    Unused,
    /// Only runs. Some skills tell the model to look for a project's agent by its language, and a
    /// run gives such a skill a note with the answer. No installed file changes.
    Runs,
    /// The winner of a name, and so the installed files. The lock must then pin the language.
    Bindings,
}

impl Facts {
    /// Whether every condition of `when` holds.
    pub(crate) fn satisfy(&self, when: &When) -> bool {
        let When {
            language,
            changed_language,
            changed,
        } = when;
        if language.is_some() && *language != self.language {
            return false;
        }

        let Some(changes) = &self.changes else {
            return !when.reads_changes();
        };
        if changed_language.is_some() && *changed_language != changes.language {
            return false;
        }
        changed
            .as_ref()
            .is_none_or(|glob| glob.matches_any(&changes.files))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_holds_only_if_its_fact_is_known_and_matches() {
        let unknown = Facts::default();
        let installing = Facts {
            language: Language::named("rust"),
            changes: None,
        };
        let running = Facts {
            language: Language::named("rust"),
            changes: Some(BranchChanges {
                files: vec!["db/1.sql".to_owned()],
                language: Language::named("python"),
            }),
        };

        for (conditions, expected) in [
            ("", [true, true, true]),
            ("language = 'rust'", [false, true, true]),
            ("language = 'python'", [false, false, false]),
            ("changed-language = 'python'", [false, false, true]),
            ("changed-language = 'rust'", [false, false, false]),
            ("changed = 'db/**'", [false, false, true]),
            ("changed = 'src/**'", [false, false, false]),
            ("language = 'go'\nchanged = 'db/**'", [false, false, false]),
        ] {
            let when: When = toml::from_str(conditions).unwrap();
            let holds = [&unknown, &installing, &running].map(|facts| facts.satisfy(&when));
            assert_eq!(holds, expected, "{conditions}");
        }
    }
}
