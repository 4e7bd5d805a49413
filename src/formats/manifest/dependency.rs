//! The entries of `[dependencies]` and `[registries]`.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml_edit::{Array, InlineTable};

use super::origin::{Origin, PackageRequest, Place, RefKind, Repo};
use super::range::Range;
use super::short::Short;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{github_url, is_json_url, without_credentials};

/// The name of the registry inside skillpm's own binary.
pub(crate) const BUILTIN: &str = "builtin";
/// The name of Anthropic's marketplace, which is known without being added.
pub(crate) const OFFICIAL: &str = "claude-plugins-official";

/// A version range, or a table that says where the package is.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Short<SourceTable>")]
#[cfg_attr(test, schemars(with = "Short<SourceTable>"))]
pub(crate) struct Dependency {
    pub(crate) registry: Option<String>,
    pub(crate) repo: Option<Repo>,
    pub(crate) package: Option<PackageName>,
    pub(crate) version: Option<Range>,
    pub(crate) parts: PackageParts,
}

/// What a scope takes of a package. The default is every definition, with the files that it uses.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PackageParts {
    /// The definitions to take, with what they refer to. It is empty for all of them.
    pub(crate) only: Vec<String>,
    /// Whether to install the files that only the author needs too.
    pub(crate) whole: bool,
    /// The folder of rules to install.
    pub(crate) rules: Option<RelPath>,
}

impl Dependency {
    /// Returns what the entry asks for, with its registry's name looked up in `registries`.
    pub(crate) fn request(
        &self,
        registries: &BTreeMap<String, Registry>,
    ) -> Result<PackageRequest> {
        let origin = match &self.registry {
            Some(name) => Some(registry(name, registries)?),
            None => self.repo.clone().map(Origin::Repo),
        };
        Ok(PackageRequest {
            origin,
            package: self.package.clone(),
            version: self.version.clone(),
        })
    }

    /// Returns the entry as the manifest writes it: in its shortest form, and with no credentials.
    pub(super) fn to_toml(&self) -> toml_edit::Value {
        let mut table = InlineTable::new();
        if let Some(range) = &self.version {
            table.insert("version", range.to_string().into());
        }
        if let Some(registry) = &self.registry {
            table.insert("registry", registry.into());
        }
        if let Some(repo) = &self.repo {
            write_repo(repo, &mut table);
        }
        if let Some(package) = &self.package {
            table.insert("package", package.as_str().into());
        }
        if !self.parts.only.is_empty() {
            table.insert("only", Array::from_iter(&self.parts.only).into());
        }
        if self.parts.whole {
            table.insert("whole", true.into());
        }
        if let Some(rules) = &self.parts.rules {
            table.insert("rules", rules.as_str().into());
        }

        match &self.version {
            None if table.is_empty() => "*".into(),
            Some(range) if table.len() == 1 => range.to_string().into(),
            None | Some(_) => table.into(),
        }
    }
}

impl TryFrom<Short<SourceTable>> for Dependency {
    type Error = Error;

    fn try_from(written: Short<SourceTable>) -> Result<Self> {
        match written {
            Short::Text(range) => Ok(Self {
                version: Some(Range::new(&range)?),
                ..Self::default()
            }),
            Short::Long(table) => Ok(Self {
                repo: table.repo()?,
                parts: table.parts()?,
                registry: table.registry,
                package: table.package,
                version: table.version,
            }),
        }
    }
}

/// The URL, `git+URL` or folder of a static registry, or a table that says where a Claude marketplace is.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Short<SourceTable>")]
#[cfg_attr(test, schemars(with = "Short<SourceTable>"))]
pub(crate) struct Registry(pub(crate) Origin);

impl Registry {
    /// Returns the entry as the manifest writes it, with no credentials.
    pub(super) fn to_toml(&self) -> toml_edit::Value {
        let Self(origin) = self;
        match origin {
            Origin::Builtin | Origin::Registry(_) => without_credentials(origin.address()).into(),
            Origin::Repo(repo) => {
                let mut table = InlineTable::new();
                write_repo(repo, &mut table);
                table.into()
            }
        }
    }
}

impl TryFrom<Short<SourceTable>> for Registry {
    type Error = Error;

    fn try_from(written: Short<SourceTable>) -> Result<Self> {
        let table = match written {
            Short::Text(address) => return Ok(Self(Origin::Registry(address))),
            Short::Long(table) => table,
        };
        if table.parts()? != PackageParts::default() {
            bail!(
                Code::InvalidSource,
                "`only`, `whole` and `rules` belong on a dependency, and not on a marketplace"
            );
        }
        match table.repo()? {
            Some(repo) if table.version.is_none() && table.package.is_none() => {
                Ok(Self(Origin::Repo(repo)))
            }
            Some(_) | None => bail!(
                Code::InvalidSource,
                "a marketplace needs `git`, `path`, `archive` or `url`, and takes no `version` or `package`"
            ),
        }
    }
}

