//! `skillpm eject`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops;

/// Copy an installed skill, agent or command, with your edits, and stop updating it
#[derive(Args)]
#[command(after_help = examples!("eject pr-reviewer"))]
pub(in crate::cli) struct EjectArgs {
    /// Its name, or the path of its installed file
    name: String,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Ejects the definition, and says where it went.
pub(super) fn run(shell: &Shell, args: EjectArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let plan = ops::eject::eject(&project, args.change.options(), &args.name, &shell.cwd)?;
    change::carry_out(shell, plan, &args.change)
}
