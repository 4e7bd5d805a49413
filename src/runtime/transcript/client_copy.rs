//! Copies of transcripts in Claude Code's format, for hooks that read the conversation.
//!
//! A copy is derived from its transcript whenever a hook is about to run, and is never read back.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value, json};
use uuid::Uuid;

use super::entry::TranscriptEntry;
use super::file::StoredTranscript;
use super::records::AgentStart;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::digest::Digest;
use crate::model::{Message, Model, Role, Usage};
use crate::sys::clock::Clock;

/// The directory of the copies, beside the transcripts.
const DIRECTORY: &str = "for-hooks";

/// The copies of one session's transcripts.
pub(crate) struct ClientCopies {
    clock: Clock,
    /// By the path of the transcript.
    copies: Mutex<BTreeMap<PathBuf, ClientCopy>>,
}

impl ClientCopies {
    /// Returns the copies of a session that has made none yet. `clock` dates their lines.
    pub(crate) fn new(clock: Clock) -> Self {
        Self {
            clock,
            copies: Mutex::default(),
        }
    }

    /// Brings the copy of `transcript` up to date, and returns its path.
    pub(crate) fn update(&self, transcript: &Path) -> Result<PathBuf> {
        let mut copies = self.copies.lock().expect("no holder panics");
        // A copy that fails halfway is not put back, and so is begun again the next time.
        let mut copy = match copies.remove(transcript) {
            Some(copy) => copy,
            None => ClientCopy::create(transcript)?,
        };
        copy.catch_up(transcript, self.clock.now())?;

        let path = copy.path.clone();
        copies.insert(transcript.to_owned(), copy);
        Ok(path)
    }
}

/// The copy of one agent's transcript.
struct ClientCopy {
    path: PathBuf,
    start: AgentStart,
    /// How many bytes of the transcript it has taken in.
    bytes_read: usize,
    /// How many lines it has.
    lines: usize,
}

impl ClientCopy {
    /// Makes an empty copy of `transcript`, under the name that Claude Code would give it.
    fn create(transcript: &Path) -> Result<Self> {
        let Some(start) = StoredTranscript::read(transcript)?.start().cloned() else {
            bail!(Code::Session, "`{}` is empty", transcript.display());
        };
        let mut directory = transcript.with_file_name(DIRECTORY);
        let mut name = start.session_id.clone();
        if let Some(agent_id) = &start.agent_id {
            directory = directory.join(&start.session_id).join("subagents");
            name = format!("agent-{agent_id}");
        }

        let path = directory.join(format!("{name}.jsonl"));
        fs_err::create_dir_all(&directory)?;
        fs_err::File::create(&path)?;
        Ok(Self {
            path,
            start,
            bytes_read: 0,
            lines: 0,
        })
    }

    fn catch_up(&mut self, transcript: &Path, time: jiff::Timestamp) -> Result<()> {
        let mut source = fs_err::File::open(transcript)?;
        source.seek(SeekFrom::Start(self.bytes_read as u64))?;
        let mut unread = Vec::new();
        source.read_to_end(&mut unread)?;

        let mut text = String::new();
        for line in unread.split_inclusive(|byte| *byte == b'\n') {
            let Ok(entry) = serde_json::from_slice(line) else {
                break;
            };
            for message in self.messages_of(entry) {
                text += &format!("{}\n", self.next_line(&message, time));
            }
            self.bytes_read += line.len();
        }

        let mut file = fs_err::OpenOptions::new().append(true).open(&self.path)?;
        Ok(file.write_all(text.as_bytes())?)
    }

    /// Returns what `entry` adds to the conversation, as messages of the Messages API.
    fn messages_of(&self, entry: TranscriptEntry) -> Vec<Value> {
        if let TranscriptEntry::Message {
            message,
            usage,
            model,
            ..
        } = &entry
        {
            return match message.role {
                Role::User => vec![user_message(message.text())],
                Role::Assistant => self.reply_by_block(message, *usage, model.as_ref()),
            };
        }
        if let TranscriptEntry::Compaction { summary, .. } = &entry {
            return vec![user_message(summary.as_str())];
        }
        let TranscriptEntry::ToolResult {
            tool_use_id,
            content,
            is_error,
            follows,
            ..
        } = entry
        else {
            return Vec::new();
        };

        let result = json!({
            "tool_use_id": tool_use_id,
            "type": "tool_result",
            "content": content,
            "is_error": is_error,
        });
        let mut messages = vec![user_message(vec![result])];
        if let Some(text) = follows {
            messages.push(user_message(json!([{"type": "text", "text": text}])));
        }
        messages
    }

    /// Claude Code writes each block of a reply on a line of its own, under the reply's id.
    fn reply_by_block(
        &self,
        reply: &Message,
        usage: Option<Usage>,
        model: Option<&Model>,
    ) -> Vec<Value> {
        let id = format!("msg_{}", self.id_of(self.lines).simple());
        let stop_reason = match reply.calls().next() {
            Some(_) => "tool_use",
            None => "end_turn",
        };

        let mut messages = Vec::new();
        for block in &reply.content {
            messages.push(json!({
                "id": id,
                "type": "message",
                "role": "assistant",
                "model": model.unwrap_or(&self.start.model).id,
                "content": [block],
                "stop_reason": stop_reason,
                "usage": usage.unwrap_or_default(),
            }));
        }
        messages
    }

    fn next_line(&mut self, message: &Value, time: jiff::Timestamp) -> Value {
        let parent = self
            .lines
            .checked_sub(1)
            .map(|index| self.id_of(index).to_string());
        let mut line = json!({
            "parentUuid": parent,
            "isSidechain": self.start.agent_id.is_some(),
            "type": message["role"],
            "message": message,
            "uuid": self.id_of(self.lines).to_string(),
            "timestamp": format!("{time:.3}"),
            "cwd": self.start.cwd.display().to_string(),
            "sessionId": self.start.session_id,
        });
        if let Some(agent_id) = &self.start.agent_id {
            line["agentId"] = agent_id.as_str().into();
        }

        self.lines += 1;
        line
    }

    /// Returns the id of the line at `index`, which is the same when the copy is made again.
    fn id_of(&self, index: usize) -> Uuid {
        let digest = Digest::of_parts([self.path.display().to_string(), index.to_string()]);
        Uuid::try_parse(&digest.hex()[..32]).expect("a digest is hexadecimal")
    }
}

fn user_message(content: impl Into<Value>) -> Value {
    json!({"role": "user", "content": content.into()})
}
