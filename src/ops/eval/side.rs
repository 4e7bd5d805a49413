//! The two sides of an eval, each linked once. Nothing here changes the project.

use std::sync::Arc;

use super::request::{EvalBaseline, EvalRequest};
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::Scope;
use crate::base::name_table::NameTable;
use crate::base::spelling::suggestion;
use crate::formats::definition::Definition;
use crate::formats::eval::Task;
use crate::formats::package::custom;
use crate::link::{Layer, Linked, report};
use crate::ops::load::{self, LinkRequest, PackageFilter};
use crate::ops::reviews;
use crate::ops::run::join_arguments;
use crate::ops::sync::{self, SyncOptions};
use crate::ops::update::{Reach, update};
use crate::project::client::ClientSettings;
use crate::project::trust::{self, TrustSubject};
use crate::project::{Project, committed};
use crate::runtime::{Input, Target};

/// Which of the two a side is.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Role {
    Candidate,
    Baseline,
}

/// One way to link the project.
pub(super) struct Side {
    pub(super) role: Role,
    /// The project whose configuration its sessions use.
    pub(super) project: Project,
    pub(super) linked: Arc<Linked>,
    /// Whether its sessions may use every capability, whatever approvals are on record.
    pub(super) is_trusted: bool,
}

impl Side {
    /// Returns what a trial of `task` starts from. Fails if it could not go through.
    ///
    /// A baseline that lacks the task's target is given the same words as a plain prompt.
    pub(super) fn input(&self, task: &Task) -> Result<Input> {
        let input = match &task.target {
            Some(name) => {
                let prompt = Some(task.prompt.as_str()).filter(|text| !text.is_empty());
                Input::Target {
                    name: name.clone(),
                    arguments: join_arguments(&task.args, prompt),
                }
            }
            None => Input::Prompt(task.prompt.clone()),
        };

        match Target::of(&self.linked, &input) {
            Ok(None) => Ok(input),
            Ok(Some(target)) => target.check(&self.linked, false).map(|_| input),
            Err(_) if self.role == Role::Baseline => {
                let words = input.to_string();
                Ok(Input::Prompt(
                    words.trim().trim_start_matches('/').to_owned(),
                ))
            }
            Err(error) => Err(error),
        }
    }
}

