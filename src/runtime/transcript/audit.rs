//! Reports on a stored session: how it went, and which definition did what in it.
//!
//! These types are the JSON of `sessions` and `audit`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::directory::SessionDir;
use super::entry::TranscriptEntry;
use super::file::StoredTranscript;
use super::records::{AgentStart, DefinitionUse};
use crate::base::diagnostic::Result;
use crate::model::Usage;
use crate::runtime::budget::{Cost, Ledger};
use crate::runtime::stop::Stop;
use crate::sys::settings::Settings;

/// What a session was asked, and how it ended.
#[derive(Serialize)]
pub(crate) struct SessionSummary {
    pub(crate) session_id: String,
    pub(crate) started: jiff::Timestamp,
    /// The input of its first turn.
    pub(crate) input: String,
    /// `None` if it was killed, or is still running.
    pub(crate) stop: Option<Stop>,
    pub(crate) transcript: PathBuf,
    /// The tokens of all its agents, in all its turns.
    pub(crate) usage: Usage,
    #[serde(rename = "total_cost_usd")]
    pub(crate) cost: Cost,
}

impl SessionSummary {
    /// Reads the summary of `session`, or returns `None` if it was cut off before it began.
    pub(crate) fn read(session: &SessionDir, settings: &Settings) -> Result<Option<Self>> {
        let main = StoredTranscript::read(&session.main_transcript())?;
        Ok(main
            .start()
            .map(|start| Self::new(session, start, &main, settings)))
    }

    fn new(
        session: &SessionDir,
        start: &AgentStart,
        main: &StoredTranscript,
        settings: &Settings,
    ) -> Self {
        let ledger = session.ledger_with(Some(main)).priced(settings);
        let mut summary = Self {
            session_id: start.session_id.clone(),
            started: start.time,
            input: String::new(),
            stop: None,
            transcript: session.main_transcript(),
            usage: ledger.usage(),
            cost: ledger.cost(),
        };
        for entry in &main.entries {
            if let TranscriptEntry::Turn { input, .. } = entry {
                if summary.input.is_empty() {
                    summary.input = input.to_string();
                } else {
                    summary.stop = None;
                }
            } else if let TranscriptEntry::End { stop, .. } = entry {
                summary.stop = Some(*stop);
            }
        }
        summary
    }
}

/// All that the agents of a session did.
#[derive(Serialize)]
pub(crate) struct Audit {
    #[serde(flatten)]
    pub(crate) summary: SessionSummary,
    /// The main agent, and then the subagents in the order in which they started.
    pub(crate) agents: Vec<AgentAudit>,
    pub(crate) steps: Vec<StepAudit>,
}

impl Audit {
    /// Reads all the transcripts of `session`, or returns `None` if it was cut off before it began.
    pub(crate) fn read(session: &SessionDir, settings: &Settings) -> Result<Option<Self>> {
        let main = StoredTranscript::read(&session.main_transcript())?;
        let Some(start) = main.start() else {
            return Ok(None);
        };

        let mut subagents = BTreeMap::new();
        for path in session.subagent_transcripts()? {
            let transcript = StoredTranscript::read(&path)?;
            if let Some(start) = transcript.start() {
                let order = (start.time, start.agent_id.clone());
                subagents.insert(order, AgentAudit::new(start, &transcript, settings));
            }
        }
        let mut agents = vec![AgentAudit::new(start, &main, settings)];
        agents.extend(subagents.into_values());

        let mut steps = Vec::new();
        for entry in &main.entries {
            if let TranscriptEntry::StepEnd(end) = entry {
                steps.push(StepAudit {
                    step: end.step.clone(),
                    outcome: end.outcome.clone(),
                    failed: end.failed,
                });
            }
        }

        Ok(Some(Self {
            summary: SessionSummary::new(session, start, &main, settings),
            agents,
            steps,
        }))
    }
}

/// What one agent did.
#[derive(Serialize)]
pub(crate) struct AgentAudit {
    pub(crate) agent_id: Option<String>,
    pub(crate) name: String,
    pub(crate) step: Option<String>,
    pub(crate) model: String,
    /// Its own definition first, if it has one, and then the skills that it used.
    pub(crate) definitions: Vec<DefinitionUse>,
    /// How many replies are in its conversation.
    pub(crate) turns: u64,
    /// The tokens of all its requests, those for summaries and for discarded replies included.
    pub(crate) usage: Usage,
    #[serde(rename = "cost_usd")]
    pub(crate) cost: Cost,
    pub(crate) tool_calls: Vec<CallAudit>,
}

impl AgentAudit {
    fn new(start: &AgentStart, transcript: &StoredTranscript, settings: &Settings) -> Self {
        let ledger = Ledger::from_iter(transcript.spends()).priced(settings);
        let mut audit = Self {
            agent_id: start.agent_id.clone(),
            name: start.name.clone(),
            step: start.step.clone(),
            model: start.model.to_string(),
            definitions: start.definition.iter().cloned().collect(),
            turns: 0,
            usage: ledger.usage(),
            cost: ledger.cost(),
            tool_calls: Vec::new(),
        };
        for entry in &transcript.entries {
            audit.add(entry);
        }
        audit
    }

    fn add(&mut self, entry: &TranscriptEntry) {
        if let TranscriptEntry::Definition(used) = entry
            && !self.definitions.contains(used)
        {
            self.definitions.push(used.clone());
        }

        if let TranscriptEntry::Message { message, usage, .. } = entry
            && usage.is_some()
        {
            self.turns += 1;
            for call in message.calls() {
                self.tool_calls.push(CallAudit {
                    id: call.id.clone(),
                    name: call.name.clone(),
                    input: call.input.clone(),
                    is_error: None,
                });
            }
        }

        if let TranscriptEntry::ToolResult {
            tool_use_id,
            is_error,
            ..
        } = entry
            && let Some(call) = self
                .tool_calls
                .iter_mut()
                .rfind(|call| call.id == *tool_use_id)
        {
            call.is_error = Some(*is_error);
        }
    }
}

/// One tool call that an agent made.
#[derive(Serialize)]
pub(crate) struct CallAudit {
    #[serde(skip)]
    id: String,
    pub(crate) name: String,
    pub(crate) input: serde_json::Value,
    /// `None` if it has no result.
    pub(crate) is_error: Option<bool>,
}

/// One visit to a step of a flow that the main agent ran.
#[derive(Serialize)]
pub(crate) struct StepAudit {
    pub(crate) step: String,
    pub(crate) outcome: Option<String>,
    pub(crate) failed: bool,
}
