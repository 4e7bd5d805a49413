//! The `Agent` tool: starting a subagent or continuing one, and bringing back its report.

use futures_util::future::try_join_all;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::text::{fill, quoted};
use crate::formats::definition::Namespace;
use crate::formats::effort::Effort;
use crate::link::BindingOutcome;
use crate::model::{Redacted, Role};
use crate::runtime::agent::{self, Agent, AgentSpec, BackgroundReport, BusyMark, CONTINUE, Callee};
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
    _busy: BusyMark,
}

/// All that one call of `Agent` sets to work.
struct Assignment {
    /// The agent that was called, and then those beside it.
    tasks: Vec<Task>,
    is_background: bool,
    /// What the caller is told if its name is an empty slot, which has only agents beside it.
    advice: Option<String>,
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

    let assignment = if input.resume.is_empty() {
        new_assignment(caller, call_id, &input).await?
    } else {
        Assignment {
            is_background: input.run_in_background,
            tasks: vec![continued_task(caller, call_id, input)?],
            advice: None,
        }
    };
    for task in &assignment.tasks {
        caller.transcript().append(TranscriptEntry::Spawn {
            tool_use_id: Some(call_id.to_owned()),
            agent_id: task.agent_id.clone(),
            background: assignment.is_background,
        })?;
    }

    let mut output = if assignment.is_background {
        start_in_background(caller, assignment.tasks)
    } else {
        run_together(caller, &assignment.tasks).await?
    };
    if let Some(advice) = assignment.advice {
        output.follow_with(advice);
    }
    Ok(output)
}

fn start_in_background(caller: &Agent, tasks: Vec<Task>) -> ToolOutput {
    let template = include_str!("prompts/background-started.md");
    let mut started = Vec::new();
    for task in tasks {
        let name = &task.subagent.speaker().name;
        started.push(fill(template, &[("name", name), ("id", &task.agent_id)]));
        caller.background().spawn(task.run_in_background());
    }
    ToolOutput::success(&caller.redact(started.join("\n\n")))
}

/// Runs `tasks` in parallel, and joins their reports. The call has failed if any of them has.
async fn run_together(caller: &Agent, tasks: &[Task]) -> Result<ToolOutput, Halt> {
    let work: Vec<_> = tasks.iter().map(Task::run).collect();
    let outputs = try_join_all(work).await?;

    let mut reports = Vec::new();
    for (task, output) in tasks.iter().zip(&outputs) {
        reports.push((task.subagent.speaker().name.as_str(), output.text()));
    }
    // Each is cut to size already. Cut again, the whole could lose one of them.
    let report = caller.redact(agent::joint_report(&reports));
    Ok(ToolOutput::uncut(
        &report,
        outputs.iter().any(ToolOutput::is_error),
    ))
}

async fn new_assignment(
    caller: &Agent,
    call_id: &str,
    input: &AgentInput,
) -> Result<Assignment, ToolFault> {
    let parts = caller.parts();
    let called = agent::called_agent(input, &parts.session);
    let resolution = caller.resolve(Namespace::Agents, &called);
    let mut callees = Callee::all_beside(&parts.linked, &called, &resolution)?;
    callees.retain(|callee| !caller.is_defined_by(&callee.definition));

    let mut advice = None;
    if matches!(resolution.outcome, BindingOutcome::Main) && !callees.is_empty() {
        advice = Some(agent::empty_slot_advice(&called));
    } else {
        let winner = Callee::of_model_call(parts, &called, &resolution)?;
        if caller.is_defined_by(&winner.definition) {
            let template = include_str!("prompts/self-delegation.md");
            return Err(Error::new(Code::ToolFailed, fill(template, &[("name", &called)])).into());
        }
        callees.insert(0, winner);
    }
    for callee in &callees {
        check_has_tools(caller, callee)?;
    }

    let is_background = input.run_in_background || callees[0].definition.agent().is_background;
    let mut tasks = Vec::new();
    for callee in callees {
        tasks.push(new_task(caller, call_id, input, callee).await?);
    }
    Ok(Assignment {
        tasks,
        is_background,
        advice,
    })
}

async fn new_task(
    caller: &Agent,
    call_id: &str,
    input: &AgentInput,
    callee: Callee,
) -> Result<Task, ToolFault> {
    let agent_id = caller.parts().ids.agent();
    let busy = claim(caller, &agent_id)?;
    let prompt = agent::first_prompt(&callee.definition, &input.prompt);
    let mut spec = AgentSpec {
        agent_id: Some(agent_id.clone()),
        callee: Some(callee),
        effort: Effort::named(&input.effort),
        ..AgentSpec::default()
    };
    if !input.model.trim().is_empty() {
        spec.model = Some(input.model.clone());
    }

    Ok(Task {
        subagent: agent::start(caller.for_child(Some(call_id)), spec).await?,
        agent_id,
        prompt,
        _busy: busy,
    })
}

fn claim(caller: &Agent, agent_id: &str) -> Result<BusyMark> {
    let Some(busy) = caller.parts().subagents.claim(agent_id) else {
        bail!(Code::ToolFailed, "The agent {agent_id} is still at work.");
    };
    Ok(busy)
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
        let name = &callee.used.name;
        let listed = quoted(listed);
        bail!(
            Code::ToolFailed,
            "`{name}` cannot work: none of its tools ({listed}) exists here."
        );
    }
    Ok(())
}

fn continued_task(caller: &Agent, call_id: &str, input: AgentInput) -> Result<Task, ToolFault> {
    // The id is the model's text, and becomes part of a path.
    let agent_id = input.resume;
    let is_plain = agent_id
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_plain
        || !caller
            .parts()
            .session
            .subagent_transcript(&agent_id)
            .exists()
    {
        let message = format!("This session has no agent with the id `{agent_id}`.");
        return Err(Error::new(Code::ToolFailed, message).into());
    }
    let busy = claim(caller, &agent_id)?;

    let mut prompt = input.prompt;
    if prompt.trim().is_empty() {
        prompt = CONTINUE.to_owned();
    }
    Ok(Task {
        subagent: agent::reopen(caller.for_child(Some(call_id)), &agent_id)?,
        agent_id,
        prompt,
        _busy: busy,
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
async fn run_subagent(subagent: &Agent, prompt: Option<&str>) -> Result<String, Halt> {
    FlowRunner::new(subagent).answer_open_call().await?;
    subagent.transcript().repair()?;
    if let Some(prompt) = prompt {
        subagent.transcript().say(Role::User, prompt)?;
    }
    agent::work_as_subagent(subagent, agent::run_to_end(subagent)).await
}

/// Lets each of `forks` finish the skill that it was given, in parallel, and joins their results.
pub(crate) async fn run_forks(forks: &[Agent]) -> Result<String, Halt> {
    let mut work = Vec::new();
    for fork in forks {
        work.push(run_subagent(fork, None));
    }
    let results = try_join_all(work).await?;

    let mut reports = Vec::new();
    for (fork, result) in forks.iter().zip(&results) {
        reports.push((fork.speaker().name.as_str(), result.as_str()));
    }
    Ok(agent::joint_report(&reports))
}
