//! `skillpm cache`.

use clap::{Args, Subcommand};

use crate::base::diagnostic::Result;
use crate::base::text::count;
use crate::cli::args::examples;
use crate::cli::shell::Shell;
use crate::ops::cache::{self, PruneRequest};

/// Manage the cache of fetched packages
#[derive(Args)]
#[command(after_help = examples!("cache prune"))]
pub(in crate::cli) struct CacheArgs {
    #[command(subcommand)]
    command: CacheCommand,
}

/// What can be done with the cache.
#[derive(Subcommand)]
enum CacheCommand {
    /// Delete cached files, except those used by this project, your user-wide packages or a run
    #[command(after_help = examples!("cache prune --all"))]
    Prune {
        /// Delete everything that no run is using, including saved eval results
        #[arg(long)]
        all: bool,
        /// Show how much would be deleted, without deleting it
        #[arg(long)]
        dry_run: bool,
    },
}

/// Prunes the cache, and says how much went.
pub(super) fn run(shell: &Shell, args: CacheArgs) -> Result<()> {
    let CacheCommand::Prune { all, dry_run } = args.command;
    let pruned = cache::prune(&shell.here()?, PruneRequest { all, dry_run })?;

    let items = count(pruned.removed, "item");
    let mut summary = format!("{items}, {} KiB", pruned.bytes.div_ceil(1024));
    if pruned.in_use > 0 {
        summary += &format!("; {} in use by a run", pruned.in_use);
    }
    let verb = if dry_run { "Would prune" } else { "Pruned" };
    shell.terminal.status(verb, &summary);
    shell.json_if_asked(&pruned)
}
