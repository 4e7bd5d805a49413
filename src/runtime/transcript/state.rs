//! What the entries of a transcript add up to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::entry::TranscriptEntry;
use super::images;
use super::records::{ActiveSkill, Finish, FlowStart};
use crate::flow::{FlowProgress, StepEnd};
use crate::model::{Block, History, Message, Role, ToolCall, ToolResult, Usage};
use crate::runtime::options::Input;
use crate::runtime::stop::Stop;

/// One agent's conversation, and whatever it has under way.
///
/// Other modules only read it, through `Transcript::state`. Only an entry changes it.
#[derive(Default)]
pub(crate) struct AgentState {
    /// The conversation as it is sent. A request shares it, and holds no lock.
    pub(crate) messages: Arc<History>,
    /// The skills that it has taken up in this turn, the newest last.
    pub(crate) skills: Vec<ActiveSkill>,
    /// The paths of all the skills that it has taken up, in any turn.
    pub(crate) skill_paths: BTreeSet<String>,
    /// A turn that was asked for, and of which nothing has been sent yet.
    pub(crate) unsent: Option<Input>,
    /// How it ended its step, if it has had no message since.
    pub(crate) finish: Option<Finish>,
    /// The result that it gave to fit a schema, if it has had no message since.
    pub(crate) structured_output: Option<Value>,
    /// The flow that it runs, until the flow's result is in the conversation.
    pub(crate) flow: Option<FlowState>,
    /// The forked skill that the user named, until its result is in the conversation.
    pub(crate) fork: Option<ForkState>,
    /// The text of the message that opened this turn.
    pub(crate) task: String,
    /// The text of the newest reply, with that of the cut replies which it completes.
    pub(crate) last_reply: String,
    /// The same, but that a reply which only makes calls does not count.
    pub(crate) last_text: String,
    /// The text of each skill that it has taken up in any turn, the newest last.
    pub(crate) skill_texts: Vec<String>,
    /// The size of the conversation at the newest reply whose tokens were counted.
    pub(crate) measured: Option<MeasuredContext>,
    /// The text that the next reply completes.
    cut_text: String,
    /// Why the last turn ended, if it did.
    pub(crate) stop: Option<Stop>,
    /// The ids of the subagents that each call started, by the call's id.
    pub(super) spawned: BTreeMap<String, Vec<String>>,
    /// The ids of the background agents whose reports are still to come.
    pub(super) unreported: BTreeSet<String>,
}

/// A subagent that a tool call has started.
pub(crate) struct SpawnedAgent {
    pub(crate) id: String,
    /// Whether it works in the background, and has yet to report.
    pub(crate) is_at_work: bool,
}

/// How much of a model's context the start of a conversation took.
#[derive(Clone, Copy)]
pub(crate) struct MeasuredContext {
    /// How many messages that start has.
    pub(crate) messages: usize,
    pub(crate) tokens: u64,
}

/// A forked skill that is under way.
#[derive(Clone)]
pub(crate) struct ForkState {
    /// What the user typed.
    pub(crate) input: Input,
    /// The skill's agent, and then those beside it.
    pub(crate) agent_ids: Vec<String>,
}

/// A flow that is under way.
#[derive(Clone)]
pub(crate) struct FlowState {
    pub(crate) start: Arc<FlowStart>,
    /// The visits that have ended, the oldest first.
    pub(crate) done: Vec<StepEnd>,
    /// The ids of the agents of the visit that has begun, if one has.
    pub(crate) working: Vec<String>,
}

impl FlowState {
    /// Returns how far it has come.
    pub(crate) fn progress(&self) -> FlowProgress<'_> {
        FlowProgress {
            plan: &self.start.plan,
            done: &self.done,
        }
    }

    /// Returns the name of the file that holds the whole result of `done[index]`.
    pub(crate) fn result_file(&self, index: usize) -> String {
        format!("{:02}-step-{}.md", index + 1, self.done[index].step)
    }
}

impl AgentState {
    /// Takes in the next entry.
    pub(super) fn apply(&mut self, entry: TranscriptEntry) {
        match entry {
            TranscriptEntry::Turn { input, .. } => self.begin_turn(input),
            TranscriptEntry::Message { message, usage, .. } => {
                self.add_message(message);
                self.measure(usage.unwrap_or_default());
            }
            TranscriptEntry::Cut => self.cut_text.clone_from(&self.last_reply),
            TranscriptEntry::ReasoningRefused => {
                for message in Arc::make_mut(&mut self.messages).edit() {
                    message.drop_reasoning();
                }
            }
            TranscriptEntry::ToolResult {
                tool_use_id,
                content,
                images,
                is_error,
                follows,
            } => {
                let has_images = !images.is_empty();
                let result = ToolResult {
                    tool_use_id,
                    content,
                    images,
                    is_error,
                    unknown: Map::new(),
                };
                self.add_result(result, follows);
                // That walks the whole history, which is too slow to do for every result.
                if has_images {
                    images::drop_oldest(Arc::make_mut(&mut self.messages).edit());
                }
            }
            TranscriptEntry::ImagesRefused => {
                images::drop_refused(Arc::make_mut(&mut self.messages).edit());
            }
            TranscriptEntry::Compaction { summary, .. } => {
                let summary = Message::new(Role::User, &summary);
                self.messages = Arc::new(History::from(vec![summary]));
                self.measured = None;
            }
            TranscriptEntry::Skill(skill) => self.add_skill(skill),
            TranscriptEntry::End { stop, .. } => self.stop = Some(stop),

            TranscriptEntry::Spawn {
                tool_use_id,
                agent_id,
                background,
            } => self.add_subagent(tool_use_id, agent_id, background),
            TranscriptEntry::Reported { agent_id } => {
                self.unreported.remove(&agent_id);
            }

            TranscriptEntry::FlowStart(start) => self.begin_flow(start),
            TranscriptEntry::StepStart { agent_ids, .. } => {
                if let Some(flow) = &mut self.flow {
                    flow.working = agent_ids;
                }
            }
            TranscriptEntry::StepEnd(end) => {
                if let Some(flow) = &mut self.flow {
                    flow.working.clear();
                    flow.done.push(end);
                }
            }
            TranscriptEntry::Finish(finish) => self.finish = Some(finish),
            TranscriptEntry::StructuredOutput { value } => self.structured_output = Some(value),

            TranscriptEntry::Start(_)
            | TranscriptEntry::Definition(_)
            | TranscriptEntry::Tools { .. }
            | TranscriptEntry::Spend(_)
            | TranscriptEntry::Unknown => {}
        }
    }

