//! What all the agents of one session share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use serde_json::Value;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::event::{Event, Halt, Question, Stop};
use super::hooks::Hooks;
use super::mcp::Servers;
use super::options::RunOptions;
use super::permission::{PathPolicy, Rule};
use super::process::Launcher;
use super::sandbox::Sandbox;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::PackageName;
use crate::base::text::count;
use crate::formats::package::Package;
use crate::link::Linked;
use crate::model::Models;
use crate::model::message::Usage;
use crate::project::Project;
use crate::project::trust::Withheld;
use crate::store::{Lease, Store};

/// Subagents may nest this deep.
pub(super) const MAX_DEPTH: usize = 3;

/// In the state folder. A hook may run what is there, outside the sandbox, so tools may only read it.
pub(super) const PLUGIN_DATA: &str = "plugin-data";

pub(super) struct Shared {
    pub(super) id: String,
    /// The session's folder of transcripts.
    pub(super) folder: PathBuf,
    pub(super) project: Project,
    pub(super) linked: Linked,
    pub(super) options: RunOptions,
    /// The project's CLAUDE.md or AGENTS.md.
    pub(super) instructions: String,
    pub(super) inline_shell: bool,
    pub(super) withheld: Withheld,
    pub(super) path_policy: PathPolicy,
    pub(super) models: Models,
    pub(super) launcher: Launcher,
    pub(super) sandbox: Sandbox,
    pub(super) hooks: Hooks,
    pub(super) servers: std::sync::OnceLock<Servers>,
    /// One for each depth, so that parents waiting for their children cannot use up every place.
    pub(super) places: [Semaphore; MAX_DEPTH + 1],
    pub(super) events: mpsc::UnboundedSender<Event>,
    /// Held while a question is open, so that the user gets one at a time.
    pub(super) floor: tokio::sync::Mutex<()>,
    pub(super) tally: Mutex<Tally>,
}

#[derive(Default)]
pub(super) struct Tally {
    /// Requests and tokens of this turn, by agent.
    pub(super) agents: Vec<(String, u64, Usage)>,
    pub(super) denials: Vec<Value>,
    /// What the user has allowed for the rest of the session.
    pub(super) always: Vec<Rule>,
    /// The subagents that are at work now.
    pub(super) busy: BTreeSet<String>,
    /// What hooks added to this turn's prompt, for a fork or a flow that takes the prompt's place.
    pub(super) context: Vec<String>,
    said: BTreeSet<String>,
    leases: BTreeMap<PackageName, Lease>,
}

impl Tally {
    pub(super) fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.agents.iter().for_each(|(.., usage)| total += *usage);
        total
    }

    fn of(&mut self, agent: &str) -> &mut (String, u64, Usage) {
        let at = self
            .agents
            .iter()
            .position(|(name, ..)| name == agent)
            .unwrap_or_else(|| {
                self.agents.push((agent.to_owned(), 0, Usage::default()));
                self.agents.len() - 1
            });
        &mut self.agents[at]
    }
}

impl Shared {
    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("no holder panics")
    }

    pub(super) fn emit(&self, event: Event) {
        drop(self.events.send(event));
    }

    /// Tells the user, once in a session.
    pub(super) fn notice(&self, diagnostic: Diagnostic) {
        if self.tally().said.insert(diagnostic.message.clone()) {
            self.emit(Event::Notice(diagnostic));
        }
    }

    /// Counts one request against the run's bounds, and returns the tokens that are left.
    pub(super) fn begin_request(&self, agent: &str) -> Result<Option<u64>, Halt> {
        let left = self.tokens_left()?;
        let mut tally = self.tally();
        if let Some(max) = self
            .options
            .max_turns
            .filter(|max| tally.agents.iter().map(|(_, turns, _)| turns).sum::<u64>() >= *max)
        {
            return Err(reached(Stop::MaxTurns, max, "turn"));
        }
        tally.of(agent).1 += 1;
        Ok(left)
    }

    /// Fails once `--max-tokens` is used up.
    pub(super) fn tokens_left(&self) -> Result<Option<u64>, Halt> {
        let left = |max: u64| {
            Some(max.saturating_sub(self.tally().usage().total()))
                .filter(|left| *left > 0)
                .ok_or_else(|| reached(Stop::MaxTokens, max, "token"))
        };
        self.options.max_tokens.map(left).transpose()
    }

    pub(super) fn spend(&self, agent: &str, usage: Usage) {
        self.tally().of(agent).2 += usage;
    }

    pub(super) fn with_context(&self, prompt: String) -> String {
        [self.tally().context.clone(), vec![prompt]]
            .concat()
            .join("\n\n")
    }

    /// The user's answer. `None` if there is no user, or they gave none.
    pub(super) async fn ask(
        &self,
        asker: &str,
        text: String,
        options: Vec<(String, String)>,
        is_permission: bool,
    ) -> Option<String> {
        if !self.options.interactive {
            return None;
        }
        let (reply, answer) = oneshot::channel();
        self.emit(Event::Question(Question {
            asker: asker.to_owned(),
            text,
            options,
            is_permission,
            reply,
        }));
        answer
            .await
            .ok()
            .map(|answer| self.launcher.redactor.redact(&answer))
    }

    /// A folder with the files that `package` had when the run was linked. No update or prune touches it.
    pub(super) fn root_of(&self, package: &Package) -> Result<PathBuf> {
        let mut tally = self.tally();
        if !tally.leases.contains_key(&package.name) {
            tally.leases.insert(
                package.name.clone(),
                Store::new(&self.project.settings).lease(&package.tree)?,
            );
        }
        Ok(tally.leases[&package.name].folder.clone())
    }
}

fn reached(stop: Stop, limit: u64, unit: &str) -> Halt {
    let reached = Diagnostic::error(
        Code::Todo,
        format!(
            "the run reached its limit of {}",
            count(limit as usize, unit)
        ),
    );
    Halt::fatal(
        stop,
        reached.hint(format!(
            "raise `--max-{unit}s`, and go on with `skillpm run --continue`"
        )),
    )
}
