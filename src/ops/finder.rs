//! From what a user typed after `install` to the dependencies that it stands for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::load;
use super::origins::Lookup;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, Scope, slug};
use crate::base::path::RelPath;
use crate::base::text::{count, quoted, shell_word};
use crate::formats::address::{Address, without_credentials};
use crate::formats::manifest::dependency::{self, BUILTIN, Dependency, Registry};
use crate::formats::manifest::origin::{Origin, Place, Repo};
use crate::formats::manifest::range::Range;
use crate::formats::manifest::spec::Spec;
use crate::formats::package::{Package, Placement, layout};
use crate::project::Project;
use crate::source::{Contents, Obstacle, Offer, Sources};
use crate::sys::fs::canonicalize_lenient;

/// Which packages of a source to take.
#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) plugins: Vec<String>,
    pub(crate) all: bool,
    pub(crate) rename: Option<String>,
}

/// Turns what a user typed into dependencies.
pub(super) struct Finder<'a> {
    pub(super) project: &'a Project,
    pub(super) sources: &'a Sources<'a>,
    /// The scope's registries, and the user's.
    pub(super) registries: BTreeMap<String, Registry>,
    /// The folder that typed paths start from.
    pub(super) cwd: &'a Path,
}

impl<'a> Finder<'a> {
    pub(super) fn new(
        project: &'a Project,
        sources: &'a Sources<'a>,
        own: BTreeMap<String, Registry>,
        cwd: &'a Path,
    ) -> Result<Self> {
        let mut registries = project.user_scope().manifest()?.registries;
        registries.extend(own);
        Ok(Self {
            project,
            sources,
            registries,
            cwd,
        })
    }

