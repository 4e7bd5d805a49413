//! Turning options, settings and policy into the rules and folders of a session.

use std::path::Path;

use super::options::RunOptions;
use super::permission::{Mode, Rule, Rules, Territory};
use super::shared::PLUGIN_DATA;
use super::tools;
use crate::base::diagnostic::{Diagnostic, Result, bail};

use crate::base::path::resolved;
use crate::base::text;
use crate::instructions::Instructions;
use crate::project::client::ClientSettings;
use crate::project::{Project, managed};

pub(super) fn rules(project: &Project, client: &ClientSettings, options: &RunOptions) -> Result<Rules> {
    // A mistyped tool in a flag would silently deny nothing, so it is an error.
    let typed = |written: &[String]| -> Result<Vec<Rule>> {
        let known = |text: &String| match Rule::parse(text)? {
            rule if text.starts_with("mcp__") || tools::NAMES.iter().any(|tool| rule.names(tool)) => Ok(rule),
            rule => match crate::base::name::nearest(text.split('(').next().unwrap_or(text), tools::NAMES) {
                Some(near) => bail!("there is no tool `{text}`"; "did you mean `{near}`?"),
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
    rules.limits.extend(options.tools.as_deref().map(typed).transpose()?);
    let permissions = || client.files.iter().map(|(_, file)| &file.permissions);
    for file in permissions() {
        rules.allow.extend(Rule::all(&file.allow));
        rules.ask.extend(Rule::all_denials(&file.ask));
        rules.deny.extend(Rule::all_denials(&file.deny));
    }
    for policy in managed::policies(&project.settings)? {
        rules.deny.extend(Rule::all_denials(&policy.denied_tools));
    }
    rules.mode = options
        .mode
        .or_else(|| permissions().find_map(|file| file.default_mode.as_ref()?.parse().ok()))
        .unwrap_or_default();
    if rules.mode == Mode::BypassPermissions
        && permissions().any(|file| file.disable_bypass_permissions_mode.as_deref() == Some("disable"))
    {
        bail!(
            "Claude Code's settings forbid `bypassPermissions`";
            "approve what is needed with `--allowed-tools`"
        );
    }
    Ok(rules)
}

pub(super) fn territory(project: &Project, session: &Path) -> Territory {
    let settings = &project.settings;
    let definitions =
        [settings.claude_dir.clone(), project.claude_dir()].into_iter().chain(settings.managed_dirs());
    let mut readable: Vec<_> = definitions
        .flat_map(|folder| ["skills", "agents", "commands"].map(|area| folder.join(area)))
        .collect();
    readable.extend([crate::store::Store(settings).unpacked_root(), settings.state_dir.join(PLUGIN_DATA)]);
    let in_project =
        [project.manifest_path(), project.lock_path(), project.claude_dir(), project.root.join(".mcp.json")];
    let elsewhere = [&settings.config_dir, &settings.state_dir, &settings.cache_dir, &settings.claude_dir]
        .map(Clone::clone);
    Territory {
        root: project.root.clone(),
        home: resolved(&settings.home),
        // A repository's link must not make the rest of the machine readable.
        readable: readable
            .iter()
            .filter(|folder| !folder.starts_with(&project.root) || folder.starts_with(&settings.cache_dir))
            .map(|folder| resolved(folder))
            .collect(),
        hand_over: resolved(&session.join("hand-over")),
        protected: in_project.iter().chain(&elsewhere).map(|path| resolved(path)).collect(),
    }
}

/// The project's CLAUDE.md, else its AGENTS.md. Our block is left out, since here the linker does its job.
pub(super) fn instructions(project: &Project) -> Result<String> {
    let read = |name: &str| -> Result<Option<String>> {
        let path = resolved(&project.root.join(name));
        let source =
            if path.starts_with(&project.root) && path.is_file() { text::read(&path)? } else { None };
        let rest =
            source.map(|source| Instructions::parse(&source, &name)).transpose()?.and_then(|file| file.rest);
        Ok(rest.map(|rest| text::lf(rest.trim()).into_owned()).filter(|rest| !rest.is_empty()))
    };
    let own: Vec<_> = ["CLAUDE.md", ".claude/CLAUDE.md"]
        .into_iter()
        .filter_map(|name| read(name).transpose())
        .collect::<Result<_>>()?;
    let text = if own.is_empty() { read("AGENTS.md")?.unwrap_or_default() } else { own.join("\n\n") };
    // A line such as `@AGENTS.md` brings in that file, as it does in Claude Code.
    let import = |line: &str| {
        Ok(line
            .strip_prefix('@')
            .map(|name| read(name.trim()))
            .transpose()?
            .flatten()
            .unwrap_or_else(|| line.to_owned()))
    };
    Ok(text.lines().map(import).collect::<Result<Vec<_>>>()?.join("\n"))
}

/// Warnings for the parts of Claude Code's settings that the user may be counting on in vain.
pub(super) fn ignored(client: &ClientSettings) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (scope, file) in &client.files {
        if !file.hooks.is_empty() {
            warnings.push(
                Diagnostic::warning(format!("the hooks in Claude Code's {scope} settings are not run"))
                    .hint("move them into a package's `hooks/hooks.json`, or use `--via claude`"),
            );
        }
        if !file.permissions.additional_directories.is_empty() {
            warnings.push(
                Diagnostic::warning(format!(
                    "`additionalDirectories` in Claude Code's {scope} settings has no effect"
                ))
                .hint("allow a folder with a rule, such as `Read(../docs/**)`"),
            );
        }
    }
    warnings
}
