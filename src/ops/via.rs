//! `run --via claude`: the command that hands a linked project to the user's own Claude Code.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Map, Value, json};

use super::hook::OVERRIDES_VARIABLE;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::format;
use crate::base::name::{LINK_PLUGIN, PackageName, QualifiedName, Scope};
use crate::formats::definition::{AgentSettings, Definition, Field, Kind, Namespace};
use crate::formats::manifest::Host;
use crate::host::{Area, claude};
use crate::link::Linked;
use crate::link::resolution::{Resolution, Rule};
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, Withheld};
use crate::runtime::plan::Target;
use crate::runtime::{Input, RunOptions};

/// `input` is `None` to open a conversation. `format` is given for a run with no conversation.
pub(crate) fn claude(
    project: &Project,
    linked: &Linked,
    input: Option<&Input>,
    options: &RunOptions,
    format: Option<&str>,
) -> Result<(Command, Vec<Diagnostic>)> {
    let own_only = [
        ("--steps", options.steps),
        ("--max-tokens", options.max_tokens.is_some()),
        ("--sandbox", options.sandbox.is_some()),
    ];
    if let Some((flag, _)) = own_only.into_iter().find(|(_, given)| *given) {
        bail!(Code::Todo, "Claude Code has nothing like `{flag}`"; "leave out `{flag}`, or `--via claude`");
    }
    if !linked
        .inputs
        .project
        .manifest
        .project
        .hosts
        .contains(&Host::Claude)
    {
        bail!(Code::Todo, "this project does not install for Claude Code"; "add `claude` to `hosts` in `skillpm.toml`");
    }
    // `--plugin-dir` passes over the client's own question of trust, so ours must have been answered.
    let withheld = if options.trust {
        Withheld::default()
    } else {
        trust::require_approval(project, linked, &ClientSettings::read(project)?)?
    };

    let mut command = project.settings.command("claude");
    command.current_dir(&project.root).env(
        OVERRIDES_VARIABLE,
        format::to_json_line(&linked.inputs.run_overrides),
    );
    for folder in plugin_dirs(project, linked, &withheld) {
        command.arg(format!("--plugin-dir={}", folder.display()));
    }
    let denied = project
        .policies()?
        .into_iter()
        .flat_map(|policy| policy.denied_tools);
    let list = |rules: Vec<String>| (!rules.is_empty()).then(|| rules.join(","));
    let agents = unfiled_agents(linked);
    let flags = [
        (
            "agents",
            (!agents.is_empty()).then(|| Value::from(agents).to_string()),
        ),
        (
            "model",
            options
                .model
                .as_ref()
                .map(|model| model.trim_start_matches("anthropic/").to_owned()),
        ),
        ("tools", options.tools.as_ref().map(|tools| tools.join(","))),
        ("allowedTools", list(options.allowed_tools.clone())),
        (
            "disallowedTools",
            list(
                options
                    .disallowed_tools
                    .iter()
                    .cloned()
                    .chain(denied)
                    .collect(),
            ),
        ),
        ("permission-mode", options.mode.map(|mode| mode.to_string())),
        (
            "max-turns",
            options.max_turns.map(|turns| turns.to_string()),
        ),
        ("resume", options.resume.clone()),
        ("output-format", format.map(str::to_owned)),
    ];
    command.args(
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))),
    );
    command
        .args(format.map(|_| "--print"))
        .args((format == Some("stream-json")).then_some("--verbose"));

    let prompt = match input
        .map(|input| Target::of(linked, input))
        .transpose()?
        .flatten()
    {
        Some(Target {
            resolution,
            definition,
            arguments,
            ..
        }) => {
            let name = if resolution.patches.is_empty() {
                definition.qualified()
            } else {
                resolution.qualified()
            };
            command.args((definition.kind == Kind::Agent).then(|| format!("--agent={name}")));
            match definition.kind {
                Kind::Agent if arguments.is_empty() => format.map(|_| "Begin.".to_owned()),
                Kind::Agent => Some(arguments),
                _ => Some(format!("/{name} {arguments}").trim_end().to_owned()),
            }
        }
        None => input
            .filter(|input| **input != Input::Continue)
            .map(Input::to_string),
    };
    command.args(
        (input == Some(&Input::Continue) && options.resume.is_none()).then_some("--continue"),
    );
    command.args(prompt.iter().flat_map(|prompt| ["--", prompt]));
    Ok((command, client_warnings(linked, &withheld)))
}

