//! The links that commands need. They differ only in which scopes and packages they take in.

use std::sync::Arc;

use super::authored::add_authored;
use super::baseline_files;
use super::layers::{filtered_layer, installed_layer, locked_layer};
use super::request::LinkRequest;
use super::{facts, package_files};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::Scope;
use crate::formats::definition::Namespace;
use crate::formats::manifest::Host;
use crate::formats::package::Package;
use crate::host;
use crate::link::report::{self, KnownName};
use crate::link::{Facts, LanguageUse, Layer, LinkInputs, Linked, SymbolTable};
use crate::ops::reviews;
use crate::project::{Project, layer, managed};

/// Links every scope, as the manifests and the locks have them.
pub(in crate::ops) fn link(project: &Project, request: &LinkRequest) -> Result<Linked> {
    link_all_scopes(project, locked_layer(project)?, request)
}

/// Like [`link`], with the package whose source the command is run in.
pub(in crate::ops) fn link_with_authored(
    project: &Project,
    request: &LinkRequest,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Linked> {
    let mut layer = locked_layer(project)?;
    warn(&add_authored(project, &mut layer, |_| true));
    link_all_scopes(project, layer, request)
}

/// Like [`link_all_scopes`], and fails if an override of `request` names nothing, a policy
/// or the reviews forbid the link, or baselines disagree about a file.
///
/// It leaves out those of the user's packages that lack a review which the project requires.
pub(in crate::ops) fn link_for_run(
    project: &Project,
    layer: Layer,
    request: &LinkRequest,
) -> Result<Linked> {
    let mut inputs = all_inputs(project, layer, request)?;
    if !inputs.user.packages.is_empty() {
        let unreviewed = reviews::unreviewed_of_user(project)?;
        inputs
            .user
            .packages
            .retain(|package| !unreviewed.contains(&package.name));
    }

    let linked = with_facts(project, inputs, LanguageUse::Runs, request)?;
    for (name, target) in &request.overrides {
        check_override(&linked, name, target)?;
    }
    check_for_run(project, &linked)?;
    Ok(linked)
}

/// Links the scopes of `linked` again, once `change` has had its way with the project's and the
/// user's. It fails as [`link_for_run`] does.
pub(in crate::ops) fn relink_for_run(
    project: &Project,
    linked: &Linked,
    change: impl Fn(&mut Layer),
) -> Result<Linked> {
    let request = LinkRequest::on_branch();
    let mut inputs = inputs(
        Scope::Project,
        linked.layer(Scope::Project).clone(),
        &request,
    );
    inputs.managed = managed::definitions(&project.settings);
    inputs.user = linked.layer(Scope::User).clone();
    change(&mut inputs.project);
    change(&mut inputs.user);

    let linked = with_facts(project, inputs, LanguageUse::Runs, &request)?;
    check_for_run(project, &linked)?;
    Ok(linked)
}

fn check_for_run(project: &Project, linked: &Linked) -> Result<()> {
    Error::all(report::policy_errors(linked, &project.policies()?))?;
    reviews::require_all(project, linked)?;

    let mut disputes = report::baseline_problems_for_run(linked);
    disputes.retain(Diagnostic::is_error);
    Error::all(disputes)
}

/// Links `layer`, in place of what the scope of `project` has on disk, with the scopes around it.
pub(in crate::ops) fn link_all_scopes(
    project: &Project,
    layer: Layer,
    request: &LinkRequest,
) -> Result<Linked> {
    let inputs = all_inputs(project, layer, request)?;
    with_facts(project, inputs, LanguageUse::Runs, request)
}

fn all_inputs(project: &Project, layer: Layer, request: &LinkRequest) -> Result<LinkInputs> {
    let mut inputs = inputs(project.scope, layer, request);
    inputs.managed = managed::definitions(&project.settings);
    if project.scope != Scope::User {
        let user = filtered_layer(&project.user_scope(), &request.user_packages);
        inputs.user = user.map_err(|error| error.context("in the user scope (`-g`)"))?;
    }
    Ok(inputs)
}

/// Links `layer`, which is the scope of `project`, with no other scope.
///
/// This is the link that the installed files come from. It is never run.
pub(in crate::ops) fn link_one_scope(
    project: &Project,
    layer: Layer,
    request: &LinkRequest,
) -> Result<Linked> {
    let inputs = inputs(project.scope, layer, request);
    with_facts(project, inputs, LanguageUse::Bindings, request)
}

/// Links every scope from the files that are installed for Claude Code.
///
/// It never waits for a lock or the network.
pub(in crate::ops) fn link_installed(project: &Project, request: &LinkRequest) -> Result<Linked> {
    let mut inputs = inputs(project.scope, installed_layer(project)?, request);
    inputs.managed = managed::definitions(&project.settings);
    inputs.user = installed_layer(&project.user_scope())?;
    with_facts(project, inputs, LanguageUse::Runs, request)
}

/// Links only the managed definitions, the project's manifest and its own definitions in
/// `namespace`.
///
/// This is the quickest link, and runs no git. It is `None` if it would need the language.
pub(in crate::ops) fn link_without_packages(
    project: &Project,
    namespace: Namespace,
    request: &LinkRequest,
) -> Result<Option<Linked>> {
    let mut inputs = inputs(project.scope, layer::read(project, &[namespace])?, request);
    inputs.managed = managed::definitions(&project.settings);

    let symbols = SymbolTable::new(inputs);
    match symbols.language_use() {
        LanguageUse::Unused => Ok(Some(Linked::new(symbols, Facts::default()))),
        LanguageUse::Runs | LanguageUse::Bindings => Ok(None),
    }
}

/// Links the packages of `layer` as if `scope` had installed them. With no project, there are no
/// facts.
pub(in crate::ops) fn link_without_project(scope: Scope, layer: Layer) -> Linked {
    let inputs = inputs(scope, layer, &LinkRequest::default());
    Linked::new(SymbolTable::new(inputs), Facts::default())
}

/// Links the `scope` of `linked` again with `packages`, to whose files only baselines do anything.
///
/// Two such links show what a change of packages alone does.
pub(in crate::ops) fn link_as_fetched(
    linked: &Linked,
    scope: Scope,
    packages: Vec<Arc<Package>>,
) -> Result<Linked> {
    let mut layer = Layer {
        packages,
        replaced_files: Vec::new(),
        ..linked.layer(scope).clone()
    };
    baseline_files::apply(&mut layer, linked.facts())?;

    let inputs = inputs(scope, layer, &LinkRequest::default());
    Ok(Linked::new(
        SymbolTable::new(inputs),
        linked.facts().clone(),
    ))
}

/// Returns a warning for each file that `linked` goes on without, because it cannot be read.
pub(in crate::ops) fn unreadable_files(linked: &Linked) -> Vec<Diagnostic> {
    let unreadable = linked.unreadable();
    unreadable
        .filter_map(|definition| definition.left_out())
        .collect()
}

/// Inputs in which `scope` holds `layer`, and every other scope is empty.
fn inputs(scope: Scope, layer: Layer, request: &LinkRequest) -> LinkInputs {
    let mut inputs = LinkInputs {
        run_overrides: request.overrides.clone(),
        hint_dir: host::profile(Host::Claude).dir,
        ..LinkInputs::default()
    };
    if scope == Scope::User {
        inputs.user = layer;
    } else {
        inputs.project = layer;
    }
    inputs
}

/// Links `inputs` under the facts of `project`. The language is sought if it affects `needed_for`.
fn with_facts(
    project: &Project,
    inputs: LinkInputs,
    needed_for: LanguageUse,
    request: &LinkRequest,
) -> Result<Linked> {
    let symbols = SymbolTable::new(inputs);
    let facts = Facts {
        language: facts::language(project, &symbols, needed_for, request.language)?,
        changes: None,
    };
    let symbols = package_files::customise(project, symbols, &facts)?;
    facts::with_branch(project, Linked::new(symbols, facts), request)
}

/// Fails unless `--override name=target` names two things of one kind.
fn check_override(linked: &Linked, name: &str, target: &str) -> Result<()> {
    let KnownName { namespaces, .. } = report::lookup_typed_name(linked, name)?;
    for namespace in &namespaces {
        if linked.find(*namespace, target).is_some() {
            return Ok(());
        }
    }

    let message = format!(
        "`--override` names `{target}`, and no {} has that name",
        namespaces[0]
    );
    let known = linked
        .definitions()
        .filter(|definition| namespaces.contains(&definition.kind.namespace()))
        .map(|definition| &definition.name);
    let error = Diagnostic::error(Code::BrokenOverride, message);
    let hint = "see what is available with `skillpm list`";
    Err(error.suggest(target, known, hint).into())
}
