//! `skillpm remove`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops;

/// Remove packages and their files
#[derive(Args)]
#[command(visible_aliases = ["uninstall", "rm"])]
#[command(after_help = examples!("remove pr-review"))]
pub(in crate::cli) struct RemoveArgs {
    /// The packages
    #[arg(required = true)]
    names: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Removes the packages, and says what went.
pub(super) fn run(shell: &Shell, args: RemoveArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let plan = ops::remove::remove(&project, args.change.options(), &args.names)?;
    change::carry_out(shell, plan, &args.change)
}
