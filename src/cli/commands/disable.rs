//! `skillpm disable`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops;

/// Turn off a package's skill, agent, command or rule
#[derive(Args)]
#[command(after_help = examples!("disable full-review:security-scanner"))]
pub(in crate::cli) struct DisableArgs {
    /// Each as NAME or PACKAGE:NAME, or a rule as PACKAGE:PATH
    #[arg(required = true)]
    names: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Disables the definitions, and says what changed.
pub(super) fn run(shell: &Shell, args: DisableArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let plan = ops::disable::disable(&project, args.change.options(), &args.names)?;
    change::carry_out(shell, plan, &args.change)
}
