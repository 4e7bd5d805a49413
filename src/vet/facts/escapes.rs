//! What escapes the lock: code that a package fetches or calls after it is installed.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::specs::{EscapeKind, Fetch};
use super::{fetches, files, programs, words};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::base::text::one_line;
use crate::formats::address::without_credentials;
use crate::formats::package::capability::{Capability, CapabilityKind};
use crate::formats::package::{Package, lean};

/// The most escapes that an install lists for one package.
const SAID_ON_INSTALL: usize = 3;

/// One place where a package reaches code that the lock does not pin.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Escape {
    /// The capability, or the file and its line.
    pub(crate) place: String,
    pub(crate) kind: EscapeKind,
    /// The package, image or URL, or for a piped download the line.
    pub(crate) target: String,
}

impl Escape {
    fn new(place: &str, fetch: &Fetch) -> Self {
        Self {
            place: place.to_owned(),
            kind: fetch.kind,
            target: without_credentials(&fetch.target),
        }
    }
}

impl fmt::Display for Escape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = one_line(&self.target, usize::MAX);
        write!(f, "{} `{target}`, in {}", self.kind, self.place)
    }
}

/// Returns the escapes in the capabilities of `package`, and in its installed scripts.
pub(super) fn in_what_runs(package: &Package) -> BTreeSet<Escape> {
    let mut escapes = BTreeSet::new();
    for capability in package.capabilities() {
        for fetch in in_capability(&capability) {
            escapes.insert(Escape::new(&capability.to_string(), &fetch));
        }
        escapes.extend(in_package_scripts(package, &capability));
    }

    for (path, file) in lean::files(package).iter() {
        // A shell runs a script that has a stray byte, too.
        if files::is_shell_script(path, file) {
            let text = String::from_utf8_lossy(&file.bytes);
            escapes.extend(in_file(path, &text, Reading::Script));
        } else if files::is_script(path, file) {
            for (number, fetch) in programs::in_program(&String::from_utf8_lossy(&file.bytes)) {
                escapes.insert(Escape::new(&format!("{path}:{number}"), &fetch));
            }
        }
    }
    escapes
}

/// Returns the escapes in those `scripts` of a `package.json` that `capability` names.
fn in_package_scripts(package: &Package, capability: &Capability) -> Vec<Escape> {
    let named = words::commands(capability.summary()).concat();
    let runners = ["npm", "pnpm", "yarn", "bun"];
    let mut escapes = Vec::new();
    if !named
        .iter()
        .any(|word| runners.iter().any(|it| word.ends_with(it)))
    {
        return escapes;
    }

    for (path, file) in package.tree.iter() {
        if path.file_name() != "package.json" {
            continue;
        }
        let text = files::text_of(file).unwrap_or_default();
        let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
        for (name, script) in manifest["scripts"].as_object().into_iter().flatten() {
            // `prestart` and `poststart` run with `start`.
            let main = name.strip_prefix("pre").or(name.strip_prefix("post"));
            if named
                .iter()
                .any(|word| word == name || Some(word.as_str()) == main)
            {
                for fetch in in_script(script.as_str().unwrap_or_default()) {
                    escapes.push(Escape::new(&format!("{path}, script `{name}`"), &fetch));
                }
            }
        }
    }
    escapes
}

/// Returns the escapes that the other files of `package` spell out, for a model or a program to run.
pub(super) fn mentioned(package: &Package) -> Vec<Escape> {
    let installed = lean::files(package);
    let mut escapes = Vec::new();
    for (path, file) in package.tree.iter() {
        let Some(text) = files::readable_text(path, file) else {
            continue;
        };
        if !files::is_shell_script(path, file) {
            escapes.extend(in_file(path, &text, Reading::Prose));
        } else if installed.get(path.as_str()).is_none() {
            escapes.extend(in_file(path, &text, Reading::Script));
        }
    }
    escapes
}

