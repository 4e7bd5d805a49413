//! The `Agent` tool: starting a subagent or continuing one, and bringing back its report.

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::text::{fill, quoted};
use crate::formats::definition::Namespace;
use crate::formats::effort::Effort;
use crate::model::{Redacted, Role};
use crate::runtime::agent::{self, Agent, AgentSpec, BackgroundReport, CONTINUE, Callee};
use crate::runtime::flow::FlowRunner;
use crate::runtime::permission::PermissionRule;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::tools::{AgentInput, ToolFault, ToolOutput};
use crate::runtime::transcript::TranscriptEntry;

/// A subagent with what it is to do.
struct Task {
    subagent: Agent,
    agent_id: String,
    prompt: String,
    is_background: bool,
}

/// Runs `caller`'s call `call_id` of the `Agent` tool.
pub(super) async fn call(
    caller: &Agent,
    call_id: &str,
    input: AgentInput,
) -> Result<ToolOutput, ToolFault> {
    if !input.isolation.is_empty() {
        let message =
            "`isolation` is not supported. Without it, the agent works in your own folder.";
        return Err(Error::new(Code::UnsupportedFeature, message).into());
    }

    let agent_id = agent_id_for(caller, &input)?;
    let Some(busy) = caller.parts().subagents.claim(&agent_id) else {
        let message = format!("The agent {agent_id} is still at work.");
        return Err(Error::new(Code::ToolFailed, message).into());
    };
    let task = if input.resume.is_empty() {
        new_task(caller, call_id, input, agent_id).await?
    } else {
        continued_task(caller, call_id, input)?
    };

    caller.transcript().append(TranscriptEntry::Spawn {
        tool_use_id: Some(call_id.to_owned()),
        agent_id: task.agent_id.clone(),
        background: task.is_background,
    })?;
    if !task.is_background {
        return Ok(task.run().await?);
    }

    let name = &task.subagent.speaker().name;
    let template = include_str!("prompts/background-started.md");
    let started = fill(template, &[("name", name), ("id", &task.agent_id)]);
    caller.background().spawn(async move {
        let _busy = busy;
        task.run_in_background().await
    });
    Ok(ToolOutput::success(&caller.redact(started)))
}

/// Returns the id of the subagent that `input` continues, or a new id.
fn agent_id_for(caller: &Agent, input: &AgentInput) -> Result<String> {
    let parts = caller.parts();
    let agent_id = &input.resume;
    if agent_id.is_empty() {
        return Ok(parts.ids.agent());
    }

    // The id is the model's text, and becomes part of a path.
    let is_plain = agent_id
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_plain || !parts.session.subagent_transcript(agent_id).exists() {
        bail!(
            Code::ToolFailed,
            "This session has no agent with the id `{agent_id}`."
        );
    }
    Ok(agent_id.clone())
}

async fn new_task(
    caller: &Agent,
    call_id: &str,
    input: AgentInput,
    agent_id: String,
) -> Result<Task, ToolFault> {
    let parts = caller.parts();
    let called = agent::called_agent(&input, &parts.session);
    let resolution = caller.resolve(Namespace::Agents, &called);
    let callee = Callee::of_model_call(&parts.linked, &called, &resolution)?;
    if caller.is_defined_by(&callee.definition) {
        let advice = fill(
            include_str!("prompts/self-delegation.md"),
            &[("name", &called)],
        );
        return Err(Error::new(Code::ToolFailed, advice).into());
    }

    check_has_tools(caller, &callee)?;

    let prompt = agent::first_prompt(&callee.definition, &input.prompt);
    let is_background = input.run_in_background || callee.definition.agent().is_background;
    let mut spec = AgentSpec {
        agent_id: Some(agent_id.clone()),
        callee: Some(callee),
        effort: Effort::named(&input.effort),
        ..AgentSpec::default()
    };
    if !input.model.trim().is_empty() {
        spec.model = Some(input.model);
    }

    Ok(Task {
        subagent: agent::start(caller.for_child(Some(call_id)), spec).await?,
        agent_id,
        prompt,
        is_background,
    })
}

/// An agent that is meant to have tools and has none would make its findings up.
fn check_has_tools(caller: &Agent, callee: &Callee) -> Result<()> {
    let listed = callee
        .definition
        .agent()
        .tools
        .as_deref()
        .unwrap_or_default();
    let toolbox = &caller.parts().tools;
    let rules = PermissionRule::grants(listed);
    if !listed.is_empty() && !rules.iter().any(|rule| toolbox.has_tool_for(rule)) {
        let name = &callee.used.called;
        let listed = quoted(listed);
        bail!(
            Code::ToolFailed,
            "`{name}` cannot work: none of its tools ({listed}) exists here."
        );
    }
    Ok(())
}

fn continued_task(caller: &Agent, call_id: &str, input: AgentInput) -> Result<Task, Halt> {
    let mut prompt = input.prompt;
    if prompt.trim().is_empty() {
        prompt = CONTINUE.to_owned();
    }
    Ok(Task {
        subagent: agent::reopen(caller.for_child(Some(call_id)), &input.resume)?,
        agent_id: input.resume,
        prompt,
        is_background: input.run_in_background,
    })
}

impl Task {
    /// Returns the subagent's report. Only a halt that ends the whole run is an error.
    async fn run(&self) -> Result<ToolOutput, Halt> {
        let halt = match run_subagent(&self.subagent, Some(&self.prompt)).await {
            Ok(text) => return Ok(ToolOutput::success(&self.report(&text))),
            Err(halt) if halt.is_fatal => return Err(halt),
            Err(halt) => halt,
        };

        let cause = halt.error.first().message();
        if halt.stop == Stop::Error {
            let name = &self.subagent.speaker().name;
            let message = format!("`{name}` failed, and its caller goes on: {cause}");
            let warning = Diagnostic::warning(Code::ModelFailed, message);
            self.subagent.parts().events.notify(warning);
        }

        let text = format!(
            "Stopped early ({}): {cause}.\n\n{}",
            halt.stop, halt.partial
        );
        // To stop at `maxTurns` is what its author asked for.
        if halt.stop == Stop::MaxTurns {
            Ok(ToolOutput::success(&self.report(&text)))
        } else {
            Ok(ToolOutput::failure(&self.report(&text)))
        }
    }

    async fn run_in_background(self) -> Result<BackgroundReport, Halt> {
        let output = self.run().await?;
        let template = include_str!("prompts/background-report.md");
        let name = &self.subagent.speaker().name;
        Ok(BackgroundReport {
            text: fill(template, &[("name", name), ("report", output.text())]),
            agent_id: self.agent_id,
        })
    }

    fn report(&self, text: &str) -> Redacted {
        let template = include_str!("prompts/report.md");
        let report = fill(template, &[("text", text), ("id", &self.agent_id)]);
        self.subagent.redact(report)
    }
}

/// Lets `subagent` finish what it was doing, gives it any new `prompt`, and returns its last words.
pub(crate) async fn run_subagent(subagent: &Agent, prompt: Option<&str>) -> Result<String, Halt> {
    FlowRunner::new(subagent).answer_open_call().await?;
    subagent.transcript().repair()?;
    if let Some(prompt) = prompt {
        subagent.transcript().say(Role::User, prompt)?;
    }
    agent::work_as_subagent(subagent, agent::run_to_end(subagent)).await
}
