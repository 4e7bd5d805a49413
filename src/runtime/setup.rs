//! Turning options, settings and policy into the rules and folders of a session.

use std::path::Path;

use super::options::RunOptions;
use super::permission::{Mode, PathPolicy, Rule, Rules};
use super::process::Launcher;
use super::repository::{GitControls, Repository};
use super::shared::PLUGIN_DATA;
use super::{protected, tools};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::Scope;
use crate::base::text;
use crate::formats::claude_md::Instructions;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::sys::fs::{self, canonicalize_lenient};

pub(super) fn rules(
    project: &Project,
    client: &ClientSettings,
    options: &RunOptions,
) -> Result<Rules> {
    // A mistyped tool in a flag would silently deny nothing, so it is an error.
    let typed = |written: &[String]| -> Result<Vec<Rule>> {
        let known = |text: &String| match Rule::parse(text)? {
            rule if text.starts_with("mcp__")
                || tools::names().iter().any(|tool| rule.names(tool)) =>
            {
                Ok(rule)
            }
            rule => match crate::base::spelling::suggestion(
                text.split('(').next().unwrap_or(text),
                tools::names(),
            ) {
                Some(near) => {
                    bail!(Code::Todo, "there is no tool `{text}`"; "did you mean `{near}`?")
                }
                None => Ok(rule),
            },
        };
        written.iter().map(known).collect()
    };
    let mut rules = Rules {
        allow: typed(&options.allowed_tools)?,
        deny: typed(&options.disallowed_tools)?,
        ..Rules::default()
    };
    rules
        .limits
        .extend(options.tools.as_deref().map(typed).transpose()?);
    let permissions = || client.files.iter().map(|(_, file)| &file.permissions);
    if client
        .managed()
        .any(|file| file.allow_managed_permission_rules_only)
    {
        rules.allow.clear();
        rules.is_allow_fixed = true;
    }
    for (scope, file) in &client.files {
        if *scope == Scope::Managed || !rules.is_allow_fixed {
            rules.allow.extend(Rule::all(&file.permissions.allow));
        }
        rules
            .ask
            .extend(restrictions(&file.permissions.ask, *scope, project));
        let denials = restrictions(&file.permissions.deny, *scope, project);
        // In a settings file, though not in a flag or an agent's header, a denial of all reading covers edits.
        if denials.iter().any(|rule| rule.takes_all_of("Read")) {
            rules
                .deny
                .extend(Rule::all(&["Edit".to_owned(), "Write".to_owned()]));
        }
        rules.deny.extend(denials);
    }
    for policy in project.policies()? {
        rules.deny.extend(Rule::all_denials(&policy.denied_tools));
    }
    // A mode that we do not know must not give way to a looser one in a weaker file.
    let configured = permissions().find_map(|file| file.default_mode.as_ref());
    rules.mode = options
        .mode
        .or_else(|| configured?.parse().ok())
        .unwrap_or_default();
    if rules.mode == Mode::BypassPermissions
        && permissions()
            .any(|file| file.disable_bypass_permissions_mode.as_deref() == Some("disable"))
    {
        bail!(Code::Todo,
            "Claude Code's settings forbid `bypassPermissions`";
            "approve what is needed with `--allowed-tools`"
        );
    }
    Ok(rules)
}

/// The deny or ask rules of a settings file. In the user's, a path with one slash starts at that file's folder too.
fn restrictions(written: &[String], scope: Scope, project: &Project) -> Vec<Rule> {
    let mut all = written.to_vec();
    if scope == Scope::User {
        let folder =
            globset::escape(&canonicalize_lenient(&project.settings.claude_dir).to_string_lossy());
        for (tool, path) in written.iter().filter_map(|rule| rule.split_once("(/")) {
            if matches!(tool, "Read" | "Edit" | "Write") && !path.starts_with('/') {
                all.push(format!("{tool}(/{folder}/{path}"));
            }
        }
    }
    Rule::all_denials(&all)
}

pub(super) fn path_policy(project: &Project, session: &Path, launcher: &Launcher) -> PathPolicy {
    let settings = &project.settings;
    let definitions = [settings.claude_dir.clone(), project.claude_dir()]
        .into_iter()
        .chain(settings.managed_dirs.iter().cloned());
    let mut readable: Vec<_> = definitions
        .flat_map(|folder| ["skills", "agents", "commands"].map(|area| folder.join(area)))
        .collect();
    readable.extend([
        crate::store::Store::new(settings).unpacked_root(),
        settings.state_dir.join(PLUGIN_DATA),
    ]);

    let mut protected = protected::paths(project);
    let repository = Repository::find(&project.root, launcher);
    let GitControls { configs, hooks } = GitControls::of(repository.as_ref(), settings, launcher);
    protected.extend(
        configs
            .into_iter()
            .chain(hooks)
            .filter(|path| canonicalize_lenient(path).starts_with(&project.root)),
    );

    PathPolicy {
        root: project.root.clone(),
        home: canonicalize_lenient(&settings.home),
        // A repository's link must not make the rest of the machine readable.
        readable: readable
            .iter()
            .filter(|folder| {
                !folder.starts_with(&project.root) || folder.starts_with(&settings.cache_dir)
            })
            .map(|folder| canonicalize_lenient(folder))
            .collect(),
        hand_over: canonicalize_lenient(&session.join("hand-over")),
        protected: protected
            .iter()
            .map(|path| canonicalize_lenient(path))
            .collect(),
    }
}

/// The project's CLAUDE.md, else its AGENTS.md. Our block is left out, since here the linker does its job.
pub(super) fn instructions(project: &Project) -> Result<String> {
    let read = |name: &str| -> Result<Option<String>> {
        let path = canonicalize_lenient(&project.root.join(name));
        let source = if path.starts_with(&project.root) && path.is_file() {
            fs::read_text(&path)?
        } else {
            None
        };
        let rest = source
            .map(|source| Instructions::parse(&source, &name))
            .transpose()?
            .and_then(|file| file.rest);
        Ok(rest
            .map(|rest| text::lf(rest.trim()).into_owned())
            .filter(|rest| !rest.is_empty()))
    };
    let own: Vec<_> = ["CLAUDE.md", ".claude/CLAUDE.md"]
        .into_iter()
        .filter_map(|name| read(name).transpose())
        .collect::<Result<_>>()?;
    let text = if own.is_empty() {
        read("AGENTS.md")?.unwrap_or_default()
    } else {
        own.join("\n\n")
    };
    // A line such as `@AGENTS.md` brings in that file, as it does in Claude Code.
    let import = |line: &str| {
        Ok(line
            .strip_prefix('@')
            .map(|name| read(name.trim()))
            .transpose()?
            .flatten()
            .unwrap_or_else(|| line.to_owned()))
    };
    Ok(text
        .lines()
        .map(import)
        .collect::<Result<Vec<_>>>()?
        .join("\n"))
}
