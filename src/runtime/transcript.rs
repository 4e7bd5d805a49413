//! One agent's append-only transcript, and the state that its records add up to.
//!
//! A live run and a resumed one get their state the same way, by applying records, so they cannot differ.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::json;

use super::options::Input;
use super::record::{Active, Finish, FlowStart, Record, Start, StepEnd};
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::format;
use crate::base::text::fill;
use crate::model::message::{Call, Message, Role, text_block};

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
    pub(super) flow: Option<FlowState>,
}

/// The index of a flow that has not ended.
#[derive(Clone)]
pub(super) struct FlowState {
    pub(super) start: Arc<FlowStart>,
    pub(super) done: Vec<StepEnd>,
    /// The agents of the step that is under way.
    pub(super) under_way: Vec<String>,
}

impl State {
    fn apply(&mut self, record: Record) {
        match record {
            Record::Turn { input: Input::Continue, .. } => {}
            Record::Turn { input, .. } => (self.unsent, self.skills) = (Some(input), Vec::new()),
            Record::Message { message, .. } => {
                (self.unsent, self.finish) = (None, None);
                match Arc::make_mut(&mut self.messages).last_mut().filter(|last| last.role == message.role) {
                    Some(last) => last.content.extend(message.content),
                    None => Arc::make_mut(&mut self.messages).push(message),
                }
            }
            Record::ToolResult { tool_use_id, content, is_error, follows } => {
                let messages = Arc::make_mut(&mut self.messages);
                if messages.last().is_none_or(|last| last.role != Role::User) {
                    messages.push(Message { role: Role::User, content: Vec::new() });
                }
                let [.., asked, answer] = &mut messages[..] else { return };
                answer.content.push(json!({"type": "tool_result", "tool_use_id": tool_use_id, "content": content, "is_error": is_error}));
                answer.content.extend(follows.as_deref().map(text_block));
                // Results go in the order of their calls, and before any text.
                answer.content.sort_by_key(|block| {
                    asked
                        .blocks("tool_use")
                        .position(|call| call["id"] == block["tool_use_id"])
                        .unwrap_or(usize::MAX)
                });
            }
            Record::Skill(active) => self.skills.push(active),
            Record::Spawn { tool_use_id, agent_id, background } => {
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
                self.flow =
                    Some(FlowState { start: Arc::new(start), done: Vec::new(), under_way: Vec::new() });
            }
            Record::StepStart { agent_ids, .. } => {
                self.flow.iter_mut().for_each(|flow| flow.under_way.clone_from(&agent_ids))
            }
            Record::StepEnd(end) => {
                if let Some(flow) = &mut self.flow {
                    flow.under_way.clear();
                    flow.done.push(end);
                }
            }
            Record::FlowEnd => self.flow = None,
            Record::Start(_) | Record::Definition(_) | Record::End { .. } | Record::Unknown => {}
        }
    }

    /// The calls of the last reply that have no result.
    fn open_calls(&self) -> Vec<Call> {
        let (asked, answer) = match &self.messages[..] {
            [.., asked] if asked.role == Role::Assistant => (asked, None),
            [.., asked, answer] => (asked, Some(answer)),
            _ => return Vec::new(),
        };
        let is_open = |call: &Call| {
            answer.is_none_or(|answer| {
                !answer.blocks("tool_result").any(|result| result["tool_use_id"] == call.id)
            })
        };
        asked.calls().into_iter().filter(is_open).collect()
    }

    /// The text of the newest reply that has any.
    pub(super) fn last_text(&self) -> String {
        let replies = self.messages.iter().rev().filter(|message| message.role == Role::Assistant);
        replies.map(Message::text).find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// Whether the model has had the last word.
    pub(super) fn is_answered(&self) -> bool {
        self.messages.last().is_some_and(|last| last.role == Role::Assistant && last.calls().is_empty())
    }
}

pub(super) struct Transcript {
    pub(super) path: PathBuf,
    pub(super) start: Start,
    file: fs_err::File,
    state: Mutex<State>,
}

/// The whole records of a transcript, and how many bytes they take. A last line that was cut is left out.
pub(crate) fn read(path: &Path) -> Result<(Vec<Record>, usize)> {
    let bytes = fs_err::read(path)?;
    let (mut records, mut length) = (Vec::new(), 0);
    for (number, line) in
        bytes.split_inclusive(|byte| *byte == b'\n').take_while(|line| line.ends_with(b"\n")).enumerate()
    {
        if number == 0 {
            format::json::<format::Versioned>(line, &path.display())?.check(&path.display())?;
        }
        let damaged =
            |error| Error::caused(format!("line {} of `{}` is damaged", number + 1, path.display()), &error);
        records.push(serde_json::from_slice(line).map_err(damaged)?);
        length += line.len();
    }
    Ok((records, length))
}

impl Transcript {
    pub(super) fn create(path: PathBuf, start: Start) -> Result<Self> {
        let file = fs_err::File::create(&path)?;
        let transcript = Self { path, start: start.clone(), file, state: Mutex::default() };
        transcript.append(Record::Start(start.into())).map(|()| transcript)
    }

    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let (records, length) = read(&path)?;
        let Some(Record::Start(start)) = records.first().cloned() else {
            bail!("`{}` was cut off before anything was sent", path.display(); "start a new run");
        };
        let file = fs_err::OpenOptions::new().append(true).open(&path)?;
        file.set_len(length as u64)?;
        let mut state = State::default();
        records.into_iter().for_each(|record| state.apply(record));
        Ok(Self { path, start: *start, file, state: Mutex::new(state) })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    pub(super) fn append(&self, record: Record) -> Result<()> {
        let mut line = serde_json::to_vec(&record)
            .map_err(|error| Error::caused("cannot write the transcript", &error))?;
        line.push(b'\n');
        let mut state = self.state();
        (&self.file).write_all(&line)?;
        state.apply(record);
        Ok(())
    }

    pub(super) fn say(&self, role: Role, text: &str) -> Result<()> {
        self.append(Record::Message { message: Message::new(role, text), usage: None, model: None })
    }

    /// Answers each call that an interruption left open, without running it, as the API requires.
    pub(super) fn mend(&self) -> Result<()> {
        let hint =
            |agent_id: &String| fill(include_str!("prompts/agent-interrupted.md"), &[("id", agent_id)]);
        let (open, unreported) = {
            let state = self.state();
            (state.open_calls(), state.unreported.clone())
        };
        for call in open {
            let content = self
                .state()
                .spawned
                .get(&call.id)
                .map_or(include_str!("prompts/interrupted.md").trim_end().to_owned(), hint);
            self.append(Record::ToolResult { tool_use_id: call.id, content, is_error: true, follows: None })?;
        }
        for agent_id in unreported {
            self.say(Role::User, &hint(&agent_id))?;
            self.append(Record::Reported { agent_id })?;
        }
        Ok(())
    }
}
