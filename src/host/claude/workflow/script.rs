//! The text of a flow's script. All that comes from a package is in it as JSON, and so stays text.

use serde::Serialize;
use serde_json::{Value, json};

use super::enforced::EnforcedFlow;
use crate::base::format;
use crate::base::text::{fill, is_invisible, quoted};
use crate::flow::{AGENT_PROMPT, Choices, FINDINGS_PROMPT, PlannedStep, StepRules, ending_schema};
use crate::formats::manifest::flow::Finds;

/// The first line of every script, by which the hook tells it from one that a package brought.
pub(crate) const HEADER: &str = "// Written by skillpm from a flow, because of `enforce-flows`.\n";

const INTERPRETER: &str = include_str!("interpreter.js");

/// Why a step's agent may end the flow. In `run`, code finds these out.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum EarlyStop {
    /// It was to find the change, and there is none.
    Unchanged,
    /// It was refused a tool that the step `needs`.
    Refused,
}

impl EarlyStop {
    fn of(step: &PlannedStep) -> Option<Self> {
        match step.declared.finds {
            Some(Finds::Change) => Some(Self::Unchanged),
            None if step.declared.needs.is_empty() => None,
            None => Some(Self::Refused),
        }
    }

    fn instructions(self, step: &PlannedStep) -> String {
        match self {
            Self::Unchanged => include_str!("prompts/unchanged.md").to_owned(),
            Self::Refused => {
                let tools = quoted(&step.declared.needs);
                fill(include_str!("prompts/refused.md"), &[("tools", &tools)])
            }
        }
    }
}

/// The script of `flow`.
pub(super) fn text(flow: &EnforcedFlow) -> String {
    format!(
        "{HEADER}export const meta = {}\nconst FLOW = {}\n{INTERPRETER}\n\
         return await runFlow(FLOW, args, {{ agent, parallel, phase }})\n",
        literal(&meta(flow)),
        literal(&table(flow)),
    )
}

/// What the client shows of the script.
fn meta(flow: &EnforcedFlow) -> Value {
    let template = include_str!("prompts/description.md");
    let mut phases = Vec::new();
    for step in &flow.plan.steps {
        phases.push(json!({"title": title(step)}));
    }
    json!({
        "name": flow.name.name,
        "description": fill(template, &[("skill", &flow.plan.skill)]),
        "phases": phases,
    })
}

/// The interpreter's `Flow`.
fn table(flow: &EnforcedFlow) -> Value {
    let plan = &flow.plan;
    let mut without_hook = None;
    if flow.needs_hook() {
        let template = include_str!("prompts/no-hook.md");
        without_hook = Some(fill(template, &[("skill", &plan.skill)]));
    }

    let steps: Vec<_> = (0..plan.steps.len())
        .map(|index| row(flow, index))
        .collect();
    json!({
        "skill": plan.skill,
        "preamble": plan.preamble.trim(),
        "steps": steps,
        "withoutHook": without_hook,
        "prompts": {
            "agent": AGENT_PROMPT.trim_end(),
            "folder": include_str!("prompts/folder.md").trim_end(),
            "rejected": include_str!("prompts/rejected.md").trim_end(),
        },
    })
}

/// The interpreter's `Step`, for the step at `index`.
fn row(flow: &EnforcedFlow, index: usize) -> Value {
    let plan = &flow.plan;
    let step = &plan.steps[index];
    let choices = Choices::at_most(plan, index);
    let mut schema = ending_schema(&choices);

    let values = [
        ("id", step.id.as_str()),
        ("skill", &plan.skill),
        ("outcomes", &choices.listed()),
    ];
    let mut lines = vec![fill(include_str!("prompts/step.md"), &values)];
    if choices.reports_findings() {
        lines.push(FINDINGS_PROMPT.to_owned());
    }
    let stop = EarlyStop::of(step);
    if let Some(stop) = stop {
        lines.push(stop.instructions(step));
        schema["properties"]["stop"] = json!({"type": "boolean"});
    }
    let lines: Vec<_> = lines.iter().map(|line| line.trim_end()).collect();

    json!({
        "id": step.id,
        "title": title(step),
        "text": step.text.trim(),
        "instructions": lines.join("\n"),
        "agents": flow.teams[index].agents,
        "schema": schema,
        "check": flow.name.check(&step.id, &step.declared),
        "stop": stop,
        "rules": StepRules::of(plan, index),
    })
}

fn title(step: &PlannedStep) -> String {
    format!("{} {}", step.id, step.title).trim_end().to_owned()
}

/// `value` as JavaScript. What might end a line or an HTML element, or hide in a diff, is escaped.
///
/// JSON has such characters only inside its strings, where an escape means the same.
fn literal(value: &Value) -> String {
    let mut literal = String::new();
    for c in format::to_json(value).chars() {
        if matches!(c, '<' | '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}')
            || (!c.is_ascii() && is_invisible(c))
        {
            for unit in c.encode_utf16(&mut [0; 2]) {
                literal += &format!("\\u{unit:04x}");
            }
        } else {
            literal.push(c);
        }
    }
    literal
}
