//! `info`: what a package holds and may do, whether or not it is installed.

use std::path::Path;

use semver::Version;
use serde::Serialize;

use super::definition::{self, LinkedDefinition};
use super::load::{self, LinkRequest};
use super::resolve::{self, FoundPackage, PackageFinder, PackageSelection, UpgradePolicy};
use super::sync::{self, DefinitionCost};
use super::why::resolve_typed;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, QualifiedName, Scope};
use crate::base::path::RelPath;
use crate::formats::definition::{Kind, Namespace};
use crate::formats::lockfile::Lockfile;
use crate::formats::manifest::Manifest;
use crate::formats::package::{lean, supporting};
use crate::host::claude::listing;
use crate::link::{Layer, Linked, Member, report};
use crate::project::Project;
use crate::source::{Sources, flaws};

/// What a name stands for: a package, a definition, or a definition in its package. It is the JSON
/// of `info`.
#[derive(Serialize)]
pub(crate) struct Info {
    #[serde(flatten)]
    pub(crate) package: Option<PackageInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) definition: Option<LinkedDefinition>,
}

/// The description of a package.
#[derive(Serialize)]
pub(crate) struct PackageInfo {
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
    pub(crate) definitions: Vec<DefinitionInfo>,
    pub(crate) prompt_files: Vec<PromptFileInfo>,
    /// The paths of its rules that are in effect.
    pub(crate) rules: Vec<RelPath>,
    /// The paths of its files that are not installed.
    pub(crate) left_out: Vec<RelPath>,
    /// An estimate of what it adds to every conversation.
    pub(crate) tokens: usize,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// One slot of a package, and the agent that fills it.
#[derive(Serialize)]
pub(crate) struct SlotInfo {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) bound_to: Option<String>,
}

/// One name of a package, described by the definition that it is bound to.
#[derive(Serialize)]
pub(crate) struct DefinitionInfo {
    #[serde(flatten)]
    pub(crate) cost: DefinitionCost,
    pub(crate) description: String,
    /// An agent's tool limit. `None` is no limit.
    pub(crate) tools: Option<Vec<String>>,
}

/// A file that a skill seems to hand to a subagent.
#[derive(Serialize)]
pub(crate) struct PromptFileInfo {
    pub(crate) skill: String,
    pub(crate) path: RelPath,
    /// The file or the agent that takes its place.
    pub(crate) overridden_by: Option<String>,
}

/// Describes the package `typed`: an installed one, else one that `install` would find, else the
/// definition of that name, with the package that has it.
pub(crate) fn info(project: &Project, typed: &str, cwd: &Path) -> Result<Info> {
    let linked = load::link(project, &LinkRequest::default())?;
    if let Some(member) = installed_package(&linked, typed)? {
        let mut definition = None;
        if linked.member(typed).is_none() {
            definition = definition::describe(&linked, typed).ok();
        }
        let package = Some(describe(&linked, member));
        return Ok(Info {
            package,
            definition,
        });
    }

    let sources = load::sources(project)?;
    let registries = linked.layer(project.scope).manifest.registries.clone();
    let finder = PackageFinder::new(project, &sources, registries, cwd)?;
    let found = finder
        .parse(typed)
        .and_then(|spec| finder.find(spec, &PackageSelection::default()));
    match found {
        Ok(found) => Ok(Info {
            package: Some(describe_found(project, &sources, &finder, found, typed)?),
            definition: None,
        }),
        Err(error) => {
            let package =
                package_of_definition(&linked, typed).map(|member| describe(&linked, member));
            let definition = definition::describe(&linked, typed).ok();
            if package.is_none() && definition.is_none() {
                return Err(error);
            }
            Ok(Info {
                package,
                definition,
            })
        }
    }
}

/// Returns the installed package that `typed` names, alone or as `PACKAGE:NAME`.
fn installed_package<'a>(linked: &'a Linked, typed: &str) -> Result<Option<&'a Member>> {
    if let Some(member) = linked.member(typed) {
        return Ok(Some(member));
    }

    // Read as a spec, `PACKAGE:NAME` would be a git host and a path.
    let QualifiedName { package, name } = QualifiedName::parse(typed.trim_start_matches('/'));
    if let Some(member) = package.and_then(|package| linked.member(package))
        && !name.contains('/')
    {
        report::lookup_typed_name(linked, typed)?;
        return Ok(Some(member));
    }
    Ok(None)
}

fn package_of_definition<'a>(linked: &'a Linked, typed: &str) -> Option<&'a Member> {
    let package = resolve_typed(linked, typed).ok()?.package?;
    linked.member(package.as_str())
}