    fn begin_turn(&mut self, input: Input) {
        self.stop = None;
        if input == Input::Continue {
            return;
        }

        self.unsent = Some(input);
        self.flow = None;
        self.fork = None;
        self.skills.clear();
        self.task.clear();
        self.last_text.clear();
        self.cut_text.clear();
    }

    fn add_skill(&mut self, mut skill: ActiveSkill) {
        if let Some(text) = skill.instructions.take() {
            self.skill_texts.retain(|earlier| *earlier != text);
            self.skill_texts.push(text);
        }
        self.skill_paths.extend(skill.path.clone());
        self.skills.push(skill);
    }

    fn add_subagent(&mut self, tool_use_id: Option<String>, agent_id: String, background: bool) {
        let Some(tool_use_id) = tool_use_id else {
            if let Some(input) = self.unsent.take() {
                let agent_ids = vec![agent_id];
                self.fork = Some(ForkState { input, agent_ids });
            } else if let Some(fork) = &mut self.fork {
                fork.agent_ids.push(agent_id);
            }
            return;
        };
        if background {
            self.unreported.insert(agent_id.clone());
        }
        self.spawned.entry(tool_use_id).or_default().push(agent_id);
    }

    fn measure(&mut self, usage: Usage) {
        if usage.input() > 0 {
            self.measured = Some(MeasuredContext {
                messages: self.messages.len(),
                tokens: usage.total(),
            });
        }
    }

    fn begin_flow(&mut self, start: FlowStart) {
        self.unsent = None;
        self.skill_paths.extend(start.skill.path.clone());
        self.flow = Some(FlowState {
            start: Arc::new(start),
            done: Vec::new(),
            working: Vec::new(),
        });
    }

    fn add_message(&mut self, message: Message) {
        self.unsent = None;
        self.finish = None;
        self.structured_output = None;

        let text = message.text_without_placeholder();
        match message.role {
            Role::Assistant => {
                // Some servers give the calls of every reply the same ids.
                for call in message.calls() {
                    self.spawned.remove(&call.id);
                }
                self.flow = None;
                self.fork = None;
                self.last_reply = std::mem::take(&mut self.cut_text) + &text;
                if !self.last_reply.is_empty() || message.calls().next().is_none() {
                    self.last_text.clone_from(&self.last_reply);
                }
            }
            Role::User if self.task.is_empty() => self.task = text,
            Role::User => {}
        }

        // The roles must alternate, so a message joins one of the same role before it.
        let messages = Arc::make_mut(&mut self.messages);
        match messages.split_last_mut() {
            Some((last, _)) if last.role == message.role => last.content.extend(message.content),
            _ => messages.push(message),
        }
    }

    fn add_result(&mut self, result: ToolResult, follows: Option<String>) {
        // If a flow was started by this call, the result is that flow's.
        self.flow
            .take_if(|flow| flow.start.tool_use_id.as_ref() == Some(&result.tool_use_id));

        let messages = Arc::make_mut(&mut self.messages);
        if messages.last().is_none_or(|last| last.role != Role::User) {
            messages.push(Message {
                role: Role::User,
                content: Vec::new(),
            });
        }
        let Some((answer, [.., reply])) = messages.split_last_mut() else {
            return;
        };
        answer.content.push(Block::ToolResult(result));
        answer.content.extend(follows.map(Block::text));

        // The API wants the results in the order of their calls, and before any text.
        let positions: HashMap<_, _> = reply.calls().map(|call| &call.id).zip(0..).collect();
        answer.content.sort_by_key(|block| {
            let result = block.as_result();
            let position = result.and_then(|result| positions.get(&result.tool_use_id));
            position.copied().unwrap_or(usize::MAX)
        });
    }

    /// Returns the calls of the last reply that have no result.
    pub(super) fn open_calls(&self) -> Vec<ToolCall> {
        match &self.messages[..] {
            [.., reply] if reply.role == Role::Assistant => reply.calls().cloned().collect(),
            [.., reply, answer] => {
                let mut calls: Vec<_> = reply.calls().cloned().collect();
                calls.retain(|call| answer.results().all(|result| result.tool_use_id != call.id));
                calls
            }
            _ => Vec::new(),
        }
    }

    /// Returns the first subagent that the call `call_id` has started, if it has started any.
    pub(crate) fn spawned_by(&self, call_id: &str) -> Option<SpawnedAgent> {
        let id = self.spawned.get(call_id)?.first()?;
        Some(SpawnedAgent {
            id: id.clone(),
            is_at_work: self.unreported.contains(id),
        })
    }

    /// Returns whether the conversation ends with a reply that calls no tool.
    pub(crate) fn is_answered(&self) -> bool {
        self.messages
            .last()
            .is_some_and(|last| last.role == Role::Assistant && last.calls().next().is_none())
    }
}
