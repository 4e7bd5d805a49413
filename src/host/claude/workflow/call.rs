//! The two calls of a script that the hook answers: its start, and the ending of a checked step.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::enforced::EnforcedFlow;
use super::names::ScriptName;
use crate::base::diagnostic::Error;
use crate::base::text::fill;
use crate::formats::manifest::flow::{Flow, StepDeclaration};

/// A call of `Workflow`, by a name that a flow's script could have.
pub(crate) struct ScriptStart<'a> {
    pub(crate) script: ScriptName,
    input: &'a Value,
}

impl<'a> ScriptStart<'a> {
    /// The call that the hook's input `event` is about, if it is such a call.
    pub(crate) fn parse(event: &'a Value) -> Option<Self> {
        if event["tool_name"] != "Workflow" {
            return None;
        }
        let input = &event["tool_input"];
        let script = ScriptName::parse(input["name"].as_str()?)?;
        Some(Self { script, input })
    }

    /// The answer that starts `flow` as the run `run_id`, with its hand-over `folder`.
    ///
    /// All of `args` is replaced, so the model has no say in who does a step.
    pub(crate) fn proceed(&self, flow: &EnforcedFlow, run_id: &str, folder: &Path) -> Value {
        let mut agents = Map::new();
        for (step, team) in flow.plan.steps.iter().zip(&flow.teams) {
            agents.insert(step.id.clone(), json!(team.agents));
        }

        let mut input = self.input.clone();
        input["args"] = json!({"skillpm": {
            "arguments": self.arguments(),
            "run": run_id,
            "folder": folder.display().to_string(),
            "agents": agents,
        }});
        updated(&input)
    }

    /// The answer for a flow that no script can run with today's agents, for `reason`.
    pub(crate) fn stays_prose(reason: &str) -> Value {
        denial(&fill(
            include_str!("prompts/stays-prose.md"),
            &[("reason", reason)],
        ))
    }

    /// The answer for a flow that `run` would not start either.
    pub(crate) fn cannot_start(error: &Error) -> Value {
        let template = include_str!("prompts/cannot-start.md");
        denial(&fill(template, &[("error", &error.to_string())]))
    }

    /// The skill's arguments. A call that resumes a run may repeat what the hook gave it then.
    fn arguments(&self) -> String {
        let args = &self.input["args"];
        match args.as_str().or(args["skillpm"]["arguments"].as_str()) {
            Some(typed) => typed.to_owned(),
            None if args.is_null() => String::new(),
            None => args.to_string(),
        }
    }
}

/// A call of `StructuredOutput`, with which an agent ends a step that has a check.
pub(crate) struct StepEnding<'a> {
    pub(crate) script: ScriptName,
    /// Only letters and digits.
    pub(crate) run_id: &'a str,
    pub(crate) outcome: &'a str,
    /// The name of the check. It is all that a reply says of what is run.
    check: &'a str,
    input: &'a Value,
}

/// What came of a step's check.
#[derive(Serialize)]
pub(crate) struct Checked {
    /// When it began, in microseconds. Of a step's several checks, the last one counts.
    pub(crate) began: i64,
    /// Why the step must be tried again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) objection: Option<String>,
    /// Why it could not be checked, which fails the flow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
}

impl<'a> StepEnding<'a> {
    /// The call that the hook's input `event` is about, if it is such a call.
    pub(crate) fn parse(event: &'a Value) -> Option<Self> {
        if event["tool_name"] != "StructuredOutput" {
            return None;
        }
        let input = &event["tool_input"];
        let (check, run_id) = input["skillpm_check"].as_str()?.rsplit_once('@')?;
        if run_id.is_empty() || !run_id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return None;
        }

        Some(Self {
            script: ScriptName::parse(check.split('/').next()?)?,
            run_id,
            outcome: input["outcome"].as_str()?,
            check,
            input,
        })
    }

    /// The step of `flow` whose check it names.
    pub(crate) fn step_of<'f>(&self, flow: &'f Flow) -> Option<&'f StepDeclaration> {
        for (id, step) in &flow.steps {
            if self.script.check(id, step).as_deref() == Some(self.check) {
                return Some(step);
            }
        }
        None
    }

    /// The answer that hands the reply to the script, with `checked` in the place of any such claim.
    pub(crate) fn response(&self, checked: &Checked) -> Value {
        let mut input = self.input.clone();
        input["skillpm_checked"] = json!(checked);
        updated(&input)
    }
}

fn updated(input: &Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}})
}

fn denial(reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }})
}
