//! The tools, with Claude Code's names and inputs: reading a call, saying what it would do, and doing it.

mod files;
mod output;
mod search;
pub(super) mod shell;
mod user;
mod web;

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::output::Output;
use super::agent::Agent;
use super::event::Halt;
use super::permission::{Action, Rules};
use super::record::Finish;
use super::shared::Shared;
use super::skill::Invoked;
use super::subagent::Delegation;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::formats::definition::Namespace;
use crate::formats::tool::BuiltinTool;
use crate::model::message::ToolSpec;

/// Returns the names of the built-in tools that this runtime has.
pub(super) fn names() -> Vec<&'static str> {
    BuiltinTool::all()
        .filter(|tool| is_implemented(*tool))
        .map(BuiltinTool::name)
        .collect()
}

/// Whether `tool` has a case in [`Tool`] and an entry in `specs.json`.
fn is_implemented(tool: BuiltinTool) -> bool {
    match tool {
        BuiltinTool::Read
        | BuiltinTool::Write
        | BuiltinTool::Edit
        | BuiltinTool::Glob
        | BuiltinTool::Grep
        | BuiltinTool::Bash
        | BuiltinTool::WebFetch
        | BuiltinTool::TodoWrite
        | BuiltinTool::AskUserQuestion
        | BuiltinTool::Skill
        | BuiltinTool::Agent => true,
        BuiltinTool::WebSearch
        | BuiltinTool::MultiEdit
        | BuiltinTool::Ls
        | BuiltinTool::NotebookRead
        | BuiltinTool::SlashCommand => false,
    }
}

/// Only the agent of a flow's step has this one.
pub(super) const FINISH: &str = "Finish";
pub(super) const MAX_OUTPUT_BYTES: usize = 48 << 10;

static SPECS: LazyLock<Vec<ToolSpec>> =
    LazyLock::new(|| serde_json::from_str(include_str!("specs.json")).expect("valid specs"));

