//! Past sessions: finding them, and saying which definition did what in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::event::Stop;
use super::record::{Kept, Record, Used};
use super::transcript;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::model::message::{Role, Usage};
use crate::project::Project;

pub(super) const MAIN: &str = "main.jsonl";

pub(super) fn agent_file(agent_id: &str) -> String {
    format!("agent-{agent_id}.jsonl")
}

/// Where a project's sessions are kept, one folder each.
pub(super) fn folder(project: &Project) -> PathBuf {
    project.state_path("sessions")
}

/// Makes a session's folder. Transcripts hold source code, so only the user may read it.
pub(super) fn make_private(session: &Path) -> Result<()> {
    fs_err::create_dir_all(session)?;
    #[cfg(unix)]
    fs_err::set_permissions(session, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// What still holds of a session's options.
pub(super) fn kept(session: &Path) -> Result<Kept> {
    let mut last = Kept::default();
    for record in transcript::read(&session.join(MAIN))?.0 {
        match record {
            Record::Start(start) => last.model = Some(start.model),
            Record::Turn { kept, .. } if kept.model.is_some() => last = kept,
            _ => {}
        }
    }
    Ok(last)
}

/// The ids of a project's sessions, the one that was last active first.
pub(crate) fn ids(project: &Project) -> Vec<String> {
    let entries = std::fs::read_dir(folder(project))
        .into_iter()
        .flatten()
        .flatten();
    let mut dated: Vec<_> = entries
        .filter_map(|entry| {
            Some((
                entry.path().join(MAIN).metadata().ok()?.modified().ok()?,
                entry.file_name().into_string().ok()?,
            ))
        })
        .collect();
    dated.sort();
    dated.into_iter().rev().map(|(_, id)| id).collect()
}

/// The id of the one session that starts with `prefix`.
pub(crate) fn find(project: &Project, prefix: &str) -> Result<String> {
    match &ids(project)
        .into_iter()
        .filter(|id| id.starts_with(prefix))
        .collect::<Vec<_>>()[..]
    {
        [only] => Ok(only.clone()),
        [] => {
            bail!(Code::Todo, "this project has no session `{prefix}`"; "list them with `skillpm sessions`")
        }
        _ => bail!(Code::Todo, "several sessions start with `{prefix}`"; "give more of the id"),
    }
}

#[derive(Serialize)]
pub(crate) struct Audit {
    pub(crate) session_id: String,
    pub(crate) started: jiff::Timestamp,
    pub(crate) input: String,
    /// `None` if it was killed, or is still running.
    pub(crate) stop: Option<Stop>,
    pub(crate) transcript: PathBuf,
    pub(crate) agents: Vec<AgentAudit>,
    pub(crate) steps: Vec<StepAudit>,
}

#[derive(Default, Serialize)]
pub(crate) struct AgentAudit {
    pub(crate) agent_id: Option<String>,
    pub(crate) name: String,
    pub(crate) step: Option<String>,
    pub(crate) model: String,
    /// Its own definition first, if it has one, and then the skills that it used.
    pub(crate) definitions: Vec<Used>,
    pub(crate) turns: u64,
    pub(crate) usage: Usage,
    pub(crate) tool_calls: Vec<CallAudit>,
}

#[derive(Serialize)]
pub(crate) struct CallAudit {
    pub(crate) name: String,
    pub(crate) input: serde_json::Value,
    /// `None` if it has no result.
    pub(crate) is_error: Option<bool>,
}

#[derive(Serialize)]
pub(crate) struct StepAudit {
    pub(crate) step: String,
    pub(crate) outcome: Option<String>,
    pub(crate) failed: bool,
}

/// Reads sessions, with their subagents if `deep`. One that cannot be read becomes a warning.
pub(crate) fn audits(
    project: &Project,
    ids: &[String],
    deep: bool,
) -> (Vec<Audit>, Vec<Diagnostic>) {
    let (mut audits, mut warnings) = (Vec::new(), Vec::new());
    for id in ids {
        match audit(&folder(project).join(id), deep) {
            Ok(found) => audits.extend(found),
            Err(error) => warnings.extend(error.into_warnings()),
        }
    }
    (audits, warnings)
}

fn audit(session: &Path, deep: bool) -> Result<Option<Audit>> {
    let (records, _) = transcript::read(&session.join(MAIN))?;
    let Some(Record::Start(start)) = records.first() else {
        return Ok(None);
    };
    let mut audit = Audit {
        session_id: start.session_id.clone(),
        started: start.time,
        input: String::new(),
        stop: None,
        transcript: session.join(MAIN),
        agents: vec![agent(&records)],
        steps: Vec::new(),
    };
    for record in &records {
        match record {
            Record::Turn { input, .. } if audit.input.is_empty() => audit.input = input.to_string(),
            Record::Turn { .. } => audit.stop = None,
            Record::End { stop, .. } => audit.stop = Some(*stop),
            Record::StepEnd(end) => audit.steps.push(StepAudit {
                step: end.step.clone(),
                outcome: end.outcome.clone(),
                failed: end.failed,
            }),
            _ => {}
        }
    }
    let mut others = BTreeMap::new();
    for entry in fs_err::read_dir(session)?
        .flatten()
        .filter(|entry| deep && entry.file_name().to_string_lossy().starts_with("agent-"))
    {
        let (records, _) = transcript::read(&entry.path())?;
        if let Some(Record::Start(start)) = records.first() {
            others.insert((start.time, start.agent_id.clone()), agent(&records));
        }
    }
    audit.agents.extend(others.into_values());
    Ok(Some(audit))
}

fn agent(records: &[Record]) -> AgentAudit {
    let mut audit = AgentAudit::default();
    let mut positions = BTreeMap::new();
    for record in records {
        match record {
            Record::Start(start) => {
                let (agent_id, name, step) = (
                    start.agent_id.clone(),
                    start.name.clone(),
                    start.step.clone(),
                );
                audit = AgentAudit {
                    agent_id,
                    name,
                    step,
                    model: start.model.to_string(),
                    definitions: start.definition.iter().cloned().collect(),
                    ..audit
                };
            }
            Record::Definition(used) if !audit.definitions.contains(used) => {
                audit.definitions.push(used.clone())
            }
            Record::Message {
                message,
                usage: Some(usage),
                ..
            } if message.role == Role::Assistant => {
                audit.turns += 1;
                audit.usage += *usage;
                for call in message.calls() {
                    positions.insert(call.id, audit.tool_calls.len());
                    audit.tool_calls.push(CallAudit {
                        name: call.name,
                        input: call.input,
                        is_error: None,
                    });
                }
            }
            Record::Compaction { usage, .. } => audit.usage += *usage,
            Record::ToolResult {
                tool_use_id,
                is_error,
                ..
            } => positions
                .get(tool_use_id)
                .into_iter()
                .for_each(|at| audit.tool_calls[*at].is_error = Some(*is_error)),
            _ => {}
        }
    }
    audit
}
