//! The path of a tool call, from the model's JSON to its recorded result.
//!
//! Every call is checked here, in this order: the tool must be on offer, `PreToolUse` hooks see it,
//! the approver decides (with `PermissionRequest` hooks before the user), the tool runs, and
//! `PostToolUse` or `PostToolUseFailure` hooks see what came of it.

use std::time::Instant;

use futures_util::future::try_join_all;
use serde_json::Value;

use super::attach::instructions_after;
use super::execute::{action_of, execute};
use super::instance::Agent;
use super::tool_result::record_result;
use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::base::text::fill;
use crate::formats::tool::{MCP_PREFIX, canonical_name};
use crate::model::{Reply, ToolCall, ToolSpec};
use crate::runtime::approval::{self, ApprovalRequest};
use crate::runtime::events::Event;
use crate::runtime::hooks::{
    HookDecision, HookEvent, HookEventName, HookResponse, ToolUse, ToolWatch, payload,
};
use crate::runtime::permission::{PermissionRules, ToolAction};
use crate::runtime::stop::Halt;
use crate::runtime::tools::{
    FINISH, STRUCTURED_OUTPUT, ToolFault, ToolInput, ToolKind, ToolOutput, coerce_arguments,
};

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

    let output = ran.or_else(|fault| failure_of(agent, fault))?;
    Ok(record_result(agent, &call.id, &output)?)
}

/// Returns the result that tells the model of `fault`, unless that ends the run.
fn failure_of(agent: &Agent, fault: ToolFault) -> Result<ToolOutput, Halt> {
    match fault {
        ToolFault::Halt(halt) if halt.is_fatal => Err(halt),
        ToolFault::Error(error) | ToolFault::Halt(Halt { error, .. }) => {
            Ok(ToolOutput::failure(&agent.redact(error.to_string())))
        }
    }
}