/// Describes the first of `found`, as it would be in a project that has nothing else.
fn describe_found(
    project: &Project,
    sources: &Sources,
    finder: &PackageFinder,
    found: Vec<FoundPackage>,
    typed: &str,
) -> Result<PackageInfo> {
    let first = found.first().map(|package| package.name.clone());
    let mut manifest = Manifest::default();
    manifest.registries.clone_from(finder.registries());
    for FoundPackage { name, dependency } in found {
        manifest.dependencies.insert(name, dependency);
    }

    let no_lock = Lockfile::default();
    let resolved = resolve::resolve(
        project,
        sources,
        &manifest,
        &no_lock,
        &UpgradePolicy::Needed,
    )?;
    let layer = Layer {
        packages: resolved.packages,
        ..Layer::default()
    };
    let linked = load::link_without_project(project.scope, layer);
    let Some(member) = first.and_then(|name| linked.member(name.as_str())) else {
        bail!(Code::AmbiguousPackage, "`{typed}` is not one package");
    };

    let mut info = describe(&linked, member);
    info.scope = None;
    info.diagnostics.extend(sources.take_warnings());
    info.diagnostics = Diagnostic::distinct(info.diagnostics);
    Ok(info)
}

/// Describes `member` as it is installed in `linked`.
fn describe(linked: &Linked, member: &Member) -> PackageInfo {
    let package = &member.package;
    let source = package.source.as_ref();
    let capabilities = package.capabilities();
    let definitions = describe_definitions(linked, member);

    PackageInfo {
        name: package.name.clone(),
        version: package.version.clone(),
        description: package.metadata.description().to_owned(),
        source: source.map(ToString::to_string).unwrap_or_default(),
        scope: Some(package.scope),
        entry: package.entry().map(str::to_owned),
        dependencies: package.manifest().dependencies.keys().cloned().collect(),
        slots: describe_slots(linked, member),
        capabilities: capabilities.iter().map(ToString::to_string).collect(),
        rules: member.rules.iter().map(|rule| rule.path.clone()).collect(),
        left_out: lean::left_out(package),
        tokens: member.rule_tokens()
            + definitions
                .iter()
                .map(|info| info.cost.tokens)
                .sum::<usize>(),
        definitions,
        prompt_files: describe_prompt_files(linked, member),
        diagnostics: warnings(linked, member),
    }
}

fn describe_definitions(linked: &Linked, member: &Member) -> Vec<DefinitionInfo> {
    let mut definitions = Vec::new();
    for cost in sync::definition_costs(linked, member) {
        let resolution = linked.resolve(cost.kind.namespace(), &cost.name, Some(member));
        let winner = resolution.winner();
        definitions.push(DefinitionInfo {
            cost,
            description: winner
                .map(|winner| winner.description())
                .unwrap_or_default(),
            tools: winner.and_then(|winner| winner.agent().tools.clone()),
        });
    }
    definitions
}

fn describe_prompt_files(linked: &Linked, member: &Member) -> Vec<PromptFileInfo> {
    let package = &member.package;
    let mut files = Vec::new();
    for skill in package.of_kind(Kind::Skill) {
        if !lean::takes(package, skill) {
            continue;
        }
        for path in supporting::prompt_files(package, skill) {
            let replaced = report::replacement_of(linked, package, path);
            files.push(PromptFileInfo {
                skill: skill.name.clone(),
                path: path.clone(),
                overridden_by: replaced.map(|file| file.overridden_by.clone()),
            });
        }
    }
    files
}

fn describe_slots(linked: &Linked, member: &Member) -> Vec<SlotInfo> {
    let mut slots = Vec::new();
    for (name, slot) in &member.slots {
        let resolution = linked.resolve(Namespace::Agents, name, Some(member));
        slots.push(SlotInfo {
            name: name.clone(),
            description: slot.description.clone(),
            bound_to: resolution.winner().map(|winner| winner.qualified()),
        });
    }
    slots
}

/// Returns the warnings about the package's files, and about what its names are bound to.
fn warnings(linked: &Linked, member: &Member) -> Vec<Diagnostic> {
    let mut winners = Vec::new();
    for binding in linked.bindings_of(member) {
        winners.extend(binding.resolution.winner().cloned());
    }

    let package = &member.package;
    let mut warnings = package.warnings();
    warnings.extend(flaws::of_tree(&package.name, &package.tree));
    warnings.extend(report::advice(linked, &winners));
    warnings.extend(listing::cut_descriptions(&winners));
    warnings
}
