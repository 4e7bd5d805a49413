//! The main agent's permission rules, from the run's options, Claude Code's settings and the
//! policy.

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::Scope;
use crate::base::spelling::suggestion;
use crate::formats::tool::MCP_PREFIX;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::runtime::options::RunOptions;
use crate::runtime::permission::{PermissionMode, PermissionRule, PermissionRules};
use crate::runtime::tools::ToolKind;
use crate::sys::fs::canonicalize_lenient;

/// Returns the rules of a run of `project` with `options`.
pub(crate) fn permission_rules(
    project: &Project,
    client: &ClientSettings,
    options: &RunOptions,
) -> Result<PermissionRules> {
    let mut rules = PermissionRules {
        allow: parse_options(&options.allowed_tools)?,
        deny: parse_options(&options.disallowed_tools)?,
        ..PermissionRules::default()
    };
    if let Some(tools) = &options.tools {
        rules.limits.push(parse_options(tools)?);
    }

    add_settings(&mut rules, client, project);
    for policy in project.policies()? {
        rules
            .deny
            .extend(PermissionRule::denials(&policy.denied_tools));
    }
    rules.mode = mode(client, options)?;
    Ok(rules)
}

/// Fails if a session would refuse `written` as its allowed or disallowed tools.
pub(crate) fn check_tool_rules(written: &[String]) -> Result<()> {
    parse_options(written).map(drop)
}

/// Reads the rules of an option. A mistyped tool would silently deny nothing, so it is an error.
fn parse_options(written: &[String]) -> Result<Vec<PermissionRule>> {
    let tools: Vec<_> = ToolKind::builtin().map(ToolKind::name).collect();
    let mut rules = Vec::new();
    for text in written {
        let rule = PermissionRule::parse(text)?;
        let is_known = text.starts_with(MCP_PREFIX) || tools.iter().any(|tool| rule.names(tool));
        let typed_name = text.split('(').next().unwrap_or(text);
        if !is_known && let Some(near) = suggestion(typed_name, &tools) {
            bail!(Code::InvalidArgument, "there is no tool `{text}`"; "did you mean `{near}`?");
        }
        rules.push(rule);
    }
    Ok(rules)
}

fn add_settings(rules: &mut PermissionRules, client: &ClientSettings, project: &Project) {
    if client
        .managed()
        .any(|file| file.allow_managed_permission_rules_only)
    {
        rules.allow.clear();
        rules.is_allow_fixed = true;
    }

    for (scope, file) in &client.files {
        let permissions = &file.permissions;
        if *scope == Scope::Managed || !rules.is_allow_fixed {
            rules
                .allow
                .extend(PermissionRule::grants(&permissions.allow));
        }
        rules
            .ask
            .extend(restrictions(&permissions.ask, *scope, project));

        // A denial of all reading covers edits and the project's instructions too, though only in
        // a settings file.
        let denials = restrictions(&permissions.deny, *scope, project);
        if denials.iter().any(|rule| rule.covers_all_of("Read")) {
            let edits = ["Edit".to_owned(), "Write".to_owned()];
            rules.deny.extend(PermissionRule::denials(&edits));
            rules.settings_deny_reading = true;
        }
        rules.deny.extend(denials);
    }
}

/// Reads the deny or ask rules of a settings file. In the user's, a path with one slash also starts
/// at that file's own directory.
fn restrictions(written: &[String], scope: Scope, project: &Project) -> Vec<PermissionRule> {
    let mut all = written.to_vec();
    if scope == Scope::User {
        let directory = canonicalize_lenient(&project.settings.claude_dir);
        let directory = globset::escape(&directory.to_string_lossy());
        for (tool, path) in written.iter().filter_map(|rule| rule.split_once("(/")) {
            if matches!(tool, "Read" | "Edit" | "Write") && !path.starts_with('/') {
                all.push(format!("{tool}(/{directory}/{path}"));
            }
        }
    }
    PermissionRule::denials(&all)
}

fn mode(client: &ClientSettings, options: &RunOptions) -> Result<PermissionMode> {
    let files: Vec<_> = client
        .files
        .iter()
        .map(|(_, file)| &file.permissions)
        .collect();
    // A mode that skillpm does not know must not give way to a looser one in a weaker file.
    let strongest = files.iter().find_map(|file| file.default_mode.as_ref());
    let configured = strongest.and_then(|mode| mode.parse().ok());
    let mode = options.mode.or(configured).unwrap_or_default();

    let is_bypass_disabled = files
        .iter()
        .any(|file| file.disable_bypass_permissions_mode.as_deref() == Some("disable"));
    if mode == PermissionMode::BypassPermissions && is_bypass_disabled {
        bail!(
            Code::PolicyViolation,
            "Claude Code's settings forbid `bypassPermissions`";
            "approve what is needed with `--allowed-tools`"
        );
    }
    Ok(mode)
}
