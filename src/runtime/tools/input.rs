//! The tools that a run has, and reading a call of one.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::files::{EditInput, ReadInput, WriteInput};
use super::search::{GlobInput, GrepInput};
use super::shell::{BashInput, TaskStopInput};
use super::user::{QuestionsInput, TodosInput};
use super::web::FetchInput;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::formats::tool::MCP_PREFIX;
use crate::model::ToolSpec;
use crate::runtime::transcript::Finish;

/// The name of the tool by which the agent of a flow's step ends that step.
pub(crate) const FINISH: &str = "Finish";

/// The name of the tool by which the main agent gives a result that must fit a schema.
pub(crate) const STRUCTURED_OUTPUT: &str = "StructuredOutput";

/// A call of one tool, with its input read. Each case has its tool's name, and the tools are
/// offered in this order.
#[derive(Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "name", content = "input")]
#[strum_discriminants(name(ToolKind))]
#[strum_discriminants(doc = "Which tool a [`ToolInput`] is for.")]
#[strum_discriminants(derive(VariantArray, strum::EnumString, strum::IntoStaticStr))]
pub(crate) enum ToolInput {
    Read(ReadInput),
    Write(WriteInput),
    Edit(EditInput),
    Glob(GlobInput),
    Grep(GrepInput),
    Bash(BashInput),
    TaskStop(TaskStopInput),
    WebFetch(FetchInput),
    TodoWrite(TodosInput),
    AskUserQuestion(QuestionsInput),
    Skill(SkillInput),
    Agent(AgentInput),
    Finish(Finish),
    #[serde(skip)]
    StructuredOutput(Value),
    /// Any tool of an MCP server, which reads the input itself.
    #[serde(skip)]
    Mcp(Value),
}

/// The input of `Skill`.
#[derive(Deserialize)]
pub(crate) struct SkillInput {
    pub(crate) skill: String,
    #[serde(default)]
    pub(crate) args: String,
}

/// The input of `Agent`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct AgentInput {
    pub(crate) prompt: String,
    pub(crate) subagent_type: String,
    pub(crate) model: String,
    pub(crate) effort: String,
    pub(crate) run_in_background: bool,
    /// It is not offered, but skills written for Claude Code ask for it.
    pub(crate) isolation: String,
    /// The id of a subagent to continue. It is empty for a new one.
    pub(crate) resume: String,
}

impl ToolInput {
    /// Reads the `input` of a call of the tool that was offered as `spec`.
    pub(crate) fn parse(spec: &ToolSpec, input: &Value) -> Result<Self> {
        let name = &spec.name;
        if name == STRUCTURED_OUTPUT {
            return Ok(Self::StructuredOutput(input.clone()));
        }
        // A step whose agent leaves out the outcome is asked for it, which does better than an
        // error.
        if name != FINISH
            && let Some(field) = missing_field(spec, input)
        {
            bail!(
                Code::ToolFailed,
                "Invalid arguments for {name}: `{field}` is required."
            );
        }
        if name.starts_with(MCP_PREFIX) {
            return Ok(Self::Mcp(input.clone()));
        }

        // Models send `null` for what they mean to leave out.
        let mut fields: Map<_, _> = input.as_object().cloned().unwrap_or_default();
        fields.retain(|_, value| !value.is_null());
        Self::deserialize(json!({"name": name, "input": fields})).map_err(|error| {
            Error::caused(
                Code::ToolFailed,
                format!("Invalid arguments for {name}"),
                &error,
            )
        })
    }

    /// Returns the change that it would make to a file, as the user is shown it for approval.
    pub(crate) fn diff(&self) -> Option<String> {
        match self {
            Self::Write(write) => Some(write.diff()),
            Self::Edit(edit) => Some(edit.diff()),
            Self::Read(_)
            | Self::Glob(_)
            | Self::Grep(_)
            | Self::Bash(_)
            | Self::TaskStop(_)
            | Self::WebFetch(_)
            | Self::TodoWrite(_)
            | Self::AskUserQuestion(_)
            | Self::Skill(_)
            | Self::Agent(_)
            | Self::Finish(_)
            | Self::StructuredOutput(_)
            | Self::Mcp(_) => None,
        }
    }
}

fn missing_field<'a>(spec: &'a ToolSpec, input: &Value) -> Option<&'a str> {
    let required = spec.input_schema["required"].as_array()?;
    let mut names = required.iter().filter_map(Value::as_str);
    names.find(|name| input.get(name).is_none())
}

/// What a file in `specs/` holds.
#[derive(Deserialize)]
struct SpecFile {
    description: String,
    input_schema: Value,
}

impl ToolKind {
    /// Returns the tools that are the same in every run, in the order in which they are offered.
    pub(crate) fn builtin() -> impl Iterator<Item = Self> {
        let all = Self::VARIANTS.iter().copied();
        all.filter(|kind| kind.spec_file().is_some())
    }

    /// Returns the name by which a model calls it.
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// Returns whether its calls may run beside their neighbours in one reply, which they may if
    /// they only read or delegate.
    pub(crate) fn runs_in_parallel(self) -> bool {
        match self {
            Self::Read | Self::Glob | Self::Grep | Self::Agent => true,
            Self::Write
            | Self::Edit
            | Self::Bash
            | Self::TaskStop
            | Self::WebFetch
            | Self::TodoWrite
            | Self::AskUserQuestion
            | Self::Skill
            | Self::Finish
            | Self::StructuredOutput
            | Self::Mcp => false,
        }
    }

    /// Returns how it is described to a model, unless that comes from a step, a schema or a server.
    pub(crate) fn spec(self) -> Option<ToolSpec> {
        let file: SpecFile = serde_json::from_str(self.spec_file()?).expect("a valid spec");
        Some(ToolSpec {
            name: self.name().to_owned(),
            description: file.description,
            input_schema: file.input_schema,
        })
    }

    fn spec_file(self) -> Option<&'static str> {
        Some(match self {
            Self::Read => include_str!("specs/read.json"),
            Self::Write => include_str!("specs/write.json"),
            Self::Edit => include_str!("specs/edit.json"),
            Self::Glob => include_str!("specs/glob.json"),
            Self::Grep => include_str!("specs/grep.json"),
            Self::Bash => include_str!("specs/bash.json"),
            Self::TaskStop => include_str!("specs/task-stop.json"),
            Self::WebFetch => include_str!("specs/web-fetch.json"),
            Self::TodoWrite => include_str!("specs/todo-write.json"),
            Self::AskUserQuestion => include_str!("specs/ask-user-question.json"),
            Self::Skill => include_str!("specs/skill.json"),
            Self::Agent => include_str!("specs/agent.json"),
            Self::Finish | Self::StructuredOutput | Self::Mcp => return None,
        })
    }
}
