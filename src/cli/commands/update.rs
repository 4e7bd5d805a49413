//! `skillpm update`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change::{self, Diffs};
use crate::cli::shell::Shell;
use crate::ops;

/// Move packages to the newest that the manifest allows, and show what changes
#[derive(Args)]
#[command(after_help = examples!("update", "update pr-review --diff"))]
pub(in crate::cli) struct UpdateArgs {
    /// The packages; with none, all of them
    names: Vec<String>,
    /// Print the changed text too
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Updates the packages, and says how each changed.
pub(super) fn run(shell: &Shell, args: UpdateArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let plan = ops::update::update(&project, args.change.options(), &args.names)?;

    // Under `--json`, stdout holds nothing else.
    let diffs = if args.diff && !shell.json {
        Diffs::Show
    } else {
        Diffs::Hide
    };
    change::carry_out_with(shell, plan, &args.change, diffs)
}
