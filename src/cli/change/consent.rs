//! Asking the user to agree to what a change would allow, and saying what came of it.

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::text::quoted;
use crate::cli::capabilities;
use crate::cli::terminal::Terminal;
use crate::ops::sync::{Consent, PackageChange, PendingApproval, SyncReport};

/// Asks for a yes to all that a change would allow. It fails if the change needs one and gets none.
pub(super) fn ask(terminal: Terminal, report: &SyncReport) -> Result<Consent> {
    let lines = what_a_yes_allows(report);
    if report.needing_consent().next().is_none() {
        return Ok(ask_optional(terminal, &lines));
    }

    let question = what_needs_a_yes(report);
    if !terminal.can_ask() {
        let message = format!("{question}, which needs your approval; nothing was changed");
        let refusal = Diagnostic::error(Code::NeedsConsent, message)
            .detail(lines)
            .hint("to approve, run the command again with `--yes`");
        return Err(refusal.into());
    }

    let title = format!("{question}:");
    terminal.attention(&title, &lines.join("\n"));
    if !terminal.confirm("Go ahead?") {
        bail!(Code::Interrupted, "nothing was changed");
    }
    Ok(Consent::Given)
}

/// Returns, as a phrase, which packages would be allowed more and which would orphan a rule.
fn what_needs_a_yes(report: &SyncReport) -> String {
    let mut widening = Vec::new();
    let mut orphaning = Vec::new();
    for change in report.needing_consent() {
        if change.allows_more {
            widening.push(&change.name);
        }
        if !change.orphans.is_empty() {
            orphaning.push(&change.name);
        }
    }

    let mut phrases = Vec::new();
    if !widening.is_empty() {
        phrases.push(format!("{} would be allowed to do more", quoted(widening)));
    }
    if !orphaning.is_empty() {
        phrases.push(format!(
            "{} would leave a customization matching nothing",
            quoted(orphaning)
        ));
    }
    phrases.join(", and ")
}

/// Offers to approve the capabilities in `lines`, which the change can be made without.
fn ask_optional(terminal: Terminal, lines: &[String]) -> Consent {
    if lines.is_empty() || !terminal.can_ask() {
        return Consent::NotGiven;
    }

    let title = "`skillpm run` uses these only if you approve them:";
    terminal.attention(title, &lines.join("\n"));
    if terminal.confirm("Approve?") {
        Consent::Given
    } else {
        Consent::NotGiven
    }
}

/// Returns a line for each thing that a yes would allow, after the name of its package.
fn what_a_yes_allows(report: &SyncReport) -> Vec<String> {
    let mut lines = Vec::new();
    for change in report.needing_consent() {
        for gain in gains(change) {
            lines.push(format!("{}: {gain}", change.name));
        }
    }

    for approval in &report.approvals {
        for capability in &approval.offered {
            let line = format!("{}: {capability}", approval.subject.name());
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines
}

/// Returns why `change` needs a yes.
fn gains(change: &PackageChange) -> Vec<String> {
    let mut gains = Vec::new();
    for agent in &change.definitions {
        if !agent.tools_gained.is_empty() {
            let tools = agent.tools_gained.join(", ");
            gains.push(format!("the agent {} gains {tools}", agent.name));
        }
    }
    gains.extend_from_slice(&change.widened);
    gains.extend_from_slice(&change.capabilities_gained);
    for path in &change.changed_code {
        gains.push(format!("`{path}` changes, and it may be run"));
    }

    if gains.is_empty() && change.allows_more {
        let why = "its old files are gone, so its agents' tools and its scripts cannot be compared";
        gains.push(why.to_owned());
    }
    gains.extend(change.orphans.iter().map(ToString::to_string));
    gains
}

/// Says what a yes approved beyond the changes that were shown, or what still has no yes.
pub(super) fn show_approvals(terminal: Terminal, approvals: &[PendingApproval], consent: Consent) {
    for approval in approvals {
        if approval.offered.is_empty() {
            continue;
        }

        let name = approval.subject.name();
        match consent {
            // The capabilities of a new package were listed as it was added.
            Consent::Given if approval.is_new => {}
            Consent::Given => {
                terminal.status("Approving", name);
                for line in capabilities::lines(&approval.offered) {
                    terminal.detail(&line);
                }
            }
            Consent::NotGiven => {
                let message = format!(
                    "`skillpm run` uses the capabilities of `{name}` only once you approve them"
                );
                let note = Diagnostic::note(Code::NotApproved, message)
                    .hint(format!("run `skillpm trust {name}`"));
                terminal.diagnostics([&note]);
            }
        }
    }
}
