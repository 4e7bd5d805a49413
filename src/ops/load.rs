//! Reading what a lock names, and linking it, without solving or changing anything.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{PackageName, Scope};
use crate::formats::definition::Namespace;
use crate::formats::lockfile::{Locked, Lockfile, Pin};
use crate::formats::package::{Package, Placement, Provenance};
use crate::host::Area;
use crate::link::{Inputs, Layer, Linked};
use crate::project::{Project, facts, managed};
use crate::source::{Fetched, Sources};
use crate::sys::parallel;

/// Whether conditions on the branch's changes are evaluated.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Branch {
    Read,
    Ignore,
}

pub(crate) fn sources(project: &Project) -> Result<Sources<'_>> {
    Ok(Sources::new(
        &project.root,
        &project.settings,
        project.policies()?,
    ))
}

/// The folder that a package's files are shown under.
pub(super) fn shown(project: &Project, name: &PackageName) -> String {
    format!(
        "{}/",
        project.show(&project.area(Area::Plugins).join(name.as_str()))
    )
}

pub(super) fn package(project: &Project, locked: &Locked, fetched: Fetched) -> Result<Package> {
    let plain_markdown_is_commands = match &locked.pin {
        Pin::Folder { .. } => true,
        Pin::Git { subdir, .. } | Pin::Archive { subdir, .. } => !subdir.is_root(),
        Pin::Registry {} => false,
    };
    let (name, shown) = (locked.name.clone(), shown(project, &locked.name));
    let package = Package::read(
        fetched.tree,
        Placement {
            name,
            scope: project.scope,
            entry: fetched.entry,
            plain_markdown_is_commands,
            shown,
        },
        Some(Provenance::from(locked)),
    )?;
    Ok(package.with_root_skill_nested())
}

pub(super) fn packages(
    project: &Project,
    lock: &Lockfile,
    sources: &Sources,
) -> Result<Vec<Arc<Package>>> {
    let locked: Vec<_> = lock.packages.values().collect();
    parallel::map(&locked, |locked| {
        package(project, locked, sources.restore(locked)?).map(Arc::new)
    })
    .into_iter()
    .collect()
}

/// One scope as its manifest and lock have it.
pub(super) fn layer(project: &Project) -> Result<Layer> {
    if project.overlaps_user_scope() {
        return Ok(Layer::default());
    }
    let mut layer = project.saved_layer(&Namespace::BOTH)?;
    if let Some((lock, _)) = project.lockfile()? {
        layer.packages = packages(project, &lock, &sources(project)?)?;
    }
    Ok(layer)
}

/// Links `scope` with nothing from any other.
pub(super) fn alone(scope: Scope, layer: Layer) -> Linked {
    Linked::new(match scope {
        Scope::User => Inputs {
            user: layer,
            ..Inputs::default()
        },
        _ => Inputs {
            project: layer,
            ..Inputs::default()
        },
    })
}

/// Links `layer`, which is `project`'s, with the scopes around it.
pub(super) fn surrounded(
    project: &Project,
    layer: Layer,
    run_overrides: BTreeMap<String, String>,
) -> Result<Linked> {
    let (own, user) = match project.scope {
        Scope::User => (Layer::default(), layer),
        _ => (layer, {
            let user = self::layer(&project.user_scope());
            user.map_err(|error| error.context("in the user scope (`-g`)"))?
        }),
    };
    Ok(Linked::new(Inputs {
        managed: managed::definitions(&project.settings),
        project: own,
        user,
        run_overrides,
    }))
}

/// Every scope, linked, with the facts that its rules read.
pub(crate) fn link(
    project: &Project,
    run_overrides: BTreeMap<String, String>,
    branch: Branch,
) -> Result<Linked> {
    let mut linked = surrounded(project, layer(project)?, run_overrides)?;
    measure(project, &mut linked, branch).map(|()| linked)
}

pub(super) fn measure(project: &Project, linked: &mut Linked, branch: Branch) -> Result<()> {
    if project.scope == Scope::User {
        return Ok(());
    }
    linked
        .facts
        .language
        .clone_from(&linked.inputs.project.manifest.project.language);
    if linked.facts.language.is_none() && linked.may_read_language() {
        linked.facts.language = project
            .lockfile()?
            .and_then(|(lock, _)| lock.language)
            .or_else(|| facts::language(project));
    }
    if branch == Branch::Read && linked.reads_changes() {
        linked.facts.changes = Some(facts::changes(project)?);
    }
    Ok(())
}

/// Links for one run, with `run --override`'s bindings checked.
pub(crate) fn for_run(project: &Project, overrides: BTreeMap<String, String>) -> Result<Linked> {
    let linked = link(project, overrides, Branch::Read)?;
    for (name, target) in &linked.inputs.run_overrides {
        let spaces = linked.known(name)?.1;
        if spaces
            .iter()
            .all(|space| linked.find(*space, target).is_none())
        {
            let known = linked
                .definitions()
                .filter(|it| spaces.contains(&it.kind.namespace()))
                .map(|it| &it.name);
            let missing = Diagnostic::error(
                Code::Todo,
                format!(
                    "`--override` names `{target}`, and no {} has that name",
                    spaces[0]
                ),
            );
            return Err(missing
                .suggest(target, known, "see what there is with `skillpm list`")
                .into());
        }
    }
    super::policy::require(project, &linked)?;
    Ok(linked)
}