    pub(super) fn lookup(&self) -> Lookup<'_> {
        Lookup {
            sources: self.sources,
            registries: &self.registries,
        }
    }

    pub(super) fn parse(&self, typed: &str) -> Result<Spec> {
        Ok(
            match Spec::parse(typed, |path| self.cwd.join(path).is_dir())? {
                Spec::Repo { repo, version } => Spec::Repo {
                    repo: Repo {
                        place: self.anchored(&repo.place),
                        ..repo
                    },
                    version,
                },
                Spec::Pasted { url, ref_and_path } => Spec::Repo {
                    repo: self.split_pasted(&url, &ref_and_path)?,
                    version: None,
                },
                named => named,
            },
        )
    }

    /// A typed path as the manifest must hold it: from the project's root, so that a clone finds it too.
    fn anchored(&self, place: &Place) -> Place {
        let typed = place.address();
        if !place.is_local()
            || matches!(Address::parse(typed), Address::FileUrl(_))
            || typed.starts_with("~/")
        {
            return place.clone();
        }
        let (path, root) = (
            canonicalize_lenient(&self.cwd.join(typed)),
            &self.project.root,
        );
        let stays_absolute = self.project.scope == Scope::User
            || Path::new(typed).is_absolute() && !path.starts_with(root);
        let relative = root.ancestors().enumerate().find_map(|(ups, above)| {
            Some(PathBuf::from("../".repeat(ups)).join(path.strip_prefix(above).ok()?))
        });
        let written = relative
            .filter(|_| !stays_absolute)
            .unwrap_or(path)
            .display()
            .to_string()
            .replace('\\', "/");
        place.at(match written.trim_end_matches('/') {
            "" => ".".to_owned(),
            // Git would take a bare word for the name of a remote.
            inside if matches!(place, Place::Git { .. }) && !inside.starts_with(['.', '/']) => {
                format!("./{inside}")
            }
            written => written.to_owned(),
        })
    }

    /// The longest branch or tag that the path starts with is the ref; with none, its first part is a commit.
    fn split_pasted(&self, url: &str, ref_and_path: &str) -> Result<Repo> {
        let refs = self.sources.ref_names(url)?;
        let names = refs.iter().filter_map(|full| {
            full.strip_prefix("refs/heads/")
                .or(full.strip_prefix("refs/tags/"))
        });
        let named = names
            .filter(|name| format!("{ref_and_path}/").starts_with(&format!("{name}/")))
            .max_by_key(|name| name.len());
        let reference = named.or(ref_and_path.split('/').next()).unwrap_or_default();
        Ok(Repo {
            place: Place::git(url, Some(reference))?,
            subdir: RelPath::new(ref_and_path[reference.len()..].trim_start_matches('/'))?,
        })
    }

    /// Each package that `spec` stands for, under its name at the source.
    pub(super) fn find(
        &self,
        spec: Spec,
        selection: &Selection,
    ) -> Result<Vec<(PackageName, Dependency)>> {
        let (name, registry, version) = match spec {
            Spec::Repo { repo, version } => return self.in_repo(&repo, version, selection),
            Spec::Pasted { .. } => unreachable!("`parse` splits a pasted URL"),
            Spec::Named {
                name,
                registry,
                version,
            } => (name, registry, version),
        };
        let entry = |registry: &str| Dependency {
            registry: (registry != BUILTIN).then(|| registry.to_owned()),
            version: version.clone(),
            ..Dependency::default()
        };
        let chooses = selection.all || !selection.plugins.is_empty();
        if let Some(origin) = dependency::registry(name.as_str(), &self.registries)
            .ok()
            .filter(|_| chooses && registry.is_none())
        {
            let names = match &origin {
                Origin::Repo(repo) => self
                    .in_repo(repo, None, selection)?
                    .into_iter()
                    .map(|(name, _)| name.to_string())
                    .collect(),
                _ if selection.all => self
                    .sources
                    .listings(&origin)?
                    .into_iter()
                    .map(|listing| listing.name)
                    .collect(),
                _ => selection.plugins.clone(),
            };
            return names
                .iter()
                .map(|package| Ok((PackageName::new(package)?, entry(name.as_str()))))
                .collect();
        }
        if selection
            .plugins
            .iter()
            .any(|plugin| plugin != name.as_str())
        {
            bail!(Code::Todo,
                "`--plugin` chooses from a marketplace, and `{name}` is not one";
                "write `PLUGIN@REGISTRY`, or give a repository"
            );
        }
        let lookup = self.lookup();
        let registry = match registry {
            None => match lookup.only_registry(&name) {
                Err(_)
                    if self.cwd.join(name.as_str()).is_dir()
                        && lookup.all().all(|(_, origin)| {
                            matches!(self.sources.offers(origin, &name), Ok(false))
                        }) =>
                {
                    return self.in_repo(
                        &self.anchored(&Place::Folder(name.to_string())).into(),
                        version,
                        selection,
                    );
                }
                found => found?.to_owned(),
            },
            Some(registry) => match dependency::registry(&registry, &self.registries)? {
                Origin::Repo(repo) => self.sources.fetch(&repo, &name).map(|_| registry)?,
                origin if self.sources.offers(&origin, &name)? => registry,
                origin => return Err(lookup.absent(&name, &[(&registry, &origin)]).into()),
            },
        };
        Ok(vec![(name, entry(&registry))])
    }

    fn in_repo(
        &self,
        repo: &Repo,
        version: Option<Range>,
        selection: &Selection,
    ) -> Result<Vec<(PackageName, Dependency)>> {
        let address = without_credentials(repo.place.address());
        let entry = |repo: Repo| Dependency {
            repo: Some(repo),
            version: version.clone(),
            ..Dependency::default()
        };
        let names: Vec<String> = match self.sources.contents(repo)? {
            Contents::Package(own) => {
                let name = PackageName::new(&own).or_else(|_| PackageName::new(&slug(&own)))?;
                if let Some(other) = selection
                    .plugins
                    .iter()
                    .find(|plugin| *plugin != name.as_str())
                {
                    bail!(Code::Todo,
                        "`{address}` is the one package `{name}`, and has no `{other}`";
                        "leave out `--plugin`"
                    );
                }
                let folders = if selection.all {
                    self.command_folders(repo, &name)?
                } else {
                    Vec::new()
                };
                let in_folder = |folder: &RelPath| {
                    Ok((
                        PackageName::new(&slug(folder.as_str()))?,
                        entry(Repo {
                            subdir: repo.subdir.join(folder),
                            ..repo.clone()
                        }),
                    ))
                };
                return if folders.is_empty() {
                    Ok(vec![(name, entry(repo.clone()))])
                } else {
                    folders.iter().map(in_folder).collect()
                };
            }
            Contents::Market(_) if !selection.plugins.is_empty() => selection.plugins.clone(),
            Contents::Market(entries) if selection.all => self.take_all(entries),
            Contents::Market(entries) if entries.len() <= 1 => {
                entries.into_iter().map(|offer| offer.name).collect()
            }
            Contents::Market(entries) => {
                return Err(Diagnostic::error(
                    Code::Todo,
                    format!(
                        "`{address}` is a marketplace of {}",
                        count(entries.len(), "package")
                    ),
                )
                .detail([quoted(entries.iter().map(|offer| &offer.name))])
                .hint(format!(
                    "choose with `--plugin {}`, or take them all with `--all`",
                    shell_word(&entries[0].name)
                ))
                .into());
            }
        };
        if names.is_empty() {
            bail!(Code::Todo, "`{address}` has no package to install"; "name an entry with `--plugin NAME`");
        }
        names
            .iter()
            .map(|name| Ok((PackageName::new(name)?, entry(repo.clone()))))
            .collect()
    }

    /// The entries of a marketplace that `--all` takes. It warns of the rest.
    fn take_all(&self, entries: Vec<Offer>) -> Vec<String> {
        let mut taken = Vec::new();
        let mut passed_over = BTreeMap::<Obstacle, Vec<String>>::new();
        for Offer { name, obstacle } in entries {
            match obstacle {
                Some(obstacle) => passed_over.entry(obstacle).or_default().push(name),
                None => taken.push(name),
            }
        }
        // A marketplace that holds no package itself is there only to list those elsewhere.
        if taken.is_empty() {
            taken = passed_over.remove(&Obstacle::Elsewhere).unwrap_or_default();
        }

        for (obstacle, names) in passed_over {
            let warning = Diagnostic::warning(
                Code::Todo,
                format!("`--all` passes over {}: {obstacle}", quoted(&names)),
            );
            self.sources
                .warn(warning.hint("ask for one by name with `--plugin NAME`"));
        }
        taken
    }

    /// The folders of commands in a repository that is no package as a whole.
    fn command_folders(&self, repo: &Repo, name: &PackageName) -> Result<Vec<RelPath>> {
        let tree = &self.sources.fetch(repo, name)?.tree;
        let placement = Placement {
            name: name.clone(),
            scope: self.project.scope,
            entry: None,
            plain_markdown_is_commands: false,
            shown: load::shown(self.project, name),
        };
        Ok(
            if Package::read(tree.clone(), placement, None)?.is_empty() {
                layout::command_folders(tree)
            } else {
                Vec::new()
            },
        )
    }
}
