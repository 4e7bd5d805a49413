//! The `when` of an override's arm.

use std::fmt;

use globset::GlobBuilder;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::language::Language;

const KEYS: [&str; 3] = ["language", "changed-language", "changed"];

/// Conditions that must all hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

impl When {
    /// Reads the `KEY=VALUE` pairs of the command line.
    pub(crate) fn from_pairs(pairs: &[(String, String)]) -> Result<Self> {
        let mut when = Self::default();
        for (key, value) in pairs {
            match key.as_str() {
                "language" => set_once(&mut when.language, key, Language::new(value)?)?,
                "changed-language" => {
                    set_once(&mut when.changed_language, key, Language::new(value)?)?;
                }
                "changed" => set_once(&mut when.changed, key, value.clone().try_into()?)?,
                _ => return Err(unknown_condition(key).into()),
            }
        }
        Ok(when)
    }

    /// Returns the key and the value of each condition that is set.
    pub(crate) fn pairs(&self) -> Vec<(&'static str, String)> {
        let mut pairs = Vec::new();
        if let Some(language) = &self.language {
            pairs.push(("language", language.to_string()));
        }
        if let Some(language) = &self.changed_language {
            pairs.push(("changed-language", language.to_string()));
        }
        if let Some(ChangedGlob(pattern)) = &self.changed {
            pairs.push(("changed", pattern.clone()));
        }
        pairs
    }

    /// Whether it has no condition, and so always holds.
    pub(crate) fn is_always(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it depends on the branch, and so cannot be settled at install time.
    pub(crate) fn reads_changes(&self) -> bool {
        self.changed_language.is_some() || self.changed.is_some()
    }

    /// Whether it holds whenever `other` does, because `other` has all of its conditions.
    pub(super) fn is_implied_by(&self, other: &Self) -> bool {
        let theirs = other.pairs();
        self.pairs().iter().all(|pair| theirs.contains(pair))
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

fn set_once<T>(condition: &mut Option<T>, key: &str, value: T) -> Result<()> {
    if condition.is_some() {
        bail!(
            Code::InvalidArgument,
            "`{key}` is given twice";
            "run `skillpm override` once for each value"
        );
    }
    *condition = Some(value);
    Ok(())
}

fn unknown_condition(key: &str) -> Diagnostic {
    let otherwise = "use `language`, `changed-language` or `changed`";
    Diagnostic::error(Code::InvalidArgument, format!("`{key}` is not a condition"))
        .suggest(key, KEYS, otherwise)
}

/// A glob that some changed file must match. Without a `/`, it matches a file name at any depth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(test, schemars(rename = "Glob"))]
pub(crate) struct ChangedGlob(String);

impl ChangedGlob {
    fn compile(&self) -> Result<globset::Glob, globset::Error> {
        let pattern = self.0.trim_start_matches("./").trim_start_matches('/');
        let any_depth = if self.0.contains('/') { "" } else { "**/" };
        let all_below = if pattern.ends_with('/') { "**" } else { "" };
        GlobBuilder::new(&format!("{any_depth}{pattern}{all_below}"))
            .literal_separator(true)
            .build()
    }

    /// Whether it matches any of `paths`, which start from the root of the repository.
    pub(crate) fn matches_any(&self, paths: &[String]) -> bool {
        let Ok(matcher) = self.compile().map(|glob| glob.compile_matcher()) else {
            return false;
        };
        // A last part with no wildcard may be a folder's name, which stands for all below it.
        let last_part = self.0.rsplit('/').next().unwrap_or_default();
        let may_be_folder = !last_part.contains(['*', '?']);
        paths.iter().any(|path| {
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            matcher.is_match(path)
                || (may_be_folder && folders.any(|folder| matcher.is_match(folder)))
        })
    }
}

impl TryFrom<String> for ChangedGlob {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self> {
        // Git's paths have slashes on every system.
        let glob = Self(pattern.replace('\\', "/"));
        match glob.compile() {
            Ok(_) => Ok(glob),
            Err(error) => bail!(
                Code::InvalidArgument,
                "`{}` is not a glob: {}",
                glob.0,
                error.kind()
            ),
        }
    }
}