async fn run_call(agent: &Agent, call: &ToolCall) -> Result<ToolOutput, ToolFault> {
    let offered_name = canonical_name(&call.name);
    let name = agent.parts().tools.full_name(offered_name);
    let mut rules = agent.rules();
    if name == STRUCTURED_OUTPUT {
        // It comes with the schema, whatever `--tools` or the agent's `tools:` lists.
        rules.limits.clear();
    }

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

/// A call's input, and what it would do.
struct Proposal {
    input: Value,
    tool: ToolInput,
    action: ToolAction,
}

impl Dispatch<'_> {
    async fn run(mut self) -> Result<ToolOutput, ToolFault> {
        let agent = self.agent;
        let mut input = self.call.input.clone();
        if !self.name.starts_with(MCP_PREFIX) && self.name != STRUCTURED_OUTPUT {
            coerce_arguments(&self.spec.input_schema, &mut input);
        }
        payload::make_path_absolute(self.name, &mut input, agent.parts().workspace.paths());
        let proposal = self.propose(input)?;
        // Ending a step is skillpm's own business, which no hook or rule has a say in.
        if self.name == FINISH {
            return execute(agent, &self.call.id, self.spec, proposal.tool).await;
        }

        let event = HookEvent::PreToolUse(self.for_hooks(&proposal.input, &proposal.action));
        let before = agent.fire(event).await.or_halt()?;
        let (mut output, feedback) = match self.approve(proposal, &before).await {
            Ok(approved) => {
                let action = approved.action.clone();
                let (output, mut feedback) = self.execute(approved).await?;
                // Nothing waits between here and the record, so parallel calls give a file once.
                feedback.extend(instructions_after(agent, &action));
                (output, feedback)
            }
            Err(fault) => (failure_of(agent, fault)?, Vec::new()),
        };

        for text in before.context.into_iter().chain(feedback) {
            output.follow_with(text);
        }
        Ok(output)
    }

    fn propose(&self, input: Value) -> Result<Proposal, ToolFault> {
        let tool = ToolInput::parse(self.spec, &input)?;
        Ok(Proposal {
            action: action_of(self.agent, &tool)?,
            input,
            tool,
        })
    }

    /// Returns the call that may run, as the hooks `before` it and any that answer for the user have left it.
    async fn approve(
        &mut self,
        proposal: Proposal,
        before: &HookResponse,
    ) -> Result<Proposal, ToolFault> {
        let approver = &self.agent.parts().approver;
        let mut proposal = self.obey(proposal, before)?;
        let mut decision = before.decision.clone();

        // A hook that asks for the user is not answered by another hook.
        if decision != HookDecision::Ask
            && approver.needs_user(&self.request(&proposal, "", &decision))
        {
            let call = self.for_hooks(&proposal.input, &proposal.action);
            let answer = self
                .agent
                .fire(HookEvent::PermissionRequest(call))
                .await
                .or_halt()?;
            proposal = self.obey(proposal, &answer)?;
            if answer.decision == HookDecision::Allow {
                // It has answered the question that an ask rule calls for. Denials and protected files still hold.
                self.rules.ask.clear();
                decision = HookDecision::Allow;
            }
        }

        let details = proposal
            .tool
            .diff()
            .unwrap_or_else(|| proposal.input.to_string());
        if let Err(reason) = approver
            .approve(self.request(&proposal, &details, &decision))
            .await
        {
            let advice = approval::what_is_allowed(&self.rules, &proposal.action);
            return Err(deny_with(self.agent, self.call, &reason, &advice));
        }
        Ok(proposal)
    }

    /// Returns `proposal` with the input that hooks gave in their `response`. Fails if they blocked it.
    fn obey(&self, proposal: Proposal, response: &HookResponse) -> Result<Proposal, ToolFault> {
        if let Some(given) = response.block_reason() {
            let mut reason = "a hook blocked it".to_owned();
            if !given.is_empty() {
                reason += &format!(": {given}");
            }
            return Err(deny(self.agent, self.call, &reason));
        }
        match &response.updated_input {
            Some(updated) => self.propose(updated.clone()),
            None => Ok(proposal),
        }
    }

    fn request<'a>(
        &'a self,
        proposal: &'a Proposal,
        details: &'a str,
        hook_decision: &'a HookDecision,
    ) -> ApprovalRequest<'a> {
        ApprovalRequest {
            asker: &self.agent.speaker().name,
            rules: &self.rules,
            tool: self.name,
            action: &proposal.action,
            input: &proposal.input,
            details,
            hook_decision,
        }
    }

    /// Runs the tool and the hooks after it. Returns its output as they left it, and what they say of it.
    async fn execute(&self, approved: Proposal) -> Result<(ToolOutput, Vec<String>), Halt> {
        let agent = self.agent;
        let Proposal {
            input,
            tool,
            action,
        } = approved;
        let mut watch = None;
        if agent.parts().hooks.listens_to(HookEventName::PostToolUse) {
            watch = Some(ToolWatch::begin(
                self.name,
                &input,
                agent.parts().workspace.paths(),
            ));
        }

        let started = Instant::now();
        let ran = execute(agent, &self.call.id, self.spec, tool).await;
        if let Err(ToolFault::Error(error)) = &ran
            && error.first().code == Code::PermissionDenied
        {
            agent.parts().approver.record_denial(self.call);
        }
        let mut output = ran.or_else(|fault| failure_of(agent, fault))?;
        let duration_ms = started.elapsed().as_millis();

        let call = self.for_hooks(&input, &action);
        let event = if output.is_error() {
            HookEvent::PostToolUseFailure {
                call,
                duration_ms,
                error: output.text(),
                is_interrupt: false,
            }
        } else if let Some(watch) = watch {
            let subagent = agent.transcript().state().spawned_by(&self.call.id);
            let tool_response = watch.response(output.text(), output.images(), subagent);
            HookEvent::PostToolUse {
                call,
                duration_ms,
                tool_response,
            }
        } else {
            return Ok((output, Vec::new()));
        };
        let event_name = event.name();
        let after = agent.fire(event).await;

        if let Some(response) = &after.updated_output {
            let text = payload::text_of_response(self.name, &input, response);
            output.replace_text(&agent.redact(text));
        }
        // The tool has run, so its result is recorded even if a hook now ends the run.
        if let Some(halt) = after.halt {
            record_result(agent, &self.call.id, &output)?;
            return Err(halt);
        }
        Ok((output, after.feedback(event_name)))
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
    deny_with(agent, call, reason, "")
}

/// Does as [`deny`], and gives the model `advice` too.
fn deny_with(agent: &Agent, call: &ToolCall, reason: &str, advice: &str) -> ToolFault {
    agent.parts().approver.record_denial(call);
    agent.parts().events.emit(Event::Denied {
        speaker: agent.speaker().clone(),
        tool_use_id: call.id.clone(),
        reason: reason.to_owned(),
    });

    let template = include_str!("prompts/denied.md");
    let message = fill(template, &[("reason", reason.trim_end_matches('.'))]);
    Error::new(
        Code::PermissionDenied,
        format!("{message}\n{advice}").trim_end(),
    )
    .into()
}
