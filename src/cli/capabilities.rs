//! Showing capabilities, and asking the user to approve them.

use std::fmt::Display;

use super::terminal::Terminal;
use crate::base::text::one_line;
use crate::project::trust::TrustSubject;

/// How the line of a tool grant begins. A lock has only the lines, so that is how one is told.
const GRANT_PREFIX: &str = "allowed-tools ";

/// Returns a line for each capability, but only one for all the tool grants.
pub(super) fn lines(capabilities: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut grants = Vec::new();
    for capability in capabilities {
        let line = capability.to_string();
        match line.strip_prefix(GRANT_PREFIX) {
            Some(rule) => grants.push(rule.to_owned()),
            None => lines.push(one_line(&line, usize::MAX)),
        }
    }

    if !grants.is_empty() {
        lines.push(format!("{GRANT_PREFIX}{}", grants.join(", ")));
    }
    lines
}

/// Shows what each of `subjects` asks for, and returns whether the user approves it all.
pub(super) fn confirm(terminal: Terminal, subjects: &[TrustSubject]) -> bool {
    for subject in subjects {
        let title = format!("{} asks to use:", subject.label());
        terminal.attention(&title, &lines(&subject.capabilities).join("\n"));
    }
    terminal.confirm("Approve?")
}
