//! Reading a scope with its packages, from the store or from the installed files.

use std::sync::Arc;

use super::filter::PackageFilter;
use crate::base::diagnostic::Result;
use crate::base::name::{PackageName, Scope};
use crate::formats::definition::Namespace;
use crate::formats::lockfile::{Locked, Pin};
use crate::formats::package::{Package, Placement, Provenance, lean};
use crate::host::Area;
use crate::host::claude::metadata;
use crate::link::Layer;
use crate::project::installed::{self, InstalledPlugin};
use crate::project::{Project, layer, saved_edits};
use crate::source::{Fetched, Sources};
use crate::sys::parallel;

/// The scopes that a listing made in the project `here` covers: `only` that one, or else both.
pub(in crate::ops) fn scopes(here: &Project, only: Option<Scope>) -> Vec<Project> {
    let mut scopes = vec![here.clone(), here.user_scope()];
    scopes.retain(|project| !project.overlaps_user_scope());
    if let Some(only) = only {
        scopes.retain(|project| project.scope == only);
    }
    scopes
}

/// The sources that `project` may fetch from under the policies in force.
pub(in crate::ops) fn sources(project: &Project) -> Result<Sources<'_>> {
    let policies = project.policies()?;
    Ok(Sources::new(
        &project.root,
        project.files.clone(),
        &project.settings,
        policies,
        project.flag(),
    ))
}

/// The directory that messages show the files of the package `name` under, with a final `/`.
pub(in crate::ops) fn shown(project: &Project, name: &PackageName) -> String {
    let directory = project.area(Area::Plugins).join(name.as_str());
    format!("{}/", project.show(&directory))
}

/// Reads the package that `locked` pins from the files that were `fetched` for it.
pub(in crate::ops) fn package(
    project: &Project,
    locked: &Locked,
    fetched: Fetched,
) -> Result<Package> {
    // Loose Markdown files count as commands only in a directory that the user pointed at.
    let plain_markdown_is_commands = match &locked.pin {
        Pin::Folder { .. } => true,
        Pin::Git { subdir, .. } | Pin::Archive { subdir, .. } => !subdir.is_root(),
        Pin::Registry {} => false,
    };
    let placement = Placement {
        name: locked.name.clone(),
        scope: project.scope,
        entry: fetched.entry,
        plain_markdown_is_commands,
        shown: shown(project, &locked.name),
    };
    let mut package = Package::read(fetched.tree, placement, Some(Provenance::from(locked)))?;
    if !locked.is_agent_plugin {
        package.extensions.ignore_agent_plugin();
    }
    if locked.ignores_rules() {
        package.baseline.packages.clear();
    }
    package = package.with_root_skill_nested();
    package.locked = Some(Arc::new(locked.clone()));
    Ok(package)
}

/// The scope of `project`, with the packages that its lock pins. They are fetched if need be.
pub(in crate::ops) fn locked_layer(project: &Project) -> Result<Layer> {
    filtered_layer(project, &PackageFilter::default())
}

/// Like [`locked_layer`], with only the packages that `filter` keeps. No other is fetched.
pub(in crate::ops) fn filtered_layer(project: &Project, filter: &PackageFilter) -> Result<Layer> {
    if project.overlaps_user_scope() {
        return Ok(Layer::default());
    }
    let mut layer = layer::read(project, &Namespace::BOTH)?;
    layer.saved_edits = saved_edits::read(project)?;
    let Some(mut lock) = project.lockfile()? else {
        return Ok(layer);
    };
    filter.narrow_lock(&mut lock);

    let sources = sources(project)?;
    let pins: Vec<_> = lock.packages.values().collect();
    let packages = parallel::map(&pins, |locked| {
        let package = package(project, locked, sources.restore(locked)?)?;
        lean::with_parts(package, &layer.manifest.parts_of(&locked.name))
    });
    for package in packages {
        layer.packages.push(Arc::new(package?));
    }
    Ok(layer)
}

/// The scope of `project`, with its packages as they are installed for Claude Code.
pub(in crate::ops) fn installed_layer(project: &Project) -> Result<Layer> {
    if project.overlaps_user_scope() {
        return Ok(Layer::default());
    }

    let plugins = installed::plugins(project)?;
    let mut packages = Vec::new();
    for package in parallel::map(&plugins, |plugin| installed_package(project, plugin)) {
        packages.push(Arc::new(package?));
    }

    Ok(Layer {
        packages,
        ..layer::read(project, &Namespace::BOTH)?
    })
}

fn installed_package(project: &Project, plugin: &InstalledPlugin) -> Result<Package> {
    let placement = Placement {
        name: plugin.name.clone(),
        scope: project.scope,
        entry: None,
        plain_markdown_is_commands: false,
        shown: shown(project, &plugin.name),
    };
    let mut package = Package::read(plugin.tree.clone(), placement, None)?;
    metadata::restore(&mut package);
    Ok(package)
}
