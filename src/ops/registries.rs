//! `registry` and `search`: the places that packages are looked up in by name.

use std::path::Path;

use serde::Serialize;

use super::finder::Finder;
use super::load;
use super::sync::Transaction;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, Scope};
use crate::base::path::expand_user_path;
use crate::base::text::quoted;
use crate::formats::address::{Address, http_url, without_credentials};
use crate::formats::manifest::dependency::{self, BUILTIN, Registry};
use crate::formats::manifest::origin::{Origin, Place, Repo};
use crate::formats::manifest::spec::{self, Spec};
use crate::project::Project;
use crate::registry::wire::Listing;
use crate::sys::parallel;

#[derive(Serialize)]
pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    /// `registry` or `marketplace`.
    pub(crate) kind: &'static str,
    pub(crate) source: String,
}

/// A package that `search` found, and where.
#[derive(Serialize)]
pub(crate) struct Found {
    #[serde(flatten)]
    pub(crate) listing: Listing,
    pub(crate) registry: String,
}

fn kind_of(origin: &Origin) -> &'static str {
    if matches!(origin, Origin::Repo(_)) {
        "marketplace"
    } else {
        "registry"
    }
}

pub(crate) fn list(project: &Project) -> Result<Vec<Listed>> {
    let listed = |(name, Registry(origin))| {
        let kind = kind_of(&origin);
        Listed {
            name,
            scope: project.scope,
            kind,
            source: without_credentials(origin.address()),
        }
    };
    Ok(project
        .manifest()?
        .registries
        .into_iter()
        .map(listed)
        .collect())
}

/// The packages whose name or description has every word, best first. A registry that fails only warns.
pub(crate) fn search(
    project: &Project,
    words: &[String],
    only: Option<&str>,
) -> Result<(Vec<Found>, Vec<Diagnostic>)> {
    let sources = load::sources(project)?;
    let finder = Finder::new(
        project,
        &sources,
        project.manifest()?.registries,
        &project.root,
    )?;
    let origins: Vec<(String, Origin)> = match only {
        Some(name) => vec![(
            name.to_owned(),
            dependency::registry(name, &finder.registries)?,
        )],
        None => finder
            .lookup()
            .all()
            .map(|(name, origin)| (name.to_owned(), origin.clone()))
            .collect(),
    };
    let words: Vec<_> = words
        .iter()
        .flat_map(|word| word.split_whitespace())
        .map(str::to_lowercase)
        .collect();
    let (mut found, mut warnings) = (Vec::new(), Vec::new());
    for ((registry, _), listings) in origins.iter().zip(parallel::map(&origins, |(_, origin)| {
        sources.listings(origin)
    })) {
        match listings {
            Ok(listings) => {
                for mut listing in listings {
                    // A registry must not choose the fields of our own output.
                    listing.unknown.clear();
                    found.push(Found {
                        listing,
                        registry: registry.clone(),
                    });
                }
            }
            Err(error) if only.is_some() => return Err(error),
            Err(error) => warnings.extend(
                error
                    .context(format!("the registry `{registry}` was not searched"))
                    .into_warnings(),
            ),
        }
    }
    let misses = |text: &str| {
        words
            .iter()
            .filter(|word| !text.to_lowercase().contains(*word))
            .count()
    };
    found.retain(|it| misses(&format!("{} {}", it.listing.name, it.listing.description)) == 0);
    found.sort_by_cached_key(|it| {
        (
            !words.contains(&it.listing.name),
            misses(&it.listing.name),
            it.listing.name.clone(),
        )
    });
    Ok((found, warnings))
}

/// The folder of the registry that one of `scopes` added as `name`, if any did.
pub(crate) fn folder_of(scopes: &[Project], name: &str) -> Result<Option<std::path::PathBuf>> {
    for scope in scopes {
        let registries = scope.manifest()?.registries;
        if !registries.contains_key(name) {
            continue;
        }
        return match dependency::registry(name, &registries)? {
            Origin::Registry(address) if Address::parse(&address).as_path().is_some() => Ok(Some(
                expand_user_path(&address, &scope.root, &scope.settings.home),
            )),
            _ => {
                bail!(Code::Todo,
                    "`{name}` is where the registry is read, and not where it is written";
                    "give its folder, or `s3://BUCKET/PREFIX`"
                )
            }
        };
    }
    Ok(None)
}

