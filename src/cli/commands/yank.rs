//! `skillpm yank`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::examples;
use crate::cli::shell::Shell;
use crate::ops::yank::{YankRequest, yank};

/// Withdraw a published version; lockfiles that already have it still install
#[derive(Args)]
#[command(after_help = examples!("yank my-package@0.1.0 --registry ../registry --reason 'its hook deletes files'"))]
pub(in crate::cli) struct YankArgs {
    /// NAME@VERSION
    release: String,
    /// A folder, or s3://BUCKET/PREFIX
    #[arg(long, value_name = "DIR|URL")]
    registry: String,
    /// The reason, which `check` shows to users of that version
    #[arg(long, value_name = "TEXT", conflicts_with = "undo")]
    reason: Option<String>,
    /// Make the version available again
    #[arg(long)]
    undo: bool,
}

/// Yanks or restores the release, and says which.
pub(super) fn run(shell: &Shell, args: YankArgs) -> Result<()> {
    let request = YankRequest {
        release: args.release,
        registry: args.registry,
        undo: args.undo,
        reason: args.reason,
    };
    let report = yank(&request, &shell.cwd, &shell.settings)?;

    let verb = if report.yanked { "Yanked" } else { "Restored" };
    let release = format!("{} v{}", report.name, report.version);
    shell.terminal.status(verb, &release);
    shell.json_if_asked(&report)
}
