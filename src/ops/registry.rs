//! `registry`: the places in which packages are looked up by name.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::load;
use super::resolve::PackageFinder;
use super::sync::{self, Edits, RegistryKind, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, Scope};
use crate::base::path::expand_user_path;
use crate::base::text::quoted;
use crate::formats::address::{Address, http_url, is_json_url, without_credentials};
use crate::formats::manifest::dependency::{self, BUILTIN, Registry};
use crate::formats::manifest::origin::{Origin, Place, Repo};
use crate::formats::manifest::spec::Spec;
use crate::project::Project;
use crate::source::Sources;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::settings::Settings;

/// A registry that a scope has added.
#[derive(Serialize)]
pub(crate) struct ListedRegistry {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) kind: RegistryKind,
    /// Its address, without credentials.
    pub(crate) source: String,
}

/// Returns the registries of the project `here` and of the user, or `only` those of one scope.
pub(crate) fn list(here: &Project, only: Option<Scope>) -> Result<Vec<ListedRegistry>> {
    let mut listed = Vec::new();
    for project in load::scopes(here, only) {
        for (name, Registry(origin)) in project.manifest()?.registries {
            listed.push(ListedRegistry {
                name,
                scope: project.scope,
                kind: RegistryKind::of(&origin),
                source: without_credentials(origin.address()),
            });
        }
    }
    Ok(listed)
}

/// Plans to add the registry at `typed`. With no `name`, a marketplace keeps its own.
pub(crate) fn add<'a>(
    project: &'a Project,
    options: SyncOptions,
    name: Option<&str>,
    typed: &str,
    cwd: &Path,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    add_registry(&transaction, &mut edits, name, typed, cwd)?;
    sync::plan(transaction, edits)
}

/// Makes the edit of [`add`].
pub(super) fn add_registry(
    transaction: &Transaction,
    edits: &mut Edits,
    name: Option<&str>,
    typed: &str,
    cwd: &Path,
) -> Result<()> {
    let sources = &transaction.sources;
    let registries = edits.editor.manifest()?.registries;
    let finder = PackageFinder::new(transaction.project, sources, registries.clone(), cwd)?;
    let IdentifiedRegistry { origin, own_name } = identify(parse(&finder, typed, cwd)?, sources)?;

    let name = name.or(own_name.as_deref()).unwrap_or_default();
    if PackageName::new(name).is_err() || name == BUILTIN {
        bail!(
            Code::InvalidName,
            "the registry needs a name, of letters, digits and `-`, other than `{BUILTIN}`";
            "run `skillpm registry add NAME {}`", without_credentials(typed)
        );
    }
    if let Some(Registry(old)) = registries.get(name)
        && old.to_string() != origin.to_string()
        && !transaction.options.force
    {
        bail!(
            Code::AlreadyExists,
            "there is already a registry named `{name}`";
            "choose another name, or replace it with `--force`"
        );
    }

    edits.reported.push(ReportedEdit::AddRegistry {
        name: name.to_owned(),
        kind: RegistryKind::of(&origin),
        address: without_credentials(origin.address()),
    });
    edits.editor.set_registry(name, &Registry(origin));
    Ok(())
}

/// Plans to remove the registry `name`, which no dependency may use.
pub(crate) fn remove<'a>(
    project: &'a Project,
    options: SyncOptions,
    name: &str,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let manifest = edits.editor.manifest()?;
    if !manifest.registries.contains_key(name) {
        let message = format!("the {} scope has no registry named `{name}`", project.scope);
        let hint = "list them with `skillpm registry list`";
        let error = Diagnostic::error(Code::UnknownRegistry, message);
        return Err(error.suggest(name, manifest.registries.keys(), hint).into());
    }

    let mut users = Vec::new();
    for (package, dependency) in &manifest.dependencies {
        if dependency.registry.as_deref() == Some(name) {
            users.push(package);
        }
    }
    if !users.is_empty() {
        bail!(
            Code::InvalidArgument,
            "the registry `{name}` is in use, by {}", quoted(&users);
            "remove them first"
        );
    }

    edits.editor.remove(&["registries"], name);
    edits.reported.push(ReportedEdit::RemoveRegistry {
        name: name.to_owned(),
    });
    sync::plan(transaction, edits)
}