/// The plugins that the client is to load without asking: all, less any with a program that has no yes.
fn plugin_dirs(project: &Project, linked: &Linked, withheld: &Withheld) -> Vec<PathBuf> {
    let area = project.area(Area::Plugins);
    if !area.is_dir() || project.overlaps_user_scope() {
        return Vec::new();
    }
    let names = linked
        .layer(Scope::Project)
        .packages
        .iter()
        .map(|package| &package.name);
    if !names.clone().any(|name| withheld.has_program_of(name)) {
        return vec![area];
    }
    let approved = names
        .filter(|name| !withheld.has_program_of(name))
        .map(PackageName::as_str);
    approved
        .chain([LINK_PLUGIN])
        .map(|name| area.join(name))
        .filter(|folder| folder.is_dir())
        .collect()
}

fn client_warnings(linked: &Linked, withheld: &Withheld) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for member in linked
        .members()
        .filter(|member| withheld.has_program_of(member.name()))
    {
        let message = format!(
            "`{}` has a program that you have not approved, so Claude Code loads it only in a folder that it trusts",
            member.name()
        );
        warnings.push(
            Diagnostic::warning(Code::Todo, message)
                .hint("review and approve it with `skillpm trust`"),
        );
    }
    warnings
}

/// The agents whose winner in this run is not the one that the installed files hold.
fn unfiled_agents(linked: &Linked) -> Map<String, Value> {
    let is_unfiled = |it: &Resolution, is_users: bool| {
        let from_elsewhere = it.winner().is_some_and(|winner| {
            winner.scope == Scope::Managed || (winner.scope == Scope::User) != is_users
        });
        it.space == Namespace::Agents
            && (it.varies || it.rule == Rule::RunOverride || from_elsewhere)
    };
    let mut agents = Map::new();
    let bound = linked.bindings().map(|binding| {
        (
            binding.member.package.scope == Scope::User,
            binding.resolution,
        )
    });
    let bare = linked
        .inputs
        .run_overrides
        .keys()
        .chain(linked.inputs.project.manifest.overrides.keys())
        .filter(|name| QualifiedName::parse(name).is_bare());
    let bare = bare.map(|name| {
        (
            false,
            Resolution {
                package: None,
                ..linked.resolve(Namespace::Agents, name, None)
            },
        )
    });
    for (_, resolution) in bound
        .chain(bare)
        .filter(|(is_users, it)| is_unfiled(it, *is_users))
    {
        agents.extend(
            resolution
                .winner()
                .map(|winner| (resolution.qualified(), inline(linked, winner))),
        );
    }
    agents
}

fn inline(linked: &Linked, agent: &Definition) -> Value {
    let mut fields = json!({"description": agent.description(), "prompt": claude::adopted(linked, agent).body()});
    let AgentSettings {
        tools,
        disallowed_tools,
        skills,
        max_turns,
        // `claude::adopted` has put it in the prompt.
        initial_prompt: _,
        is_background: _,
    } = agent.agent();
    let optional = [
        (Field::Tools, json!(tools)),
        (Field::DisallowedTools, json!(disallowed_tools)),
        (Field::Skills, json!(skills)),
        (Field::Model, json!(agent.model())),
        (Field::MaxTurns, json!(max_turns)),
    ];
    for (field, value) in optional {
        if agent.document.has(field) && !value.is_null() {
            fields[field.key()] = value;
        }
    }
    fields
}
