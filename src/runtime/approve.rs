//! Getting a tool call approved: by the rules, by a hook, or by the user.

use serde_json::Value;

use super::event::Question;
use super::permission::{self, Action, Mode, Rules, Verdict};
use super::shared::Shared;
use crate::base::text::quoted;

/// What to tell the user of a call, beyond its tool.
pub(super) struct Request<'a> {
    /// Its arguments, for the rules on parameters.
    pub(super) input: &'a Value,
    /// The change that it would make, or its arguments.
    pub(super) details: &'a str,
    /// A hook's say: `Some(true)` approves it, and `Some(false)` insists on asking.
    pub(super) hook_approves: Option<bool>,
}

impl Shared {
    /// `Err` is the reason for a denial.
    pub(super) async fn authorise(
        &self,
        asker: &str,
        rules: &Rules,
        tool: &str,
        action: &Action,
        request: Option<Request<'_>>,
    ) -> Result<(), String> {
        let hook_approves = request.as_ref().and_then(|request| request.hook_approves);
        let input = request
            .as_ref()
            .map_or(&Value::Null, |request| request.input);
        let judge = || {
            let mut rules = rules.clone();
            rules.grant(self.tally().always.iter().cloned());
            // A hook's approval is worth an allow rule and no more, so it overrides no denial.
            if hook_approves == Some(true) && rules.mode != Mode::Plan {
                rules.mode = Mode::BypassPermissions;
            }
            match rules.judge(tool, action, input, &self.path_policy) {
                Verdict::Allow if hook_approves == Some(false) => None,
                Verdict::Allow => Some(Ok(())),
                Verdict::Deny(reason) => Some(Err(reason)),
                Verdict::Ask => None,
            }
        };
        if let Some(settled) = judge() {
            return settled;
        }
        let _floor = self.floor.lock().await;
        // The answer to the question before this one may have settled it.
        if let Some(settled) = judge() {
            return settled;
        }
        let like = permission::rules_like(tool, action, &self.path_policy);
        let mut with_like = Rules {
            allow: Vec::new(),
            ..rules.clone()
        };
        with_like.grant(like.clone());
        let like = if with_like.judge(tool, action, input, &self.path_policy) == Verdict::Allow {
            like
        } else {
            Vec::new()
        };

        let (what, more) = match action {
            Action::Shell(line) => ("run".to_owned(), line.as_str()),
            Action::Read(path) => (format!("read `{}`", self.project.show(path)), ""),
            Action::Write(path) => (
                format!("change `{}`", self.project.show(path)),
                request.as_ref().map_or("", |request| request.details),
            ),
            _ => (
                format!("use `{tool}`"),
                request.as_ref().map_or("", |request| request.details),
            ),
        };
        let always = (!like.is_empty()).then(|| {
            (
                Question::ALWAYS.to_owned(),
                format!("allow {} for this session", quoted(&like)),
            )
        });
        let options = [(Question::YES.to_owned(), "allow it once".to_owned())]
            .into_iter()
            .chain(always)
            .chain([("no".to_owned(), "deny it".to_owned())]);
        match self
            .ask(
                asker,
                format!("wants to {what}\n{more}"),
                options.collect(),
                true,
            )
            .await
            .as_deref()
        {
            Some(Question::YES) => Ok(()),
            Some(Question::ALWAYS) => {
                self.tally().always.extend(like);
                Ok(())
            }
            None if !self.options.interactive => {
                let flag = like.first().map(|rule| {
                    format!(
                        " (`--allowed-tools {}` would allow it)",
                        crate::base::text::shell_word(&rule.to_string())
                    )
                });
                Err(format!(
                    "it needs approval, and there is no terminal to ask at{}",
                    flag.unwrap_or_default()
                ))
            }
            None | Some("no" | "") => Err("the user said no".to_owned()),
            Some(words) => Err(format!("the user said no: {words}")),
        }
    }
}
