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
    /// Delete what neither this project, the user scope nor a run in progress needs
    #[command(after_help = examples!("cache prune --all"))]
    Prune {
        /// Keep only what a run is using, and delete the kept trials of evals too
        #[arg(long)]
        all: bool,
        /// Only say how much would go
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
