//! `skillpm import`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops;

/// Import `enabledPlugins`, `apm.yml`, `skills-lock.json` and the `a -> b` rules in CLAUDE.md
#[derive(Args)]
#[command(after_help = examples!("import --dry-run", "import"))]
pub(in crate::cli) struct ImportArgs {
    #[command(flatten)]
    change: ChangeArgs,
}

/// Imports what it finds, and says what was left behind.
pub(super) fn run(shell: &Shell, args: ImportArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let plan = ops::import::import(&project, args.change.options())?;
    change::carry_out(shell, plan, &args.change)
}
