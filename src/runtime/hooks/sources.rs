//! Gathering a session's hooks, from settings, packages, skills and agents.

use std::path::Path;

use serde_json::Value;

use super::event::HookEventName;
use super::handler::{Handler, HookOwner};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::package::extension::{self, Hook};
use crate::link::Linked;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::Withheld;
use crate::runtime::committed_scripts::ScriptRedirection;

/// All that a session's hooks come from.
pub(crate) struct HookSources<'a> {
    pub(crate) project: &'a Project,
    pub(crate) linked: &'a Linked,
    pub(crate) client: &'a ClientSettings,
    pub(crate) withheld: &'a Withheld,
}

/// The hooks that may run, and what the user should know of those that may not.
#[derive(Default)]
pub(super) struct Gathered {
    pub(super) handlers: Vec<Handler>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl HookSources<'_> {
    /// Compiles every hook that may run in `root`. Those of settings come first, the strongest file's first.
    pub(super) fn gather(&self, root: &Path) -> Gathered {
        let mut gathered = Gathered::default();
        for (owner, mut hook) in self.declared(&mut gathered.warnings) {
            if let Some(switch) = self.switch_against(&owner) {
                let message =
                    format!("some hooks are not run: Claude Code's settings have `{switch}`");
                gathered
                    .warnings
                    .push(Diagnostic::warning(Code::PolicyViolation, message));
                continue;
            }
            if self.is_withheld(&owner, &hook) {
                continue;
            }

            // Those of packages and definitions are named with their other unsupported features.
            let is_setting = owner.package.is_none() && owner.definition.is_none();
            let features = unsupported_features(&hook);
            match hook.event.parse() {
                Ok(event) if features.is_empty() => match self.redirect(&owner, &mut hook) {
                    Ok(()) => gathered.add(owner, hook, event, root),
                    Err(error) => {
                        let what = format!("a {event} hook of {} is left out", owner.label());
                        gathered
                            .warnings
                            .extend(error.context(what).into_warnings());
                    }
                },
                _ if is_setting => gathered
                    .warnings
                    .push(unsupported_setting(&owner, &features)),
                _ => {}
            }
        }
        gathered
    }

    /// Makes `hook` run the commit's scripts, if the configuration is a commit's.
    fn redirect(&self, owner: &HookOwner, hook: &mut Hook) -> Result<()> {
        let Some(mut redirection) = ScriptRedirection::of(self.project) else {
            return Ok(());
        };
        redirection.redirect_hook(hook)?;
        if owner.is_project() {
            redirection.require_rest_unchanged()?;
        }
        Ok(())
    }

    /// Returns every hook that is written anywhere, and adds to `warnings` what cannot be read.
    fn declared(&self, warnings: &mut Vec<Diagnostic>) -> Vec<(HookOwner, Hook)> {
        let mut declared = Vec::new();
        for (scope, file) in &self.client.files {
            let owner = HookOwner {
                scope: *scope,
                package: None,
                definition: None,
            };
            declared.extend(read(&owner, &file.hooks, warnings));
        }

        for member in self.linked.members() {
            let owner = HookOwner {
                scope: member.package.scope,
                package: Some(member.package.clone()),
                definition: None,
            };
            for hook in &member.package.extensions.hooks {
                declared.push((owner.clone(), hook.clone()));
            }
        }

        for definition in self.linked.definitions() {
            let Some(written) = hooks_in_effect(definition) else {
                continue;
            };
            let owner = HookOwner {
                scope: definition.scope,
                package: self
                    .linked
                    .home_of(definition)
                    .map(|home| home.package.clone()),
                definition: Some(definition.clone()),
            };
            declared.extend(read(&owner, written, warnings));
        }
        declared
    }

    /// Returns the setting that turns the hooks of `owner` off, if any does. Only an administrator
    /// can turn off an administrator's hooks.
    fn switch_against(&self, owner: &HookOwner) -> Option<&'static str> {
        let is_managed = owner.scope == Scope::Managed;
        for (scope, file) in &self.client.files {
            let is_administrators = *scope == Scope::Managed;
            if file.disable_all_hooks && (is_administrators || !is_managed) {
                return Some("disableAllHooks");
            }
            if file.allow_managed_hooks_only && is_administrators && !is_managed {
                return Some("allowManagedHooksOnly");
            }
        }
        None
    }

    /// What the user or an administrator wrote in their own files needs no approval.
    fn is_withheld(&self, owner: &HookOwner, hook: &Hook) -> bool {
        match &owner.package {
            Some(package) => self.withheld.has_hook(Some(&package.name), hook),
            None => owner.is_project() && self.withheld.has_hook(None, hook),
        }
    }
}

impl Gathered {
    fn add(&mut self, owner: HookOwner, hook: Hook, event: HookEventName, root: &Path) {
        let label = owner.label();
        match Handler::new(owner, hook, event, root) {
            Ok(handler) => self.handlers.push(handler),
            Err(error) => {
                let cause = error.first().message();
                let message = format!("a {event} hook of {label} will never run: {cause}");
                self.warnings.push(invalid(message));
            }
        }
    }
}

/// Returns the `hooks` of `definition`, unless Claude Code ignores them, as it does in a plugin's agent.
fn hooks_in_effect(definition: &Definition) -> Option<&Value> {
    if definition.kind == Kind::Agent && definition.package().is_some() {
        return None;
    }
    definition.document.get(Field::Hooks)
}

fn read(
    owner: &HookOwner,
    written: &Value,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<(HookOwner, Hook)> {
    match extension::own_hooks(written) {
        Ok(hooks) => hooks
            .into_iter()
            .map(|hook| (owner.clone(), hook))
            .collect(),
        Err(error) => {
            let message = format!("the hooks of {} will never run: {error}", owner.label());
            warnings.push(invalid(message));
            Vec::new()
        }
    }
}

/// Returns a phrase for each reason why a run leaves `hook` out.
pub(crate) fn unsupported_features(hook: &Hook) -> Vec<String> {
    let mut features = Vec::new();
    if hook.event.parse::<HookEventName>().is_err() {
        features.push(format!("`{}` hooks", hook.event));
    }
    if hook.kind != "command" {
        features.push(format!("hooks of type `{}`", hook.kind));
    }
    if let Some(shell) = hook.other_shell() {
        features.push(format!("hooks in the shell `{shell}`"));
    }
    features
}

/// Returns a phrase for each reason why a run leaves out a hook in the frontmatter of `definition`.
pub(crate) fn unsupported_features_in(definition: &Definition) -> Vec<String> {
    match hooks_in_effect(definition) {
        Some(written) => {
            let hooks = extension::own_hooks(written).unwrap_or_default();
            hooks.iter().flat_map(unsupported_features).collect()
        }
        None if definition.document.has(Field::Hooks) => vec![format!("`{}`", Field::Hooks)],
        None => Vec::new(),
    }
}

fn unsupported_setting(owner: &HookOwner, features: &[String]) -> Diagnostic {
    let message = format!(
        "{} use what `skillpm run` does not support: {}",
        owner.label(),
        features.join(", ")
    );
    Diagnostic::warning(Code::UnsupportedFeature, message)
}

fn invalid(message: String) -> Diagnostic {
    Diagnostic::warning(Code::InvalidDefinition, message).hint("correct it where it is declared")
}
