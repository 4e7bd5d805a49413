//! `why`: which definition a name means or which text a file has, by which rule, and what that shadows.

use serde::Serialize;

use super::load::{self, LinkRequest};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::formats::definition::Definition;
use crate::formats::manifest::file_key::FileKey;
use crate::formats::package::{Package, custom};
use crate::formats::saved_edit::EditedFile;
use crate::link::report::{self, KnownName};
use crate::link::{BaselinePatch, BindingOutcome, BindingRule, Linked, ReplacedFile, Resolution};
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
    /// The files that the winner uses and that are overridden.
    pub(crate) overridden_files: Vec<ReplacedFile>,
    /// Those of the patches that are baselines'. They come first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) baseline_patches: Vec<BaselinePatch>,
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

/// Which definition or file is meant, and where it is.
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

    /// Describes the file at `path` in `package`, if there is one.
    fn of_file(package: &Package, path: &RelPath) -> Option<Self> {
        let file = package.tree.get(path.as_str())?;
        Some(Self {
            name: path.to_string(),
            scope: package.scope,
            package: Some(package.name.clone()),
            path: format!("{}{path}", package.shown),
            digest: Digest::of(&file.bytes),
        })
    }
}

/// Explains the name or the file `typed`, on the branch as it is now.
pub(crate) fn why(
    project: &Project,
    typed: &str,
    warn: impl Fn(&[Diagnostic]),
) -> Result<NameExplanation> {
    let linked = load::link_with_authored(project, &LinkRequest::on_branch(), &warn)?;
    warn(&load::unreadable_files(&linked));

    if let Some(key) = FileKey::parse(typed) {
        return explain_file(project, &linked, &key);
    }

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
        overridden_files: match resolution.winner() {
            Some(winner) => report::replaced_files_of(&linked, winner),
            None => Vec::new(),
        },
        reason: resolution.reason,
        patches: resolution.patches,
        problems: problems.into_iter().map(Diagnostic::tolerated).collect(),
        baseline_patches: resolution.baseline_patches,
    })
}

/// Returns where each saved edit of the winner of `resolution` is kept.
fn saved_edits(project: &Project, linked: &Linked, resolution: &Resolution) -> Vec<String> {
    let mut diffs = Vec::new();
    if let Some(winner) = resolution.winner() {
        for file in report::edits_of(linked, winner) {
            diffs.push(show_diff(project, winner.scope, file));
        }
    }
    diffs
}

/// Returns where `scope` keeps its edit of `file`, as messages show it.
fn show_diff(project: &Project, scope: Scope, file: &EditedFile) -> String {
    let home = if scope == Scope::User {
        project.user_scope()
    } else {
        project.clone()
    };
    home.show(&file.diff_path().under(&home.root))
}

/// Explains where the text of the file `key` comes from.
fn explain_file(project: &Project, linked: &Linked, key: &FileKey) -> Result<NameExplanation> {
    let (package, path) = report::lookup_file(linked, key)?;
    let mut explanation = NameExplanation {
        name: key.to_string(),
        kind: "file".to_owned(),
        rule: BindingRule::Package,
        reason: format!("`{}` has it", package.name),
        bound_to: DefinitionSummary::of_file(package, path),
        shadowed: Vec::new(),
        patches: Vec::new(),
        baseline_patches: Vec::new(),
        edits: Vec::new(),
        overridden_files: Vec::new(),
        varies: false,
        also: Vec::new(),
        problems: Vec::new(),
    };

    if let Some(replaced) = report::replacement_of(linked, package, path) {
        let original = DefinitionSummary::of_file(custom::as_fetched(package), path);
        explanation.shadowed.extend(original);
        explanation.rule = match replaced.baseline {
            Some(_) => BindingRule::Baseline,
            None => BindingRule::of_override_in(package.scope),
        };
        explanation.reason.clone_from(&replaced.reason);
        explanation.bound_to = Some(DefinitionSummary {
            name: replaced.overridden_by.clone(),
            scope: package.scope,
            package: replaced.baseline.clone(),
            path: replaced.read_from.clone(),
            digest: replaced.digest.clone(),
        });
    } else {
        for file in linked.layer(package.scope).saved_edits.keys() {
            if file.package == package.name && file.path == *path {
                explanation
                    .edits
                    .push(show_diff(project, package.scope, file));
            }
        }
    }
    Ok(explanation)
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
