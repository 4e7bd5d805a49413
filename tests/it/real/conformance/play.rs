//! Playing a scenario in one program.

use std::collections::BTreeMap;
use std::fmt;

use super::model::{Requests, ScriptedModel, text_of};
use super::scenario::Scenario;
use super::servers::Servers;
use super::stage::{PLUGIN, Stage};
use super::turn::CallOutcome;
use crate::real::claude::trust_project;
use crate::support::*;

/// The arguments of `timeout`, which only turns a hang into a failure.
const TIME_LIMIT: &str = "--kill-after=5 90";

/// What keeps the client on loopback, and has it offer its tools from the first request on.
const CLIENT_ENVIRONMENT: [(&str, &str); 4] = [
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("ENABLE_TOOL_SEARCH", "false"),
    ("CLAUDE_CODE_ENABLE_TASKS", "0"),
    ("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"),
];

/// The client offers `Glob` and `Grep` only if a flag names them. These rules approve nothing.
const SEARCH_TOOLS: &str = "--allowed-tools=Glob(./.no-such-file),Grep(./.no-such-file)";

/// One of the two programs that are compared.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Program {
    Claude,
    Skillpm,
}

/// A scenario that one program has played to its end, and all that it left behind.
pub struct Play {
    program: Program,
    pub stage: Stage,
    pub servers: Servers,
    pub requests: Requests,
    /// The output for the prompt, and then for each follow-up.
    outputs: Vec<Output>,
    /// The new content of each file that changed, or `deleted`.
    pub changes: BTreeMap<String, String>,
}

impl Play {
    /// Sets `scenario` up in a new world, and has `program` run it.
    pub fn run(scenario: &Scenario, program: Program) -> Self {
        let world = World::new();
        let servers = Servers::start(scenario, &world);
        let stage = Stage::new(scenario, &world, &servers);
        let shared = stage.clone();
        let model = ScriptedModel::start(scenario.scripts(), move |text| shared.expand(text));
        prepare(scenario, program, &stage);

        let before = stage.snapshot();
        let mut outputs = Vec::new();
        let first = scenario.prompt.clone().unwrap_or("go".to_owned());
        for prompt in [&first].into_iter().chain(&scenario.follow_ups) {
            let mut command = command(scenario, program, &stage, &model.model);
            command.arg("-p").arg(stage.expand(prompt));
            if !outputs.is_empty() {
                command.arg("--continue");
            }
            outputs.push(Output::of(command.spawn().unwrap()));
        }

        let mut changes = stage.snapshot();
        for (path, old) in before {
            if *changes.entry(path.clone()).or_insert("deleted".to_owned()) == old {
                changes.remove(&path);
            }
        }
        Self {
            program,
            stage,
            servers,
            requests: model.requests(),
            outputs,
            changes,
        }
    }

    /// Returns the requests of `agent`, oldest first.
    pub fn requests_of(&self, agent: &str) -> &[Request] {
        self.requests.get(agent).map_or(&[], Vec::as_slice)
    }

    /// Tells whether the last run exited with status 0.
    pub fn has_succeeded(&self) -> bool {
        self.outputs.last().unwrap().code == Some(0)
    }

    /// Returns all that the program printed on stderr.
    pub fn stderr(&self) -> String {
        let streams = self.outputs.iter().map(|output| output.stderr.as_str());
        self.stage.abbreviate(&streams.collect::<String>())
    }

    /// Returns the `result` objects that the program printed. The client may print several.
    pub fn results(&self) -> Vec<Value> {
        let lines = self.outputs.iter().flat_map(|output| output.stdout.lines());
        lines
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|line| line["type"] == "result")
            .collect()
    }

    /// Returns how the call `id` of `agent` ended, and the text of its result.
    pub fn answer_to(&self, agent: &str, id: &str) -> (CallOutcome, String) {
        let answer = self
            .requests_of(agent)
            .iter()
            .flat_map(Request::messages)
            .filter_map(|message| message["content"].as_array())
            .flatten()
            .find(|block| block["tool_use_id"] == id);
        let Some(answer) = answer else {
            return (CallOutcome::Unanswered, String::new());
        };

        let is_denied = self
            .results()
            .iter()
            .filter_map(|result| result["permission_denials"].as_array())
            .flatten()
            .any(|denial| denial["tool_use_id"] == id);
        let outcome = if is_denied {
            CallOutcome::Denied
        } else if answer["is_error"] == true {
            CallOutcome::Failed
        } else {
            CallOutcome::Ok
        };
        (outcome, self.stage.abbreviate(&text_of(&answer["content"])))
    }
}

/// Shows each agent's last history, the changed files, and how the program ended.
impl fmt::Display for Play {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "===== {} =====", self.program)?;
        for (agent, requests) in &self.requests {
            for message in requests.last().unwrap().messages() {
                let text = self.stage.abbreviate(&text_of(&message["content"]));
                let role = string(&message["role"]);
                writeln!(formatter, "[{agent}, {role}] {text:.3000}")?;
            }
        }
        for (path, content) in &self.changes {
            writeln!(formatter, "[file {path}] {content:.3000}")?;
        }
        for result in self.results() {
            writeln!(formatter, "[result] {}", result["result"])?;
        }
        writeln!(formatter, "[stderr] {}", self.stderr())
    }
}

/// Installs the plugin or trusts the project, commits all files, and runs the scenario's `setup`.
fn prepare(scenario: &Scenario, program: Program, stage: &Stage) {
    let world = &stage.world;
    if program == Program::Skillpm && scenario.has_plugin() {
        world.ok(&format!("install {PLUGIN} --yes"));
    }
    if program == Program::Claude && !scenario.untrusted && !world.exists("~/.claude.json") {
        trust_project(world);
    }

    world.commit(".", &[]);
    if let Some(script) = &scenario.setup {
        world.shell(&stage.expand(script));
    }
}

/// Returns the command that runs `program`, with all but the prompt.
fn command(
    scenario: &Scenario,
    program: Program,
    stage: &Stage,
    model: &Model,
) -> std::process::Command {
    let directory = scenario.directory.as_deref().unwrap_or(".");
    let world = stage.world.using(model).at(directory);
    let mut command = world.program("timeout", TIME_LIMIT);

    let own_flags = match program {
        Program::Claude => {
            command.args(["claude", "--verbose", SEARCH_TOOLS]);
            command.envs(CLIENT_ENVIRONMENT);
            // Otherwise it asks Anthropic about each host that it is to fetch from.
            if !scenario.pages.is_empty() {
                command.args(["--settings", r#"{"skipWebFetchPreflight": true}"#]);
            }
            if scenario.has_plugin() {
                command.arg("--plugin-dir").arg(world.path(PLUGIN));
            }
            &scenario.claude_flags
        }
        Program::Skillpm => {
            command.args([BINARY, "run"]);
            if !scenario.untrusted {
                command.arg("--trust");
            }
            &scenario.skillpm_flags
        }
    };

    for flag in scenario.flags.iter().chain(own_flags) {
        command.arg(stage.expand(flag));
    }
    for (name, value) in &scenario.env {
        command.env(name, stage.expand(value));
    }
    command.args(["--output-format", "stream-json"]);
    command
}