/// Reads `typed` as the address of a registry. A bare word can only be a directory in `cwd`.
fn parse(finder: &PackageFinder, typed: &str, cwd: &Path) -> Result<Repo> {
    let spec = if !typed.contains('/') && cwd.join(typed).is_dir() {
        finder.parse(&format!("./{typed}"))?
    } else {
        finder.parse(typed)?
    };
    let Spec::Repo {
        repo,
        version: None,
    } = spec
    else {
        bail!(
            Code::InvalidSource,
            "`{typed}` is not a registry or a marketplace";
            "give a URL, `OWNER/REPO` or a folder"
        );
    };
    Ok(repo)
}

/// What an address turned out to be.
struct IdentifiedRegistry {
    origin: Origin,
    /// The name that a marketplace gives itself.
    own_name: Option<String>,
}

/// Asks whether `repo` is a static registry or a marketplace. Any address may be either.
fn identify(repo: Repo, sources: &Sources) -> Result<IdentifiedRegistry> {
    let address = repo.place.address().to_owned();
    let mut static_error = None;
    if may_be_static(&repo.place) {
        match sources.registry(&address)?.exists() {
            Ok(true) => {
                return Ok(IdentifiedRegistry {
                    origin: Origin::Registry(address),
                    own_name: None,
                });
            }
            Ok(false) => {}
            Err(error) => static_error = Some(error),
        }
    }

    match sources.market_name(&repo) {
        Ok(Some(name)) => Ok(IdentifiedRegistry {
            origin: Origin::Repo(repo),
            own_name: Some(name),
        }),
        Ok(None) => static_registry_in_git(&repo, sources),
        // A git repository may be called `NAME.json` too, so that is tried first.
        Err(_) if is_json_url(&address) && !repo.place.is_marketplace_json() => {
            identify(Place::Archive(address).into(), sources)
        }
        Err(error) => Err(static_error.unwrap_or(error)),
    }
}

/// Returns the static registry that is kept in `repo`, which is no marketplace.
fn static_registry_in_git(repo: &Repo, sources: &Sources) -> Result<IdentifiedRegistry> {
    let mut why_not = Vec::new();
    if matches!(repo.place, Place::Git { .. }) {
        let address = repo.to_source().to_string();
        match sources.registry(&address)?.exists() {
            Ok(true) => {
                return Ok(IdentifiedRegistry {
                    origin: Origin::Registry(address),
                    own_name: None,
                });
            }
            Ok(false) => {}
            Err(error) => why_not.push(error.first().message.clone()),
        }
    }

    let address = without_credentials(repo.place.address());
    let message = format!("`{address}` is neither a registry nor a marketplace");
    Err(Diagnostic::error(Code::InvalidSource, message)
        .detail(why_not)
        .hint("if it is a single package, install it with `skillpm install`")
        .into())
}

/// Returns whether `place` is a directory, or a web address that does not look like git's.
fn may_be_static(place: &Place) -> bool {
    if let Place::Git {
        url,
        reference: None,
        ..
    } = place
        && let Some(url) = http_url(url)
    {
        return !url.path().ends_with(".git") && url.host_str() != Some("github.com");
    }
    matches!(place, Place::Folder(_))
}

/// Returns the URL or the real path to write to for `--registry`.
///
/// `typed` is a URL, a directory in `cwd`, or the name under which a directory was added.
pub(super) fn address_for_writing(typed: &str, cwd: &Path, settings: &Settings) -> Result<String> {
    let path = typed.strip_prefix("file://").unwrap_or(typed);
    if path.contains("://") {
        return Ok(typed.to_owned());
    }

    let mut directory = cwd.join(path);
    if !directory.exists()
        && let Some(added) = added_directory(typed, &Project::open(cwd, settings)?)?
    {
        directory = added;
    }
    Ok(canonicalize_lenient(&directory).display().to_string())
}

/// Returns the directory that the project `here`, or else the user, added as the registry `name`.
fn added_directory(name: &str, here: &Project) -> Result<Option<PathBuf>> {
    for project in [here, &here.user_scope()] {
        let registries = project.manifest()?.registries;
        if !registries.contains_key(name) {
            continue;
        }

        if let Origin::Registry(address) = dependency::registry(name, &registries)?
            && Address::parse(&address).as_path().is_some()
            && Repo::of_registry(&address)?.is_none()
        {
            let home = &project.settings.home;
            return Ok(Some(expand_user_path(&address, &project.root, home)));
        }
        bail!(
            Code::InvalidArgument,
            "`{name}` is where the registry is read, and not where it is written";
            "give its folder, a clone of its repository, or `s3://BUCKET/PREFIX`"
        );
    }
    Ok(None)
}
