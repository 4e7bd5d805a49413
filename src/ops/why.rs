//! `why`: which definition a name means, by which rule, and what that shadows.

use serde::Serialize;

use super::load::{self, LinkRequest};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, Scope};
use crate::formats::definition::{Definition, Kind};
use crate::link::report::{self, KnownName};
use crate::link::{BindingOutcome, BindingRule, Linked, Resolution};
use crate::project::Project;

/// The account of one name. It is the JSON of `why`.
#[derive(Serialize)]
pub(crate) struct NameExplanation {
    /// The name as it was typed.
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) rule: BindingRule,
    pub(crate) reason: String,
    /// `None` when nothing fills the name.
    pub(crate) bound_to: Option<DefinitionSummary>,
    /// The agents that run beside it.
    pub(crate) also: Vec<AddedAgent>,
    /// The other definitions that have a claim to the name.
    pub(crate) shadowed: Vec<DefinitionSummary>,
    /// The keys of the patches that apply.
    pub(crate) patches: Vec<String>,
    /// The files of the saved edits that the winner has, and for a skill those of its other files.
    pub(crate) edits: Vec<String>,
    /// Whether another branch could get another answer.
    pub(crate) varies: bool,
    /// What to do about a name that nothing fills, or an agent that cannot run beside its winner.
    #[serde(skip)]
    pub(crate) problems: Vec<Diagnostic>,
}

/// What one `also` arm adds.
#[derive(Serialize)]
pub(crate) struct AddedAgent {
    /// `None` when the arm names no agent that can run.
    pub(crate) bound_to: Option<DefinitionSummary>,
    pub(crate) reason: String,
}

/// Which definition is meant, and where it is.
#[derive(Serialize)]
pub(crate) struct DefinitionSummary {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) package: Option<PackageName>,
    pub(crate) path: String,
    pub(crate) digest: Digest,
}

impl DefinitionSummary {
    fn of(definition: &Definition) -> Self {
        Self {
            name: definition.name.clone(),
            scope: definition.scope,
            package: definition.package().cloned(),
            path: definition.shown.clone(),
            digest: definition.digest(),
        }
    }
}

/// Explains the name `typed`, on the branch as it is now.
pub(crate) fn why(
    project: &Project,
    typed: &str,
    warn: impl Fn(&[Diagnostic]),
) -> Result<NameExplanation> {
    let linked = load::link(project, &LinkRequest::on_branch())?;
    warn(&load::unreadable_files(&linked));

    let resolution = resolve_typed(&linked, typed)?;
    let kind = match resolution.winner() {
        Some(winner) => winner.kind.to_string(),
        None => resolution.namespace.to_string(),
    };
    let mut problems = report::broken_beside(&linked, &resolution);
    if resolution.is_unresolved() {
        let need = format!("a skill may call the {} `{typed}`", resolution.namespace);
        problems.insert(0, report::explain(&linked, &resolution, &need));
    }
    let mut also = Vec::new();
    for added in &resolution.beside {
        also.push(AddedAgent {
            bound_to: added.winner().map(|agent| DefinitionSummary::of(agent)),
            reason: added.reason.clone(),
        });
    }

    Ok(NameExplanation {
        name: typed.to_owned(),
        kind,
        rule: resolution.rule,
        bound_to: resolution
            .winner()
            .map(|winner| DefinitionSummary::of(winner)),
        also,
        shadowed: losers(&resolution),
        varies: resolution.varies(),
        edits: saved_edits(project, &linked, &resolution),
        reason: resolution.reason,
        patches: resolution.patches,
        problems: problems.into_iter().map(Diagnostic::tolerated).collect(),
    })
}

/// Returns where each saved edit of the winner of `resolution` is kept.
fn saved_edits(project: &Project, linked: &Linked, resolution: &Resolution) -> Vec<String> {
    let mut diffs = Vec::new();
    if let Some(winner) = resolution.winner()
        && let Some(path) = winner.path()
    {
        let home = if winner.scope == Scope::User {
            project.user_scope()
        } else {
            project.clone()
        };
        let layer = linked.layer(winner.scope);
        for file in layer.saved_edits.keys() {
            let is_beside = winner.kind == Kind::Skill && file.path.below(&path.parent()).is_some();
            if winner.package() == Some(&file.package)
                && (file.path == *path || is_beside)
                && !layer.replaces(file)
            {
                diffs.push(home.show(&file.diff_path().under(&home.root)));
            }
        }
    }
    diffs
}

/// Returns the definitions that tie for an ambiguous name, and then those that lost outright.
fn losers(resolution: &Resolution) -> Vec<DefinitionSummary> {
    let mut tied = &[][..];
    if let BindingOutcome::Ambiguous(rivals) = &resolution.outcome {
        tied = rivals;
    }

    let mut losers: Vec<_> = tied
        .iter()
        .map(|rival| DefinitionSummary::of(rival))
        .collect();
    for shadowed in &resolution.shadowed {
        if !tied.iter().any(|rival| rival.is(shadowed)) {
            losers.push(DefinitionSummary::of(shadowed));
        }
    }
    losers
}

/// Resolves a name that the user typed.
///
/// A bare name that only one package has or uses means what it does for that package.
pub(super) fn resolve_typed(linked: &Linked, typed: &str) -> Result<Resolution> {
    let KnownName { name, namespaces } = report::lookup_typed_name(linked, typed)?;
    let bound_in = namespaces
        .iter()
        .find(|namespace| !linked.resolve(**namespace, &name, None).is_unresolved());
    let namespace = *bound_in.unwrap_or(&namespaces[0]);

    let providers: Vec<_> = linked
        .members()
        .filter(|member| member.provides(namespace, &name))
        .collect();
    match providers[..] {
        [only] => Ok(linked.resolve(namespace, &name, Some(only))),
        _ => Ok(linked.resolve(namespace, &name, None)),
    }
}