/// Returns the registry called `name`: one of those `added`, or one that is always known.
pub(crate) fn registry(name: &str, added: &BTreeMap<String, Registry>) -> Result<Origin> {
    if name == BUILTIN {
        return Ok(Origin::Builtin);
    }
    if let Some(Registry(origin)) = added.get(name) {
        return Ok(origin.clone());
    }
    if name == OFFICIAL {
        let url = github_url(&format!("anthropics/{OFFICIAL}"));
        return Ok(Origin::Repo(Place::git(&url, None)?.into()));
    }

    let known = added.keys().map(String::as_str).chain([BUILTIN, OFFICIAL]);
    let otherwise = format!("add it with `skillpm registry add {name} <SOURCE>`");
    let message = format!("there is no registry named `{name}`");
    let error = Diagnostic::error(Code::UnknownRegistry, message);
    Err(error.suggest(name, known, otherwise).into())
}

/// At most one of `registry`, `git`, `path`, `archive` and `url`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, schemars(rename = "Source"))]
struct SourceTable {
    version: Option<Range>,
    /// A name in `[registries]`.
    registry: Option<String>,
    /// The URL of a git repository.
    git: Option<String>,
    /// A folder, relative to this file. Its files are read live.
    path: Option<String>,
    /// The URL or path of a `.tar.gz`.
    archive: Option<String>,
    /// The URL of a marketplace's JSON file.
    url: Option<String>,
    /// A branch, tag or commit. `tag` and `rev` mean the same.
    r#ref: Option<String>,
    /// Like `ref`, but of a branch and a tag with this name, it takes the branch.
    branch: Option<String>,
    tag: Option<String>,
    rev: Option<String>,
    /// The package's folder in the repository or archive.
    subdir: Option<RelPath>,
    /// The package's name at its source, if that is not the key.
    package: Option<PackageName>,
    /// Take just these skills, agents and commands, and what they refer to.
    only: Option<Vec<String>>,
    /// Also install the files that only the author needs, such as tests and docs.
    #[serde(default)]
    whole: bool,
    /// A folder of Markdown rules in the package, to install as `.claude/rules/PACKAGE/`.
    rules: Option<RelPath>,
}

impl SourceTable {
    fn parts(&self) -> Result<PackageParts> {
        if self.only.as_ref().is_some_and(Vec::is_empty) {
            bail!(
                Code::InvalidSource,
                "`only` names nothing: leave it out to take every definition"
            );
        }
        Ok(PackageParts {
            only: self.only.clone().unwrap_or_default(),
            whole: self.whole,
            rules: self.rules.clone(),
        })
    }

    /// Returns the directory that the table names, if it names one. It fails on keys that conflict.
    fn repo(&self) -> Result<Option<Repo>> {
        let Some(place) = self.place()? else {
            if self.subdir.is_some() {
                bail!(
                    Code::InvalidSource,
                    "`subdir` needs `git`, `path` or `archive`"
                );
            }
            return Ok(None);
        };
        let subdir = self.subdir.clone().unwrap_or_default();
        Ok(Some(Repo { place, subdir }))
    }

    fn place(&self) -> Result<Option<Place>> {
        let sources = [
            &self.registry,
            &self.git,
            &self.path,
            &self.archive,
            &self.url,
        ];
        if sources.into_iter().flatten().count() > 1 {
            bail!(
                Code::InvalidSource,
                "give only one of `registry`, `git`, `path`, `archive` and `url`"
            );
        }
        let references = [&self.r#ref, &self.branch, &self.tag, &self.rev];
        let references: Vec<_> = references.into_iter().flatten().collect();
        if references.len() > 1 || (!references.is_empty() && self.git.is_none()) {
            bail!(
                Code::InvalidSource,
                "give at most one of `ref`, `branch`, `tag` and `rev`, and only with `git`"
            );
        }

        if let Some(url) = &self.git {
            let place = match &self.branch {
                Some(branch) => Place::branch(url, branch)?,
                None => Place::git(url, references.first().map(|name| name.as_str()))?,
            };
            return Ok(Some(place));
        }
        if let Some(path) = &self.path {
            return Ok(Some(Place::Folder(path.replace('\\', "/"))));
        }
        if let Some(url) = &self.url {
            if !is_json_url(url) {
                bail!(
                    Code::InvalidSource,
                    "`url` is for the HTTP address of a marketplace's `.json` file";
                    "for a repository, write `git`"
                );
            }
            return Ok(Some(Place::Archive(url.clone())));
        }
        Ok(self.archive.clone().map(Place::Archive))
    }
}

/// Adds to `table` the keys of a [`SourceTable`] that name `repo`.
fn write_repo(repo: &Repo, table: &mut InlineTable) {
    let address_key = match repo.place {
        Place::Folder(_) => "path",
        Place::Archive(_) if repo.place.is_marketplace_json() => "url",
        Place::Archive(_) => "archive",
        Place::Git { .. } => "git",
    };
    table.insert(
        address_key,
        without_credentials(repo.place.address()).into(),
    );

    if let Place::Git {
        reference: Some(reference),
        kind,
        ..
    } = &repo.place
    {
        let reference_key = match kind {
            RefKind::Any => "ref",
            RefKind::Branch => "branch",
        };
        table.insert(reference_key, reference.into());
    }
    if !repo.subdir.is_root() {
        table.insert("subdir", repo.subdir.as_str().into());
    }
}
