//! Deciding whether a tool call may run, and remembering what the user has allowed.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use super::user::{User, UserQuery};
use crate::base::text::quoted;
use crate::model::ToolCall;
use crate::runtime::events::{Answer, Denial, Question};
use crate::runtime::hooks::HookDecision;
use crate::runtime::permission::{
    Advice, CallToJudge, PermissionMode, PermissionRule, PermissionRules, RuleVerdict, ToolAction,
};
use crate::runtime::workspace::Workspace;

const NO: &str = "no";

/// A tool call that an agent wants to make, and that no hook has blocked.
pub(crate) struct ApprovalRequest<'a> {
    /// The name of the agent.
    pub(crate) asker: &'a str,
    /// The rules that bind that agent.
    pub(crate) rules: &'a PermissionRules,
    pub(crate) tool: &'a str,
    pub(crate) action: &'a ToolAction,
    pub(crate) input: &'a Value,
    /// What to show the user: the change that it would make, or its input.
    pub(crate) details: &'a str,
    pub(crate) hook_decision: &'a HookDecision,
}

/// Approves or denies the tool calls of one session.
pub(crate) struct Approver {
    workspace: Arc<Workspace>,
    user: User,
    decisions: Mutex<Decisions>,
}

/// What has been decided so far.
#[derive(Default)]
struct Decisions {
    /// What the user has allowed for the rest of the session.
    always_allowed: Vec<PermissionRule>,
    /// The calls of this turn that were not allowed.
    denials: Vec<Denial>,
}

impl Approver {
    /// Returns an approver of calls in `workspace`, which asks `user` where the rules do not
    /// decide.
    pub(crate) fn new(workspace: Arc<Workspace>, user: User) -> Self {
        Self {
            workspace,
            user,
            decisions: Mutex::default(),
        }
    }

    /// Returns the user whom it asks.
    pub(crate) fn user(&self) -> &User {
        &self.user
    }

    /// Decides on a call, and asks the user if it must. The error is the reason for a denial.
    pub(crate) async fn approve(&self, request: ApprovalRequest<'_>) -> Result<(), String> {
        if let Some(decision) = self.decide_unasked(&request) {
            return decision;
        }

        let dialog = self.user.begin_dialog().await;
        // The answer to another agent's question may have settled it meanwhile.
        if let Some(decision) = self.decide_by_rules(&request) {
            return decision;
        }
        let similar =
            Advice::new(&self.rules_for(&request), &self.call_to_judge(&request)).similar_rules();
        let query = UserQuery {
            asker: request.asker,
            text: self.describe(&request),
            answers: answers(&similar),
            is_permission: true,
        };
        match dialog.ask(query).await.as_deref() {
            Some(Question::YES) => Ok(()),
            Some(Question::ALWAYS) => {
                self.decisions().always_allowed.extend(similar);
                Ok(())
            }
            None | Some(NO | "") => Err("the user said no".to_owned()),
            Some(words) => Err(format!("the user said no: {words}")),
        }
    }

    /// Returns what [`approve`](Self::approve) would, or `None` if that would ask the user.
    pub(crate) fn decide_unasked(&self, request: &ApprovalRequest) -> Option<Result<(), String>> {
        if let Some(decision) = self.decide_by_rules(request) {
            return Some(decision);
        }
        if !request.rules.mode.asks() {
            return Some(Err(self.refusal(request, "this mode never asks")));
        }
        if !self.user.is_present() {
            return Some(Err(self.refusal(request, "there is no terminal to ask at")));
        }
        None
    }

    /// Returns whether the rules and the hooks leave a call open, in a mode that asks.
    pub(crate) fn needs_user(&self, request: &ApprovalRequest) -> bool {
        request.rules.mode.asks() && self.decide_by_rules(request).is_none()
    }

    /// Notes for the turn's outcome that `call` was not allowed, whatever stopped it.
    pub(crate) fn record_denial(&self, call: &ToolCall) {
        self.decisions().denials.push(Denial {
            tool_name: call.name.clone(),
            tool_use_id: call.id.clone(),
            tool_input: call.input.clone(),
        });
    }

    /// Returns the calls that were denied since this was last called.
    pub(crate) fn take_denials(&self) -> Vec<Denial> {
        std::mem::take(&mut self.decisions().denials)
    }

    /// Returns what the rules and the hooks decide, or `None` if they leave it to the user.
    fn decide_by_rules(&self, request: &ApprovalRequest) -> Option<Result<(), String>> {
        let mut rules = self.rules_for(request);
        // A hook's approval overrides no denial. As in Claude Code, it counts even where an
        // administrator has fixed the allow rules: hooks have a managed setting of their own.
        if *request.hook_decision == HookDecision::Allow && rules.mode != PermissionMode::Plan {
            rules.mode = PermissionMode::BypassPermissions;
        }

        match rules.judge(&self.call_to_judge(request)) {
            RuleVerdict::Allow if *request.hook_decision == HookDecision::Ask => None,
            RuleVerdict::Allow => Some(Ok(())),
            RuleVerdict::Ask => None,
            RuleVerdict::Deny(reason) => Some(Err(reason)),
        }
    }

    /// Returns the agent's rules, with what the user has allowed for the session.
    fn rules_for(&self, request: &ApprovalRequest) -> PermissionRules {
        let mut rules = request.rules.clone();
        rules.grant(self.decisions().always_allowed.clone());
        rules
    }

    /// Returns the reason for denying a call that needs approval, where nobody is asked `because`.
    fn refusal(&self, request: &ApprovalRequest, because: &str) -> String {
        let mut reason = format!("it needs approval, and {because}");
        if *request.hook_decision == HookDecision::Ask {
            return format!("{reason}: a hook says to ask");
        }

        let rules = self.rules_for(request);
        let call = self.call_to_judge(request);
        let advice = Advice::new(&rules, &call);
        if let Some(cause) = advice.cause() {
            reason += &format!(": {cause}");
        }
        if let Some(flag) = advice.flag() {
            reason += &format!(" (`{flag}` would allow it)");
        }
        reason
    }

    fn call_to_judge<'a>(&'a self, request: &ApprovalRequest<'a>) -> CallToJudge<'a> {
        let paths = self.workspace.paths();
        CallToJudge::new(request.tool, request.action, request.input, paths)
    }

    /// Says on one line what the agent wants, with any details below.
    fn describe(&self, request: &ApprovalRequest) -> String {
        let details = request.details;
        match request.action {
            ToolAction::Shell(line) => format!("wants to run\n{line}"),
            ToolAction::Read(path) => format!("wants to read `{}`\n", self.workspace.show(path)),
            ToolAction::Write(path) => {
                format!("wants to change `{}`\n{details}", self.workspace.show(path))
            }
            ToolAction::Fetch(_)
            | ToolAction::Start(_)
            | ToolAction::Harmless
            | ToolAction::Unknown => format!("wants to use `{}`\n{details}", request.tool),
        }
    }

    fn decisions(&self) -> MutexGuard<'_, Decisions> {
        self.decisions.lock().expect("no holder panics")
    }
}

/// Returns the answers on offer for a call that the rules `similar` would allow from now on.
fn answers(similar: &[PermissionRule]) -> Vec<Answer> {
    let mut answers = vec![answer(Question::YES, "allow it once")];
    if !similar.is_empty() {
        let description = format!("allow {} for this session", quoted(similar));
        answers.push(answer(Question::ALWAYS, &description));
    }
    answers.push(answer(NO, "deny it"));
    answers
}

fn answer(label: &str, description: &str) -> Answer {
    Answer {
        label: label.to_owned(),
        description: description.to_owned(),
    }
}
