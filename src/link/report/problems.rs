//! What is wrong with a link, each problem with its line and its fix.

use super::explain::explain;
use super::files::{files_without_package, lapsed_files};
use super::saved_edits::unused_edits;
use super::{also, baselines, entries};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::flow::{FlowPlan, reachability_errors};
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::Host;
use crate::link::linked::{Binding, Linked};
use crate::link::resolution::{BindingOutcome, Resolution};
use crate::link::uses::Use;

/// A name that a definition calls and that has no winner.
pub(crate) struct UnresolvedUse {
    pub(crate) outcome: BindingOutcome,
    pub(crate) problem: Diagnostic,
}

/// Every problem of `scope`. Those that are errors fail `check`, and only warn in `install`.
pub(crate) fn problems(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let mut problems = entries::problems(linked, scope);
    problems.extend(also::problems(linked, scope));
    problems.extend(unused_edits(linked, scope));
    problems.extend(lapsed_files(linked, scope));
    problems.extend(files_without_package(linked, scope));
    problems.extend(baselines::problems(linked, scope));
    for definition in linked.unreadable() {
        problems.extend(definition.left_out());
    }

    for binding in linked.bindings() {
        problems.extend(lost_flow(linked, &binding));
        if binding.member.package.scope == scope {
            problems.extend(unreadable_replacement(linked, binding.resolution));
        }
    }

    let has_claude_code = linked.layer(scope).installs_for(Host::Claude);
    for definition in linked.in_effect(scope) {
        problems.extend(disabled_callees(linked, &definition));
        if has_claude_code {
            for unresolved in unresolved_in_claude_code(linked, &definition) {
                problems.push(unresolved.problem);
            }
            problems.extend(flow_problems(linked, &definition));
        } else {
            problems.extend(own_problems(linked, &definition));
        }
    }
    Diagnostic::distinct(problems)
}

/// A warning for each disabled skill or agent that `caller` only names in prose.
fn disabled_callees(linked: &Linked, caller: &Definition) -> Vec<Diagnostic> {
    let mut named = linked.named_skills(caller);
    // Most packages have nothing disabled, and their text need not be searched for each agent.
    if let Some(home) = linked.home_of(caller)
        && home.definitions().count() < home.package.definitions.len()
    {
        named.extend(linked.named_agents(caller));
    }

    let mut warnings = Vec::new();
    for Use {
        reference,
        resolution,
    } in named
    {
        if !matches!(resolution.outcome, BindingOutcome::Unbound) || resolution.depends_on_branch {
            continue;
        }
        let (who, name) = (caller.qualified(), reference.name);
        let kind = resolution.namespace;
        let message = format!("`{who}` seems to call the {kind} `{name}`, which is disabled");
        let warning = Diagnostic::warning(Code::UnboundName, message)
            .at(caller.locate(reference.span))
            .hint(format!(
                "if it needs that {kind}, run `skillpm enable {name}`"
            ));
        warnings.push(warning);
    }
    warnings
}

/// The problems of a run of `definition`: its own, and those of the `also` arms that it meets.
pub(crate) fn problems_of(linked: &Linked, definition: &Definition) -> Vec<Diagnostic> {
    let mut problems = own_problems(linked, definition);
    problems.extend(also::on_skill(linked, definition));
    for used in linked.distinct_uses(definition) {
        problems.extend(also::broken_beside(linked, &used.resolution));
    }
    Diagnostic::distinct(problems)
}

/// The problems of `definition` outside Claude Code: names with no winner, and errors in its flow.
fn own_problems(linked: &Linked, definition: &Definition) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for used in linked.distinct_uses(definition) {
        if used.resolution.is_unresolved() {
            problems.push(unresolved_problem(linked, definition, &used));
        }
    }
    problems.extend(flow_problems(linked, definition));
    problems
}

/// The names that `definition` calls and that have no winner, less Claude Code's own agents.
///
/// Claude Code's own skills are reported all the same, because a missing dependency is just as
/// likely to be called `code-review`.
pub(crate) fn unresolved_in_claude_code(
    linked: &Linked,
    definition: &Definition,
) -> Vec<UnresolvedUse> {
    let mut unresolved = Vec::new();
    for used in linked.distinct_uses(definition) {
        let is_builtin_agent =
            used.needs_claude_code() && used.resolution.namespace == Namespace::Agents;
        if used.resolution.is_unresolved() && !is_builtin_agent {
            unresolved.push(UnresolvedUse {
                problem: unresolved_problem(linked, definition, &used),
                outcome: used.resolution.outcome,
            });
        }
    }
    unresolved
}

/// The errors in the flow that is declared for `skill`, if one is.
pub(crate) fn flow_problems(linked: &Linked, skill: &Definition) -> Vec<Diagnostic> {
    let Some(flow) = linked.flow_of(skill) else {
        return Vec::new();
    };
    match FlowPlan::new(skill, flow) {
        Ok(plan) => reachability_errors(&plan),
        Err(error) => error.diagnostics().to_vec(),
    }
}

/// The problem of one unresolved use in `caller`. It is only a warning if the call may yet work.
fn unresolved_problem(linked: &Linked, caller: &Definition, used: &Use) -> Diagnostic {
    let Use {
        reference,
        resolution,
    } = used;
    let who = match caller.package() {
        Some(package) => package.as_str(),
        None => &caller.name,
    };
    let verb = match reference.via {
        Via::Preload => "preloads",
        Via::Likely | Via::Slash | Via::Qualified => "seems to call",
        Via::Fork | Via::Literal | Via::Step | Via::Slot => "calls",
    };
    let subject = format!(
        "`{who}` {verb} the {} `{}`",
        resolution.namespace, reference.name
    );
    let mut problem = explain(linked, resolution, &subject);

    // An override with no target is the manifest's fault, and the error points there.
    if matches!(resolution.outcome, BindingOutcome::Broken(_)) && resolution.unreadable.is_none() {
        if reference.via == Via::Slash {
            return problem.tolerated();
        }
        return problem;
    }

    problem = if reference.span.is_empty() {
        problem.at(None)
    } else {
        problem.at(caller.locate(reference.span.clone()))
    };
    let may_work = matches!(reference.via, Via::Likely | Via::Slash)
        || linked.is_provisional(resolution)
        || used.needs_claude_code();
    if may_work {
        problem.tolerated()
    } else {
        problem
    }
}

/// An error if a package's name is taken by a file that cannot be read.
///
/// Where an override names that file, the override has an error of its own.
fn unreadable_replacement(linked: &Linked, resolution: &Resolution) -> Option<Diagnostic> {
    if resolution.unreadable.is_none() || resolution.rule.is_override() {
        return None;
    }
    let subject = format!(
        "the {} `{}` is replaced",
        resolution.namespace,
        resolution.qualified()
    );
    Some(explain(linked, resolution, &subject))
}

/// A warning if a skill that runs as a flow is replaced by one that does not.
fn lost_flow(linked: &Linked, binding: &Binding) -> Option<Diagnostic> {
    let original = binding.original?;
    let winner = binding.resolution.winner()?;
    if linked.flow_of(original).is_none() || linked.flow_of(winner).is_some() {
        return None;
    }

    let message = format!(
        "`{}` is a flow, and `{}` in its place runs as an ordinary skill",
        original.qualified(),
        winner.qualified()
    );
    let hint = format!(
        "to run it step by step, declare `[flows.{}]` in `skillpm.toml`",
        winner.name
    );
    Some(Diagnostic::warning(Code::ReplacedDefinition, message).hint(hint))
}
