//! Hooks as a plugin, a skill or a settings file declares them.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};

/// The command of the hook that skillpm generates for Claude Code. It is silent where skillpm is
/// absent, or is the unrelated npm tool of that name, since the installed files still bind.
pub(crate) const LINK_HOOK_COMMAND: &str =
    "command -v skillpm >/dev/null 2>&1 && skillpm hook || true";

/// One handler of one event.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Hook {
    /// The event's name as written, such as `PreToolUse`.
    #[serde(skip)]
    pub(crate) event: String,
    /// Which tools or agents it is for. Empty means all.
    #[serde(skip)]
    pub(crate) matcher: String,
    /// `command`, or a kind that only Claude Code runs, such as `prompt`.
    #[serde(rename = "type")]
    pub(crate) kind: String,
    /// The shell command, or for another kind the prompt or URL.
    #[serde(alias = "prompt", alias = "url")]
    pub(crate) command: String,
    /// If these are given, `command` is a program to run with them, and no shell is used.
    pub(crate) args: Option<Vec<String>>,
    /// The time limit, in seconds.
    pub(crate) timeout: Option<f64>,
    /// A permission rule that the tool call must match.
    #[serde(rename = "if")]
    pub(crate) condition: Option<String>,
    /// Whether it asks not to be waited for.
    #[serde(rename = "async")]
    is_async: bool,
    /// `block` makes a failure of the hook block the action.
    #[serde(rename = "onFailure")]
    pub(crate) on_failure: Option<String>,
    /// All its keys as they are written, known to us or not.
    #[serde(skip)]
    pub(crate) settings: Map<String, Value>,
}

impl Hook {
    /// Reads `handler`, which is one item of the list of hooks in `group`.
    fn read(event: &str, group: &Value, handler: &Value) -> Result<Self> {
        let mut settings = handler.as_object().cloned().unwrap_or_default();
        for (key, value) in group.as_object().into_iter().flatten() {
            if !["hooks", "matcher", "description"].contains(&key.as_str()) {
                settings.insert(format!("group.{key}"), value.clone());
            }
        }

        let hook = Self::deserialize(handler).map_err(|error| {
            let what = format!("a `{event}` hook is not valid");
            Error::caused(Code::InvalidDefinition, what, &error)
        })?;

        Ok(Self {
            event: event.to_owned(),
            matcher: group["matcher"].as_str().unwrap_or_default().to_owned(),
            settings,
            ..hook
        })
    }

    /// Whether a run goes on without waiting for it.
    ///
    /// Only a client with a user at it can be woken by `asyncRewake`. `claude -p` waits for such a hook.
    pub(crate) fn is_detached(&self) -> bool {
        self.is_async && !self.has_flag("asyncRewake")
    }

    /// Whether it asks to be dropped once it has succeeded. That counts only in a skill.
    pub(crate) fn runs_once(&self) -> bool {
        self.has_flag("once")
    }

    /// Returns the shell that it asks for, if that is not bash.
    pub(crate) fn other_shell(&self) -> Option<&str> {
        let shell = self.settings.get("shell")?.as_str()?;
        if shell == "bash" { None } else { Some(shell) }
    }

    /// Whether it only asks skillpm which definition a name means, which a run knows by itself.
    pub(crate) fn is_link_hook(&self) -> bool {
        let is_shell_line = self.kind == "command" && self.args.is_none();
        is_shell_line && [LINK_HOOK_COMMAND, "skillpm hook"].contains(&self.command.trim())
    }

    fn has_flag(&self, key: &str) -> bool {
        self.settings.get(key).is_some_and(|value| *value == true)
    }
}

/// Reads `{EVENT: [{matcher, hooks: [HANDLER]}]}`, which may be under a `hooks` key.
pub(crate) fn hooks(value: &Value) -> Result<Vec<Hook>> {
    let mut all = Vec::new();
    for (event, groups) in events(value) {
        for group in groups.as_array().into_iter().flatten() {
            let Some(handlers) = group["hooks"].as_array() else {
                bail!(
                    Code::InvalidDefinition,
                    "a `{event}` entry has no list of `hooks`"
                )
            };
            for handler in handlers {
                all.push(Hook::read(event, group, handler)?);
            }
        }
    }
    Ok(all)
}

/// Reads the `hooks` of a settings file or of a definition, less skillpm's own.
///
/// Unlike [`hooks`], it fails on a part that has another shape, so that no guard is lost in silence.
pub(crate) fn own_hooks(value: &Value) -> Result<Vec<Hook>> {
    if !value.is_object() && !value.is_null() {
        bail!(Code::InvalidDefinition, "`hooks` is not a table of events");
    }
    if let Some((event, _)) = unread_keys(value).first() {
        bail!(Code::InvalidDefinition, "`{event}` is not a list");
    }

    let mut all = hooks(value)?;
    all.retain(|hook| !hook.is_link_hook());
    Ok(all)
}

/// Returns the keys and values of a file of hooks that [`hooks`] passes over, and a client might not.
pub(super) fn unread_keys(file: &Value) -> Vec<(&String, &Value)> {
    let mut unread = Vec::new();
    if file.get("hooks").is_some() {
        unread.extend(file.as_object().into_iter().flatten());
    }
    unread.extend(events(file).filter(|(_, groups)| !groups.is_array()));
    unread
        .retain(|(key, _)| !["hooks", "description", "$schema", "version"].contains(&key.as_str()));
    unread
}

/// Returns each event's name, with its groups of handlers.
fn events(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let by_event = value.get("hooks").unwrap_or(value);
    by_event.as_object().into_iter().flatten()
}
