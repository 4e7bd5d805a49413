//! Where a dependency comes from, when its entry does not say in full.

use std::collections::BTreeMap;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::formats::address::Address;
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::dependency::{self, BUILTIN, Dependency, Registry};
use crate::formats::manifest::origin::{Origin, PackageRequest, Place, Repo};
use crate::source::Sources;
use crate::sys::parallel;

/// The registries that a name may be looked up in.
pub(super) struct Lookup<'a> {
    pub(super) sources: &'a Sources<'a>,
    pub(super) registries: &'a BTreeMap<String, Registry>,
}

impl Lookup<'_> {
    /// Each registry with its name, the built-in one first.
    pub(super) fn all(&self) -> impl Iterator<Item = (&str, &Origin)> {
        [(BUILTIN, &Origin::Builtin)].into_iter().chain(
            self.registries
                .iter()
                .map(|(name, registry)| (name.as_str(), &registry.0)),
        )
    }

    /// The name of the one registry that has `package`.
    pub(super) fn only_registry(&self, package: &PackageName) -> Result<&str> {
        let all: Vec<_> = self.all().collect();
        let answers = parallel::map(&all, |(_, origin)| self.sources.offers(origin, package));
        let mut having = Vec::new();
        for ((name, _), answer) in all.iter().zip(answers) {
            let unread = |error: crate::Error| {
                error.context(format!(
                    "cannot tell whether the registry `{name}` has `{package}`"
                ))
            };
            having.extend(answer.map_err(unread)?.then_some(*name));
        }
        match having[..] {
            [only] => Ok(only),
            [] => Err(self.absent(package, &all).into()),
            _ => bail!(Code::Todo,
                "`{package}` is in more than one registry";
                "say which you mean: {}", quoted(having.iter().map(|registry| format!("{package}@{registry}")))
            ),
        }
    }

    pub(super) fn absent(&self, package: &PackageName, searched: &[(&str, &Origin)]) -> Diagnostic {
        let known = searched
            .iter()
            .flat_map(|(_, origin)| self.sources.listings(origin).unwrap_or_default())
            .map(|listing| listing.name);
        Diagnostic::error(
            Code::Todo,
            format!(
                "there is no package `{package}` in {}",
                quoted(searched.iter().map(|(name, _)| name))
            ),
        )
        .suggest(
            package.as_str(),
            known,
            "look for it with `skillpm search`, or add its registry with `skillpm registry add`",
        )
    }

    /// The origin of a package that was asked for by name alone. `near` is tried before the registries.
    ///
    /// Where the lock's answer is one that could be given, it stands, and nothing is fetched.
    pub(super) fn origin(
        &self,
        package: &PackageName,
        near: Option<&Origin>,
        locked: Option<&Locked>,
    ) -> Result<Origin> {
        let mut possible = near.into_iter().chain(self.all().map(|(_, origin)| origin));
        if let Some(origin) =
            locked.and_then(|locked| possible.find(|origin| origin.to_source() == locked.source))
        {
            return Ok(origin.clone());
        }
        for origin in near.into_iter().chain([&Origin::Builtin]) {
            if self.sources.offers(origin, package)? {
                return Ok(origin.clone());
            }
        }
        dependency::registry(self.only_registry(package)?, self.registries)
    }

    /// What a package that came from `origin`, and whose files are at `pin`, asks for with `dependency`.
    pub(super) fn request(
        &self,
        dependency: &Dependency,
        manifest: &Manifest,
        origin: &Origin,
        pin: &Pin,
    ) -> Result<PackageRequest> {
        let named = match (&dependency.registry, &dependency.repo) {
            (Some(name), _) if manifest.registries.contains_key(name) => Some(beside(
                dependency::registry(name, &manifest.registries)?,
                origin,
                pin,
            )?),
            (Some(name), _) => match (dependency::registry(name, self.registries), origin) {
                (Err(_), Origin::Repo(repo))
                    if self
                        .sources
                        .market_name(repo)
                        .map_or(true, |own| own.as_ref() == Some(name)) =>
                {
                    None
                }
                (known, _) => Some(known?),
            },
            (None, repo) => repo
                .clone()
                .map(|repo| beside(Origin::Repo(repo), origin, pin))
                .transpose()?,
        };
        Ok(PackageRequest {
            origin: named,
            package: dependency.package.clone(),
            version: dependency.version.clone(),
        })
    }
}

/// `named` as the project must spell it: a package's relative paths start from that package.
pub(super) fn beside(named: Origin, parent: &Origin, pin: &Pin) -> Result<Origin> {
    let address = named.address().to_owned();
    if named == Origin::Builtin || !Address::parse(&address).is_local() {
        return Ok(named);
    }
    let is_relative = Address::parse(&address)
        .as_path()
        .is_some_and(|path| !path.starts_with(['/', '~']));
    let inside = |subdir: &RelPath, repo: &Repo| {
        Some(subdir.follow(&address)?.join(&repo.subdir)).filter(|_| is_relative)
    };
    let sibling = match (pin, &named, parent) {
        (Pin::Folder { path, subdir }, ..) if is_relative => {
            let joined = tidy(&format!("{path}/{subdir}/{address}"));
            Some(match &named {
                Origin::Repo(repo) => Origin::Repo(Repo {
                    place: repo.place.at(joined),
                    subdir: repo.subdir.clone(),
                }),
                _ => Origin::Registry(joined),
            })
        }
        (
            Pin::Git { subdir, .. } | Pin::Archive { subdir, .. },
            Origin::Repo(
                repo @ Repo {
                    place: Place::Folder(_),
                    ..
                },
            ),
            Origin::Repo(own),
        ) => {
            let place = match pin {
                Pin::Git { git, commit, .. } => Place::git(git, Some(&commit.to_string()))?,
                _ => own.place.clone(),
            };
            inside(subdir, repo).map(|subdir| Origin::Repo(Repo { place, subdir }))
        }
        // What is on this machine may name what else is. What came from elsewhere may not.
        _ if !is_relative
            && Address::parse(pin.address().unwrap_or(parent.address())).is_local() =>
        {
            Some(named.clone())
        }
        _ => None,
    };
    match sibling {
        Some(sibling) => Ok(sibling),
        None => {
            bail!(Code::Todo,
                "it names `{address}`, which is on this machine and outside its repository";
                "ask its author to name a registry or a git URL"
            )
        }
    }
}

/// `path` without `.`, and with each `..` taken out where it can be.
fn tidy(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." && last != "~" => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if path.starts_with('/') => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}
