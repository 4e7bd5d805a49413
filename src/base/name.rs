//! Names of packages, definitions and scopes, and how loosely they are compared.

use std::borrow::Borrow;
use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::code::Code;
use super::diagnostic::{Error, Result, bail};

/// The name of the plugin that skillpm generates. No package may take it.
pub(crate) const LINK_PLUGIN: &str = "skillpm-link";

/// A package's name. It is always safe as a folder name, a URL segment and a `P:` prefix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct PackageName(String);

impl PackageName {
    /// Checks that `name` may be a package's.
    pub(crate) fn new(name: &str) -> Result<Self> {
        let is_valid = name.starts_with(char::is_alphanumeric)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_.".contains(c))
            && !name.ends_with('.')
            && name.len() <= 128;
        if !is_valid {
            bail!(
                Code::InvalidName,
                "`{name}` cannot be a package name";
                "use up to 128 letters, digits, `-`, `_` and `.`, starting with a letter or digit"
            );
        }

        if name.to_lowercase().starts_with(LINK_PLUGIN) {
            bail!(
                Code::InvalidName,
                "the package name `{name}` is reserved";
                "install it under another with `--as NAME`"
            );
        }
        Ok(Self(name.to_owned()))
    }

    /// Returns the name as it was written.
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

/// Whose a definition or a package is: an administrator's, the project's, the user's or the client's.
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

/// A name in the form in which Claude Code compares names: without case, width, spaces, `_` or dashes.
///
/// Use it as the key of any map or set of names. To compare two names once, use [`is_same_name`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NameKey(String);

#[cfg(test)]
thread_local! {
    /// How many names this thread has folded. It measures the work of looking names up.
    pub(crate) static FOLDS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

impl NameKey {
    /// Folds `name`.
    pub(crate) fn new(name: &str) -> Self {
        #[cfg(test)]
        FOLDS.set(FOLDS.get() + 1);

        let folded = if name.is_ascii() {
            let mut lower = String::with_capacity(name.len());
            for byte in name.bytes() {
                if !matches!(byte, b'\t'..=b'\r' | b' ' | b'_' | b'-') {
                    lower.push(char::from(byte.to_ascii_lowercase()));
                }
            }
            lower
        } else {
            let significant = name.nfkc().filter(|c| !is_separator(*c));
            significant.flat_map(char::to_lowercase).collect()
        };
        Self(folded)
    }

    /// Whether `name` is a spelling of this name.
    pub(crate) fn matches(&self, name: &str) -> bool {
        *self == Self::new(name)
    }

    /// Returns the folded text. It is for matching, and is never shown.
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, '_' | '-' | '\u{2010}'..='\u{2015}')
}

/// Whether Claude Code takes `a` and `b` for one name.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    a == b || NameKey::new(a).matches(b)
}

/// A definition's name as it is written in a call or a rule: `NAME` or `PACKAGE:NAME`.
///
/// A nested command such as `git:sync` has the same form, and only the linker can tell whether
/// `git` is a package. So `package` is what the text claims, and `name` may hold more colons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QualifiedName<'a> {
    pub(crate) package: Option<&'a str>,
    pub(crate) name: &'a str,
}

impl<'a> QualifiedName<'a> {
    /// Makes the name of a definition that is in `package`, or in none.
    pub(crate) fn new(package: Option<&'a (impl AsRef<str> + ?Sized)>, name: &'a str) -> Self {
        Self {
            package: package.map(AsRef::as_ref),
            name,
        }
    }

    /// Makes the name of a definition that is in `package`.
    pub(crate) fn in_package(package: &'a (impl AsRef<str> + ?Sized), name: &'a str) -> Self {
        Self::new(Some(package), name)
    }

    /// Splits `written` at its first colon.
    pub(crate) fn parse(written: &'a str) -> Self {
        match written.split_once(':') {
            Some((package, name)) => Self::in_package(package, name),
            None => Self {
                package: None,
                name: written,
            },
        }
    }

    /// Whether it has no prefix.
    pub(crate) fn is_bare(self) -> bool {
        self.package.is_none()
    }

    /// Returns the part after the last colon: `sync`, of `kit:git:sync`.
    pub(crate) fn last_segment(self) -> &'a str {
        self.name.rsplit(':').next().unwrap_or(self.name)
    }

    /// Returns the key of the whole name, with its prefix.
    pub(crate) fn key(self) -> NameKey {
        NameKey::new(&self.to_string())
    }
}

impl fmt::Display for QualifiedName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.package {
            Some(package) => write!(f, "{package}:{}", self.name),
            None => f.write_str(self.name),
        }
    }
}

/// Turns any name into a safe file name. Different names may give the same one.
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
            assert!(is_same_name(loose, "pr-reviewer"), "{loose}");
        }
        assert!(!is_same_name("pr.reviewer", "pr-reviewer"));
    }

    #[test]
    fn an_ascii_character_folds_the_same_beside_any_other() {
        for c in '\0'..='\x7f' {
            let alone = NameKey::new(&c.to_string());
            let beside = NameKey::new(&format!("{c}\u{2013}"));
            assert_eq!(alone, beside, "{c:?}");
        }
    }

    #[test]
    fn only_the_first_colon_ends_a_package() {
        let nested = QualifiedName::parse("kit:git:sync");
        assert_eq!(nested, QualifiedName::in_package("kit", "git:sync"));
        assert_eq!(nested.last_segment(), "sync");
        assert_eq!(nested.to_string(), "kit:git:sync");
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
