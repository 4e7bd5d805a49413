//! Where sessions are kept on disk.

use std::path::{Path, PathBuf};

use super::entry::TranscriptEntry;
use super::file::StoredTranscript;
use super::records::ResumedOptions;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::formats::manifest::flow::StepDeclaration;
use crate::project::Project;
use crate::runtime::budget::Ledger;
use crate::runtime::options::Input;
use crate::sys::fs;
use crate::sys::lock::{Access, Lock};

const MAIN_TRANSCRIPT: &str = "main.jsonl";
const SUBAGENT_PREFIX: &str = "agent-";

/// A directory of sessions, with a directory in it for each.
#[derive(Clone)]
pub(crate) struct SessionStore {
    path: PathBuf,
}

impl SessionStore {
    /// Returns the store at `path`, which need not exist yet.
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// Returns the store of `project`'s own sessions, which `--continue` and `sessions` read.
    pub(crate) fn of(project: &Project) -> Self {
        Self::new(project.state_path("sessions"))
    }

    /// Returns the session `id`, which need not exist yet.
    pub(crate) fn session(&self, id: String) -> SessionDir {
        SessionDir {
            path: self.path.join(&id),
            id,
        }
    }

    /// Returns every session, the one that was last active first.
    pub(crate) fn list(&self) -> Vec<SessionDir> {
        let mut dated_ids = Vec::new();
        for entry in std::fs::read_dir(&self.path)
            .into_iter()
            .flatten()
            .flatten()
        {
            if let Ok(metadata) = entry.path().join(MAIN_TRANSCRIPT).metadata()
                && let Ok(modified) = metadata.modified()
                && let Ok(id) = entry.file_name().into_string()
            {
                dated_ids.push((modified, id));
            }
        }

        dated_ids.sort();
        let newest_first = dated_ids.into_iter().rev();
        newest_first.map(|(_, id)| self.session(id)).collect()
    }

    /// Returns the one session whose id starts with `prefix`.
    pub(crate) fn find(&self, prefix: &str) -> Result<SessionDir> {
        let mut sessions = self.list();
        sessions.retain(|session| session.id.starts_with(prefix));
        match sessions.len() {
            1 => Ok(sessions.remove(0)),
            0 => bail!(
                Code::Session,
                "this project has no session `{prefix}`";
                "list them with `skillpm sessions`"
            ),
            _ => bail!(
                Code::Session,
                "several sessions start with `{prefix}`";
                "give more of the id"
            ),
        }
    }
}

/// The directory of one session, which holds its transcripts and the files that its agents share.
#[derive(Clone)]
pub(crate) struct SessionDir {
    id: String,
    path: PathBuf,
}

impl SessionDir {
    /// Returns the id by which the session is resumed.
    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    /// Returns the path of the directory.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the path of the main agent's transcript.
    pub(crate) fn main_transcript(&self) -> PathBuf {
        self.path.join(MAIN_TRANSCRIPT)
    }

    /// Returns the path of the transcript of the subagent `agent_id`.
    pub(crate) fn subagent_transcript(&self, agent_id: &str) -> PathBuf {
        self.path.join(format!("{SUBAGENT_PREFIX}{agent_id}.jsonl"))
    }

    /// Returns the paths of all its subagents' transcripts, in the order of their names.
    pub(super) fn subagent_transcripts(&self) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for entry in fs_err::read_dir(&self.path)?.flatten() {
            let name = entry.file_name();
            if name.to_string_lossy().starts_with(SUBAGENT_PREFIX) {
                paths.push(entry.path());
            }
        }
        paths.sort();
        Ok(paths)
    }

    /// Creates the directory if need be, and keeps other runs out until the lock is dropped.
    pub(crate) fn claim(&self) -> Result<Lock> {
        // Transcripts hold source code, so only the user may read them.
        fs::create_private_dir(&self.path)?;
        match Lock::attempt(&self.path, Access::Exclusive)? {
            Some(lock) => Ok(lock),
            None => bail!(
                Code::Session,
                "the session `{}` is still running", self.id;
                "wait for it, or start a new one"
            ),
        }
    }

    /// Returns the options of its last turn that hold for the next.
    pub(crate) fn resumed_options(&self) -> Result<ResumedOptions> {
        let mut last = ResumedOptions::default();
        for entry in StoredTranscript::read_turns(&self.main_transcript())? {
            if let TranscriptEntry::Start(start) = &entry {
                last.model = Some(start.model.clone());
            }
            // A turn with no model is from a release that stored no options.
            if let TranscriptEntry::Turn { options, .. } = entry
                && options.model.is_some()
            {
                last = options;
            }
        }
        Ok(last)
    }

    /// Returns the last thing that the user asked for, as they typed it.
    pub(crate) fn last_prompt(&self) -> Result<Option<String>> {
        let transcript = StoredTranscript::read(&self.main_transcript())?;
        for entry in transcript.entries.into_iter().rev() {
            if let TranscriptEntry::Turn { input, .. } = entry
                && input != Input::Continue
            {
                return Ok(Some(input.as_typed()));
            }
        }
        Ok(None)
    }

    /// Returns what is declared of each step of the main agent's last flow, if it had one.
    pub(crate) fn last_flow_steps(&self) -> Result<Vec<StepDeclaration>> {
        let transcript = StoredTranscript::read(&self.main_transcript())?;
        for entry in transcript.entries.into_iter().rev() {
            if let TranscriptEntry::FlowStart(start) = entry {
                return Ok(start
                    .plan
                    .steps
                    .into_iter()
                    .map(|step| step.declared)
                    .collect());
            }
        }
        Ok(Vec::new())
    }

    /// Rebuilds its ledger. A transcript that cannot be read is left out, since a damaged
    /// subagent must not keep the rest of the session from going on.
    pub(crate) fn ledger(&self) -> Ledger {
        let main = StoredTranscript::read(&self.main_transcript());
        self.ledger_with(main.as_ref().ok())
    }

    /// Does as [`Self::ledger`], where the `main` transcript has been read already.
    pub(crate) fn ledger_with(&self, main: Option<&StoredTranscript>) -> Ledger {
        let mut spends = Vec::new();
        if let Some(main) = main {
            spends.extend(main.spends());
        }
        for path in self.subagent_transcripts().unwrap_or_default() {
            if let Ok(transcript) = StoredTranscript::read(&path) {
                spends.extend(transcript.spends());
            }
        }
        spends.into_iter().collect()
    }
}
