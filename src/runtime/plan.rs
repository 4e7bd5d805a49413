//! What a run will start, settled and checked before any request.

use std::sync::Arc;

use super::options::Input;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::QualifiedName;
use crate::base::text::quoted;
use crate::flow::FlowPlan;
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::link::{BindingOutcome, Linked, Resolution, report};

/// A skill, command or agent that a turn starts with.
pub(crate) struct Target {
    pub(crate) called: String,
    pub(crate) arguments: String,
    pub(crate) resolution: Resolution,
    pub(crate) definition: Arc<Definition>,
}

impl Target {
    /// `None` for an input that names nothing.
    pub(crate) fn of(linked: &Linked, input: &Input) -> Result<Option<Self>> {
        let (called, arguments, spaces) = match input {
            Input::Target { name, arguments } => (
                name.trim_start_matches('/'),
                arguments.as_str(),
                &[Namespace::Skills, Namespace::Agents][..],
            ),
            Input::Prompt(text) => {
                let Some(typed) = text.trim().strip_prefix('/') else {
                    return Ok(None);
                };
                let (name, arguments) =
                    typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
                // A prompt may just as well begin with a path.
                if name.contains('/') || name.is_empty() {
                    return Ok(None);
                }
                (name, arguments.trim(), &[Namespace::Skills][..])
            }
            Input::Continue => return Ok(None),
        };
        // A package's name stands for its entry.
        let entry = linked
            .member(called)
            .filter(|_| {
                spaces
                    .iter()
                    .all(|space| linked.find(*space, called).is_none())
            })
            .and_then(|member| {
                Some(QualifiedName::in_package(member.name(), member.package.entry()?).to_string())
            });
        let called = entry.as_deref().unwrap_or(called);
        let has_owner = |space| {
            QualifiedName::parse(called).package.is_none_or(|prefix| {
                linked.member(prefix).is_some() || linked.find(space, called).is_some()
            })
        };
        let mut resolutions = spaces
            .iter()
            .filter(|space| has_owner(**space))
            .map(|space| linked.resolve(*space, called, None));
        let Some(resolution) =
            resolutions.find(|it| it.is_slot || !matches!(it.outcome, BindingOutcome::Unbound))
        else {
            let known = linked
                .definitions()
                .filter(|it| spaces.contains(&it.kind.namespace()))
                .flat_map(|it| [it.name.clone(), it.qualified()]);
            let what = if spaces.len() == 1 {
                "skill or command"
            } else {
                "skill, command or agent"
            };
            return Err(Diagnostic::error(
                Code::Todo,
                format!("there is no {what} named `{called}`"),
            )
            .suggest(called, known, "see what there is with `skillpm list`")
            .into());
        };
        let Some(definition) = resolution.winner().cloned() else {
            return Err(report::explain(
                linked,
                &resolution,
                &format!("the run is to start `{called}`"),
            )
            .into());
        };
        if matches!(input, Input::Prompt(_)) && definition.skill().is_hidden_from_user {
            bail!(Code::Todo,
                "`{called}` has `user-invocable: false`, so it is not for `/`";
                "run it with `skillpm run {called}`"
            );
        }
        Ok(Some(Self {
            called: called.to_owned(),
            arguments: arguments.to_owned(),
            resolution,
            definition,
        }))
    }

    /// Fails if the run could not go through, and otherwise returns the warnings.
    pub(crate) fn check(&self, linked: &Linked, by_steps: bool) -> Result<Vec<Diagnostic>> {
        if by_steps && self.definition.kind == Kind::Agent {
            bail!(Code::Todo, "`{}` is an agent, and only a skill has steps", self.called; "leave out `--steps`");
        }
        if by_steps {
            FlowPlan::from_headings(&self.definition)?;
        }
        preflight(linked, &self.definition)
    }
}

/// Fails if `target` reaches a name that is unbound, and returns a warning for each that only seems to be.
pub(super) fn preflight(linked: &Linked, target: &Arc<Definition>) -> Result<Vec<Diagnostic>> {
    let problems = linked
        .reach(target)
        .into_iter()
        .flat_map(|definition| report::problems_of(linked, &definition));
    let (errors, warnings) = problems.partition(Diagnostic::is_error);
    Error::all(errors).map(|()| warnings)
}

/// What a bare `skillpm run` starts: the one entry among the project's packages, else among the user's.
/// `Err` says why there is not one.
pub(crate) fn entry(linked: &Linked) -> Result<String, String> {
    let is_needed = |name: &crate::base::name::PackageName| {
        linked
            .members()
            .any(|other| other.package.manifest().dependencies.contains_key(name))
    };
    let entries: Vec<_> = linked
        .members()
        .filter_map(|member| {
            Some((
                (member.package.scope, is_needed(member.name())),
                member.name(),
                member.package.entry()?,
            ))
        })
        .collect();
    let nearest = entries.iter().map(|(rank, ..)| rank).min();
    let names: Vec<_> = entries
        .iter()
        .filter(|(rank, ..)| Some(rank) == nearest)
        .map(|(_, package, entry)| QualifiedName::in_package(package, entry).to_string())
        .collect();
    match &names[..] {
        [only] => Ok(only.clone()),
        [] => Err("no installed package has an entry to start".to_owned()),
        _ => Err(format!(
            "several packages have an entry: {}",
            quoted(&names)
        )),
    }
}
