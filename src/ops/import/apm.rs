//! Importing the dependencies and the targets of an `apm.yml`.

use serde_json::Value;

use super::entry::{self, ForeignGitEntry};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::text::quoted;
use crate::formats::manifest::Host;
use crate::formats::yaml;
use crate::ops::sync::{Edits, ReportedEdit, Transaction};
use crate::sys::fs;

/// Carries over the project's `apm.yml`, if it has one.
pub(super) fn import(transaction: &Transaction, edits: &mut Edits) -> Result<()> {
    let root = &transaction.project.root;
    let Some(source) = fs::read_text(&root.join("apm.yml"))? else {
        return Ok(());
    };
    let Some(apm) = yaml::parse_mapping(&source).map(Value::from) else {
        bail!(
            Code::InvalidFile,
            "`apm.yml` is not valid YAML";
            "fix it, then run the command again"
        );
    };

    for dependency in items(&apm["dependencies"]["apm"]) {
        add_dependency(transaction, edits, dependency);
    }
    set_hosts(edits, items(&apm["targets"]));

    if !items(&apm["dependencies"]["mcp"]).is_empty() {
        warn_of_loss(edits, "its MCP servers");
    }
    if root.join("apm.lock.yaml").exists() {
        warn_of_loss(edits, "the commits in `apm.lock.yaml`");
    }

    let message =
        "the files that apm deployed count as the project's own, and so replace the packages'";
    let warning = Diagnostic::warning(Code::ReplacedDefinition, message)
        .hint("remove them with `apm uninstall`, then run `skillpm install`");
    edits.diagnostics.push(warning);
    Ok(())
}

/// Adds one dependency, which is a spec or a table that names a repository.
fn add_dependency(transaction: &Transaction, edits: &mut Edits, dependency: &Value) {
    if let Some(typed) = dependency.as_str() {
        entry::attempt(transaction, edits, &format!("`{typed}`"), |edits| {
            entry::add_typed(transaction, edits, typed)
        });
        return;
    }

    let in_git = ForeignGitEntry {
        repository: dependency["git"].as_str(),
        reference: dependency["ref"].as_str(),
        subdir: dependency["path"].as_str().unwrap_or_default(),
    };
    entry::attempt(transaction, edits, &format!("`{dependency}`"), |edits| {
        in_git.add(transaction, edits)
    });
}

/// Makes those `targets` that skillpm knows the project's hosts, unless it has named its own.
fn set_hosts(edits: &mut Edits, targets: &[Value]) {
    let mut hosts = Vec::new();
    let mut unknown = Vec::new();
    for target in targets.iter().filter_map(Value::as_str) {
        if Host::all().any(|host| host.to_string() == target) {
            hosts.push(target.to_owned());
        } else {
            unknown.push(target);
        }
    }

    if edits.editor.has("project", "hosts") {
        let named = edits.editor.manifest().unwrap_or_default().project.hosts;
        hosts.retain(|target| !named.iter().any(|host| host.to_string() == *target));
        if !hosts.is_empty() {
            let what = format!("the targets {}, which `hosts` leaves out,", quoted(hosts));
            warn_of_loss(edits, &what);
        }
    } else if !hosts.is_empty() {
        edits
            .editor
            .set(&["project"], "hosts", hosts.iter().collect());
        edits.reported.push(ReportedEdit::SetHosts { hosts });
    }
    if !unknown.is_empty() {
        warn_of_loss(edits, &format!("the targets {}", quoted(unknown)));
    }
}

fn warn_of_loss(edits: &mut Edits, what: &str) {
    let message = format!("from `apm.yml`, {what} were not carried over");
    edits
        .diagnostics
        .push(Diagnostic::warning(Code::NotImported, message));
}

/// Returns the items of a list. Any other value has none.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
