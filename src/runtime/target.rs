//! What a turn is to start, settled and checked before any request.

use std::sync::Arc;

use super::options::Input;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::QualifiedName;
use crate::base::text::{quoted, shell_word};
use crate::flow::FlowPlan;
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::link::{BindingOutcome, Linked, Member, Resolution, report};

/// A skill, command or agent that a turn starts with.
pub(crate) struct Target {
    /// The name that it was asked for by.
    pub(crate) called: String,
    pub(crate) arguments: String,
    pub(crate) resolution: Resolution,
    pub(crate) definition: Arc<Definition>,
}

impl Target {
    /// Returns what `input` names, or `None` if it is only words for the main agent.
    pub(crate) fn of(linked: &Linked, input: &Input) -> Result<Option<Self>> {
        match input {
            Input::Target { name, arguments } => {
                let namespaces = [Namespace::Skills, Namespace::Agents];
                Self::find(linked, name.trim_start_matches('/'), arguments, &namespaces).map(Some)
            }
            Input::Prompt(text) => Self::of_prompt(linked, text),
            Input::Continue => Ok(None),
        }
    }

    /// Returns the skill of a prompt that begins with `/NAME`.
    fn of_prompt(linked: &Linked, text: &str) -> Result<Option<Self>> {
        let Some(typed) = text.trim().strip_prefix('/') else {
            return Ok(None);
        };
        let (name, arguments) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
        // A prompt may just as well begin with a path.
        if name.is_empty() || name.contains('/') {
            return Ok(None);
        }

        let target = Self::find(linked, name, arguments.trim(), &[Namespace::Skills])?;
        if target.definition.skill().is_hidden_from_user {
            let called = target.called;
            bail!(
                Code::InvalidArgument,
                "`{called}` has `user-invocable: false`, so it is not for `/`";
                "run it with `skillpm run {called}`"
            );
        }
        Ok(Some(target))
    }

    /// Looks `name` up in each of `namespaces` in turn.
    fn find(
        linked: &Linked,
        name: &str,
        arguments: &str,
        namespaces: &[Namespace],
    ) -> Result<Self> {
        let called = entry_of_package(linked, name, namespaces).unwrap_or_else(|| name.to_owned());
        let resolution = namespaces
            .iter()
            .find_map(|namespace| resolve_known(linked, *namespace, &called))
            .ok_or_else(|| unknown_name(linked, &called, namespaces))?;

        let Some(definition) = resolution.winner().cloned() else {
            let need = format!("the run is to start `{called}`");
            return Err(report::explain(linked, &resolution, &need).into());
        };
        Ok(Self {
            called,
            arguments: arguments.to_owned(),
            resolution,
            definition,
        })
    }

    /// Fails if the run could not go through, and otherwise returns the warnings. `by_steps` is
    /// whether `--steps` was given.
    pub(crate) fn check(&self, linked: &Linked, by_steps: bool) -> Result<Vec<Diagnostic>> {
        if by_steps && self.definition.kind == Kind::Agent {
            bail!(
                Code::InvalidArgument,
                "`{}` is an agent, and only a skill has steps", self.called;
                "leave out `--steps`"
            );
        }
        if by_steps {
            FlowPlan::from_headings(&self.definition)?;
        }

        let mut warnings = check_names(linked, &self.definition)?;
        let cause = "that is the main agent of this run";
        warnings.extend(report::not_started_beside(&self.resolution, cause));
        Ok(warnings)
    }
}

/// Returns the entry of the package `name`, unless a definition has that name too.
fn entry_of_package(linked: &Linked, name: &str, namespaces: &[Namespace]) -> Option<String> {
    let member = linked.member(name)?;
    if namespaces
        .iter()
        .any(|namespace| linked.find(*namespace, name).is_some())
    {
        return None;
    }
    entry_of(member)
}

fn entry_of(member: &Member) -> Option<String> {
    Some(QualifiedName::in_package(member.name(), member.package.entry()?).to_string())
}

/// Resolves `name`, or returns `None` if `namespace` has never heard of it.
fn resolve_known(linked: &Linked, namespace: Namespace, name: &str) -> Option<Resolution> {
    if let Some(package) = QualifiedName::parse(name).package
        && linked.member(package).is_none()
        && linked.find(namespace, name).is_none()
    {
        return None;
    }

    let resolution = linked.resolve(namespace, name, None);
    if !resolution.is_slot && matches!(resolution.outcome, BindingOutcome::Unbound) {
        return None;
    }
    Some(resolution)
}

fn unknown_name(linked: &Linked, name: &str, namespaces: &[Namespace]) -> Diagnostic {
    let known = linked
        .definitions()
        .filter(|definition| namespaces.contains(&definition.kind.namespace()))
        .flat_map(|definition| [definition.name.clone(), definition.qualified()]);
    let kinds = if namespaces.contains(&Namespace::Agents) {
        "skill, command or agent"
    } else {
        "skill or command"
    };
    let error = Diagnostic::error(
        Code::UnknownName,
        format!("there is no {kinds} named `{name}`"),
    );
    if name.contains(char::is_whitespace) {
        let words = shell_word(name);
        return error.hint(format!(
            "to send it as a prompt, run `skillpm run -p {words}`; to give it to a skill that \
             `skillpm list` shows, run `skillpm run NAME {words}`"
        ));
    }
    error.suggest(
        name,
        known,
        "see what is available with `skillpm list`, or give a prompt with `-p`",
    )
}

/// Fails if `definition` reaches a name that is unbound, and returns a warning for each name that
/// only seems to be.
pub(super) fn check_names(
    linked: &Linked,
    definition: &Arc<Definition>,
) -> Result<Vec<Diagnostic>> {
    let mut problems = Vec::new();
    for reached in linked.reach(definition) {
        problems.extend(report::problems_of(linked, &reached));
    }
    let (errors, warnings) = problems.into_iter().partition(Diagnostic::is_error);
    Error::all(errors)?;
    Ok(warnings)
}

/// Returns what a bare `skillpm run` starts, or why there is not exactly one such entry.
///
/// The project's packages come before the user's, and one that no other depends on comes first.
pub(crate) fn default_entry(linked: &Linked) -> Result<String, String> {
    let mut candidates = Vec::new();
    for member in linked.members() {
        if let Some(entry) = entry_of(member) {
            let rank = (member.package.scope, is_dependency(linked, member));
            candidates.push((rank, entry));
        }
    }

    let best = candidates.iter().map(|(rank, _)| *rank).min();
    candidates.retain(|(rank, _)| Some(*rank) == best);
    let entries: Vec<_> = candidates.into_iter().map(|(_, entry)| entry).collect();
    match &entries[..] {
        [only] => Ok(only.clone()),
        [] => Err("no installed package says what to run by default".to_owned()),
        _ => Err(format!(
            "several packages say what to run by default: {}",
            quoted(&entries)
        )),
    }
}

fn is_dependency(linked: &Linked, member: &Member) -> bool {
    let mut manifests = linked.members().map(|other| other.package.manifest());
    manifests.any(|manifest| manifest.dependencies.contains_key(member.name()))
}
