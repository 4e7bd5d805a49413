//! Names of packages, definitions and scopes, and how loosely they are compared.

use crate::base::code::Code;
use std::borrow::Borrow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::diagnostic::{Error, Result, bail};

/// The name of the plugin that skillpm generates. No package may take it.
pub(crate) const LINK_PLUGIN: &str = "skillpm-link";

/// A package's name. It is always safe as a folder name, a URL segment and a `P:` prefix.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub(crate) struct PackageName(String);

impl PackageName {
    pub(crate) fn new(name: &str) -> Result<Self> {
        let plain = name
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if !plain
            || !name.starts_with(char::is_alphanumeric)
            || name.ends_with('.')
            || name.len() > 128
        {
            bail!(Code::Todo,
                "`{name}` cannot be a package name";
                "use up to 128 letters, digits, `-`, `_` and `.`, starting with a letter or digit"
            );
        }
        if name.to_lowercase().starts_with(LINK_PLUGIN) {
            bail!(Code::Todo, "the package name `{name}` is reserved"; "install it under another with `--as NAME`");
        }
        Ok(Self(name.to_owned()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for PackageName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::new(&name)
    }
}

impl Borrow<str> for PackageName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for PackageName {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Where a definition or package comes from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Scope {
    Managed,
    Project,
    User,
    Builtin,
}

/// A name as Claude Code compares it: without case, width, spaces, `_` or dashes.
pub(crate) fn match_key(name: &str) -> String {
    let kept = |c: &char| !(c.is_whitespace() || matches!(c, '_' | '-' | '\u{2010}'..='\u{2015}'));
    if name.is_ascii() {
        return name
            .chars()
            .filter(kept)
            .map(|c| c.to_ascii_lowercase())
            .collect();
    }
    name.nfkc()
        .filter(kept)
        .flat_map(char::to_lowercase)
        .collect()
}

/// A file name made from any name. Different names may give the same one.
pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|c: char| !(c.is_alphanumeric() || c == '_'));
    let joined = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase();
    match &joined[..joined.floor_char_boundary(100)] {
        "" => "unnamed".to_owned(),
        short => short.to_owned(),
    }
}

/// `package:name`, or the name alone outside a package.
pub(crate) fn qualified(package: Option<impl fmt::Display>, name: &str) -> String {
    package.map_or_else(|| name.to_owned(), |package| format!("{package}:{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ignores_what_claude_code_ignores() {
        for loose in [
            "PR Reviewer",
            "pr_reviewer",
            "pr\u{2013}reviewer",
            "ｐｒ-reviewer",
        ] {
            assert_eq!(match_key(loose), match_key("pr-reviewer"), "{loose}");
        }
        assert_ne!(match_key("pr.reviewer"), match_key("pr-reviewer"));
    }

    #[test]
    fn a_package_name_is_never_a_path_or_an_option() {
        for bad in [
            "",
            "..",
            "../x",
            "a/b",
            "a\\b",
            "-x",
            ".git",
            "a:b",
            "a b",
            "Skillpm-Link",
        ] {
            assert!(PackageName::new(bad).is_err(), "{bad}");
        }
        assert!(PackageName::new("レビュー").is_ok());
    }

    #[test]
    fn a_slug_is_one_file_name() {
        assert_eq!(
            slug("Python DevOps/CI-CD Expert"),
            "python-devops-ci-cd-expert"
        );
        assert_eq!(slug("../.."), "unnamed");
    }
}
