//! What Claude Code's settings restrict besides tool calls.
//!
//! A restriction that `run` does not enforce is named in a warning, so that nobody counts on it.

use serde_json::Value;

use super::variables::ignored_variables;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{Scope, is_same_name};
use crate::base::text::quoted;
use crate::link::Linked;
use crate::project::client::{ClientSettings, SettingsFile};
use crate::project::trust::Withheld;
use crate::runtime::options::RunOptions;
use crate::runtime::permission::PermissionMode;

/// How the names of restrictions begin. A list of whole names would miss those of the client's next
/// release.
const RESTRICTING_PREFIXES: [&str; 11] = [
    "allowed",
    "allowManaged",
    "available",
    "block",
    "denied",
    "disable",
    "enforce",
    "force",
    "sandbox",
    "skillOverrides",
    "strict",
];

/// Keys that say nothing, or only limit a feature that `run` does not have.
const MOOT_KEYS: [&str; 9] = [
    "$schema",
    "allowedHttpHookUrls",
    "disableAgentView",
    "disableAutoMode",
    "disableBundledSkills",
    "disableClaudeAiConnectors",
    "disableDeepLinkRegistration",
    "disableRemoteControl",
    "disableWorkflows",
];

/// Takes out of `client` the grants that are `withheld` and, under `--only`, the project's servers.
///
/// This comes after the approvals are looked up, since they are filed under the whole settings.
pub(crate) fn leave_out_unwanted(
    client: &mut ClientSettings,
    withheld: &mut Withheld,
    options: &RunOptions,
) {
    withheld.remove_grants(client);
    if !options.only.is_empty() {
        client.servers.clear();
        withheld.forget_project_servers();
    }
}

/// Returns whether the commands in a skill's text may run.
pub(crate) fn allows_inline_shell(client: &ClientSettings) -> bool {
    let mut files = client.files.iter();
    !files.any(|(_, file)| file.disable_skill_shell_execution)
}

/// Returns a warning for each setting that does not do in a run what it does in Claude Code, and
/// for each by which an administrator changes the run.
pub(crate) fn unenforced_settings(client: &ClientSettings, linked: &Linked) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (scope, file) in &client.files {
        warnings.extend(of_file(*scope, file));
    }
    for name in linked.members().map(|member| member.name()) {
        if is_turned_off(name.as_str(), client) {
            let message = format!(
                "`enabledPlugins` in Claude Code's settings turns `{name}` off, and `run` still uses it"
            );
            warnings.push(warning(message).hint(format!("run `skillpm remove {name}`")));
        }
    }
    warnings.extend(ignored_variables(client));
    warnings.extend(of_administrator(client));
    warnings
}

fn of_administrator(client: &ClientSettings) -> Vec<Diagnostic> {
    let mut notices = Vec::new();
    if client
        .managed()
        .any(|file| file.allow_managed_permission_rules_only)
    {
        let message = "only the allow rules in Claude Code's managed settings count \
                       (`allowManagedPermissionRulesOnly`)";
        notices.push(Diagnostic::note(Code::PolicyViolation, message));
    }

    if client.has_managed_servers {
        let message = "the servers in Claude Code's `managed-mcp.json` are not started";
        notices.push(warning(message.to_owned()).hint("use `--via claude`"));
    }
    notices
}

fn of_file(scope: Scope, file: &SettingsFile) -> Vec<Diagnostic> {
    let place = format!("Claude Code's {scope} settings");
    let mut warnings = Vec::new();
    // `manual` is Claude Code's other name for `default`.
    if let Some(mode) = &file.permissions.default_mode
        && mode != "manual"
        && mode.parse::<PermissionMode>().is_err()
    {
        let message = format!("the mode `{mode}` in {place} is treated as `default`");
        warnings.push(warning(message));
    }

    let keys = unenforced_keys(scope, file);
    if !keys.is_empty() {
        let message = format!("`skillpm run` does not enforce {} in {place}", quoted(keys));
        warnings.push(warning(message).hint("use `--via claude` where that matters"));
    }
    warnings
}

fn warning(message: String) -> Diagnostic {
    Diagnostic::warning(Code::UnsupportedFeature, message)
}

/// Returns the keys of `file` that may be restrictions, and that `run` does not read. Any key of an
/// administrator's may be one, and so may any under `permissions`.
fn unenforced_keys(scope: Scope, file: &SettingsFile) -> Vec<String> {
    let mut keys = Vec::new();
    for (key, value) in &file.permissions.others {
        if is_in_force(key, value) {
            keys.push(format!("permissions.{key}"));
        }
    }
    for (key, value) in &file.others {
        let restricts = RESTRICTING_PREFIXES
            .iter()
            .any(|prefix| key.starts_with(prefix));
        if (restricts || scope == Scope::Managed) && is_in_force(key, value) {
            keys.push(key.clone());
        }
    }
    keys
}

fn is_in_force(key: &str, value: &Value) -> bool {
    let is_off = value.is_null() || *value == false || value["enabled"] == false;
    !is_off && !MOOT_KEYS.contains(&key)
}

/// Returns whether the strongest file that names the installed copy of `package` turns it off.
fn is_turned_off(package: &str, client: &ClientSettings) -> bool {
    for (_, file) in &client.files {
        for (id, is_on) in &file.enabled_plugins {
            if let Some(name) = id.strip_suffix("@skills-dir")
                && is_same_name(name, package)
            {
                return *is_on == false;
            }
        }
    }
    false
}
