//! `run --via claude`: the command that hands a linked project to the user's own Claude Code.

use std::path::PathBuf;
use std::process::Command;

use super::request::{OutputFormat, RunRequest};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::format;
use crate::base::name::{LINK_PLUGIN, Scope};
use crate::formats::manifest::Host;
use crate::host::Area;
use crate::host::claude::via::{ClaudeInvocation, FirstTurn, inline_agents};
use crate::link::Linked;
use crate::ops::hook::OVERRIDES_VARIABLE;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, OwnFiles, Withheld};
use crate::runtime::{Input, RunOptions, Target};

/// A run of Claude Code that is ready to start.
pub(crate) struct ClaudeRun {
    pub(crate) command: Command,
    /// What to tell the user first.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Prepares the run of `input`, or a conversation with no first turn if that is `None`.
///
/// With an `output_format`, the client prints its result in that format and exits.
pub(super) fn claude(
    project: &Project,
    linked: &Linked,
    input: Option<&Input>,
    options: &RunOptions,
    output_format: Option<OutputFormat>,
) -> Result<ClaudeRun> {
    if !linked.layer(Scope::Project).installs_for(Host::Claude) {
        bail!(
            Code::ClientSetup,
            "this project does not install for Claude Code";
            "add `claude` to `hosts` in `skillpm.toml`"
        );
    }

    // `--plugin-dir` skips the client's own question of trust, so ours must have been answered.
    let withheld = if options.trust {
        Withheld::default()
    } else {
        trust::require_approval(
            project,
            linked,
            &ClientSettings::read(project)?,
            OwnFiles::Required,
        )?
    };

    let mut disallowed_tools = options.disallowed_tools.clone();
    for policy in project.policies()? {
        disallowed_tools.extend(policy.denied_tools);
    }
    let invocation = ClaudeInvocation {
        plugin_dirs: plugin_dirs(project, linked, &withheld),
        agents: inline_agents(linked),
        model: options.model.clone(),
        tools: options.tools.clone(),
        allowed_tools: options.allowed_tools.clone(),
        disallowed_tools,
        permission_mode: options.mode.map(|mode| mode.to_string()),
        max_turns: options.max_turns,
        max_budget: options.max_budget,
        json_schema: options
            .result_schema
            .as_ref()
            .map(|schema| schema.json().clone()),
        resume: options.resume.clone(),
        output_format: output_format.map(|format| format.to_string()),
        first_turn: first_turn(linked, input)?,
    };

    let overrides = format::to_json_line(linked.run_overrides());
    let mut command = project.settings.command("claude");
    command
        .args(invocation.arguments())
        .current_dir(&project.root)
        .env(OVERRIDES_VARIABLE, overrides);
    Ok(ClaudeRun {
        command,
        warnings: withheld_warnings(linked, &withheld),
    })
}

/// Fails if the client would not honour a flag of `request`, when it prints in `output_format`.
pub(super) fn check_flags(request: &RunRequest, output_format: Option<OutputFormat>) -> Result<()> {
    if let Some(flag) = unsupported_flag(request) {
        bail!(
            Code::UnsupportedFeature,
            "Claude Code has no equivalent of `{flag}`";
            "leave out `{flag}`, or `--via claude`"
        );
    }
    if output_format.is_none()
        && let Some(flag) = printing_flag(&request.options)
    {
        bail!(
            Code::UnsupportedFeature,
            "Claude Code ignores `{flag}` in a conversation";
            "name a target or give `--prompt`, and add `--output-format json`"
        );
    }
    Ok(())
}

/// The first flag behind `options` that the client honours only when it prints a result and exits.
fn printing_flag(options: &RunOptions) -> Option<&'static str> {
    if options.max_budget.is_some() {
        Some("--max-budget-usd")
    } else if options.result_schema.is_some() {
        Some("--json-schema")
    } else {
        None
    }
}

/// The first flag of `request` for which the client has no counterpart.
fn unsupported_flag(request: &RunRequest) -> Option<&'static str> {
    let options = &request.options;
    if options.steps {
        Some("--steps")
    } else if options.base.is_some() {
        Some("--base")
    } else if options.max_tokens.is_some() {
        Some("--max-tokens")
    } else if options.sandbox.is_some() {
        Some("--sandbox")
    } else if request.timeout.is_some() {
        Some("--timeout")
    } else {
        None
    }
}

/// Returns how the client starts `input`.
pub(in crate::ops) fn first_turn(linked: &Linked, input: Option<&Input>) -> Result<FirstTurn> {
    let input = match input {
        None => return Ok(FirstTurn::Wait),
        Some(Input::Continue) => return Ok(FirstTurn::Continue),
        Some(input @ (Input::Prompt(_) | Input::Target { .. })) => input,
    };
    let Some(target) = Target::of(linked, input)? else {
        return Ok(FirstTurn::Prompt(input.to_string()));
    };
    Ok(FirstTurn::starting(
        &target.resolution,
        &target.definition,
        target.arguments,
    ))
}

/// The plugins that the client is to load without asking: all but those with an unapproved program.
fn plugin_dirs(project: &Project, linked: &Linked, withheld: &Withheld) -> Vec<PathBuf> {
    let area = project.area(Area::Plugins);
    if !area.is_dir() || project.overlaps_user_scope() {
        return Vec::new();
    }

    let packages = &linked.layer(Scope::Project).packages;
    let mut approved = Vec::new();
    for package in packages {
        if !withheld.has_program_of(&package.name) {
            approved.push(area.join(package.name.as_str()));
        }
    }
    if approved.len() == packages.len() {
        return vec![area];
    }

    approved.push(area.join(LINK_PLUGIN));
    approved.retain(|directory| directory.is_dir());
    approved
}

fn withheld_warnings(linked: &Linked, withheld: &Withheld) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for member in linked.members() {
        let name = member.name();
        if withheld.has_program_of(name) {
            let message = format!(
                "`{name}` has a program that you have not approved, \
                 so Claude Code loads it only in a folder that it trusts"
            );
            let warning = Diagnostic::warning(Code::NotApproved, message);
            warnings.push(warning.hint("review and approve it with `skillpm trust`"));
        }
    }
    warnings
}
