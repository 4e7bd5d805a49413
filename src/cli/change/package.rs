//! The lines that tell how one package changes.

use crate::base::text::{count, quoted};
use crate::cli::capabilities;
use crate::formats::definition::Kind;
use crate::formats::package::{Package, lean};
use crate::ops::sync::{ChangeAction, DefinitionChange, PackageChange, PackageSide};

/// Returns the package's name and versions. A new one also gets what it holds.
pub(in crate::cli) fn title(change: &PackageChange) -> String {
    let Some(first) = change.from.as_ref().or(change.to.as_ref()) else {
        return String::new();
    };
    let mut title = format!("{} {}", change.name, label(first));
    title.truncate(title.trim_end().len());

    if let Some(to) = &change.to {
        if change.action == ChangeAction::Add {
            title += &to.package.as_deref().map(contents).unwrap_or_default();
        } else if label(to) != label(first) {
            title += &format!(" -> {}", label(to));
        }
    }
    title
}

fn label(side: &PackageSide) -> String {
    if side.is_yanked {
        format!("{} (yanked)", side.label)
    } else {
        side.label.clone()
    }
}

/// Returns how many definitions of each kind are installed of `package`, after a colon, or else nothing.
fn contents(package: &Package) -> String {
    let mut counts = Vec::new();
    for kind in [Kind::Skill, Kind::Agent, Kind::Command] {
        let definitions = package.of_kind(kind);
        let number = definitions
            .filter(|found| lean::takes(package, found))
            .count();
        if number > 0 {
            counts.push(count(number, &kind.to_string()));
        }
    }

    if counts.is_empty() {
        String::new()
    } else {
        format!(": {}", counts.join(", "))
    }
}

/// Returns the lines that go under the title.
pub(in crate::cli) fn details(change: &PackageChange) -> Vec<String> {
    [content_lines(change), binding_lines(change)].concat()
}

/// Returns a line for each name that gets another winner, and each rule that is left with none.
pub(super) fn binding_lines(change: &PackageChange) -> Vec<String> {
    let mut lines = Vec::new();
    for rebinding in &change.rebound {
        lines.push(format!("! {rebinding}"));
    }
    for orphan in &change.orphans {
        lines.push(format!("! {orphan}"));
    }
    lines
}

/// Returns the lines on what the package holds and may do.
pub(super) fn content_lines(change: &PackageChange) -> Vec<String> {
    let mut lines: Vec<_> = change.definitions.iter().map(definition_line).collect();
    if change.action == ChangeAction::Add
        && let Some(package) = change.after()
    {
        for definition in lean::brought_along(package) {
            lines.push(format!(
                "+ {} {}: what you asked for refers to it",
                definition.kind, definition.name
            ));
        }
    }
    for path in &change.changed_code {
        let remark = if change.deletes(path) {
            ": deleted"
        } else {
            ""
        };
        lines.push(format!("~ code {path}{remark}"));
    }
    let mut other_files = change.files.clone();
    other_files.retain(|path| !change.changed_code.contains(path));
    for file in &change.overridden_files {
        other_files.retain(|path| *path != file.path);
        lines.push(format!(
            "~ file {}: {}",
            file.path,
            overridden_by(&file.overridden_by)
        ));
    }
    if !other_files.is_empty() {
        lines.push(format!("~ {}", quoted(&other_files)));
    }

    for line in capabilities::lines(&change.capabilities_gained) {
        lines.push(format!("+ {line}"));
    }
    for line in &change.widened {
        lines.push(format!("+ {line}"));
    }
    if change.action != ChangeAction::Remove {
        for line in capabilities::lines(&change.capabilities_lost) {
            lines.push(format!("- {line}"));
        }
    }

    if let Some(before) = change.from.as_ref().and_then(|side| side.tokens)
        && let Some(after) = change.to.as_ref().and_then(|side| side.tokens)
        && before != after
    {
        lines.push(format!(
            "about {before} -> {after} tokens in every conversation"
        ));
    }
    lines
}

fn definition_line(change: &DefinitionChange) -> String {
    let sign = match change.action {
        ChangeAction::Add => '+',
        ChangeAction::Update => '~',
        ChangeAction::Remove => '-',
    };
    let line = format!("{sign} {} {}", change.kind, change.name);

    let mut remarks = Vec::new();
    if !change.tools_gained.is_empty() {
        remarks.push(format!("gains {}", change.tools_gained.join(", ")));
    }
    if let Some(other) = &change.overridden_by {
        remarks.push(overridden_by(other));
    }
    if change.patched {
        remarks.push("your patch applies on top".to_owned());
    }

    if remarks.is_empty() {
        line
    } else {
        format!("{line}: {}", remarks.join("; "))
    }
}

fn overridden_by(other: &str) -> String {
    format!("overridden by {other}, which does not get this change")
}
