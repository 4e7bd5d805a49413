//! The packages that a selection takes from a repository, an archive or a directory.

use std::collections::BTreeMap;

use super::selection::{FoundPackage, PackageSelection};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, slug};
use crate::base::text::{count, quoted, shell_word};
use crate::formats::address::without_credentials;
use crate::formats::manifest::dependency::Dependency;
use crate::formats::manifest::origin::Repo;
use crate::formats::manifest::range::Range;
use crate::formats::package::{Package, Placement, layout};
use crate::ops::load;
use crate::project::Project;
use crate::source::{Contents, Obstacle, Offer, Sources};

/// Returns the packages that `selection` takes from `repo`, each with the range `version`.
pub(super) fn find(
    project: &Project,
    sources: &Sources,
    repo: &Repo,
    version: Option<Range>,
    selection: &PackageSelection,
) -> Result<Vec<FoundPackage>> {
    let address = without_credentials(repo.place.address());
    let dependency = Dependency {
        repo: Some(repo.clone()),
        version,
        ..Dependency::default()
    };

    let own_name = match sources.contents(repo)? {
        Contents::Package(own_name) => own_name,
        Contents::Market(offers) => {
            let names = choose_entries(offers, selection, &address, sources)?;
            return FoundPackage::each(&names, &dependency);
        }
    };

    let name = PackageName::new(&own_name).or_else(|_| PackageName::new(&slug(&own_name)))?;
    if let Some(other) = selection.plugin_other_than(&name) {
        bail!(
            Code::UnknownPackage,
            "`{address}` is the one package `{name}`, and has no `{other}`";
            "leave out `--plugin`"
        );
    }

    if selection.all {
        let directories = command_directories(project, sources, repo, &name, &dependency)?;
        if !directories.is_empty() {
            return Ok(directories);
        }
    }
    Ok(vec![FoundPackage { name, dependency }])
}

/// Returns the names that `selection` takes from the marketplace at `address`.
fn choose_entries(
    offers: Vec<Offer>,
    selection: &PackageSelection,
    address: &str,
    sources: &Sources,
) -> Result<Vec<String>> {
    let names = if !selection.plugins.is_empty() {
        selection.plugins.clone()
    } else if selection.all {
        take_all(offers, sources)
    } else if offers.len() <= 1 {
        offers.into_iter().map(|offer| offer.name).collect()
    } else if !selection.only.is_empty() {
        // These are then searched for the definitions.
        let at_hand = offers.into_iter().filter(|offer| offer.obstacle.is_none());
        at_hand.map(|offer| offer.name).collect()
    } else {
        return Err(none_chosen(&offers, address).into());
    };

    if names.is_empty() {
        bail!(
            Code::EmptyPackage,
            "`{address}` has no package to install";
            "name an entry with `--plugin NAME`"
        );
    }
    Ok(names)
}

fn none_chosen(offers: &[Offer], address: &str) -> Diagnostic {
    let packages = count(offers.len(), "package");
    let message = format!("`{address}` is a marketplace of {packages}");
    let example = shell_word(&offers[0].name);
    Diagnostic::error(Code::AmbiguousPackage, message)
        .detail([quoted(offers.iter().map(|offer| &offer.name))])
        .hint(format!(
            "run `skillpm install` with `--plugin {example}` to choose one, or with `--all` to take them all"
        ))
        .hint("to see what one holds and install nothing, add `--list`")
}

/// Returns the entries of a marketplace that `--all` takes, and warns of the rest.
fn take_all(offers: Vec<Offer>, sources: &Sources) -> Vec<String> {
    let mut taken = Vec::new();
    let mut skipped = BTreeMap::<Obstacle, Vec<String>>::new();
    for Offer { name, obstacle } in offers {
        match obstacle {
            Some(obstacle) => skipped.entry(obstacle).or_default().push(name),
            None => taken.push(name),
        }
    }

    // A marketplace that holds no package itself is there only to list those elsewhere.
    if taken.is_empty() {
        taken = skipped.remove(&Obstacle::Elsewhere).unwrap_or_default();
    }

    for (obstacle, names) in skipped {
        let message = format!("`--all` passes over {}: {obstacle}", quoted(&names));
        let warning = Diagnostic::warning(Code::UnsupportedSource, message);
        sources.warn(warning.hint("ask for one by name with `--plugin NAME`"));
    }
    taken
}

/// Returns a package for each directory of commands in `repo`, unless it is a package as a whole.
fn command_directories(
    project: &Project,
    sources: &Sources,
    repo: &Repo,
    name: &PackageName,
    whole: &Dependency,
) -> Result<Vec<FoundPackage>> {
    let tree = &sources.fetch(repo, name)?.tree;
    let placement = Placement {
        name: name.clone(),
        scope: project.scope,
        entry: None,
        plain_markdown_is_commands: false,
        shown: load::shown(project, name),
    };
    if !Package::read(tree.clone(), placement, None)?.is_empty() {
        return Ok(Vec::new());
    }

    let mut found = Vec::new();
    for directory in layout::command_folders(tree) {
        let part = Repo {
            place: repo.place.clone(),
            subdir: repo.subdir.join(&directory),
        };
        found.push(FoundPackage {
            name: PackageName::new(&slug(directory.as_str()))?,
            dependency: Dependency {
                repo: Some(part),
                ..whole.clone()
            },
        });
    }
    Ok(found)
}
