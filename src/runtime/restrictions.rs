//! Warnings for what Claude Code's settings restrict and `run` does not, so that nobody counts on it in vain.

use serde_json::Value;

use super::permission::Mode;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{Scope, is_same_name};
use crate::base::text::quoted;
use crate::link::Linked;
use crate::project::client::{ClientSettings, SettingsFile};

/// How the names of restrictions begin. A list of whole names would miss those of the client's next release.
const RESTRICTING_PREFIXES: [&str; 12] = [
    "allowed",
    "allowManaged",
    "available",
    "block",
    "claudeMdExcludes",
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

/// All the warnings about `client`.
pub(super) fn warnings(client: &ClientSettings, linked: &Linked) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (scope, file) in &client.files {
        warnings.extend(of_file(*scope, file));
    }
    for member in linked.members() {
        if is_turned_off(member.name().as_str(), client) {
            let message = format!(
                "`enabledPlugins` in Claude Code's settings turns `{}` off, and `run` still uses it",
                member.name()
            );
            warnings.push(
                Diagnostic::warning(Code::Todo, message)
                    .hint(format!("run `skillpm remove {}`", member.name())),
            );
        }
    }

    if client
        .managed()
        .any(|file| file.allow_managed_permission_rules_only)
    {
        warnings.push(Diagnostic::note(Code::Todo,
            "only the allow rules in Claude Code's managed settings count (`allowManagedPermissionRulesOnly`)",
        ));
    }
    let has_hooks = linked
        .members()
        .any(|member| !member.package.extensions.hooks.is_empty());
    if has_hooks && client.managed().any(|file| file.allow_managed_hooks_only) {
        warnings.push(Diagnostic::warning(Code::Todo,
            "packages' hooks are not run: Claude Code's managed settings have `allowManagedHooksOnly`",
        ));
    }
    if client.has_managed_servers {
        warnings.push(
            Diagnostic::warning(
                Code::Todo,
                "the servers in Claude Code's `managed-mcp.json` are not started",
            )
            .hint("use `--via claude`"),
        );
    }
    warnings
}

fn of_file(scope: Scope, file: &SettingsFile) -> Vec<Diagnostic> {
    let place = format!("Claude Code's {scope} settings");
    let mut warnings = Vec::new();
    if !file.hooks.is_empty() {
        warnings.push(
            Diagnostic::warning(Code::Todo, format!("the hooks in {place} are not run"))
                .hint("move them into a package's `hooks/hooks.json`, or use `--via claude`"),
        );
    }
    if !file.permissions.additional_directories.is_empty() {
        warnings.push(
            Diagnostic::warning(
                Code::Todo,
                format!("`additionalDirectories` in {place} has no effect"),
            )
            .hint("allow a folder with a rule, such as `Read(../docs/**)`"),
        );
    }
    // `manual` is Claude Code's other name for `default`.
    if let Some(mode) = &file.permissions.default_mode
        && mode != "manual"
        && mode.parse::<Mode>().is_err()
    {
        warnings.push(Diagnostic::warning(
            Code::Todo,
            format!("the mode `{mode}` in {place} is taken for `default`"),
        ));
    }

    let keys = unenforced_keys(scope, file);
    if !keys.is_empty() {
        warnings.push(
            Diagnostic::warning(
                Code::Todo,
                format!("`skillpm run` does not enforce {} in {place}", quoted(keys)),
            )
            .hint("use `--via claude` where that matters"),
        );
    }
    warnings
}

/// Any key of an administrator's, and any under `permissions`, may be a restriction.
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

/// Whether the strongest file that names the installed copy of `package` turns it off.
fn is_turned_off(package: &str, client: &ClientSettings) -> bool {
    let is_installed_copy = |id: &str| {
        id.strip_suffix("@skills-dir")
            .is_some_and(|name| is_same_name(name, package))
    };
    let mut entries = client
        .files
        .iter()
        .flat_map(|(_, file)| &file.enabled_plugins);
    entries
        .find(|(id, _)| is_installed_copy(id))
        .is_some_and(|(_, is_on)| *is_on == false)
}
