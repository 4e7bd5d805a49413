//! `skillpm enable`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops;

/// Undo `disable`
#[derive(Args)]
#[command(after_help = examples!("enable full-review:security-scanner"))]
pub(in crate::cli) struct EnableArgs {
    /// Each as NAME or PACKAGE:NAME
    #[arg(required = true)]
    names: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Enables the definitions, and says what changed.
pub(super) fn run(shell: &Shell, args: EnableArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let plan = ops::enable::enable(&project, args.change.options(), &args.names)?;
    change::carry_out(shell, plan, &args.change)
}
