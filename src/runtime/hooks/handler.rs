//! One hook that is ready to run: who declares it, and which events it is for.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::event::{HookContext, HookEvent, HookEventName};
use super::matcher::Matcher;
use super::response::HookLabel;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::digest::Digest;
use crate::base::name::Scope;
use crate::formats::definition::{Definition, Kind};
use crate::formats::package::Package;
use crate::formats::package::extension::Hook;
use crate::project::trust::digest_with_scripts;
use crate::runtime::permission::{CallToJudge, PathPolicy, PermissionRule};

/// As long as Claude Code waits. A slow guard that is cut off sooner lets the call through.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// As long as Claude Code lets a hook hold up its exit, unless the hook has a `timeout`.
pub(super) const EXIT_TIMEOUT: Duration = Duration::from_millis(1500);

/// Who declares a hook.
#[derive(Clone)]
pub(super) struct HookOwner {
    pub(super) scope: Scope,
    pub(super) package: Option<Arc<Package>>,
    /// The skill or agent that has it in its frontmatter. With no package either, it is a setting.
    pub(super) definition: Option<Arc<Definition>>,
}

impl HookOwner {
    /// Returns its name as it stands in a sentence.
    pub(super) fn label(&self) -> String {
        match (&self.definition, &self.package) {
            (Some(definition), _) => format!("`{}`", definition.qualified()),
            (None, Some(package)) => format!("`{}`", package.name),
            (None, None) => format!("Claude Code's {} settings", self.scope),
        }
    }

    /// Returns whether it is one of the repository's own files.
    pub(super) fn is_project(&self) -> bool {
        self.scope == Scope::Project && self.package.is_none()
    }

    fn kind(&self) -> Option<Kind> {
        Some(self.definition.as_ref()?.kind)
    }

    fn is_skill(&self) -> bool {
        matches!(self.kind(), Some(Kind::Skill | Kind::Command))
    }
}

/// One hook, with its matcher and its `if` compiled.
pub(super) struct Handler {
    pub(super) owner: HookOwner,
    pub(super) declared: Hook,
    event: HookEventName,
    matcher: Matcher,
    condition: Option<PermissionRule>,
    /// For a hook of the project, the digest of the scripts that it named when the run began.
    scripts: Option<Digest>,
    /// Whether it has `once`, and has succeeded.
    is_spent: AtomicBool,
}

impl Handler {
    /// Compiles `hook`, which is to run in `root`. The error says why it can never run.
    pub(super) fn new(
        owner: HookOwner,
        hook: Hook,
        event: HookEventName,
        root: &Path,
    ) -> Result<Self> {
        let condition = hook.condition.as_deref().map(PermissionRule::parse);
        let mut scripts = None;
        if owner.is_project() {
            scripts = Some(digest_with_scripts(&hook, root));
        }

        Ok(Self {
            matcher: Matcher::new(&hook.matcher)?,
            condition: condition.transpose()?,
            owner,
            declared: hook,
            event,
            scripts,
            is_spent: AtomicBool::new(false),
        })
    }

    /// Returns whether it may be for an event of this `name`, whatever else is known of the event.
    pub(super) fn listens_to(&self, name: HookEventName) -> bool {
        // An agent's `Stop` hook is for its own end, be it the main agent or a subagent.
        let is_own_end = self.owner.kind() == Some(Kind::Agent)
            && self.event == HookEventName::Stop
            && name == HookEventName::SubagentStop;
        self.event == name || is_own_end
    }

    /// Returns whether it is to run for `event`.
    pub(super) fn is_for(
        &self,
        event: &mut HookEvent,
        context: &HookContext,
        paths: &PathPolicy,
    ) -> bool {
        if !self.listens_to(event.name()) || self.is_spent.load(Ordering::Relaxed) {
            return false;
        }
        if let Some(definition) = &self.owner.definition
            && !context.definitions.contains(&definition.shown)
        {
            return false;
        }
        if event
            .subject()
            .is_some_and(|subject| !self.matcher.matches(subject))
        {
            return false;
        }

        match (&self.condition, event.tool_use()) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(rule), Some(call)) => {
                CallToJudge::new(call.tool_name, call.action, &call.tool_input, paths)
                    .is_caught_by(rule)
            }
        }
    }

    /// Returns whether running `other` does all that running this one would.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        self.owner.package.as_ref().map(|package| &package.name)
            == other.owner.package.as_ref().map(|package| &package.name)
            && self.owner.definition == other.owner.definition
            && self.declared.settings == other.declared.settings
    }

    /// Fails if a script that it names is not what the user approved.
    ///
    /// A hook runs outside the sandbox, and the model may have written the script inside it.
    pub(super) fn check_scripts(&self, root: &Path) -> Result<()> {
        if let Some(approved) = &self.scripts
            && *approved != digest_with_scripts(&self.declared, root)
        {
            bail!(
                Code::NotApproved,
                "a script that it names has changed since the run began, so it was not run"
            );
        }
        Ok(())
    }

    /// Notes that it has exited with status 0.
    pub(super) fn record_success(&self) {
        if self.declared.runs_once() && self.owner.is_skill() {
            self.is_spent.store(true, Ordering::Relaxed);
        }
    }

    /// Returns how messages name it.
    pub(super) fn label(&self) -> HookLabel {
        HookLabel {
            event: self.event,
            owner: self.owner.label(),
        }
    }

    /// Returns whether a failure of it blocks the action.
    pub(super) fn fails_closed(&self) -> bool {
        let asks_to = self.declared.on_failure.as_deref() == Some("block");
        asks_to && !self.declared.is_detached() && self.event.can_fail_closed()
    }

    /// Returns how long it may take.
    pub(super) fn timeout(&self) -> Duration {
        let declared = self
            .declared
            .timeout
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        if self.event == HookEventName::SessionEnd {
            return declared.unwrap_or(EXIT_TIMEOUT);
        }
        declared.unwrap_or(DEFAULT_TIMEOUT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_gets_the_time_that_claude_code_gives_it() {
        for (event, seconds, millis) in [
            (HookEventName::PreToolUse, None, 600_000),
            (HookEventName::PreToolUse, Some(2.5), 2500),
            (HookEventName::SessionEnd, None, 1500),
            (HookEventName::SessionEnd, Some(5.0), 5000),
        ] {
            let owner = HookOwner {
                scope: Scope::User,
                package: None,
                definition: None,
            };
            let hook = serde_json::from_value(serde_json::json!({"timeout": seconds})).unwrap();
            let handler = Handler::new(owner, hook, event, Path::new("/p")).unwrap();
            assert_eq!(handler.timeout().as_millis(), millis, "{event}");
        }
    }
}
