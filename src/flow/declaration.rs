//! Checks of a `[flows]` entry against the steps that its skill has.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::quoted;
use crate::formats::manifest::flow::{END, Flow, StepDeclaration};
use crate::formats::tool::{BuiltinTool, MCP_PREFIX};

/// The errors in `flow`, which is declared for the skill called `skill` with the steps `step_ids`.
pub(super) fn errors(skill: &str, step_ids: &[&str], flow: &Flow) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (id, step) in &flow.steps {
        for named in named_steps(id, step) {
            if !step_ids.contains(&named) {
                let error = invalid(skill, &format!("names the unknown step `{named}`"));
                errors.push(error.hint(format!("the skill's steps are {}", quoted(step_ids))));
            }
        }

        if step.next.is_some() && !step.outcomes.is_empty() {
            let problem = format!("gives step {id} both `next` and `outcomes`");
            errors.push(invalid(skill, &problem).hint("keep one of them"));
        }

        if step.finds.is_some() && is_for_an_agent(step) {
            let problem = format!("gives step {id} `finds`, and keys for an agent's work");
            let hint = "code does that step, so keep only `next` and `max-visits` beside `finds`";
            errors.push(invalid(skill, &problem).hint(hint));
        }

        if step.all_agents().count() > 1 && step.outcomes.len() > 1 {
            let problem = format!("gives step {id} several agents and several outcomes");
            let hint = "let a later step weigh their results and choose the outcome";
            errors.push(invalid(skill, &problem).hint(hint));
        }

        for tool in &step.needs {
            if BuiltinTool::from_name(tool).is_none() && !tool.starts_with(MCP_PREFIX) {
                let problem =
                    format!("says that step {id} needs `{tool}`, which is no tool's name");
                let hint = "name whole tools, as in `needs = [\"Edit\"]`";
                errors.push(invalid(skill, &problem).hint(hint));
            }
        }
    }
    errors
}

/// Whether `step` has any key besides those that mean something where code does it.
fn is_for_an_agent(step: &StepDeclaration) -> bool {
    let for_code = StepDeclaration {
        finds: step.finds,
        next: step.next.clone(),
        max_visits: step.max_visits,
        ..StepDeclaration::default()
    };
    *step != for_code
}

/// The step ids in one step's declaration: its own, and those to which it leads.
fn named_steps<'a>(id: &'a str, step: &'a StepDeclaration) -> Vec<&'a str> {
    let mut ids = vec![id];
    for target in step.outcomes.values().chain(&step.next) {
        if target != END {
            ids.push(target);
        }
    }
    ids
}

fn invalid(skill: &str, problem: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidFlow, format!("the flow `{skill}` {problem}"))
}
