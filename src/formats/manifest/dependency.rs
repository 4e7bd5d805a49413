//! The entries of `[dependencies]` and `[registries]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::origin::{Origin, PackageRequest, Place, RefKind, Repo};
use super::range::Range;
use super::short::Short;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::formats::address::{github_url, without_credentials};

pub(crate) const BUILTIN: &str = "builtin";
pub(crate) const OFFICIAL: &str = "claude-plugins-official";

/// A version range, or a table that says where the package is.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Short<Table>")]
#[schemars(with = "Short<Table>")]
pub(crate) struct Dependency {
    pub(crate) registry: Option<String>,
    pub(crate) repo: Option<Repo>,
    pub(crate) package: Option<PackageName>,
    pub(crate) version: Option<Range>,
}

/// The URL or folder of a static registry, or a table that says where a Claude marketplace is.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Short<Table>")]
#[schemars(with = "Short<Table>")]
pub(crate) struct Registry(pub(crate) Origin);

/// At most one of `registry`, `git`, `path` and `archive`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Source")]
struct Table {
    version: Option<Range>,
    /// A name in `[registries]`.
    registry: Option<String>,
    /// The URL of a git repository.
    git: Option<String>,
    /// A folder, relative to this file. Its files are read live.
    path: Option<String>,
    /// The URL or path of a `.tar.gz`.
    archive: Option<String>,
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
}

impl TryFrom<Short<Table>> for Dependency {
    type Error = Error;

    fn try_from(written: Short<Table>) -> Result<Self> {
        let table = match written {
            Short::Text(range) => Table {
                version: Some(Range::new(&range)?),
                ..Table::default()
            },
            Short::Long(table) => table,
        };
        if [&table.registry, &table.git, &table.path, &table.archive]
            .into_iter()
            .flatten()
            .count()
            > 1
        {
            bail!(
                Code::Todo,
                "give only one of `registry`, `git`, `path` and `archive`"
            );
        }
        let is_branch = table.branch.is_some();
        let references: Vec<_> = [table.r#ref, table.branch, table.tag, table.rev]
            .into_iter()
            .flatten()
            .collect();
        if references.len() > usize::from(table.git.is_some()) {
            bail!(
                Code::Todo,
                "give at most one of `ref`, `branch`, `tag` and `rev`, and only with `git`"
            );
        }
        let place = match (table.git, table.path, table.archive) {
            (Some(url), ..) if is_branch => Some(Place::branch(&url, &references[0])?),
            (Some(url), ..) => Some(Place::git(&url, references.first().map(String::as_str))?),
            (_, Some(path), _) => Some(Place::Folder(path.replace('\\', "/"))),
            (.., archive) => archive.map(Place::Archive),
        };
        if place.is_none() && table.subdir.is_some() {
            bail!(Code::Todo, "`subdir` needs `git`, `path` or `archive`");
        }
        let repo = place.map(|place| Repo {
            place,
            subdir: table.subdir.unwrap_or_default(),
        });
        Ok(Self {
            registry: table.registry,
            repo,
            package: table.package,
            version: table.version,
        })
    }
}

impl TryFrom<Short<Table>> for Registry {
    type Error = Error;

    fn try_from(written: Short<Table>) -> Result<Self> {
        if let Short::Text(address) = written {
            return Ok(Self(Origin::Registry(address)));
        }
        match Dependency::try_from(written)? {
            Dependency {
                repo: Some(repo),
                version: None,
                package: None,
                ..
            } => Ok(Self(Origin::Repo(repo))),
            _ => bail!(
                Code::Todo,
                "a marketplace needs `git`, `path` or `archive`, and takes no `version` or `package`"
            ),
        }
    }
}

impl Dependency {
    /// This entry as the manifest writes it, less credentials.
    pub(super) fn to_toml(&self) -> toml_edit::Value {
        let mut table = toml_edit::InlineTable::new();
        let mut put =
            |key, value: Option<String>| drop(value.map(|value| table.insert(key, value.into())));
        put("version", self.version.as_ref().map(Range::to_string));
        put("registry", self.registry.clone());
        if let Some(Repo { place, subdir }) = &self.repo {
            let key = match place {
                Place::Folder(_) => "path",
                Place::Archive(_) => "archive",
                Place::Git { .. } => "git",
            };
            put(key, Some(without_credentials(place.address())));
            if let Place::Git {
                reference, kind, ..
            } = place
            {
                match kind {
                    RefKind::Any => put("ref", reference.clone()),
                    RefKind::Branch => put("branch", reference.clone()),
                }
            }
            put("subdir", (!subdir.is_root()).then(|| subdir.to_string()));
        }
        put("package", self.package.as_ref().map(PackageName::to_string));
        match (table.len(), &self.version) {
            (0, _) => "*".into(),
            (1, Some(range)) => range.to_string().into(),
            _ => table.into(),
        }
    }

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
}

impl Registry {
    pub(super) fn to_toml(&self) -> toml_edit::Value {
        match &self.0 {
            Origin::Repo(repo) => Dependency {
                repo: Some(repo.clone()),
                ..Dependency::default()
            }
            .to_toml(),
            other => without_credentials(other.address()).into(),
        }
    }
}

/// The registry called `name`: one that was added, or one that is always known.
pub(crate) fn registry(name: &str, added: &BTreeMap<String, Registry>) -> Result<Origin> {
    match (name, added.get(name)) {
        (BUILTIN, _) => Ok(Origin::Builtin),
        (_, Some(Registry(origin))) => Ok(origin.clone()),
        (OFFICIAL, None) => Ok(Origin::Repo(
            Place::git(&github_url(&format!("anthropics/{OFFICIAL}")), None)?.into(),
        )),
        (_, None) => Err(Diagnostic::error(
            Code::Todo,
            format!("there is no registry named `{name}`"),
        )
        .suggest(
            name,
            added.keys().map(String::as_str).chain([BUILTIN, OFFICIAL]),
            format!("add it with `skillpm registry add {name} <SOURCE>`"),
        )
        .into()),
    }
}
