//! What the records of a transcript add up to.
//!
//! A live run and a resumed one get their state the same way, by applying records, so they cannot differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::event::Stop;
use super::options::Input;
use super::record::{Active, Finish, FlowStart, Record};
use crate::flow::StepEnd;
use crate::model::message::{Call, Message, Role, result_block, text_block};

#[derive(Default)]
pub(super) struct State {
    pub(super) messages: Arc<Vec<Message>>,
    pub(super) skills: Vec<Active>,
    /// A turn that was asked for, and of which nothing has been sent yet.
    pub(super) unsent: Option<Input>,
    /// Subagents' ids, by the call that started them.
    pub(super) spawned: BTreeMap<String, String>,
    pub(super) unreported: BTreeSet<String>,
    pub(super) finish: Option<Finish>,
    /// A flow lasts until its result is in the conversation.
    pub(super) flow: Option<FlowState>,
    /// The same for a forked skill that the user named: what they typed, and its agent's id.
    pub(super) fork: Option<(Input, String)>,
    /// The message that opened this turn.
    pub(super) task: String,
    /// The text of this turn's newest reply that has any.
    pub(super) last_text: String,
    /// Why the last turn ended, if it did.
    pub(super) stop: Option<Stop>,
}

/// The index of a flow.
#[derive(Clone)]
pub(super) struct FlowState {
    pub(super) start: Arc<FlowStart>,
    pub(super) done: Vec<StepEnd>,
    /// The agents of the step that is under way.
    pub(super) under_way: Vec<String>,
}

impl State {
    pub(super) fn apply(&mut self, record: Record) {
        match record {
            Record::Turn {
                input: Input::Continue,
                ..
            } => self.stop = None,
            Record::Turn { input, .. } => {
                (self.unsent, self.flow, self.fork, self.stop) = (Some(input), None, None, None);
                self.skills.clear();
                self.task.clear();
                self.last_text.clear();
            }
            Record::Message { message, .. } => self.add_message(message),
            Record::ToolResult {
                tool_use_id,
                content,
                is_error,
                follows,
            } => {
                self.flow
                    .take_if(|flow| flow.start.tool_use_id.as_ref() == Some(&tool_use_id));
                self.add_result(
                    result_block(&tool_use_id, &content, is_error),
                    follows.as_deref(),
                );
            }
            Record::Skill(active) => self.skills.push(active),
            Record::Spawn {
                tool_use_id,
                agent_id,
                ..
            } if tool_use_id.is_empty() => {
                self.fork = self.unsent.take().map(|input| (input, agent_id));
            }
            Record::Spawn {
                tool_use_id,
                agent_id,
                background,
            } => {
                self.unreported.extend(background.then(|| agent_id.clone()));
                self.spawned.insert(tool_use_id, agent_id);
            }
            Record::Reported { agent_id } => drop(self.unreported.remove(&agent_id)),
            Record::Compaction { summary, .. } => {
                self.messages = Arc::new(vec![Message::new(Role::User, &summary)])
            }
            Record::Finish(finish) => self.finish = Some(finish),
            Record::FlowStart(start) => {
                self.unsent = None;
                self.flow = Some(FlowState {
                    start: Arc::new(start),
                    done: Vec::new(),
                    under_way: Vec::new(),
                });
            }
            Record::StepStart { agent_ids, .. } => self
                .flow
                .iter_mut()
                .for_each(|flow| flow.under_way.clone_from(&agent_ids)),
            Record::StepEnd(end) => {
                if let Some(flow) = &mut self.flow {
                    flow.under_way.clear();
                    flow.done.push(end);
                }
            }
            Record::End { stop, .. } => self.stop = Some(stop),
            Record::Start(_) | Record::Definition(_) | Record::Unknown => {}
        }
    }

    fn add_message(&mut self, message: Message) {
        (self.unsent, self.finish) = (None, None);
        let words = message.words();
        if message.role == Role::Assistant {
            (self.flow, self.fork) = (None, None);
            if !words.is_empty() {
                self.last_text = words;
            }
        } else if self.task.is_empty() {
            self.task = words;
        }
        let messages = Arc::make_mut(&mut self.messages);
        match messages.last_mut().filter(|last| last.role == message.role) {
            Some(last) => last.content.extend(message.content),
            None => messages.push(message),
        }
    }

    /// Results go in the order of their calls, and before any text.
    fn add_result(&mut self, result: serde_json::Value, follows: Option<&str>) {
        let messages = Arc::make_mut(&mut self.messages);
        if messages.last().is_none_or(|last| last.role != Role::User) {
            messages.push(Message {
                role: Role::User,
                content: Vec::new(),
            });
        }
        let [.., asked, answer] = &mut messages[..] else {
            return;
        };
        let order: HashMap<_, _> = asked
            .blocks("tool_use")
            .filter_map(|call| call["id"].as_str())
            .zip(0..)
            .collect();
        answer.content.push(result);
        answer.content.extend(follows.map(text_block));
        answer.content.sort_by_key(|block| {
            block["tool_use_id"]
                .as_str()
                .and_then(|id| order.get(id).copied())
                .unwrap_or(usize::MAX)
        });
    }

    /// The calls of the last reply that have no result.
    pub(super) fn open_calls(&self) -> Vec<Call> {
        let (asked, answer) = match &self.messages[..] {
            [.., asked] if asked.role == Role::Assistant => (asked, None),
            [.., asked, answer] => (asked, Some(answer)),
            _ => return Vec::new(),
        };
        let is_open = |call: &Call| {
            answer.is_none_or(|answer| {
                !answer
                    .blocks("tool_result")
                    .any(|result| result["tool_use_id"] == call.id)
            })
        };
        asked.calls().into_iter().filter(is_open).collect()
    }

    /// Whether the model has had the last word.
    pub(super) fn is_answered(&self) -> bool {
        self.messages
            .last()
            .is_some_and(|last| last.role == Role::Assistant && last.calls().is_empty())
    }
}
