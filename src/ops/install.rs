//! Adding, removing and updating dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::finder::{Finder, Selection};
use super::load::LanguagePin;
use super::sync::{Transaction, UpgradePolicy};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::formats::address::without_credentials;
use crate::formats::manifest::dependency::Dependency;
use crate::formats::manifest::origin::Origin;
use crate::formats::manifest::spec::Spec;

impl Transaction<'_> {
    pub(crate) fn add(&mut self, typed: &str, selection: &Selection, cwd: &Path) -> Result<()> {
        let spec = Finder::new(self.project, &self.sources, BTreeMap::new(), cwd)?.parse(typed)?;
        if let Spec::Named { name, .. } = &spec
            && typed.ends_with("@latest")
        {
            self.lift(name)?;
        }
        self.add_found(spec, selection, cwd)
    }

    /// Frees a dependency that is already there from its range and its lock.
    fn lift(&mut self, name: &PackageName) -> Result<()> {
        let Some(old) = self.editor.manifest()?.dependencies.remove(name) else {
            return Ok(());
        };
        if old.version.is_some() {
            self.editor.set_dependency(
                name,
                &Dependency {
                    version: None,
                    ..old
                },
            );
            self.unversioned.insert(name.clone());
        }
        let mut moving = if let UpgradePolicy::These(names) = &self.moving {
            names.clone()
        } else {
            BTreeSet::new()
        };
        moving.insert(name.clone());
        self.moving = UpgradePolicy::These(moving);
        Ok(())
    }

    pub(super) fn add_found(
        &mut self,
        spec: Spec,
        selection: &Selection,
        cwd: &Path,
    ) -> Result<()> {
        let manifest = self.editor.manifest()?;
        let finder = Finder::new(
            self.project,
            &self.sources,
            manifest.registries.clone(),
            cwd,
        )?;
        // A name that the manifest has already keeps its source.
        if let Spec::Named {
            name,
            registry: None,
            version,
        } = &spec
            && let Some(old) = manifest
                .dependencies
                .get(name)
                .filter(|_| selection.rename.is_none() && selection.plugins.is_empty())
        {
            if version.is_some() {
                self.editor.set_dependency(
                    name,
                    &Dependency {
                        version: version.clone(),
                        ..old.clone()
                    },
                );
            }
            self.named.insert(name.clone());
            return Ok(());
        }
        let (found, registries) = (finder.find(spec, selection)?, finder.registries);
        if selection.rename.is_some() && found.len() > 1 {
            bail!(Code::Todo, "`--as` renames one package, and this is {}", found.len(); "choose one with `--plugin NAME`");
        }
        for (upstream, mut dependency) in found {
            let name = selection
                .rename
                .as_deref()
                .map_or(Ok(upstream.clone()), PackageName::new)?;
            dependency.package = (name != upstream).then_some(upstream);
            let request = dependency.request(&registries)?;
            if let Some(old) = manifest.dependencies.get(&name) {
                if whereabouts(old.request(&registries)?.origin)
                    != whereabouts(request.origin.clone())
                    && !self.options.force
                {
                    bail!(Code::Todo,
                        "`{name}` is already installed, from another source";
                        "keep both with `--as NAME`, or replace it with `--force`"
                    );
                }
                if dependency.version.is_none()
                    && (Dependency {
                        version: None,
                        ..old.clone()
                    }) == dependency
                {
                    self.named.insert(name);
                    continue;
                }
            }
            // A teammate does not have this user's registries, so the project names the one that it uses.
            if let Some((key, registry)) = dependency
                .registry
                .as_ref()
                .and_then(|key| registries.get_key_value(key))
                .filter(|(key, _)| !manifest.registries.contains_key(*key))
            {
                self.editor.set_registry(key, registry);
            }
            if dependency.version.is_none() && !matches!(request.origin, Some(Origin::Repo(_))) {
                self.unversioned.insert(name.clone());
            }
            self.editor.set_dependency(&name, &dependency);
            self.named.insert(name);
        }
        Ok(())
    }

    pub(crate) fn remove(&mut self, typed: &str) -> Result<()> {
        let name = typed.split('@').next().unwrap_or(typed);
        let direct = self.editor.manifest()?.dependencies;
        if direct.contains_key(name) {
            self.editor.remove(&["dependencies"], name);
            return Ok(());
        }
        if let Some(parent) = self.old.packages.values().find(|locked| {
            locked
                .dependencies
                .iter()
                .any(|needed| needed.as_str() == name)
        }) {
            bail!(Code::Todo,
                "`{name}` is installed because `{}` needs it", parent.name;
                "remove `{}`, and it goes too", parent.name
            );
        }
        Err(self.not_installed(name).into())
    }

    /// Lets `names`, or with none every package, move to the newest that the manifest allows.
    pub(crate) fn update(&mut self, names: &[String]) -> Result<()> {
        let direct = self.editor.manifest()?.dependencies;
        for name in names {
            let known = self
                .old
                .packages
                .keys()
                .chain(direct.keys())
                .find(|known| known.as_str() == name);
            self.named
                .insert(known.cloned().ok_or_else(|| self.not_installed(name))?);
        }
        self.moving = if names.is_empty() {
            UpgradePolicy::All
        } else {
            UpgradePolicy::These(self.named.clone())
        };
        self.language_pin = LanguagePin::Refresh;
        Ok(())
    }

    fn not_installed(&self, name: &str) -> Diagnostic {
        let other = if self.project.scope == Scope::User {
            "leave out `-g`"
        } else {
            "pass `-g`"
        };
        let missing = Diagnostic::error(
            Code::Todo,
            format!(
                "`{name}` is not installed in the {} scope",
                self.project.scope
            ),
        );
        missing.suggest(
            name,
            self.old.packages.keys(),
            format!("see what is with `skillpm list`; for the other scope, {other}"),
        )
    }
}

/// What makes two origins one source, whatever ref each asks for.
fn whereabouts(origin: Option<Origin>) -> (String, RelPath) {
    let origin = origin.unwrap_or(Origin::Builtin);
    let address = without_credentials(origin.address())
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .to_owned();
    (
        address,
        if let Origin::Repo(repo) = origin {
            repo.subdir
        } else {
            RelPath::default()
        },
    )
}
