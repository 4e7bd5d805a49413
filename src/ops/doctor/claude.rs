//! What keeps Claude Code from loading plugins that are installed: trust, the folder, and settings.

use std::path::Path;

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::format;
use crate::base::name::{LINK_PLUGIN, PackageName, Scope};
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::formats::link_record::FolderLink;
use crate::host::Area;
use crate::host::claude::shadowed_in_client;
use crate::link::Linked;
use crate::project::{Project, client, folders};
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::git;

/// The marketplace that stands for the directory into which skillpm installs.
const OUR_MARKETPLACE: &str = "skills-dir";

/// One of the client's settings files.
struct SettingsJson {
    scope: Scope,
    shown: String,
    json: Value,
}

/// Returns all that stands between the client and `packages`, which are the project's.
pub(super) fn examine(
    project: &Project,
    linked: &Linked,
    packages: &[PackageName],
) -> Result<Vec<Diagnostic>> {
    let mut found = Vec::new();
    found.extend(untrusted(project)?);
    found.extend(unlisted_folder(project, linked, packages)?);
    for mut shadowed in shadowed_in_client(linked) {
        shadowed.severity = Severity::Error;
        found.push(shadowed);
    }

    let settings = read_settings(project)?;
    for package in packages {
        found.extend(disabled_or_shadowed(package.as_str(), &settings));
    }
    if project.area(Area::Plugins).join(LINK_PLUGIN).exists() {
        found.extend(disabled_or_shadowed(LINK_PLUGIN, &settings));
        found.extend(hook_problems(project, &settings));
    }
    Ok(found)
}

/// Reports that the user has not trusted the folder. The client keeps that by repository.
fn untrusted(project: &Project) -> Result<Option<Diagnostic>> {
    let settings = &project.settings;
    let dir = match settings.var("CLAUDE_CONFIG_DIR") {
        Some(_) => &settings.claude_dir,
        None => &settings.home,
    };
    let state = read_json(project, &dir.join(".claude.json"))?;

    let start = &project.opened_in;
    let top = git::working_tree(start).unwrap_or(start);
    let mut candidates = vec![top.to_owned()];
    // A linked working tree shares the trust of the main one.
    let question = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
    if let Ok(common) = git::query(settings, start, &question) {
        candidates.extend(Path::new(common.trim_end()).parent().map(Path::to_owned));
    }
    for candidate in candidates {
        let key = candidate.to_string_lossy();
        let key = key.replace(std::path::MAIN_SEPARATOR, "/");
        if state["projects"][&key]["hasTrustDialogAccepted"] == true {
            return Ok(None);
        }
    }

    let message = format!(
        "Claude Code does not trust `{}`, so it loads none of the project's packages",
        settings.show(top, None)
    );
    let hint = "start `claude` there, and accept; in CI, pass `--plugin-dir .claude/skills`";
    Ok(Some(
        Diagnostic::error(Code::ClientSetup, message).hint(hint),
    ))
}

/// Reports the packages that cannot be reached from the folder in which the client starts.
fn unlisted_folder(
    project: &Project,
    linked: &Linked,
    packages: &[PackageName],
) -> Result<Option<Diagnostic>> {
    let folder = RelPath::between(&project.root, &project.opened_in)?;
    let here = FolderLink::to_all(&folder).path().under(&project.root);
    let plugins = project.area(Area::Plugins);
    let mut unreached = Vec::new();
    for name in packages.iter().map(PackageName::as_str) {
        if canonicalize_lenient(&here.join(name)) != canonicalize_lenient(&plugins.join(name)) {
            unreached.push(name);
        }
    }
    if unreached.is_empty() {
        return Ok(None);
    }

    let patterns = &linked.layer(project.scope).manifest.project.folders;
    let hint = if folders::matching(project, patterns).contains(&folder) {
        "it is in `folders`, but lacks its link: run `skillpm install`".to_owned()
    } else {
        format!(
            "start it at the project's root, or add \"{folder}\" to `folders` in `[project]` and run `skillpm install`"
        )
    };
    let message = format!(
        "Claude Code, started in `{folder}`, does not load {}",
        quoted(unreached)
    );
    Ok(Some(
        Diagnostic::error(Code::ClientSetup, message).hint(hint),
    ))
}

