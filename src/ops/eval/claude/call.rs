//! What Claude Code is asked: to do a trial's task, or to vote on one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process::ClientRun;
use crate::base::diagnostic::Result;
use crate::base::name::Scope;
use crate::base::tree::Tree;
use crate::eval::grade::JudgeQuestion;
use crate::formats::eval::{Case, Check, Task};
use crate::host::claude::via::{ClaudeInvocation, inline_agents};
use crate::model::{Model, Redactor};
use crate::ops::eval::failure::TrialFailure;
use crate::ops::eval::recorder::Recorder;
use crate::ops::eval::side::Side;
use crate::ops::eval::spending::Spending;
use crate::ops::run::first_turn;
use crate::sys::fs;
use crate::sys::settings::Settings;

const VOTE_TIMEOUT: Duration = Duration::from_secs(300);

/// Returns why the client cannot run `case` with `model`.
pub(in crate::ops::eval) fn obstacle(
    case: &Case,
    model: Option<&str>,
    settings: &Settings,
) -> Option<&'static str> {
    let mut checks = case.graders.iter().map(|grader| &grader.check);
    if checks.any(|check| matches!(check, Check::Outcome { .. } | Check::Finding { .. })) {
        return Some("Claude Code gives no outcome or findings to grade");
    }
    if case
        .task
        .allowed_tools
        .iter()
        .any(|rule| rule.starts_with("Bash"))
    {
        return Some("it allows `Bash`, which in Claude Code could read the graders");
    }

    let has_script = case.setup.scaffold.is_some()
        || case.graders.iter().any(|grader| grader.command().is_some());
    if has_script && Model::for_run(model, settings).is_err() {
        return Some("its scripts run in a session of skillpm's, for which no model is set up");
    }
    None
}

/// One trial that the client is to run.
pub(in crate::ops::eval) struct ClaudeTrial<'a> {
    pub(in crate::ops::eval) side: &'a Side,
    /// What the side puts in the workspace.
    pub(in crate::ops::eval) files: &'a Tree,
    pub(in crate::ops::eval) task: &'a Task,
    pub(in crate::ops::eval) model: Option<&'a str>,
    pub(in crate::ops::eval) root: &'a Path,
    /// The places that hold a copy of a case.
    pub(in crate::ops::eval) hidden: Vec<PathBuf>,
    pub(in crate::ops::eval) spending: &'a Spending,
}

impl ClaudeTrial<'_> {
    /// Adds the side's files to the workspace, but where the case has its own. Git ignores them.
    pub(in crate::ops::eval) fn install(&self) -> Result<()> {
        let mut files = self.files.clone();
        for path in self.files.paths() {
            if path.under(self.root).symlink_metadata().is_ok() {
                files.remove(path);
            }
        }
        fs::write_tree(&files, self.root)?;

        let git_dir = self.root.join(".git");
        if git_dir.is_dir() {
            let lines: Vec<_> = files.paths().map(|path| format!("/{path}\n")).collect();
            fs_err::create_dir_all(git_dir.join("info"))?;
            fs_err::write(git_dir.join("info/exclude"), lines.concat())?;
        }
        Ok(())
    }

    /// Has the client do the task, and returns why it stopped, if it was not done.
    pub(in crate::ops::eval) async fn run(
        &self,
        recorder: &mut Recorder,
    ) -> Result<Option<String>, TrialFailure> {
        let redactor = Redactor::new(&self.side.project.settings);
        let timeout = self.task.timeout_or_default();
        let run = ClientRun::of(self.command()?, "", timeout, &redactor, self.spending).await?;
        for event in &run.events {
            if event["type"] == "assistant" || event["type"] == "user" {
                let parent = event["parent_tool_use_id"].as_str();
                let agent = if parent.is_some() { "subagent" } else { "main" };
                recorder.add(agent, parent, &event["message"]);
            }
        }

        let result = run.result();
        recorder.evidence.last_message = result["result"].as_str().unwrap_or_default().to_owned();
        if run.has_timed_out {
            return Ok(Some(format!(
                "the trial took more than {} s",
                timeout.as_secs()
            )));
        }
        let ending = result["subtype"]
            .as_str()
            .filter(|ending| *ending != "success");
        Ok(ending.map(str::to_owned))
    }

    fn command(&self) -> Result<Command> {
        let Side {
            project, linked, ..
        } = self.side;
        let plugins = self.root.join(".claude/skills");
        let packages = linked.layer(Scope::Project).packages.iter();
        let invocation = ClaudeInvocation {
            plugin_dirs: packages
                .map(|package| plugins.join(package.name.as_str()))
                .collect(),
            agents: inline_agents(linked),
            allowed_tools: self
                .task
                .allowed_tools
                .iter()
                .filter_map(|rule| confined(rule))
                .collect(),
            disallowed_tools: self.denials()?,
            permission_mode: Some("dontAsk".to_owned()),
            max_turns: Some(self.task.max_turns_or_default().into()),
            first_turn: first_turn(linked, Some(&self.side.input(self.task)?))?,
            ..base_invocation(self.model, self.spending)
        };

        let mut command = client(&project.settings, self.root);
        if let Some(text) = &self.task.append_system_prompt {
            command.arg(format!("--append-system-prompt={text}"));
        }
        command.envs(&self.task.env).args(invocation.arguments());
        Ok(command)
    }

    /// Returns the rules that hold whatever a skill or the user's settings allow.
    fn denials(&self) -> Result<Vec<String>> {
        let project = self.side.project.checkout();
        let mut rules = self.task.disallowed_tools.clone();
        rules.push("Bash".to_owned());
        for policy in project.policies()? {
            rules.extend(policy.denied_tools);
        }
        for place in BTreeSet::from_iter(self.hidden.iter().chain([&project.root])) {
            if !self.root.starts_with(place) {
                rules.extend(
                    ["Read", "Edit"].map(|tool| format!("{tool}(/{}/**)", place.display())),
                );
            }
        }
        Ok(rules)
    }
}

