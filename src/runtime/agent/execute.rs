//! For each tool, what a call of it would do, and doing it. Nothing is checked here.

use serde_json::Value;

use super::callee::called_agent;
use super::instance::Agent;
use super::structured;
use crate::base::diagnostic::Result;
use crate::flow::match_outcome;
use crate::formats::definition::Namespace;
use crate::model::ToolSpec;
use crate::runtime::permission::ToolAction;
use crate::runtime::tools::{
    Search, ShellCaller, ToolFault, ToolInput, ToolOutput, is_image_name, read_image,
};
use crate::runtime::transcript::{Finish, TranscriptEntry};

/// Returns what `agent`'s call of `tool` would do, for rules to judge.
pub(super) fn action_of(agent: &Agent, tool: &ToolInput) -> Result<ToolAction> {
    let workspace = &agent.parts().workspace;
    Ok(match tool {
        ToolInput::Read(read) => ToolAction::Read(read.path(workspace)),
        ToolInput::Write(write) => ToolAction::Write(write.path(workspace)),
        ToolInput::Edit(edit) => ToolAction::Write(edit.path(workspace)),
        ToolInput::Glob(glob) => ToolAction::Read(glob.base(workspace)),
        ToolInput::Grep(grep) => ToolAction::Read(grep.base(workspace)),
        ToolInput::Bash(bash) => ToolAction::Shell(bash.command.clone()),
        ToolInput::WebFetch(fetch) => ToolAction::Fetch(fetch.host()?),
        ToolInput::Skill(input) => start_action(agent, Namespace::Skills, &input.skill),
        ToolInput::Agent(input) => {
            let called = called_agent(input, &agent.parts().session);
            start_action(agent, Namespace::Agents, &called)
        }
        ToolInput::TaskStop(_)
        | ToolInput::TodoWrite(_)
        | ToolInput::AskUserQuestion(_)
        | ToolInput::Finish(_)
        | ToolInput::StructuredOutput(_) => ToolAction::Harmless,
        ToolInput::Mcp(_) => ToolAction::Unknown,
    })
}

/// A rule may name a skill or an agent as it was called, or by what that name is bound to.
fn start_action(agent: &Agent, namespace: Namespace, called: &str) -> ToolAction {
    let resolution = agent.resolve(namespace, called);
    let mut names = vec![
        called.to_owned(),
        resolution.qualified(),
        resolution.name.clone(),
    ];
    if let Some(winner) = resolution.winner() {
        names.extend([winner.name.clone(), winner.qualified()]);
    }
    ToolAction::Start(names)
}

/// Runs `agent`'s call `call_id` of the tool that was offered as `spec`.
pub(super) async fn execute(
    agent: &Agent,
    call_id: &str,
    spec: &ToolSpec,
    tool: ToolInput,
) -> Result<ToolOutput, ToolFault> {
    let parts = agent.parts();
    let workspace = &parts.workspace;

    let text = match tool {
        ToolInput::Read(read) if is_image_name(&read.path(workspace)) => {
            let file = workspace.file_to_read(&read.path(workspace));
            return Ok(read_image(&file, workspace)?);
        }
        ToolInput::Read(read) => read.run(workspace, agent.seen_files())?,
        ToolInput::Write(write) => write.run(workspace, agent.seen_files())?,
        ToolInput::Edit(edit) => edit.run(workspace, agent.seen_files())?,
        ToolInput::Glob(glob) => glob.run(search_for(agent)).await?,
        ToolInput::Grep(grep) => grep.run(search_for(agent)).await?,
        ToolInput::Bash(bash) => bash.run(shell_for(agent)).await?,
        ToolInput::TaskStop(stop) => stop.run(agent.commands())?,
        ToolInput::WebFetch(fetch) => fetch.run(workspace).await?,
        ToolInput::TodoWrite(todos) => todos.run(),
        ToolInput::AskUserQuestion(questions) => {
            questions
                .run(parts.approver.user(), &agent.speaker().name)
                .await?
        }
        ToolInput::Skill(input) => {
            return agent.delegator().call_skill(agent, call_id, input).await;
        }
        ToolInput::Agent(input) => {
            return agent.delegator().call_agent(agent, call_id, input).await;
        }
        ToolInput::Finish(finish) => finish_step(agent, finish, spec)?,
        ToolInput::StructuredOutput(value) => {
            structured::accept(agent, value)?;
            "The result has been taken.".to_owned()
        }
        ToolInput::Mcp(input) => {
            workspace.settle_paths();
            let servers = parts.tools.servers();
            return Ok(servers
                .call(&spec.name, &input, workspace.redactor(), &parts.events)
                .await?);
        }
    };
    Ok(ToolOutput::success(&agent.redact(text)))
}

fn search_for(agent: &Agent) -> Search {
    Search::new(agent.parts().workspace.clone(), agent.rules())
}

fn shell_for(agent: &Agent) -> ShellCaller<'_> {
    ShellCaller {
        workspace: &agent.parts().workspace,
        background: agent.commands(),
        keeps_directory: agent.speaker().agent_id.is_none(),
    }
}

fn finish_step(agent: &Agent, mut finish: Finish, spec: &ToolSpec) -> Result<String> {
    // The stored spec is the only record of which outcomes this agent was offered.
    let listed = spec.input_schema["properties"]["outcome"]["enum"].as_array();
    let offered: Vec<_> = listed
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();

    finish.outcome = match_outcome(&offered, finish.outcome.as_deref())?;
    agent.transcript().append(TranscriptEntry::Finish(finish))?;
    Ok("The step has ended.".to_owned())
}
