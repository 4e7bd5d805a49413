//! What a caller can ask of a run.

use serde::{Deserialize, Serialize};

use super::permission::PermissionMode;
use super::result_schema::ResultSchema;
use crate::base::money::Usd;
use crate::model::{Redact, Redactor};
use crate::project::trust::OwnFiles;
use crate::sys::config::Sandboxing;

/// The limits and permissions of a session. The default approves nothing beyond reading the
/// project.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    pub(crate) model: Option<String>,
    /// The exact set of tools on offer, as rules.
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) allowed_tools: Vec<String>,
    pub(crate) disallowed_tools: Vec<String>,
    /// `None` leaves the mode to Claude Code's settings.
    pub(crate) mode: Option<PermissionMode>,
    pub(crate) sandbox: Option<Sandboxing>,
    pub(crate) max_turns: Option<u64>,
    /// The most requests of the main agent alone, unless its definition sets a limit.
    pub(crate) max_main_turns: Option<u64>,
    /// What is added to the main agent's system prompt.
    pub(crate) appended_prompt: Option<String>,
    pub(crate) max_tokens: Option<u64>,
    /// The most that the session may cost, in all its turns.
    pub(crate) max_budget: Option<Usd>,
    /// What the result of each turn must fit.
    pub(crate) result_schema: Option<ResultSchema>,
    /// Whether a target runs as a flow, even if none is declared for it.
    pub(crate) steps: bool,
    /// What the change is measured against. `None` leaves that to be found.
    pub(crate) base: Option<String>,
    /// Whether capabilities are used without the user's approval.
    pub(crate) trust: bool,
    /// Whether somebody answers questions.
    pub(crate) interactive: bool,
    /// Whether a flow that was interrupted is finished before a new input.
    pub(crate) finishes_flow: bool,
    /// Whether the user speaks again after each turn, so that background commands outlast it.
    pub(crate) is_conversation: bool,
    /// Whether its verdict decides the exit code, as with `--fail-on`.
    pub(crate) is_gate: bool,
    /// A session's id, or a beginning of one.
    pub(crate) resume: Option<String>,
    /// The packages to which the link is limited, if any. The project's servers are then left out.
    pub(crate) only: Vec<String>,
}

impl RunOptions {
    /// An alias or id, with an optional `anthropic/` or `openai/` prefix.
    #[must_use]
    pub fn model(self, model: impl Into<String>) -> Self {
        Self {
            model: Some(model.into()),
            ..self
        }
    }

    /// The exact set of tools on offer. Without `Agent`, the model cannot delegate.
    #[must_use]
    pub fn tools(self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            tools: Some(tools.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Approves the calls that match a rule, such as `Edit` or `Bash(git diff:*)`.
    #[must_use]
    pub fn allow(mut self, rule: impl Into<String>) -> Self {
        self.allowed_tools.push(rule.into());
        self
    }

    /// Denies the calls that match a rule, whatever else approves them.
    #[must_use]
    pub fn deny(mut self, rule: impl Into<String>) -> Self {
        self.disallowed_tools.push(rule.into());
        self
    }

    /// The most requests in one turn, of all agents together.
    #[must_use]
    pub fn max_turns(self, requests: u64) -> Self {
        Self {
            max_turns: Some(requests),
            ..self
        }
    }

    /// The most tokens in one turn, input and output, of all agents together. One that is read
    /// from the provider's cache counts as a tenth.
    #[must_use]
    pub fn max_tokens(self, tokens: u64) -> Self {
        Self {
            max_tokens: Some(tokens),
            ..self
        }
    }

    /// Runs a target's `Step N` sections one by one, even if no flow is declared for it.
    #[must_use]
    pub fn steps(self, steps: bool) -> Self {
        Self { steps, ..self }
    }

    /// Fails to start, rather than run `Bash` with no sandbox.
    #[must_use]
    pub fn require_sandbox(self) -> Self {
        Self {
            sandbox: Some(Sandboxing::Required),
            ..self
        }
    }

    /// Uses capabilities that the user has not approved, for this session only.
    #[must_use]
    pub fn trust(self, trust: bool) -> Self {
        Self { trust, ..self }
    }

    /// Promises to answer each [`Event::Question`](crate::Event::Question). Otherwise, what would
    /// ask is denied.
    #[must_use]
    pub fn interactive(self, interactive: bool) -> Self {
        Self {
            interactive,
            ..self
        }
    }

    /// Returns whether the project's own capabilities must have been shown to the user.
    pub(crate) fn own_files(&self) -> OwnFiles {
        if self.only.is_empty() {
            OwnFiles::Required
        } else {
            OwnFiles::Optional
        }
    }

    /// Goes on with an earlier session.
    #[must_use]
    pub fn resume(self, session_id: impl Into<String>) -> Self {
        Self {
            resume: Some(session_id.into()),
            ..self
        }
    }
}

/// What a turn starts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    /// The user's words. `/name arguments` calls a skill, if the user may.
    Prompt(String),
    /// A skill, command or agent, whatever its `user-invocable` says.
    Target {
        /// Bare, or as `package:name`.
        name: String,
        /// Its arguments, as one would type them.
        arguments: String,
    },
    /// Whatever was interrupted.
    Continue,
}

impl Input {
    /// Returns it as the user would type it in a conversation.
    pub(super) fn as_typed(&self) -> String {
        match self {
            Self::Target { .. } => format!("/{self}"),
            Self::Prompt(_) | Self::Continue => self.to_string(),
        }
    }
}

impl Redact for Input {
    fn redact_with(&mut self, redactor: &Redactor) {
        match self {
            Self::Prompt(text)
            | Self::Target {
                arguments: text, ..
            } => text.redact_with(redactor),
            Self::Continue => {}
        }
    }
}

impl std::fmt::Display for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Prompt(text) => f.write_str(text),
            Self::Target { name, arguments } => {
                f.write_str(format!("{name} {arguments}").trim_end())
            }
            Self::Continue => f.write_str("(continue)"),
        }
    }
}