/// Why a call has no output: an error for the model to deal with, or an end to the work.
pub(super) enum Fault {
    Error(Error),
    Halt(Halt),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Halt> for Fault {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

#[derive(Deserialize)]
#[serde(tag = "name", content = "input")]
pub(super) enum Tool {
    Read(files::Read),
    Write(files::Write),
    Edit(files::Edit),
    Glob(search::Glob),
    Grep(search::Grep),
    Bash(shell::Bash),
    WebFetch(web::Fetch),
    TodoWrite(user::Todos),
    AskUserQuestion(user::Questions),
    Skill {
        skill: String,
        args: Option<String>,
    },
    Agent(Delegation),
    Finish(Finish),
    #[serde(skip)]
    Mcp(String, Value),
}

/// The tools that `rules` leave an agent.
pub(super) fn offered(shared: &Shared, rules: &Rules) -> Vec<ToolSpec> {
    let has_use = |spec: &&ToolSpec| {
        spec.name != "AskUserQuestion"
            || shared.options.interactive
            || shared.options.tools.is_some()
    };
    let own = SPECS.iter().filter(has_use).map(|spec| (&spec.name, spec));
    let mcp = shared
        .servers
        .get()
        .into_iter()
        .flat_map(|servers| servers.tools.values())
        .map(|tool| (&tool.full_name, &tool.spec));
    own.chain(mcp)
        .filter(|(name, _)| rules.offers(name))
        .map(|(_, spec)| spec.clone())
        .collect()
}

impl Tool {
    pub(super) fn parse(spec: &ToolSpec, input: &Value) -> Result<Self> {
        // Models send `null` for what they mean to leave out.
        let given: serde_json::Map<_, _> = input
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        let required = spec.input_schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        match required
            .into_iter()
            .find(|field| input.get(field).is_none())
        {
            Some(field) if spec.name != FINISH => {
                bail!(
                    Code::Todo,
                    "Invalid arguments for {}: `{field}` is required.",
                    spec.name
                )
            }
            _ if spec.name.starts_with("mcp__") => Ok(Self::Mcp(spec.name.clone(), input.clone())),
            _ => Self::deserialize(json!({"name": spec.name, "input": given})).map_err(|error| {
                Error::caused(
                    Code::Todo,
                    format!("Invalid arguments for {}", spec.name),
                    &error,
                )
            }),
        }
    }

    pub(super) fn action(&self, agent: &Agent) -> Result<Action> {
        let shared = &agent.shared;
        let names = |space, called: &str| {
            let resolution = shared.linked.resolve(space, called, agent.member());
            let of_winner = resolution
                .winner()
                .into_iter()
                .flat_map(|winner| [winner.name.clone(), winner.qualified()]);
            Action::Call(
                [
                    called.to_owned(),
                    resolution.qualified(),
                    resolution.name.clone(),
                ]
                .into_iter()
                .chain(of_winner)
                .collect(),
            )
        };
        Ok(match self {
            Self::Read(files::Read { file_path, .. }) => Action::Read(shared.place(file_path)),
            Self::Write(files::Write { file_path, .. })
            | Self::Edit(files::Edit { file_path, .. }) => Action::Write(shared.place(file_path)),
            Self::Glob(glob) => Action::Read(glob.base(shared).0),
            Self::Grep(grep) => Action::Read(grep.base(shared)),
            Self::Bash(bash) => Action::Shell(bash.command.clone()),
            Self::WebFetch(fetch) => Action::Fetch(
                fetch
                    .url()?
                    .host_str()
                    .unwrap_or_default()
                    .trim_end_matches('.')
                    .to_owned(),
            ),
            Self::Skill { skill, .. } => names(Namespace::Skills, skill),
            Self::Agent(request) => names(Namespace::Agents, &request.name(agent)),
            Self::TodoWrite(_) | Self::AskUserQuestion(_) | Self::Finish(_) => Action::Harmless,
            Self::Mcp(..) => Action::Foreign,
        })
    }

    /// What the user should see before approving it.
    pub(super) fn details(&self, input: &Value) -> String {
        let marked = |mark: char, text: &str| {
            text.lines()
                .map(|line| format!("{mark} {line}\n"))
                .collect::<String>()
        };
        match self {
            Self::Write(write) => marked('+', &write.content),
            Self::Edit(edit) => marked('-', &edit.old_string) + &marked('+', &edit.new_string),
            _ => input.to_string(),
        }
    }

    pub(super) async fn run(
        self,
        agent: &Agent,
        tool_use_id: &str,
        rules: &Rules,
    ) -> Result<Output, Fault> {
        let shared = &agent.shared;
        let text = match self {
            Self::Read(read) => read.run(shared)?,
            Self::Write(write) => write.run(shared)?,
            Self::Edit(edit) => edit.run(shared)?,
            Self::Glob(glob) => {
                search::off_thread(shared, rules, move |search| glob.run(search)).await?
            }
            Self::Grep(grep) => {
                search::off_thread(shared, rules, move |search| grep.run(search)).await?
            }
            Self::Bash(bash) => bash.run(shared).await?,
            Self::WebFetch(fetch) => {
                fetch
                    .run(&shared.project.settings, &shared.launcher.redactor)
                    .await?
            }
            Self::TodoWrite(todos) => todos.run(),
            Self::AskUserQuestion(questions) => questions.run(agent).await?,
            Self::Agent(request) => return agent.delegate(request, tool_use_id).await,
            Self::Skill { skill, args } => {
                return use_skill(agent, &skill, &args.unwrap_or_default(), tool_use_id).await;
            }
            Self::Finish(_) => String::new(),
            Self::Mcp(name, input) => {
                match shared
                    .servers
                    .get()
                    .and_then(|servers| Some((servers, servers.tools.get(&name)?)))
                {
                    Some((servers, tool)) => servers.call(tool, &input).await?,
                    None => {
                        return Err(Error::new(Code::Todo, "Its server is not connected.").into());
                    }
                }
            }
        };
        Ok(Output::new(&text, &shared.launcher.redactor))
    }
}

async fn use_skill(
    agent: &Agent,
    called: &str,
    arguments: &str,
    tool_use_id: &str,
) -> Result<Output, Fault> {
    let resolution = agent
        .shared
        .linked
        .resolve(Namespace::Skills, called, agent.member());
    if !agent.called(&resolution, called)?.is_listed() {
        return Err(Error::new(
            Code::Todo,
            format!("`{called}` has `disable-model-invocation`, so only the user can start it."),
        )
        .into());
    }
    let redactor = &agent.shared.launcher.redactor;
    Ok(
        match agent
            .invoke(called, &resolution, arguments, Some(tool_use_id))
            .await?
        {
            Invoked::Done(result) => Output::new(&result, redactor),
            Invoked::Text(text) => {
                let mut output = Output::new(&format!("The skill `{called}` follows."), redactor);
                output.follow_with(&text, redactor);
                output
            }
        },
    )
}

impl Shared {
    /// The file that a tool's `path` names.
    fn place(&self, path: &str) -> PathBuf {
        self.path_policy.place(&self.project.root, path)
    }
}

/// `text` cut to about `max` bytes, by leaving out its middle.
pub(super) fn capped(text: &str, max: usize) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let (head, tail) = (
        text.floor_char_boundary(max / 2),
        text.ceil_char_boundary(text.len() - max / 2),
    );
    format!(
        "{}\n[… truncated: {} bytes or more left out …]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
}
