//! A turn of the main agent: starting from an input, or taking up what was interrupted.

use serde_json::json;

use super::agent::Agent;
use super::event::{Halt, Stop};
use super::options::Input;
use super::plan::Target;
use super::skill::Invoked;
use super::subagent;
use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::formats::definition::Kind;
use crate::model::message::Role;

/// `input` as the user would type it.
fn typed(input: &Input) -> String {
    format!(
        "{}{input}",
        if matches!(input, Input::Target { .. }) {
            "/"
        } else {
            ""
        }
    )
}

impl Agent {
    /// `context` is what hooks have added.
    pub(super) async fn begin(
        &self,
        input: &Input,
        target: Option<Target>,
        mut context: Vec<String>,
    ) -> Result<String, Halt> {
        self.transcript.mend()?;
        let typed = typed(input);
        let submitted = self
            .hook("UserPromptSubmit", None, None, json!({"prompt": typed}))
            .await?;
        if let Some(reason) = submitted.block {
            return Err(Halt::fatal(
                Stop::Hook,
                Error::new(Code::Todo, format!("a hook blocked the prompt: {reason}")),
            ));
        }
        context.extend(submitted.context);
        let text = match target {
            None => typed,
            Some(agent) if agent.definition.kind == Kind::Agent => {
                subagent::first_prompt(&agent.definition, &agent.arguments)
            }
            Some(skill) => {
                self.shared.tally().context.clone_from(&context);
                match self
                    .invoke(&skill.called, &skill.resolution, &skill.arguments, None)
                    .await?
                {
                    Invoked::Text(text) => text,
                    Invoked::Done(result) => return self.relay(&typed, &result).await,
                }
            }
        };
        context.push(text);
        self.transcript.say(Role::User, &context.join("\n\n"))?;
        self.work().await
    }

    /// Makes the result of a fork or a flow this agent's own answer, so that the conversation can go on from it.
    async fn relay(&self, typed: &str, result: &str) -> Result<String, Halt> {
        self.transcript.say(Role::User, typed)?;
        self.transcript.say(Role::Assistant, result)?;
        self.work().await
    }

    /// Takes up whatever was interrupted.
    pub(super) async fn go_on(&self) -> Result<String, Halt> {
        self.answer_open_flow().await?;
        let (flow, fork) = {
            let state = self.transcript.state();
            (
                state.flow.as_ref().map(|flow| flow.start.clone()),
                state.fork.clone(),
            )
        };
        if let Some(flow) = flow {
            return self
                .relay(
                    &format!("/{} {}", flow.plan.skill, flow.arguments),
                    &self.run_flow().await?,
                )
                .await;
        }
        if let Some((input, agent_id)) = fork {
            return self
                .relay(
                    &typed(&input),
                    &self
                        .as_parent(None)
                        .reopen(Some(&agent_id))?
                        .perform(None)
                        .await?,
                )
                .await;
        }
        self.transcript.mend()?;
        if self.transcript.state().messages.is_empty() {
            self.transcript
                .say(Role::User, include_str!("prompts/continue.md"))?;
        }
        self.work().await
    }
}
