//! A definition's frontmatter as typed settings. No other code turns a field's value into a meaning.

use serde_json::Value;

use super::field::{Field, ValueType};
use super::frontmatter::{Frontmatter, KeyValue};
use super::value;
use crate::formats::effort::Effort;
use crate::formats::tool::ToolRule;

/// The agent that a skill with `context: fork` runs in, if it names none.
const DEFAULT_FORK_AGENT: &str = "general-purpose";

/// All that a file's frontmatter sets, whichever kind of definition the file is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DefinitionSettings {
    pub(crate) name: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) when_to_use: Option<String>,
    /// A model's alias or id, or `inherit`.
    pub(crate) model: Option<String>,
    pub(crate) effort: Option<Effort>,
    pub(crate) agent: AgentSettings,
    pub(crate) skill: SkillSettings,
    /// The fields whose values could not be read. Each has its default above.
    pub(super) invalid: Vec<InvalidValue>,
}

/// The settings that only an agent has.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct AgentSettings {
    /// The tool rules that the agent is limited to, as written. `None` is no limit.
    pub(crate) tools: Option<Vec<String>>,
    /// The tool rules that are taken away from it, as written.
    pub(crate) disallowed_tools: Vec<String>,
    /// The names of the skills that it starts with.
    pub(crate) skills: Vec<String>,
    /// How many requests it may make.
    pub(crate) max_turns: Option<u32>,
    /// Text that goes before its first prompt.
    pub(crate) initial_prompt: Option<String>,
    /// Whether it runs in the background even if its caller does not ask for that.
    pub(crate) is_background: bool,
    /// Whether, as a subagent, it starts without the user's and the project's instruction files.
    pub(crate) omits_claude_md: bool,
}

/// The settings that only a skill or a command has.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SkillSettings {
    /// The tool rules that the skill grants, as written. They may hold variables.
    pub(crate) allowed_tools: Vec<String>,
    /// The tool rules that are denied while it is in use, as written.
    pub(crate) disallowed_tools: Vec<String>,
    /// The agent that it runs in, if it has `context: fork`.
    pub(crate) fork_agent: Option<String>,
    /// The names of its positional arguments.
    pub(crate) arguments: Vec<String>,
    /// Whether `/name` is refused, by `user-invocable: false`.
    pub(crate) is_hidden_from_user: bool,
    /// Whether the model may not choose it, by `disable-model-invocation: true`.
    pub(crate) is_hidden_from_model: bool,
}

/// A field whose value is not of the field's type.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct InvalidValue {
    pub(super) field: Field,
    /// The line of the file that it is on, counted from 0.
    pub(super) line: usize,
    /// What the value should have been, as the end of a sentence.
    pub(super) expected: &'static str,
}

impl DefinitionSettings {
    /// Reads every field of `frontmatter` that skillpm acts on.
    pub(super) fn read(frontmatter: &Frontmatter) -> Self {
        let mut settings = Self::default();
        for field in Field::all() {
            if let Some(entry) = frontmatter.get(field) {
                settings.invalid.extend(InvalidValue::find(field, entry));
                settings.set(field, &entry.value, frontmatter);
            }
        }
        settings
    }

    fn set(&mut self, field: Field, written: &Value, frontmatter: &Frontmatter) {
        let Self { agent, skill, .. } = self;
        match field {
            Field::Name => self.name = value::text(written),
            Field::Description => self.description = value::text(written),
            Field::WhenToUse => self.when_to_use = value::text(written),
            Field::Model => self.model = value::text(written),
            Field::Effort => self.effort = effort(written),

            Field::Tools => agent.tools = tool_limit(written),
            Field::DisallowedTools => {
                agent.disallowed_tools = value::list(written);
                skill.disallowed_tools = value::list(written);
            }
            Field::Skills => agent.skills = value::names(written),
            Field::MaxTurns => agent.max_turns = value::count(written),
            Field::InitialPrompt => agent.initial_prompt = value::text(written),
            Field::Background => agent.is_background = value::flag(written) == Some(true),

            Field::OmitClaudeMd => agent.omits_claude_md = value::flag(written) == Some(true),
            Field::AllowedTools => skill.allowed_tools = value::list(written),
            Field::Context => skill.fork_agent = fork_agent(written, frontmatter),
            Field::Arguments => skill.arguments = value::list(written),
            Field::UserInvocable => skill.is_hidden_from_user = value::flag(written) == Some(false),
            Field::DisableModelInvocation => {
                skill.is_hidden_from_model = value::flag(written) == Some(true);
            }

            // `agent` is read with `context`, and means nothing without it.
            Field::Agent => {}
            // Only clients act on these.
            Field::Color
            | Field::Memory
            | Field::Isolation
            | Field::ArgumentHint
            | Field::Paths
            | Field::Hooks
            | Field::McpServers
            | Field::PermissionMode => {}
        }
    }
}

fn effort(level: &Value) -> Option<Effort> {
    Effort::named(&value::text(level)?)
}

fn tool_limit(tools: &Value) -> Option<Vec<String>> {
    let rules = value::list(tools);
    if rules.iter().any(|rule| rule == "*") {
        None
    } else {
        Some(rules)
    }
}

fn fork_agent(context: &Value, frontmatter: &Frontmatter) -> Option<String> {
    if !value::text(context)?.eq_ignore_ascii_case("fork") {
        return None;
    }
    let named = frontmatter
        .get(Field::Agent)
        .and_then(|entry| value::text(&entry.value));
    Some(named.unwrap_or_else(|| DEFAULT_FORK_AGENT.to_owned()))
}