/// Reports each setting that turns the plugin `name` off, or turns on another of that name.
fn disabled_or_shadowed(name: &str, settings: &[SettingsJson]) -> Vec<Diagnostic> {
    let mut settled = Vec::new();
    let mut found = Vec::new();
    for SettingsJson { shown, json, .. } in settings {
        for (id, is_enabled) in json["enabledPlugins"].as_object().into_iter().flatten() {
            let Some((plugin, marketplace)) = id.split_once('@') else {
                continue;
            };
            if plugin != name || settled.contains(&id) {
                continue;
            }
            settled.push(id);

            let hint = format!("take `{id}` out of `enabledPlugins` there");
            if marketplace == OUR_MARKETPLACE && *is_enabled == false {
                let message = format!("`{shown}` turns `{name}` off");
                found.push(Diagnostic::error(Code::ClientSetup, message).hint(hint));
            } else if marketplace != OUR_MARKETPLACE && *is_enabled == true {
                let message = format!("`{shown}` turns on `{id}`, which hides the project's copy");
                found.push(Diagnostic::error(Code::ShadowedInClient, message).hint(hint));
            }
        }
    }
    found
}

/// Warns of what keeps skillpm's hook from running. The overrides in the installed files still hold.
fn hook_problems(project: &Project, settings: &[SettingsJson]) -> Vec<Diagnostic> {
    let mut causes = Vec::new();
    if !project.settings.has_program("skillpm") {
        let hint = "put it on the `PATH` with which Claude Code starts";
        causes.push(("`skillpm` is not on `PATH`".to_owned(), hint));
    } else if project.settings.has_program_only_for_now("skillpm") {
        let hint = "run `uv tool install skillpm-cli` or `npm install --global skillpm-cli`";
        let cause = "`skillpm` is on `PATH` only while `uvx` or `npx` runs it";
        causes.push((cause.to_owned(), hint));
    }

    let mut files = settings.iter();
    if let Some(file) = files.find(|file| file.json["disableAllHooks"].is_boolean())
        && file.json["disableAllHooks"] == true
    {
        let cause = format!("`{}` sets `disableAllHooks`", file.shown);
        causes.push((cause, "remove that setting"));
    }
    for file in settings {
        if file.scope == Scope::Managed && file.json["allowManagedHooksOnly"] == true {
            let cause = format!("`{}` sets `allowManagedHooksOnly`", file.shown);
            causes.push((cause, "ask your administrator"));
        }
    }

    let mut warnings = Vec::new();
    for (cause, hint) in causes {
        let message = format!(
            "{cause}, so the hook does not run, and only the overrides in the installed files apply"
        );
        warnings.push(Diagnostic::warning(Code::ClientSetup, message).hint(hint));
    }
    warnings
}

/// Reads the settings of a client that starts where the project was opened, strongest first.
fn read_settings(project: &Project) -> Result<Vec<SettingsJson>> {
    let mut files = Vec::new();
    for (scope, mut path) in client::settings_paths(project) {
        // The client takes the shared file from the folder in which it starts.
        if scope == Scope::Project && path.ends_with("settings.json") {
            path = project.opened_in.join(".claude").join("settings.json");
        }
        files.push(SettingsJson {
            scope,
            shown: project.show(&path),
            json: read_json(project, &path)?,
        });
    }
    Ok(files)
}

/// Reads a JSON file. One that is absent or blank is `null`.
fn read_json(project: &Project, path: &Path) -> Result<Value> {
    let bytes = fs::read_bytes(path)?.unwrap_or_default();
    if bytes.trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    // The line at fault is not shown, since these files can hold keys.
    format::json(&bytes, &project.show(path)).map_err(|error| error.first().clone().at(None).into())
}
