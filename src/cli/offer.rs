//! Showing what a source offers, and asking which entries of a marketplace to install.

use super::terminal::Terminal;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::is_same_name;
use crate::base::text::one_line;
use crate::ops::offer::OfferedPackage;

/// How much of a description is shown.
const DESCRIPTION_CHARS: usize = 70;

/// Prints the definitions of `packages`, or the entries of a marketplace.
pub(super) fn show(terminal: Terminal, packages: &[OfferedPackage]) -> Result<()> {
    let mut entries = Vec::new();
    let mut rows = Vec::new();
    for package in packages {
        let Some(definitions) = &package.definitions else {
            let description = one_line(&package.description, DESCRIPTION_CHARS);
            entries.push([package.name.clone(), description]);
            continue;
        };
        for definition in definitions {
            rows.push([
                package.name.clone(),
                definition.name.clone(),
                definition.kind.to_string(),
                one_line(&definition.description, DESCRIPTION_CHARS),
            ]);
        }
    }

    if entries.is_empty() {
        terminal.table(["PACKAGE", "NAME", "KIND", "DESCRIPTION"], rows)?;
        terminal.print("\nTo take some of these, pass `--only NAME`.")
    } else {
        terminal.table(["PACKAGE", "DESCRIPTION"], entries)?;
        terminal
            .print("\nTo take one, pass `--plugin NAME`. With `--list`, that shows what it holds.")
    }
}

/// Asks which of a marketplace's `entries` to install, and returns their names.
pub(super) fn pick(terminal: Terminal, entries: &[OfferedPackage]) -> Result<Vec<String>> {
    let width = entries.iter().map(|entry| entry.name.len()).max();
    let width = width.unwrap_or_default();
    let mut lines = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let description = one_line(&entry.description, DESCRIPTION_CHARS);
        let name = entry.name.replace('\n', " ");
        lines.push(format!("{:>3}  {name:width$}  {description}", index + 1));
    }
    terminal.attention("This is a marketplace:", &lines.join("\n"));

    loop {
        let answer = terminal.ask("Install which? [numbers or names] ");
        let answer = answer.unwrap_or_default();
        if answer.is_empty() {
            bail!(Code::Interrupted, "nothing was changed");
        }
        match chosen(&answer, entries) {
            Ok(names) => return Ok(names),
            Err(error) => terminal.error(&error),
        }
    }
}

/// Returns the names of the `entries` that `answer` gives, each once.
fn chosen(answer: &str, entries: &[OfferedPackage]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for word in answer.replace(',', " ").split_whitespace() {
        let index = word.parse::<usize>().ok().and_then(|n| n.checked_sub(1));
        let by_number = index.and_then(|index| entries.get(index));
        let by_name = entries.iter().find(|entry| is_same_name(&entry.name, word));
        let Some(entry) = by_number.or(by_name) else {
            bail!(Code::UnknownPackage, "`{word}` is not in the list");
        };
        if !names.contains(&entry.name) {
            names.push(entry.name.clone());
        }
    }
    Ok(names)
}
