//! The entries of `[overrides]`, `[patches]` and `[slots]`.

use std::fmt;

use globset::GlobBuilder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::short::Short;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::language::Language;

/// A definition's name, or a list of arms of which the first that matches wins.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(from = "Short<Vec<Arm>>")]
pub(crate) struct Override(pub(crate) Vec<Arm>);

/// One choice of an override.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arm {
    #[serde(default)]
    pub(crate) when: When,
    /// The definition to use.
    #[serde(rename = "use")]
    pub(crate) target: String,
}

/// Conditions that must all hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct When {
    /// The largest share of the project's tracked source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) language: Option<Language>,
    /// The largest share of the branch's changed lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changed_language: Option<Language>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changed: Option<ChangedGlob>,
}

impl From<Short<Vec<Arm>>> for Override {
    fn from(written: Short<Vec<Arm>>) -> Self {
        match written {
            Short::Text(target) => Self::always(target),
            Short::Long(arms) => Self(arms),
        }
    }
}

impl Override {
    pub(crate) fn always(target: String) -> Self {
        Self(vec![Arm {
            when: When::default(),
            target,
        }])
    }

    /// Puts `arm` in place of the one with its conditions, else ahead of any that would hide it.
    pub(crate) fn set(&mut self, arm: Arm) {
        if let Some(same) = self.0.iter_mut().find(|old| old.when == arm.when) {
            *same = arm;
            return;
        }
        let hides = |old: &Arm| {
            old.when
                .pairs()
                .iter()
                .all(|pair| arm.when.pairs().contains(pair))
        };
        self.0
            .insert(self.0.iter().position(hides).unwrap_or(self.0.len()), arm);
    }
}

impl Arm {
    /// `name -> target when …`
    pub(crate) fn describe(&self, name: &str) -> String {
        let condition = if self.when.is_always() {
            String::new()
        } else {
            format!(" when {}", self.when)
        };
        format!("{name} -> {}{condition}", self.target)
    }
}

impl When {
    /// Reads `KEY=VALUE` pairs from the command line.
    pub(crate) fn from_pairs(pairs: &[(String, String)]) -> Result<Self> {
        const KEYS: [&str; 3] = ["language", "changed-language", "changed"];
        let mut when = Self::default();
        for (key, value) in pairs {
            let repeated = match key.as_str() {
                "language" => when.language.replace(Language::new(value)?).is_some(),
                "changed-language" => when
                    .changed_language
                    .replace(Language::new(value)?)
                    .is_some(),
                "changed" => when.changed.replace(value.clone().try_into()?).is_some(),
                _ => {
                    let unknown =
                        Diagnostic::error(Code::Todo, format!("`{key}` is not a condition"));
                    return Err(unknown
                        .suggest(key, KEYS, "use `language`, `changed-language` or `changed`")
                        .into());
                }
            };
            if repeated {
                bail!(Code::Todo, "`{key}` is given twice"; "run `skillpm override` once for each value");
            }
        }
        Ok(when)
    }

    pub(crate) fn pairs(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("language", self.language.as_ref().map(Language::to_string)),
            (
                "changed-language",
                self.changed_language.as_ref().map(Language::to_string),
            ),
            ("changed", self.changed.as_ref().map(|glob| glob.0.clone())),
        ];
        all.into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .collect()
    }

    pub(crate) fn is_always(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it depends on the branch, and so cannot be settled at install time.
    pub(crate) fn reads_changes(&self) -> bool {
        self.changed_language.is_some() || self.changed.is_some()
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self
            .pairs()
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        f.write_str(&pairs.join(" and "))
    }
}

/// A glob that some changed file must match. Without a `/`, it matches a file name at any depth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(rename = "Glob")]
pub(crate) struct ChangedGlob(String);

impl ChangedGlob {
    fn compile(&self) -> Result<globset::Glob, globset::Error> {
        let pattern = self.0.trim_start_matches("./").trim_start_matches('/');
        let anywhere = if self.0.contains('/') { "" } else { "**/" };
        let contents = if pattern.ends_with('/') { "**" } else { "" };
        GlobBuilder::new(&format!("{anywhere}{pattern}{contents}"))
            .literal_separator(true)
            .build()
    }

    pub(crate) fn matches_any(&self, paths: &[String]) -> bool {
        let matcher = self.compile().map(|glob| glob.compile_matcher());
        matcher.is_ok_and(|matcher| paths.iter().any(|path| matcher.is_match(path)))
    }
}

impl TryFrom<String> for ChangedGlob {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self> {
        // Git's paths have slashes on every system.
        let glob = Self(pattern.replace('\\', "/"));
        match glob.compile() {
            Ok(_) => Ok(glob),
            Err(error) => bail!(Code::Todo, "`{}` is not a glob: {}", glob.0, error.kind()),
        }
    }
}

/// An agent that a skill calls.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Slot {
    /// What the agent is to do.
    pub(crate) description: Option<String>,
    /// A skill's name: the project's agents that list it, or `ref-` and it, may fill the slot.
    pub(crate) discover: Option<String>,
    pub(crate) fallback: Option<Fallback>,
}

/// What happens when nothing fills a slot.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fallback {
    /// The main agent does the work itself.
    Main,
}