impl Transaction<'_> {
    /// With no `name`, a marketplace gets the one that it gives itself.
    pub(crate) fn add_registry(
        &mut self,
        name: Option<&str>,
        typed: &str,
        cwd: &Path,
    ) -> Result<()> {
        let registries = self.editor.manifest()?.registries;
        let finder = Finder::new(self.project, &self.sources, registries.clone(), cwd)?;
        let spelled = if cwd.join(typed).is_dir() && !typed.contains('/') {
            &format!("./{typed}")
        } else {
            typed
        };
        let Spec::Repo {
            repo,
            version: None,
        } = finder.parse(spelled)?
        else {
            bail!(Code::Todo, "`{typed}` is not a registry or a marketplace"; "give a URL, `OWNER/REPO` or a folder");
        };
        let (origin, own_name) = self.identify(repo)?;
        let Some(name) = name
            .or(own_name.as_deref())
            .filter(|name| PackageName::new(name).is_ok() && *name != BUILTIN)
        else {
            bail!(Code::Todo,
                "the registry needs a name, of letters, digits and `-`, other than `{BUILTIN}`";
                "run `skillpm registry add NAME {}`", without_credentials(typed)
            );
        };
        if registries
            .get(name)
            .is_some_and(|old| old.0.to_string() != origin.to_string())
            && !self.options.force
        {
            bail!(Code::Todo,
                "there is already a registry named `{name}`";
                "choose another name, or replace it with `--force`"
            );
        }
        let kind = kind_of(&origin);
        self.report.edits.push((
            "Adding",
            format!(
                "the {kind} {name} ({})",
                without_credentials(origin.address())
            ),
        ));
        self.editor.set_registry(name, &Registry(origin));
        Ok(())
    }

    /// A URL or a folder may be either kind, so it is asked.
    fn identify(&self, repo: Repo) -> Result<(Origin, Option<String>)> {
        let address = repo.place.address().to_owned();
        let may_be_static = match &repo.place {
            Place::Git {
                url,
                reference: None,
                ..
            } => http_url(url).is_some_and(|url| {
                !url.path().ends_with(".git") && url.host_str() != Some("github.com")
            }),
            place => matches!(place, Place::Folder(_)),
        };
        let as_static = if may_be_static {
            self.sources.registry(&address)?.exists()
        } else {
            Ok(false)
        };
        match as_static {
            Ok(true) => Ok((Origin::Registry(address), None)),
            _ => match self.sources.market_name(&repo) {
                Ok(Some(name)) => Ok((Origin::Repo(repo), Some(name))),
                Err(_) if http_url(&address).is_some_and(|url| url.path().ends_with(".json")) => {
                    Err(spec::json_url(&address))
                }
                Err(error) => Err(as_static.err().unwrap_or(error)),
                Ok(None) => bail!(Code::Todo,
                    "`{}` is neither a registry nor a marketplace", without_credentials(&address);
                    "if it is a single package, install it with `skillpm install`"
                ),
            },
        }
    }

    pub(crate) fn remove_registry(&mut self, name: &str) -> Result<()> {
        let manifest = self.editor.manifest()?;
        if !manifest.registries.contains_key(name) {
            let unknown = Diagnostic::error(
                Code::Todo,
                format!(
                    "the {} scope has no registry named `{name}`",
                    self.project.scope
                ),
            );
            return Err(unknown
                .suggest(
                    name,
                    manifest.registries.keys(),
                    "list them with `skillpm registry list`",
                )
                .into());
        }
        let users: Vec<_> = manifest
            .dependencies
            .iter()
            .filter(|(_, it)| it.registry.as_deref() == Some(name))
            .map(|(name, _)| name)
            .collect();
        if !users.is_empty() {
            bail!(Code::Todo, "the registry `{name}` is in use, by {}", quoted(&users); "remove them first");
        }
        self.report
            .edits
            .push(("Removing", format!("the registry {name}")));
        self.editor.remove(&["registries"], name);
        Ok(())
    }
}