/// Returns what a case's `rule` allows within the workspace. Reading there needs no rule.
fn confined(rule: &str) -> Option<String> {
    let (tool, pattern) = rule.split_once('(').unwrap_or((rule, ""));
    match tool {
        "Read" | "Grep" | "Glob" => None,
        "Edit" | "Write" => edit_rule(pattern.strip_suffix(')').unwrap_or(pattern).trim()),
        _ => Some(rule.to_owned()),
    }
}

/// Returns the rule for editing what `pattern` matches, unless that is outside the workspace.
fn edit_rule(pattern: &str) -> Option<String> {
    if ["", "*", "**", "//**"].contains(&pattern) {
        Some("Edit(./**)".to_owned())
    } else if pattern.starts_with("//")
        || pattern.starts_with('~')
        || pattern.split('/').any(|part| part == "..")
    {
        None
    } else if pattern.starts_with('/') {
        Some(format!("Edit(.{pattern})"))
    } else {
        Some(format!("Edit({pattern})"))
    }
}

/// Returns one reply of `model` to `question`, from a client with no tools in the empty `directory`.
pub(in crate::ops::eval) async fn vote(
    question: &JudgeQuestion,
    model: Option<&str>,
    directory: &Path,
    settings: &Settings,
    spending: &Spending,
) -> Result<String, TrialFailure> {
    let invocation = ClaudeInvocation {
        tools: Some(Vec::new()),
        ..base_invocation(model, spending)
    };
    let mut command = client(settings, directory);
    command
        .args([
            "--strict-mcp-config",
            &format!("--system-prompt={}", question.system),
        ])
        .args(invocation.arguments());

    let redactor = Redactor::new(settings);
    let run = ClientRun::of(command, &question.prompt, VOTE_TIMEOUT, &redactor, spending).await?;
    Ok(run.result()["result"]
        .as_str()
        .unwrap_or_default()
        .to_owned())
}

fn base_invocation(model: Option<&str>, spending: &Spending) -> ClaudeInvocation {
    ClaudeInvocation {
        model: model.map(str::to_owned),
        max_budget: spending.left(),
        output_format: Some("stream-json".to_owned()),
        ..ClaudeInvocation::default()
    }
}

fn client(settings: &Settings, directory: &Path) -> Command {
    let mut command = settings.command("claude");
    command
        .current_dir(directory)
        .arg("--no-session-persistence");
    command
}

#[cfg(test)]
mod tests {
    use super::confined;

    #[test]
    fn a_rule_for_editing_is_kept_within_the_workspace_and_never_widened() {
        for (rule, expected) in [
            ("Write", Some("Edit(./**)")),
            ("Edit(docs/**)", Some("Edit(docs/**)")),
            ("Write(/docs/**)", Some("Edit(./docs/**)")),
            ("Edit(../**)", None),
            ("Edit(~/notes)", None),
            ("Edit(//etc/**)", None),
        ] {
            assert_eq!(confined(rule).as_deref(), expected, "{rule}");
        }
    }
}
