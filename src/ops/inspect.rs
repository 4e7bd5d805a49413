//! `why`, `graph` and `info`: answers about a link, or about one package.

use std::path::Path;

use semver::Version;
use serde::Serialize;

use super::finder::{Finder, Selection};
use super::inventory::{self, Cost};
use super::load::{self, LinkRequest};
use super::resolve;
use super::sync::UpgradePolicy;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, QualifiedName, Scope};
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::formats::lockfile::Lockfile;
use crate::formats::manifest::Manifest;
use crate::host::claude::listing;
use crate::link::report::{CallNode, KnownName};
use crate::link::{BindingOutcome, BindingRule, Layer, Linked, Member, Resolution, report};
use crate::project::Project;
use crate::source::flaws;

#[derive(Serialize)]
pub(crate) struct Why {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) rule: BindingRule,
    pub(crate) reason: String,
    /// `None` when nothing fills the name.
    pub(crate) bound_to: Option<Candidate>,
    pub(crate) shadowed: Vec<Candidate>,
    pub(crate) patches: Vec<String>,
    /// Whether another branch could get another answer.
    pub(crate) varies: bool,
    /// What to do about a name that nothing fills.
    #[serde(skip)]
    pub(crate) problem: Option<Diagnostic>,
}

#[derive(Serialize)]
pub(crate) struct Candidate {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) package: Option<PackageName>,
    pub(crate) path: String,
    pub(crate) digest: Digest,
}

impl Candidate {
    fn of(definition: &Definition) -> Self {
        let Definition {
            name, scope, shown, ..
        } = definition;
        Self {
            name: name.clone(),
            scope: *scope,
            package: definition.package().cloned(),
            path: shown.clone(),
            digest: definition.digest(),
        }
    }
}

/// What `typed` means. A bare name that only one package has or uses means what it does for that package.
fn resolve_typed(linked: &Linked, typed: &str) -> Result<Resolution> {
    let KnownName {
        name,
        namespaces: spaces,
    } = report::lookup_typed_name(linked, typed)?;
    let space = spaces
        .iter()
        .find(|space| !linked.resolve(**space, &name, None).is_unresolved())
        .unwrap_or(&spaces[0]);
    let owners: Vec<_> = linked
        .members()
        .filter(|member| member.provides(*space, &name))
        .collect();
    Ok(linked.resolve(
        *space,
        &name,
        owners.first().copied().filter(|_| owners.len() == 1),
    ))
}

pub(crate) fn why(linked: &Linked, typed: &str) -> Result<Why> {
    let resolution = resolve_typed(linked, typed)?;
    let rivals = if let BindingOutcome::Ambiguous(rivals) = &resolution.outcome {
        &rivals[..]
    } else {
        &[]
    };
    let losers = resolution
        .shadowed
        .iter()
        .filter(|loser| !rivals.iter().any(|rival| rival.is(loser)));
    Ok(Why {
        name: typed.to_owned(),
        kind: resolution
            .winner()
            .map_or(resolution.namespace.to_string(), |winner| {
                winner.kind.to_string()
            }),
        rule: resolution.rule,
        reason: resolution.reason.clone(),
        bound_to: resolution.winner().map(|winner| Candidate::of(winner)),
        shadowed: rivals
            .iter()
            .chain(losers)
            .map(|loser| Candidate::of(loser))
            .collect(),
        problem: resolution.is_unresolved().then(|| {
            report::explain(
                linked,
                &resolution,
                &format!("a skill may call the {} `{typed}`", resolution.namespace),
            )
            .tolerated()
        }),
        patches: resolution.patches,
        varies: resolution.depends_on_branch,
    })
}

/// The calls below a name or in a package, or else below everything that makes any.
pub(crate) fn graph(linked: &Linked, typed: Option<&str>) -> Result<Vec<CallNode>> {
    let package = typed.and_then(|typed| linked.member(typed));
    if let (Some(typed), None) = (typed, package) {
        return Ok(vec![report::graph(
            linked,
            typed,
            &resolve_typed(linked, typed)?,
        )]);
    }
    let bindings = linked
        .bindings()
        .filter(|binding| package.is_none_or(|package| package.name() == binding.member.name()));
    let own = linked
        .unpackaged()
        .filter(|own| package.is_none() && own.scope != Scope::Builtin)
        .map(|own| linked.resolve(own.kind.namespace(), &own.name, None));
    let mut roots: Vec<_> = bindings
        .map(|binding| binding.resolution)
        .chain(own)
        .collect();
    roots.sort_by_key(|it| it.namespace == Namespace::Agents);
    let mut nodes: Vec<CallNode> = Vec::new();
    for root in &roots {
        let node = report::graph(linked, &root.qualified(), root);
        let is_drawn = nodes.iter().any(|above| match root.namespace {
            Namespace::Agents => node
                .bound_to
                .as_ref()
                .is_some_and(|name| above.reaches(name)),
            Namespace::Skills => node.bound_to.is_some() && above.bound_to == node.bound_to,
        });
        nodes.extend((!is_drawn && (package.is_some() || !node.calls.is_empty())).then_some(node));
    }
    Ok(nodes)
}

