//! The `PreToolUse` hook's answer to one call of the `Agent` or `Skill` tool.

use serde_json::{Value, json};

use super::address::plugin_address;
use crate::base::diagnostic::Error;
use crate::base::name::{QualifiedName, Scope};
use crate::base::text::{fill, quoted};
use crate::formats::definition::{Definition, Home, Kind, Namespace};
use crate::link::{BindingOutcome, BindingRule, Linked, Resolution, report};

const ALSO: &str = include_str!("prompts/also.md");
const EMPTY_SLOT: &str = include_str!("../../link/prompts/empty-slot.md");
const LINK_FAILED: &str = include_str!("prompts/link-failed.md");
const MANAGED_ELSEWHERE: &str = include_str!("prompts/managed-elsewhere.md");
const SELF_CALL: &str = include_str!("prompts/self-call.md");
const UNRESOLVED: &str = include_str!("prompts/unresolved.md");

/// What should become of a call.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum CallDecision {
    /// It goes on as it is.
    Proceed,
    /// It goes to the definition that the client has under this name.
    Redirect(String),
    /// It goes to the definition `name`, and the model gets a `note` of others to start beside it.
    Accompany { name: String, note: String },
    /// It fails, and the model is told this.
    Deny(String),
}

impl CallDecision {
    /// The denial of a call for which no link could be made.
    pub(crate) fn link_failed(error: &Error) -> Self {
        Self::Deny(fill(LINK_FAILED, &[("error", &error.to_string())]))
    }
}

/// A call of the `Agent` or `Skill` tool that Claude Code is about to make.
pub(crate) struct ClientCall<'a> {
    pub(crate) namespace: Namespace,
    /// The agent or skill, as the model spelled it.
    pub(crate) name: &'a str,
    /// The agent that makes the call, unless that is the main one.
    caller: Option<&'a str>,
    input: &'a Value,
}

impl<'a> ClientCall<'a> {
    /// The call that the hook's input `event` is about, or `None` if it is about any other tool.
    pub(crate) fn parse(event: &'a Value) -> Option<Self> {
        let namespace = match event["tool_name"].as_str()? {
            "Agent" | "Task" => Namespace::Agents,
            "Skill" => Namespace::Skills,
            _ => return None,
        };
        let input = &event["tool_input"];
        let written = input[name_key(namespace)].as_str();
        let name = match namespace {
            Namespace::Agents => written.unwrap_or("general-purpose"),
            Namespace::Skills => written?,
        };
        Some(Self {
            namespace,
            name,
            caller: event["agent_type"].as_str(),
            input,
        })
    }

    /// Decides the call, whose name resolves to `resolution`.
    pub(crate) fn decide(&self, linked: &Linked, resolution: &Resolution) -> CallDecision {
        if let Some(problem) = report::broken_beside(linked, resolution).first() {
            return CallDecision::Deny(fill(UNRESOLVED, &[("problem", &problem.to_string())]));
        }
        let decision = self.decide_winner(linked, resolution);
        let Some(note) = self.note_of_those_beside(linked, resolution) else {
            return decision;
        };

        match decision {
            CallDecision::Proceed => CallDecision::Accompany {
                name: self.name.to_owned(),
                note,
            },
            CallDecision::Redirect(name) => CallDecision::Accompany { name, note },
            CallDecision::Deny(advice) if matches!(resolution.outcome, BindingOutcome::Main) => {
                CallDecision::Deny(format!("{advice}\n{note}"))
            }
            CallDecision::Deny(_) | CallDecision::Accompany { .. } => decision,
        }
    }

    /// A hook cannot start an agent, so it asks the model to start those beside the winner.
    fn note_of_those_beside(&self, linked: &Linked, resolution: &Resolution) -> Option<String> {
        let mut names = Vec::new();
        for agent in resolution.beside.iter().filter_map(Resolution::winner) {
            let name = agent.qualified();
            if self.caller != Some(&name) && linked.answers_to_own_name(agent) {
                names.push(name);
            }
        }
        if names.is_empty() {
            return None;
        }
        Some(fill(
            ALSO,
            &[("agents", &quoted(names)), ("name", &resolution.name)],
        ))
    }

    fn decide_winner(&self, linked: &Linked, resolution: &Resolution) -> CallDecision {
        // The client has plugins that skillpm did not install. Only a scope's override takes their
        // names.
        let is_taken = resolution.rule.is_override() && resolution.rule != BindingRule::Baseline;
        let is_foreign = self.names_unknown_plugin(linked, resolution) && !is_taken;

        match &resolution.outcome {
            BindingOutcome::Bound(_) | BindingOutcome::Broken(_) if is_foreign => {
                CallDecision::Proceed
            }
            BindingOutcome::Bound(winner) => self.send_to(linked, resolution, winner),
            BindingOutcome::Main => {
                CallDecision::Deny(fill(EMPTY_SLOT, &[("name", &resolution.name)]))
            }
            // The client may know the name from such a plugin.
            BindingOutcome::Unbound | BindingOutcome::Ambiguous(_) if !resolution.is_slot => {
                CallDecision::Proceed
            }
            BindingOutcome::Unbound | BindingOutcome::Ambiguous(_) | BindingOutcome::Broken(_) => {
                let subject = format!(
                    "the call is to the {} `{}`",
                    self.namespace, resolution.name
                );
                let problem = report::explain(linked, resolution, &subject).to_string();
                CallDecision::Deny(fill(UNRESOLVED, &[("problem", &problem)]))
            }
        }
    }