impl InvalidValue {
    /// Checks `entry` against the type of `field`. A blank value is the same as none, and so is valid.
    fn find(field: Field, entry: &KeyValue) -> Option<Self> {
        let (is_valid, expected) = match field.value_type() {
            ValueType::Flag => (value::flag(&entry.value).is_some(), "`true` or `false`"),
            ValueType::Count => (value::count(&entry.value).is_some(), "a whole number"),
            // Claude Code also takes a number, though it sends none to the API.
            ValueType::Word if field == Field::Effort => (
                effort(&entry.value).is_some() || value::count(&entry.value).is_some(),
                "`low`, `medium`, `high`, `xhigh` or `max`",
            ),
            // Any value can be read as one of these.
            ValueType::Word | ValueType::Prose | ValueType::List | ValueType::Nested => {
                return None;
            }
        };
        if is_valid || value::text(&entry.value).is_none() {
            return None;
        }
        Some(Self {
            field,
            line: entry.line,
            expected,
        })
    }
}

impl AgentSettings {
    /// Returns the tool rules, as written, that this agent may use and the agent `old` could not.
    pub(crate) fn tools_gained_over(&self, old: &Self) -> Vec<String> {
        let mut gained = match (&self.tools, &old.tools) {
            (None, Some(_)) => return vec!["every tool".to_owned()],
            (None, None) => old.disallowed_tools.clone(),
            (Some(tools), _) => tools.clone(),
        };
        gained.retain(|rule| self.may_use(rule) && !old.may_use(rule));
        gained
    }

    fn may_use(&self, rule: &str) -> bool {
        let is_within_limit = self.tools.as_ref().is_none_or(|tools| covers(tools, rule));
        is_within_limit && !covers(&self.disallowed_tools, rule)
    }
}

/// Whether one of `rules` is sure to hold for all the calls that `wanted` is about.
fn covers(rules: &[String], wanted: &str) -> bool {
    if rules.iter().any(|rule| rule == wanted) {
        return true;
    }
    let Some(wanted) = ToolRule::parse_widest(wanted) else {
        return false;
    };
    ToolRule::grants(rules)
        .iter()
        .any(|rule| rule.covers(&wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(yaml: &str) -> DefinitionSettings {
        DefinitionSettings::read(&Frontmatter::parse(&format!("{yaml}\n"), 0))
    }

    fn gained(old: &str, new: &str) -> Vec<String> {
        read(new).agent.tools_gained_over(&read(old).agent)
    }

    #[test]
    fn a_turn_limit_is_read_in_any_spelling_of_a_whole_number() {
        for written in ["2", "2.0", "\"2\"", "+2", "2 # enough", "2.0 # enough"] {
            let settings = read(&format!("maxTurns: {written}"));
            assert_eq!(settings.agent.max_turns, Some(2), "{written}");
            assert_eq!(settings.invalid, [], "{written}");
        }
    }

    #[test]
    fn a_value_of_the_wrong_type_is_reported() {
        for (yaml, field) in [
            ("maxTurns: 2.5", Field::MaxTurns),
            ("maxTurns: -1", Field::MaxTurns),
            ("maxTurns: few", Field::MaxTurns),
            ("maxTurns: NaN", Field::MaxTurns),
            ("max-turns: 99999999999", Field::MaxTurns),
            ("background: 1", Field::Background),
            ("user-invocable: never", Field::UserInvocable),
            (
                "disable-model-invocation: ture",
                Field::DisableModelInvocation,
            ),
        ] {
            let invalid = read(yaml).invalid;
            let fields: Vec<_> = invalid.iter().map(|invalid| invalid.field).collect();
            assert_eq!(fields, [field], "{yaml}");
        }
    }

    #[test]
    fn a_blank_value_is_the_same_as_none() {
        assert_eq!(read("maxTurns:\nbackground:"), read(""));
    }

    #[test]
    fn an_empty_tool_list_is_a_limit_and_an_absent_one_is_not() {
        assert_eq!(read("tools:").agent.tools, Some(Vec::new()));
        assert_eq!(read("name: a").agent.tools, None);
    }

    #[test]
    fn another_spelling_of_the_same_tools_is_no_gain() {
        for (old, new) in [
            ("tools: Task", "tools: Agent"),
            ("tools: Agent", "tools: Task"),
            ("tools: Task", "tools: Agent(reviewer)"),
            ("tools: Bash(*)", "tools: Bash"),
            ("disallowedTools: Task", "disallowedTools: Agent"),
        ] {
            assert_eq!(gained(old, new), [""; 0], "{old} -> {new}");
        }
    }

    #[test]
    fn a_tool_that_some_client_would_newly_offer_is_a_gain() {
        for (old, new, gain) in [
            ("tools: Read", "tools: Read, Task", "Task"),
            ("tools: Task(reviewer)", "tools: Agent", "Agent"),
            ("tools: Read", "name: a", "every tool"),
            ("disallowedTools: Bash", "tools: Bash(ls)", "Bash(ls)"),
            ("tools: NotebookRead", "tools: Read", "Read"),
            (
                "disallowedTools: Edit",
                "disallowedTools: MultiEdit",
                "Edit",
            ),
            ("disallowedTools: Bash", "disallowedTools: bash", "Bash"),
        ] {
            assert_eq!(gained(old, new), [gain], "{old} -> {new}");
        }
    }
}
