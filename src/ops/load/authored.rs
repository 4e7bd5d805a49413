//! The package whose source a command is run in. It joins a link as if it were installed live.

use std::path::Path;
use std::sync::Arc;

use super::layers::sources;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{PackageName, Scope, slug};
use crate::base::path::RelPath;
use crate::formats::lockfile::{Locked, PackageSource, Pin};
use crate::formats::package::{
    Package, PackageMetadata, Placement, Provenance, agent_plugin, plugin,
};
use crate::link::Layer;
use crate::project::Project;

/// Returns the nearest directory, from where `project` was opened upwards, that is a package's top.
pub(in crate::ops) fn authored_root(project: &Project) -> Option<&Path> {
    if project.scope != Scope::Project || project.commit().is_some() {
        return None;
    }
    let directories = project.opened_in.ancestors();
    directories
        .take_while(|directory| directory.starts_with(&project.root))
        .find(|directory| is_package_root(directory, project))
}

/// Returns whether `directory` has a `plugin.json`, or is the root of a project with a `[package]`.
pub(in crate::ops) fn is_package_root(directory: &Path, project: &Project) -> bool {
    let has_manifest = directory.join(plugin::FILE).exists()
        || std::fs::read(directory.join(agent_plugin::FILE))
            .is_ok_and(|bytes| agent_plugin::is_manifest(&bytes));
    // What is in `.claude` is installed, or is the project's own.
    if has_manifest && !directory.starts_with(project.claude_dir()) {
        return true;
    }
    directory == project.root
        && project
            .manifest()
            .is_ok_and(|manifest| manifest.package.is_some())
}

/// Adds to `layer` the package that `project` was opened in, if there is one and it `is_wanted`.
///
/// An installed package of that name stays in its place. Returns warnings if it cannot be read.
pub(in crate::ops) fn add_authored(
    project: &Project,
    layer: &mut Layer,
    is_wanted: impl Fn(&Package) -> bool,
) -> Vec<Diagnostic> {
    match authored_root(project) {
        Some(root) => add_authored_at(project, root, layer, is_wanted),
        None => Vec::new(),
    }
}

/// Does what [`add_authored`] does, for the package whose top is `root`.
pub(in crate::ops) fn add_authored_at(
    project: &Project,
    root: &Path,
    layer: &mut Layer,
    is_wanted: impl Fn(&Package) -> bool,
) -> Vec<Diagnostic> {
    let package = match read(project, root) {
        Ok(package) => package,
        Err(error) => {
            let error = error.context("the package in this folder is left out");
            return error.into_warnings().collect();
        }
    };

    let is_installed = layer
        .packages
        .iter()
        .any(|other| other.name == package.name);
    if !is_installed && is_wanted(&package) {
        layer.packages.push(Arc::new(package));
    }
    Vec::new()
}

fn read(project: &Project, root: &Path) -> Result<Package> {
    let directory_name = slug(&root.file_name().unwrap_or_default().to_string_lossy());
    let inner = RelPath::between(&project.root, root)?;
    let path = root.display().to_string();
    let name = PackageName::new(&directory_name).or_else(|_| PackageName::new("package"))?;
    let pin = Pin::Folder {
        path: path.clone(),
        subdir: RelPath::default(),
    };
    let mut locked = Locked::new(name, PackageSource::Folder(path), pin);

    let tree = sources(project)?.restore(&locked)?.tree;
    let metadata = PackageMetadata::read(&tree, None)?;
    locked.version = metadata.version();
    if let Some(name) = metadata.name() {
        locked.name = PackageName::new(name).or_else(|_| PackageName::new(&slug(name)))?;
    }

    let placement = Placement {
        name: locked.name.clone(),
        scope: project.scope,
        entry: None,
        plain_markdown_is_commands: true,
        shown: if inner.is_root() {
            String::new()
        } else {
            format!("{inner}/")
        },
    };
    let package = Package::read(tree, placement, Some(Provenance::from(&locked)))?;
    Ok(package.with_root_skill_nested())
}