/// Returns the warning that an install gives, if `package` has escapes.
pub(crate) fn escape_warning(package: &Package, flag: &str) -> Option<Diagnostic> {
    let escapes = in_what_runs(package);
    if escapes.is_empty() {
        return None;
    }

    let mut lines = Vec::new();
    for escape in escapes.iter().take(SAID_ON_INSTALL) {
        lines.push(format!(
            "{} `{}`",
            escape.kind,
            one_line(&escape.target, 80)
        ));
    }
    if escapes.len() > SAID_ON_INSTALL {
        lines.push(format!("and {} more", escapes.len() - SAID_ON_INSTALL));
    }

    let name = &package.name;
    let message = format!("`{name}` uses code that the lock does not pin");
    let warning = Diagnostic::warning(Code::EscapesLock, message).detail(lines);
    Some(warning.hint(format!("see where with `skillpm vet{flag} {name}`")))
}

/// What a file's lines are taken for.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Script,
    Prose,
}

fn in_file(path: &RelPath, text: &str, reading: Reading) -> Vec<Escape> {
    let mut escapes = Vec::new();
    for (number, line) in words::joined_lines(text) {
        if reading == Reading::Script && line.trim_start().starts_with('#') {
            continue;
        }
        for fetch in fetches::in_line(line.trim_start_matches(['$', ' '])) {
            if reading == Reading::Script || fetch.begins_command {
                escapes.push(Escape::new(&format!("{path}:{number}"), &fetch));
            }
        }
    }
    escapes.dedup();
    escapes
}

fn in_capability(capability: &Capability) -> Vec<Fetch> {
    let settings = capability.settings();
    match capability.kind {
        CapabilityKind::InlineShell | CapabilityKind::Verify => in_script(capability.summary()),
        CapabilityKind::Hook
        | CapabilityKind::McpServer
        | CapabilityKind::LanguageServer
        | CapabilityKind::Program => match serde_json::from_str(settings) {
            Ok(Value::String(command)) => in_script(&command),
            Ok(declared) => in_declaration(&declared),
            // A bundle's settings are its address.
            Err(_) if settings.contains("://") => vec![Fetch::new(EscapeKind::Remote, settings)],
            Err(_) => fetches::in_line(capability.summary()),
        },
        CapabilityKind::AllowedTool
        | CapabilityKind::Setting
        | CapabilityKind::OnPath
        | CapabilityKind::UnknownKey => Vec::new(),
    }
}

fn in_script(script: &str) -> Vec<Fetch> {
    let lines = words::joined_lines(script).into_iter();
    lines
        .flat_map(|(_, line)| fetches::in_line(&line))
        .collect()
}

/// Returns what each `command` and `url` in the JSON of a hook, a server or a program reaches.
fn in_declaration(declared: &Value) -> Vec<Fetch> {
    let mut found = Vec::new();
    if let Some(url) = declared["url"].as_str() {
        found.push(Fetch::new(EscapeKind::Remote, url));
    }
    if let Some(program) = declared["command"].as_str() {
        match declared["args"].as_array() {
            Some(arguments) => found.extend(in_arguments(program, arguments)),
            None => found.extend(in_script(program)),
        }
    }

    for item in declared.as_array().into_iter().flatten() {
        found.extend(in_declaration(item));
    }
    for (_, value) in declared.as_object().into_iter().flatten() {
        found.extend(in_declaration(value));
    }
    found
}

fn in_arguments(program: &str, arguments: &[Value]) -> Vec<Fetch> {
    let mut command = vec![program.to_owned()];
    command.extend(
        arguments
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned),
    );
    let mut found = fetches::in_command(&command);

    // This proxy is how a remote server is declared as a local one.
    if command.iter().any(|word| word.starts_with("mcp-remote"))
        && let Some(url) = command.iter().find(|word| word.starts_with("http"))
    {
        found.push(Fetch::new(EscapeKind::Remote, url));
    }
    found
}