#[derive(Serialize)]
pub(crate) struct Info {
    pub(crate) name: PackageName,
    pub(crate) version: Option<Version>,
    pub(crate) description: String,
    pub(crate) source: String,
    /// `None` if it is not installed.
    pub(crate) scope: Option<Scope>,
    pub(crate) entry: Option<String>,
    pub(crate) dependencies: Vec<PackageName>,
    pub(crate) slots: Vec<SlotInfo>,
    pub(crate) capabilities: Vec<String>,
    pub(crate) definitions: Vec<Described>,
    pub(crate) tokens: usize,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub(crate) struct SlotInfo {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) bound_to: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Described {
    #[serde(flatten)]
    pub(crate) cost: Cost,
    pub(crate) description: String,
    /// An agent's tool limit. `None` is no limit.
    pub(crate) tools: Option<Vec<String>>,
}

/// Describes a package that is installed, or one that could be.
pub(crate) fn info(project: &Project, typed: &str, cwd: &Path) -> Result<Info> {
    let linked = load::link(project, &LinkRequest::default())?;
    if let Some(member) = linked.member(typed) {
        return Ok(describe(&linked, member, true));
    }
    // Git would take `PACKAGE:NAME` for a host and a path.
    let QualifiedName { package, name } = QualifiedName::parse(typed.trim_start_matches('/'));
    if let Some(member) = package.and_then(|package| linked.member(package))
        && !name.contains('/')
    {
        report::lookup_typed_name(&linked, typed)?;
        return Ok(describe(&linked, member, true));
    }

    let sources = load::sources(project)?;
    let finder = Finder::new(
        project,
        &sources,
        linked.layer(project.scope).manifest.registries.clone(),
        cwd,
    )?;
    let found = match finder
        .parse(typed)
        .and_then(|spec| finder.find(spec, &Selection::default()))
    {
        Ok(found) => found,
        // The name of a definition stands for the package that has it.
        Err(error) => {
            let package = resolve_typed(&linked, typed)
                .ok()
                .and_then(|resolution| linked.member(resolution.package?.as_str()));
            return package
                .map(|member| describe(&linked, member, true))
                .ok_or(error);
        }
    };
    let mut manifest = Manifest::default();
    (manifest.dependencies, manifest.registries) =
        (found.iter().cloned().collect(), finder.registries);
    let packages = resolve::resolve(
        project,
        &sources,
        &manifest,
        &Lockfile::default(),
        &UpgradePolicy::Needed,
    )?
    .packages;
    let linked = load::link_without_project(
        project.scope,
        Layer {
            packages,
            ..Layer::default()
        },
    );
    let Some(member) = found
        .first()
        .and_then(|(name, _)| linked.member(name.as_str()))
    else {
        bail!(Code::Todo, "`{typed}` is not one package");
    };
    let mut info = describe(&linked, member, false);
    info.diagnostics = Diagnostic::distinct([info.diagnostics, sources.take_warnings()].concat());
    Ok(info)
}

fn describe(linked: &Linked, member: &Member, is_installed: bool) -> Info {
    let package = &member.package;
    let winner = |kind: Kind, name: &str| {
        linked
            .resolve(kind.namespace(), name, Some(member))
            .winner()
            .cloned()
    };
    let described = |cost: Cost| {
        let winner = winner(cost.kind, &cost.name);
        Described {
            description: winner
                .as_ref()
                .map(|it| it.description())
                .unwrap_or_default(),
            tools: winner.and_then(|it| it.agent().tools.clone()),
            cost,
        }
    };
    let slot = |(name, slot): (&String, &crate::formats::manifest::rules::Slot)| SlotInfo {
        name: name.clone(),
        description: slot.description.clone(),
        bound_to: winner(Kind::Agent, name).map(|it| it.qualified()),
    };
    let definitions: Vec<_> = inventory::costs(linked, member)
        .into_iter()
        .map(described)
        .collect();
    let winners: Vec<_> = linked
        .bindings_of(member)
        .iter()
        .filter_map(|binding| binding.resolution.winner().cloned())
        .collect();
    Info {
        name: package.name.clone(),
        version: package.version.clone(),
        description: package.metadata.description().to_owned(),
        source: package
            .source
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default(),
        scope: is_installed.then_some(package.scope),
        entry: package.entry().map(str::to_owned),
        dependencies: package.manifest().dependencies.keys().cloned().collect(),
        slots: member.slots.iter().map(slot).collect(),
        capabilities: package
            .capabilities()
            .iter()
            .map(ToString::to_string)
            .collect(),
        tokens: definitions.iter().map(|it| it.cost.tokens).sum(),
        diagnostics: package
            .warnings()
            .into_iter()
            .chain(flaws::of_tree(&package.name, &package.tree))
            .chain(report::advice(linked, &winners))
            .chain(listing::cut_descriptions(&winners))
            .collect(),
        definitions,
    }
}
