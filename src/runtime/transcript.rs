//! One agent's append-only file of records.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::record::{Record, Start, VERSION};
use super::state::State;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::format;
use crate::base::text::fill;
use crate::model::message::{Message, Role};
use crate::sys::fs;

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
    for (number, line) in bytes
        .split_inclusive(|byte| *byte == b'\n')
        .take_while(|line| line.ends_with(b"\n"))
        .enumerate()
    {
        if number == 0 {
            VERSION.json::<format::Versioned>(line, &path.display())?;
        }
        let damaged = |error| {
            Error::caused(
                Code::Todo,
                format!("line {} of `{}` is damaged", number + 1, path.display()),
                &error,
            )
        };
        records.push(serde_json::from_slice(line).map_err(damaged)?);
        length += line.len();
    }
    Ok((records, length))
}

/// Whether the file at `path` has a whole record, which starting afresh would erase.
pub(super) fn has_begun(path: &Path) -> Result<bool> {
    Ok(fs::read_bytes(path)?.is_some_and(|bytes| bytes.contains(&b'\n')))
}

impl Transcript {
    pub(super) fn create(path: PathBuf, start: Start) -> Result<Self> {
        let file = fs_err::File::create(&path)?;
        let transcript = Self {
            path,
            start: start.clone(),
            file,
            state: Mutex::default(),
        };
        transcript
            .append(Record::Start(start.into()))
            .map(|()| transcript)
    }

    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let (records, length) = read(&path)?;
        let Some(Record::Start(start)) = records.first().cloned() else {
            bail!(Code::Todo, "`{}` was cut off before anything was sent", path.display(); "start a new run");
        };
        let file = fs_err::OpenOptions::new().append(true).open(&path)?;
        file.set_len(length as u64)?;
        let mut state = State::default();
        records.into_iter().for_each(|record| state.apply(record));
        Ok(Self {
            path,
            start: *start,
            file,
            state: Mutex::new(state),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    pub(super) fn append(&self, record: Record) -> Result<()> {
        let mut line = serde_json::to_vec(&record)
            .map_err(|error| Error::caused(Code::Todo, "cannot write the transcript", &error))?;
        line.push(b'\n');
        let mut state = self.state();
        (&self.file).write_all(&line)?;
        state.apply(record);
        Ok(())
    }

    pub(super) fn say(&self, role: Role, text: &str) -> Result<()> {
        self.append(Record::Message {
            message: Message::new(role, text),
            usage: None,
            model: None,
        })
    }

    /// Answers each call that an interruption left open, without running it, as the API requires.
    pub(super) fn mend(&self) -> Result<()> {
        let hint = |agent_id: &String| {
            fill(
                include_str!("prompts/agent-interrupted.md"),
                &[("id", agent_id)],
            )
        };
        let (open, unreported) = {
            let state = self.state();
            (state.open_calls(), state.unreported.clone())
        };
        for call in open {
            let content = self.state().spawned.get(&call.id).map_or(
                include_str!("prompts/interrupted.md").trim_end().to_owned(),
                hint,
            );
            self.append(Record::ToolResult {
                tool_use_id: call.id,
                content,
                is_error: true,
                follows: None,
            })?;
        }
        for agent_id in unreported {
            self.say(Role::User, &hint(&agent_id))?;
            self.append(Record::Reported { agent_id })?;
        }
        Ok(())
    }
}
