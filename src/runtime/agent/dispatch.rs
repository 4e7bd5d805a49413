//! The path of a tool call, from the model's JSON to its recorded result.
//!
//! Every call is checked here, in this order: the tool must be on offer, `PreToolUse` hooks see it,
//! the approver decides, the tool runs, and `PostToolUse` hooks see what it returned.

use futures_util::future::try_join_all;
use serde_json::Value;

use super::execute::{action_of, execute};
use super::instance::Agent;
use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::base::text::fill;
use crate::formats::tool::canonical_name;
use crate::model::{Reply, ToolCall, ToolSpec};
use crate::runtime::approval::ApprovalRequest;
use crate::runtime::events::Event;
use crate::runtime::hooks::{HookEvent, HookResponse, ToolUse, payload};
use crate::runtime::permission::{PermissionRules, ToolAction};
use crate::runtime::stop::Halt;
use crate::runtime::tools::{FINISH, ToolFault, ToolInput, ToolKind, ToolOutput};

/// Runs the calls of `reply`, and records a result for each.
///
/// Neighbours that only read or delegate run together. The others keep their order.
pub(super) async fn run_calls(agent: &Agent, reply: &Reply) -> Result<(), Halt> {
    let calls: Vec<_> = reply.calls().collect();
    let batches: Vec<_> = calls
        .chunk_by(|a, b| runs_in_parallel(a) && runs_in_parallel(b))
        .collect();

    for batch in batches {
        let mut answers = Vec::new();
        for call in batch {
            answers.push(answer(agent, reply, call));
        }
        try_join_all(answers).await?;
    }
    Ok(())
}

fn runs_in_parallel(call: &ToolCall) -> bool {
    canonical_name(&call.name)
        .parse()
        .is_ok_and(ToolKind::runs_in_parallel)
}

/// Runs one call of `reply`. Unless a failure ends the run, it becomes the call's result.
async fn answer(agent: &Agent, reply: &Reply, call: &ToolCall) -> Result<(), Halt> {
    let ran = if reply.malformed_calls.contains(&call.id) {
        Err(Error::new(Code::ToolFailed, "The arguments were not a JSON object.").into())
    } else {
        run_call(agent, call).await
    };

    let output = match ran {
        Ok(output) => output,
        Err(ToolFault::Halt(halt)) if halt.is_fatal => return Err(halt),
        Err(ToolFault::Error(error) | ToolFault::Halt(Halt { error, .. })) => {
            ToolOutput::failure(&agent.redact(error.to_string()))
        }
    };
    Ok(agent.record_result(&call.id, &output)?)
}

async fn run_call(agent: &Agent, call: &ToolCall) -> Result<ToolOutput, ToolFault> {
    let offered_name = canonical_name(&call.name);
    let name = agent.parts().tools.full_name(offered_name);
    let rules = agent.rules();

    // A resumed agent keeps the tools that it began with, and today's rules may allow fewer.
    let tools = &agent.transcript().start().tools;
    match tools.iter().find(|spec| spec.name == offered_name) {
        Some(spec) if name == FINISH || rules.offers(name) => {
            let dispatch = Dispatch {
                agent,
                call,
                spec,
                name,
                rules,
            };
            dispatch.run().await
        }
        _ => {
            let reason = format!("the tool `{}` is not available to this agent", call.name);
            Err(deny(agent, call, &reason))
        }
    }
}

/// A call of a tool that is on offer.
struct Dispatch<'a> {
    agent: &'a Agent,
    call: &'a ToolCall,
    spec: &'a ToolSpec,
    /// The tool's name as rules and hooks know it.
    name: &'a str,
    rules: PermissionRules,
}

impl Dispatch<'_> {
    async fn run(self) -> Result<ToolOutput, ToolFault> {
        let agent = self.agent;
        let mut input = self.call.input.clone();
        payload::make_path_absolute(self.name, &mut input, agent.parts().workspace.paths());
        let mut tool = ToolInput::parse(self.spec, &input)?;
        // Ending a step is skillpm's own business, which no hook or rule has a say in.
        if self.name == FINISH {
            return execute(agent, &self.call.id, self.spec, tool).await;
        }

        let proposed = action_of(agent, &tool)?;
        let event = HookEvent::PreToolUse(self.for_hooks(&input, &proposed));
        let mut before = agent.fire(event).await.or_halt()?;
        if let Some(reason) = before.block_reason() {
            return Err(deny(
                agent,
                self.call,
                &format!("a hook blocked it: {reason}"),
            ));
        }
        if let Some(updated) = before.updated_input.take() {
            tool = ToolInput::parse(self.spec, &updated)?;
            input = updated;
        }

        let action = action_of(agent, &tool)?;
        let request = ApprovalRequest {
            asker: &agent.speaker().name,
            rules: &self.rules,
            tool: self.name,
            action: &action,
            input: &input,
            details: &tool.diff().unwrap_or_else(|| input.to_string()),
            hook_decision: &before.decision,
        };
        if let Err(reason) = agent.parts().approver.approve(request).await {
            return Err(deny(agent, self.call, &reason));
        }

        let output = execute(agent, &self.call.id, self.spec, tool).await?;
        let event = HookEvent::PostToolUse {
            call: self.for_hooks(&input, &action),
            tool_response: payload::tool_response(self.name, &input, output.text()),
        };
        let after = agent.fire(event).await;
        self.apply_hooks(output, &input, before, after)
    }

    /// Returns `output` with what the hooks `before` and `after` the call have made of it.
    fn apply_hooks(
        &self,
        mut output: ToolOutput,
        input: &Value,
        before: HookResponse,
        after: HookResponse,
    ) -> Result<ToolOutput, ToolFault> {
        if let Some(response) = &after.updated_output {
            let text = payload::text_of_response(self.name, input, response);
            output.replace_text(&self.agent.redact(text));
        }
        // The tool has run, so its result is recorded even if a hook now ends the run.
        if let Some(halt) = after.halt {
            self.agent.record_result(&self.call.id, &output)?;
            return Err(halt.into());
        }

        for context in before.context.iter().chain(&after.context) {
            output.follow_with(context.clone());
        }
        if let Some(reason) = after.block_reason() {
            output.follow_with(format!("PostToolUse hook: {reason}"));
        }
        Ok(output)
    }

    fn for_hooks<'a>(&'a self, input: &Value, action: &'a ToolAction) -> ToolUse<'a> {
        ToolUse {
            tool_name: self.name,
            tool_input: input.clone(),
            tool_use_id: &self.call.id,
            action,
        }
    }
}

/// Reports that `call` may not run, and returns the error for the model.
fn deny(agent: &Agent, call: &ToolCall, reason: &str) -> ToolFault {
    agent.parts().approver.record_denial(call);
    agent.parts().events.emit(Event::Denied {
        speaker: agent.speaker().clone(),
        tool_use_id: call.id.clone(),
        reason: reason.to_owned(),
    });

    let template = include_str!("prompts/denied.md");
    let message = fill(template, &[("reason", reason.trim_end_matches('.'))]);
    Error::new(Code::PermissionDenied, message).into()
}
