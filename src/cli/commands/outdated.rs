//! `skillpm outdated`.

use clap::Args;
use serde_json::json;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::count;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::change::package;
use crate::cli::shell::Shell;
use crate::ops;

/// Show what `update` would change, and which newer versions it would not reach
#[derive(Args)]
#[command(after_help = examples!("outdated --diff"))]
pub(in crate::cli) struct OutdatedArgs {
    /// The packages; with none, all of them
    names: Vec<String>,
    /// Print the changed text too
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Prints how each package would change, and then the versions that are out of range.
pub(super) fn run(shell: &Shell, args: OutdatedArgs) -> Result<()> {
    let terminal = shell.terminal;
    let report = ops::outdated::outdated(&shell.project(&args.scope)?, &args.names)?;
    let conflicts = report.edit_conflicts.iter().cloned();
    let conflicts: Vec<_> = conflicts.map(Diagnostic::tolerated).collect();
    if shell.json {
        return terminal.json(&json!({
            "packages": report.packages,
            "newer": report.newer,
            "diagnostics": conflicts,
        }));
    }

    for change in &report.packages {
        terminal.heading(&package::title(change))?;
        for line in package::details(change) {
            terminal.print(&format!("  {line}"))?;
        }
        if args.diff {
            terminal.stream(&change.diff())?;
        }
    }
    for (name, version) in &report.newer {
        terminal.print(&format!(
            "{name} v{version} is outside the range that is asked for; \
             `skillpm install {name}@latest` takes it"
        ))?;
    }

    terminal.diagnostics(&conflicts);
    if report.packages.is_empty() {
        let packages = count(report.total, "package");
        terminal.status("Fresh", &format!("{packages}, nothing to update"));
    }
    Ok(())
}