    /// What the hook prints for `decision`. It prints nothing to let a call go on.
    pub(crate) fn response(&self, decision: CallDecision) -> Option<Value> {
        let output = match decision {
            CallDecision::Proceed => return None,
            CallDecision::Redirect(name) => {
                json!({"hookEventName": "PreToolUse", "updatedInput": self.input_for(name)?})
            }
            CallDecision::Accompany { name, note } => json!({
                "hookEventName": "PreToolUse",
                "updatedInput": self.input_for(name)?,
                "additionalContext": note,
            }),
            CallDecision::Deny(reason) => json!({
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }),
        };
        Some(json!({"hookSpecificOutput": output}))
    }

    /// The same input, for a call of `name`.
    fn input_for(&self, name: String) -> Option<Value> {
        let mut input = self.input.as_object()?.clone();
        input.insert(name_key(self.namespace).to_owned(), name.into());
        Some(input.into())
    }

    /// Whether the call is to `PLUGIN:NAME`, and the link has no such package.
    fn names_unknown_plugin(&self, linked: &Linked, resolution: &Resolution) -> bool {
        let Some(prefix) = QualifiedName::parse(self.name.trim_start_matches('/')).package else {
            return false;
        };
        // The `git` of a nested command such as `git:sync` is part of its name, and no plugin's.
        linked.member(prefix).is_none() && QualifiedName::parse(&resolution.name).is_bare()
    }

    fn send_to(
        &self,
        linked: &Linked,
        resolution: &Resolution,
        winner: &Definition,
    ) -> CallDecision {
        // A discovered agent preloads the skill that calls its slot, and so would call itself.
        let is_self_call = winner.kind == Kind::Agent && self.caller == Some(&winner.name);
        if is_self_call && resolution.rule == BindingRule::Discovery {
            return CallDecision::Deny(fill(SELF_CALL, &[("name", &resolution.name)]));
        }
        if winner.scope == Scope::Managed && !is_loaded_by_client(winner) {
            let values = [("name", &*winner.name), ("path", &*winner.shown)];
            return CallDecision::Deny(fill(MANAGED_ELSEWHERE, &values));
        }

        let address = winner_address(linked, resolution, winner);
        if address == self.name {
            CallDecision::Proceed
        } else {
            CallDecision::Redirect(address)
        }
    }
}

/// The key of the tool's input that holds the name.
fn name_key(namespace: Namespace) -> &'static str {
    match namespace {
        Namespace::Agents => "subagent_type",
        Namespace::Skills => "skill",
    }
}

/// Whether the client loads the `managed` definition, as it does those in a `.claude` directory.
pub(super) fn is_loaded_by_client(managed: &Definition) -> bool {
    match &managed.home {
        Home::File(path) => path.iter().any(|part| part == ".claude"),
        Home::Package { .. } | Home::Builtin => false,
    }
}

/// The name under which the client has the text of `winner`.
///
/// Normally that is the winner's own name. It is the installed file `PACKAGE:NAME` in two cases:
/// the winner is patched, and only that file has the patch; or the winner is itself overridden, so
/// its own file now holds another definition. That file is of no use if the branch decides the
/// winner, since it was written for no branch.
pub(super) fn winner_address(
    linked: &Linked,
    resolution: &Resolution,
    winner: &Definition,
) -> String {
    let own_name = winner.qualified();
    let is_patched = !resolution.patches.is_empty();
    let is_overridden = winner.package().is_some() && !linked.answers_to_own_name(winner);

    if (is_patched || is_overridden) && !resolution.depends_on_branch {
        plugin_address(linked, resolution).unwrap_or(own_name)
    } else {
        own_name
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::Layer;
    use crate::link::fixtures::{link_project, manifest, own_agent, package};

    /// The decision on a call to the agent `name`, in a project with the manifest `settings`.
    fn decide(settings: &str, name: &str) -> CallDecision {
        let slots = "[slots.empty]\n[slots.optional]\nfallback = 'main'";
        let linked = link_project(Layer {
            manifest: manifest(settings),
            own: vec![own_agent(Scope::Project, "mine", "")],
            packages: vec![package(Scope::Project, "p", &["a", "b"], slots)],
            ..Layer::default()
        });
        let event = json!({"tool_name": "Agent", "tool_input": {"subagent_type": name}});
        let call = ClientCall::parse(&event).unwrap();
        call.decide(&linked, &linked.resolve(call.namespace, call.name, None))
    }

    #[test]
    fn a_call_goes_to_the_name_that_holds_its_winner() {
        let patched = "overrides.a = 'mine'\npatches.a.model = 'opus'";
        let chained = "overrides.a = 'b'\noverrides.b = 'mine'";
        for (settings, called, expected) in [
            ("", "a", "p:a"),
            ("overrides.a = 'mine'", "p:a", "mine"),
            ("overrides.a = 'mine'", "other:a", "mine"),
            ("overrides.a = 'b'", "a", "p:b"),
            (patched, "a", "p:a"),
            (chained, "a", "p:a"),
        ] {
            let expected = CallDecision::Redirect(expected.to_owned());
            assert_eq!(decide(settings, called), expected, "{settings}: {called}");
        }
    }

    #[test]
    fn a_call_that_the_client_can_resolve_is_left_alone() {
        for called in ["p:a", "mine", "unknown", "other:a", "other:mine"] {
            assert_eq!(decide("", called), CallDecision::Proceed, "{called}");
        }
    }

    #[test]
    fn a_call_that_nothing_can_answer_is_denied_with_the_reason() {
        for (settings, called, expected) in [
            ("", "p:optional", "Do its work yourself"),
            ("", "p:empty", "which nothing provides"),
            ("overrides.a = 'ghost'", "p:a", "an override names `ghost`"),
        ] {
            let CallDecision::Deny(reason) = decide(settings, called) else {
                panic!("the call to `{called}` was not denied");
            };
            assert!(reason.contains(expected), "{reason}");
        }
    }
}
