//! A scenario, as its file gives it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::file::Content;
use super::observation::Observation;
use super::servers::{McpServer, Page};
use super::turn::Turn;
use crate::support::*;

/// The name of the agent that the prompt is given to.
pub const MAIN: &str = "main";

/// All that one run needs, and what to look at afterwards. `README.md` describes each field.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Scenario {
    /// The path of the scenario's file, without its extension.
    #[serde(skip)]
    pub file: String,
    name: String,
    source: String,

    pub files: BTreeMap<String, Content>,
    pub plugin: BTreeMap<String, Content>,
    pub corpus_plugin: Option<String>,
    pub settings: Option<Value>,
    pub setup: Option<String>,
    pub mcp: BTreeMap<String, McpServer>,
    pub pages: BTreeMap<String, Page>,

    pub prompt: Option<String>,
    pub follow_ups: Vec<String>,
    pub flags: Vec<String>,
    pub claude_flags: Vec<String>,
    pub skillpm_flags: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub directory: Option<String>,
    pub untrusted: bool,

    model: Vec<Turn>,
    agents: BTreeMap<String, Vec<Turn>>,

    pub fails: bool,
    pub observe: Vec<Observation>,
    /// The id of a listed difference, by the name of the fact that shows it.
    pub differs: BTreeMap<String, String>,
    pub racing: Vec<String>,
}

impl Scenario {
    /// Returns the name that reports give, and that `SCENARIO` is looked for in.
    pub fn title(&self) -> String {
        format!("{}: {}", self.file, self.name)
    }

    /// Returns the word before the colon in `source`.
    pub fn source_kind(&self) -> &str {
        self.source.split_once(": ").unwrap_or_default().0
    }

    /// Returns whether it has the plugin `kit`.
    pub fn has_plugin(&self) -> bool {
        !self.plugin.is_empty() || self.corpus_plugin.is_some()
    }

    /// Returns the script of each agent, by its name.
    pub fn scripts(&self) -> BTreeMap<String, Vec<Turn>> {
        let mut scripts = self.agents.clone();
        scripts.insert(MAIN.to_owned(), self.model.clone());
        scripts
    }

    /// Returns the ids of the differences that the scenario says it shows.
    pub fn differences(&self) -> Vec<&str> {
        let mut ids: Vec<_> = self.differs.values().map(String::as_str).collect();
        for observation in &self.observe {
            ids.extend(observation.differs.as_deref());
        }
        for turn in self.agents.values().flatten().chain(&self.model) {
            for call in turn.calls() {
                ids.extend(call.differs.as_deref());
            }
        }
        ids
    }
}
