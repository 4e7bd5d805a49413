//! Reading one agent's transcript, and appending to it.

use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::entry::{TranscriptEntry, VERSION};
use super::records::AgentStart;
use super::state::AgentState;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::format;
use crate::base::text::fill;
use crate::model::{Message, Redact, Redacted, Redactor, Role, ToolSpec};
use crate::runtime::budget::Spend;
use crate::sys::fs;

/// How much of a file is read at a time.
const BUFFER_BYTES: usize = 64 << 10;

/// The entries that a transcript's file holds.
pub(crate) struct StoredTranscript {
    path: PathBuf,
    pub(super) entries: Vec<TranscriptEntry>,
    /// How many bytes of the file they take. Any more are a line that was cut off.
    length: usize,
}

impl StoredTranscript {
    /// Reads the file at `path`, up to its last whole line.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::read_lines(path, |_| true)
    }

    /// Reads the first entry and each turn's, and passes over most others unparsed.
    pub(super) fn read_turns(path: &Path) -> Result<Vec<TranscriptEntry>> {
        Ok(Self::read_lines(path, may_be_turn)?.entries)
    }

    /// Reads the first line, and each other that `is_wanted`.
    fn read_lines(path: &Path, is_wanted: impl Fn(&[u8]) -> bool) -> Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, fs_err::File::open(path)?);
        let mut line = Vec::new();
        let mut entries = Vec::new();
        let mut length = 0;

        for number in 1.. {
            line.clear();
            file.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                break;
            }
            length += line.len();
            if number == 1 {
                VERSION.json::<format::Versioned>(&line, &path.display())?;
            } else if !is_wanted(&line) {
                continue;
            }
            let entry = serde_json::from_slice(&line).map_err(|error| {
                let message = format!("line {number} of `{}` is damaged", path.display());
                Error::caused(Code::Session, message, &error)
            })?;
            entries.push(entry);
        }
        Ok(Self {
            path: path.to_owned(),
            entries,
            length,
        })
    }

    /// Returns whether the file at `path` has a whole entry, which starting afresh would erase.
    pub(crate) fn has_begun(path: &Path) -> Result<bool> {
        Ok(fs::read_bytes(path)?.is_some_and(|bytes| bytes.contains(&b'\n')))
    }

    /// Returns its first entry, or `None` if the file was cut off before that was written.
    pub(crate) fn start(&self) -> Option<&AgentStart> {
        match self.entries.first() {
            Some(TranscriptEntry::Start(start)) => Some(start),
            _ => None,
        }
    }

    /// Returns the cost of each request that it records.
    pub(super) fn spends(&self) -> impl Iterator<Item = Spend> {
        self.entries
            .iter()
            .filter_map(|entry| entry.spend(self.start()?))
    }
}

fn may_be_turn(line: &[u8]) -> bool {
    str::from_utf8(line).is_ok_and(|line| line.contains("\"turn\""))
}

/// The open transcript of an agent, with the state that its entries add up to.
///
/// Every entry is redacted before it is written or applied. So no key is stored, and none reaches
/// the conversation.
pub(crate) struct Transcript {
    path: PathBuf,
    start: AgentStart,
    file: fs_err::File,
    redactor: Redactor,
    state: Mutex<AgentState>,
}

impl Transcript {
    /// Begins a transcript at `path`, in the place of anything there.
    pub(crate) fn create(path: PathBuf, mut start: AgentStart, redactor: Redactor) -> Result<Self> {
        start.redact_with(&redactor);
        let transcript = Self {
            file: fs_err::File::create(&path)?,
            path,
            start: start.clone(),
            redactor,
            state: Mutex::default(),
        };
        transcript.append(TranscriptEntry::Start(Box::new(start)))?;
        Ok(transcript)
    }

    /// Opens a `stored` transcript to go on with it. A last line that was cut off is removed.
    ///
    /// It must have been read while its session was claimed, so that it has not grown since.
    pub(crate) fn open(stored: StoredTranscript, redactor: Redactor) -> Result<Self> {
        let path = stored.path.clone();
        let Some(mut start) = stored.start().cloned() else {
            bail!(Code::Session, "`{}` was cut off before anything was sent", path.display(); "start a new run");
        };
        let file = fs_err::OpenOptions::new().append(true).open(&path)?;
        file.set_len(stored.length as u64)?;

        let mut state = AgentState::default();
        for entry in stored.entries {
            if let TranscriptEntry::Tools { tools } = &entry {
                start.tools.clone_from(tools);
            }
            state.apply(entry);
        }
        Ok(Self {
            path,
            start,
            file,
            redactor,
            state: Mutex::new(state),
        })
    }

    /// Returns the path of its file.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Returns its first entry.
    pub(crate) fn start(&self) -> &AgentStart {
        &self.start
    }

    /// Returns the state as it is now. Nothing can be appended until this is dropped.
    pub(crate) fn state(&self) -> impl Deref<Target = AgentState> {
        self.lock_state()
    }

    /// Writes `entry` to the file, and then applies it to the state.
    pub(crate) fn append(&self, entry: TranscriptEntry) -> Result<()> {
        let entry = self.redactor.redact(entry);
        let mut state = self.lock_state();
        self.write(&entry)?;
        state.apply(entry.into_inner());
        Ok(())
    }

    /// Gives the agent other `tools` than it started with, now and whenever it is resumed.
    pub(crate) fn replace_tools(&mut self, mut tools: Vec<ToolSpec>) -> Result<()> {
        tools.redact_with(&self.redactor);
        self.start.tools.clone_from(&tools);
        self.append(TranscriptEntry::Tools { tools })
    }

    /// Appends a message of plain text, which no model wrote.
    pub(crate) fn say(&self, role: Role, text: &str) -> Result<()> {
        self.append(TranscriptEntry::Message {
            message: Message::new(role, text),
            usage: None,
            model: None,
            cost_usd: None,
        })
    }

    /// Closes what an interruption left open, so that the conversation can be sent again.
    ///
    /// Each call that has no result gets one that says so, and is not run. The model is told how to
    /// continue each subagent that had not reported.
    pub(crate) fn repair(&self) -> Result<()> {
        let open_calls = self.state().open_calls();
        for call in open_calls {
            let content = match self.state().spawned.get(&call.id) {
                Some(agent_ids) => {
                    let notes: Vec<_> = agent_ids.iter().map(|id| agent_interrupted(id)).collect();
                    notes.join("\n")
                }
                None => include_str!("prompts/interrupted.md").trim_end().to_owned(),
            };
            self.append(TranscriptEntry::ToolResult {
                tool_use_id: call.id,
                content,
                images: Vec::new(),
                is_error: true,
                follows: None,
            })?;
        }

        let unreported = self.state().unreported.clone();
        for agent_id in unreported {
            self.say(Role::User, &agent_interrupted(&agent_id))?;
            self.append(TranscriptEntry::Reported { agent_id })?;
        }
        Ok(())
    }

    fn write(&self, entry: &Redacted<TranscriptEntry>) -> Result<()> {
        let mut line = serde_json::to_vec(&**entry)
            .map_err(|error| Error::caused(Code::Session, "cannot write the transcript", &error))?;
        line.push(b'\n');
        (&self.file).write_all(&line)?;
        Ok(())
    }

    fn lock_state(&self) -> MutexGuard<'_, AgentState> {
        self.state.lock().expect("no holder panics")
    }
}

fn agent_interrupted(agent_id: &str) -> String {
    let template = include_str!("prompts/agent-interrupted.md");
    fill(template, &[("id", agent_id)])
}