/// Links the candidate, and then the baseline if `request` has one.
pub(super) fn link_sides(
    here: &Project,
    request: &EvalRequest,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Vec<Side>> {
    let current = link_as_it_is(here, &warn)?;
    warn(&reviews::warnings(here, &current)?);
    warn(&reviews::left_out(here)?);
    let Some(baseline) = &request.baseline else {
        return Ok(vec![side(Role::Candidate, here, current, request.trust)]);
    };

    let package = request.package.as_deref();
    let mut project = here.clone();
    let mut candidate = current.clone();
    let mut is_trusted = request.trust;
    let linked = match baseline {
        EvalBaseline::Original => link_original(here, current),
        EvalBaseline::None => link_without(here, &current, package),
        EvalBaseline::Commit(reference) => {
            project = open_commit(here, reference)?;
            link_commit(here, &project, &warn)
        }
        EvalBaseline::Lock => {
            let (updated, carried) = link_updated(here, package, &warn)?;
            is_trusted |= is_all_approved(here, &updated, &carried)?;
            candidate = updated;
            Ok(current)
        }
    };
    let linked = linked.map_err(|error| error.context("cannot link the baseline"))?;
    // A commit knows nothing of what has been required or rejected since.
    reviews::require_all(here, &linked).map_err(|error| error.context("in the baseline"))?;
    Ok(vec![
        side(Role::Candidate, here, candidate, is_trusted),
        side(Role::Baseline, &project, linked, request.trust),
    ])
}

fn side(role: Role, project: &Project, linked: Linked, is_trusted: bool) -> Side {
    Side {
        role,
        project: project.clone(),
        linked: Arc::new(linked),
        is_trusted,
    }
}

/// Opens the project as the commit `reference` has it. That may be a slip for another baseline.
fn open_commit(here: &Project, reference: &str) -> Result<Project> {
    committed::open(here, reference).map_err(|error| {
        let Some(near) = suggestion(reference, ["original", "none"]) else {
            return error;
        };
        let mut error = error.first().clone();
        error.hints.insert(0, format!("did you mean `{near}`?"));
        error.into()
    })
}

/// Returns whether each subject of `linked` is approved, or is among those `carried` over.
///
/// Nothing is recorded for those, since `trust --revoke` would not reach a release that is not installed.
fn is_all_approved(project: &Project, linked: &Linked, carried: &[TrustSubject]) -> Result<bool> {
    let subjects = trust::subjects(project, linked, &ClientSettings::read(project)?);
    Ok(subjects
        .iter()
        .all(|subject| carried.contains(subject) || subject.is_approved(&project.settings)))
}

fn link_as_it_is(project: &Project, warn: impl Fn(&[Diagnostic])) -> Result<Linked> {
    let layer = sync::unwritten_layer(project, &PackageFilter::default(), false);
    warn(&project.files.take_warnings());
    link_layer(project, layer?, warn)
}

/// Links `commit`, without those of the user's packages that today's project leaves out.
fn link_commit(here: &Project, commit: &Project, warn: impl Fn(&[Diagnostic])) -> Result<Linked> {
    let linked = link_as_it_is(commit, warn)?;
    let unreviewed = reviews::unreviewed_of_user(here)?;
    if unreviewed.is_empty() {
        return Ok(linked);
    }
    load::relink_for_run(commit, &linked, |layer| {
        layer
            .packages
            .retain(|it| it.scope != Scope::User || !unreviewed.contains(&it.name));
    })
}

/// Links what an update of `package`, or of every package, would leave. Beside it are the
/// packages that the update would approve without asking.
fn link_updated(
    project: &Project,
    package: Option<&str>,
    warn: impl Fn(&[Diagnostic]),
) -> Result<(Linked, Vec<TrustSubject>)> {
    let names = Vec::from_iter(package.map(str::to_owned));
    let plan = update(project, SyncOptions::DRY_RUN, &names, Reach::WithinManifest)?;
    Error::all(plan.unreachable)?;
    Error::all(plan.sync.report.edit_conflicts.clone())?;
    let layer = plan.sync.linked.layer(project.scope).clone();
    let mut carried = Vec::new();
    for approval in &plan.sync.report.approvals {
        if approval.offered.is_empty() {
            carried.push(approval.subject.clone());
        }
    }
    drop(plan.sync);
    Ok((link_layer(project, layer, warn)?, carried))
}

fn link_layer(project: &Project, mut layer: Layer, warn: impl Fn(&[Diagnostic])) -> Result<Linked> {
    // The package that is being written here is on a commit's side too, as that commit has it.
    if let Some(root) = load::authored_root(&project.checkout()) {
        let root = project.files.tree(root)?;
        if load::is_package_root(&root, project) {
            warn(&load::add_authored_at(project, &root, &mut layer, |_| true));
        }
    }

    let linked = load::link_for_run(project, layer, &LinkRequest::on_branch())?;
    warn(&load::unreadable_files(&linked));
    for scope in [Scope::Project, Scope::User] {
        warn(&report::lapsed_files(&linked, scope));
    }
    warn(&report::baseline_problems_for_run(&linked));
    Ok(linked)
}

/// Links the packages with nothing that the project or the user has done to them.
fn link_original(project: &Project, mut linked: Linked) -> Result<Linked> {
    // Behind a definition that replaces a package's, a weaker scope may have another.
    loop {
        let replacements = replacements(&linked);
        linked = load::relink_for_run(project, &linked, |layer| {
            undo_changes(layer);
            layer.own.retain(|own| !replacements.contains(own));
        })?;
        if replacements.is_empty() && self::replacements(&linked).is_empty() {
            return Ok(linked);
        }
    }
}

/// Returns the project's and the user's own definitions that stand in for one of a package.
fn replacements(linked: &Linked) -> Vec<Arc<Definition>> {
    let mut found = Vec::new();
    for binding in linked.bindings() {
        let resolution = &binding.resolution;
        if let Some(winner) = resolution.winner()
            && binding
                .member
                .provides(resolution.namespace, &resolution.name)
        {
            for scope in [Scope::Project, Scope::User] {
                let own = linked.layer(scope).own.iter();
                found.extend(own.filter(|own| own.home == winner.home).cloned());
            }
        }
    }
    found
}

/// Takes out of `layer` each rule and edit that changes a package.
fn undo_changes(layer: &mut Layer) {
    let manifest = &mut layer.manifest;
    manifest.overrides = NameTable::default();
    manifest.file_overrides.clear();
    manifest.patches = NameTable::default();
    manifest.project.disable.clear();
    let own = &layer.own;
    manifest
        .flows
        .retain(|name, _| own.iter().any(|skill| skill.name == *name));

    layer.saved_edits.clear();
    layer.replaced_files.clear();
    for package in &mut layer.packages {
        *package = custom::as_fetched(package).clone();
    }
}

/// Links the project without `package`, or with none named, without any skill or agent.
fn link_without(project: &Project, linked: &Linked, package: Option<&str>) -> Result<Linked> {
    let Some(package) = package else {
        return load::relink_for_run(project, linked, |layer| {
            layer.own.clear();
            layer.packages.clear();
            undo_changes(layer);
        });
    };

    let name = linked.member(package).map(|member| member.name());
    load::relink_for_run(project, linked, |layer| {
        layer.packages.retain(|other| Some(&other.name) != name);
    })
}
