//! `skillpm.toml`, of a project or of a package, and the other files that say what is wanted.

mod condition;
pub(crate) mod dependency;
pub(crate) mod edit;
pub(crate) mod file_key;
pub(crate) mod flow;
pub(crate) mod folders;
pub(crate) mod origin;
pub(crate) mod packaged;
pub(crate) mod patch;
pub(crate) mod policy;
pub(crate) mod range;
pub(crate) mod rules;
mod short;
pub(crate) mod source;
pub(crate) mod spec;
mod toml_editing;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use semver::Version;
use serde::{Deserialize, Serialize};

use self::dependency::{Dependency, PackageParts, Registry};
use self::file_key::FileKey;
use self::flow::Flow;
use self::folders::FolderPattern;
use self::patch::Patch;
use self::rules::{Override, Slot};
use crate::base::diagnostic::Result;
use crate::base::format::{self, FormatVersion};
use crate::base::language::Language;
use crate::base::name::PackageName;
use crate::base::name_table::NameTable;
use crate::base::path::RelPath;

pub(crate) const FILE: &str = "skillpm.toml";
const VERSION: FormatVersion = FormatVersion(1);

/// `skillpm.toml`: what a project installs and how it binds names, or what a package declares.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Manifest {
    /// The version of this format. Left out, it is 1.
    #[serde(rename = "format-version")]
    _format_version: Option<u32>,
    pub(crate) project: ProjectTable,
    pub(crate) package: Option<PackageTable>,
    /// Static registries and Claude marketplaces, by the name that dependencies use.
    pub(crate) registries: BTreeMap<String, Registry>,
    /// Packages, by the name that they are installed under.
    pub(crate) dependencies: BTreeMap<PackageName, Dependency>,
    /// What `NAME` or `PACKAGE:NAME` is bound to, or what replaces the file `PACKAGE:PATH`.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Override>"))]
    pub(crate) overrides: NameTable<Override>,
    /// The entries of `[overrides]` that are about files. Reading takes them out of `overrides`.
    #[serde(skip)]
    pub(crate) file_overrides: BTreeMap<FileKey, Override>,
    /// Changes to the definition that `NAME` or `PACKAGE:NAME` resolves to.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Patch>"))]
    pub(crate) patches: NameTable<Patch>,
    /// Agents that skills call, whether or not anything provides them.
    pub(crate) slots: BTreeMap<String, Slot>,
    /// Skills that run step by step.
    pub(crate) flows: BTreeMap<String, Flow>,
    /// In a package: what each name or path that it once had is now.
    pub(crate) renamed: BTreeMap<String, String>,
}

/// Settings of the project as a whole.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ProjectTable {
    /// The clients to install for.
    pub(crate) hosts: BTreeSet<Host>,
    /// The hosts that may get an agent without the tool limit that they cannot express.
    pub(crate) accept_wider_tools: BTreeSet<Host>,
    /// `check` fails when the estimate of always-loaded tokens is above this.
    pub(crate) token_budget: Option<usize>,
    /// Packages' definitions to leave out, as `NAME` or `PACKAGE:NAME`.
    pub(crate) disable: Vec<String>,
    /// The project's language, in place of the detected one.
    pub(crate) language: Option<Language>,
    /// Whether flows are compiled to scripts for Claude Code, which their skills then start.
    pub(crate) enforce_flows: bool,
    /// Whether the installed files are committed. With `false`, skillpm has git ignore them.
    pub(crate) vendor: Option<bool>,
    /// The folders below the root in which Claude Code is to load the packages, as paths or globs.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub(crate) folders: Vec<FolderPattern>,
    /// Whether a package is written or run only if `skillpm-reviews.toml` or a shared file accepts it.
    pub(crate) require_review: bool,
}

impl Default for ProjectTable {
    fn default() -> Self {
        Self {
            hosts: [Host::Claude].into(),
            accept_wider_tools: BTreeSet::new(),
            token_budget: None,
            disable: Vec::new(),
            language: None,
            enforce_flows: false,
            vendor: None,
            folders: Vec::new(),
            require_review: false,
        }
    }
}

/// What a package says of itself.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PackageTable {
    pub(crate) name: Option<PackageName>,
    pub(crate) version: Option<Version>,
    pub(crate) description: Option<String>,
    /// The skill, command or agent that a bare `skillpm run` starts.
    pub(crate) entry: Option<String>,
    /// A folder of Markdown rules, which is installed as `.claude/rules/PACKAGE/`.
    pub(crate) rules: Option<RelPath>,
}

/// A client that skillpm installs for.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Host {
    Claude,
    Codex,
    Opencode,
    Gemini,
    Copilot,
    Cursor,
}

impl Host {
    /// Returns every host.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// Returns the name of every host.
    pub(crate) fn names() -> Vec<String> {
        Self::all().map(|host| host.to_string()).collect()
    }
}

impl Manifest {
    /// Reads the manifest of a project or of the user, in which every key must be known.
    pub(crate) fn parse(source: &str, path: &dyn Display) -> Result<Self> {
        VERSION.check_declared(source, path)?;
        format::toml(source, path).map(Self::with_files_apart)
    }

    /// Returns what it takes of the package `name`, which may be only another's dependency.
    pub(crate) fn parts_of(&self, name: &PackageName) -> PackageParts {
        let dependency = self.dependencies.get(name);
        dependency
            .map(|found| found.parts.clone())
            .unwrap_or_default()
    }

    /// Moves the overrides of files out of those of names.
    fn with_files_apart(mut self) -> Self {
        let mut of_names = BTreeMap::new();
        for (written, rule) in std::mem::take(&mut self.overrides).into_map() {
            match FileKey::parse(&written) {
                Some(key) => self.file_overrides.insert(key, rule),
                None => of_names.insert(written, rule),
            };
        }
        self.overrides = of_names.into();
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hint(source: &str) -> String {
        Manifest::parse(source, &FILE)
            .unwrap_err()
            .first()
            .hints()
            .join("\n")
    }

    #[test]
    fn a_mistyped_key_gets_a_suggestion_at_any_depth() {
        assert_eq!(hint("[dependancies]"), "did you mean `dependencies`?");
        assert_eq!(
            hint("[dependencies]\na = { gti = \"x\" }"),
            "did you mean `git`?"
        );
        assert_eq!(
            hint("[overrides]\na = [{ wen = {}, use = \"b\" }]"),
            "did you mean `when`?"
        );
        assert_eq!(
            hint("[project]\nhosts = [\"Claude\"]"),
            "did you mean `claude`?"
        );
        assert_eq!(hint("[patches.a]\napend = \"x\""), "did you mean `append`?");
    }

    #[test]
    fn an_error_in_a_long_form_points_at_the_wrong_key() {
        let source = "[overrides]\na = [\n  { use = \"b\" },\n  { wen = {}, use = \"c\" },\n]";
        let error = Manifest::parse(source, &FILE).unwrap_err().to_string();
        assert!(error.contains("skillpm.toml:4:5"), "{error}");
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        assert_eq!(hint("format-version = 2\n[future]"), "upgrade skillpm");
    }
}
