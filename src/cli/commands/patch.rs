//! `skillpm patch`.

use std::path::PathBuf;

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples, key_value};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops::patch::{self, PatchRequest};
use crate::ops::patch_file;

/// Change part of an installed skill, agent or file, and keep the change across updates
#[derive(Args)]
#[command(after_help = examples!(
    "patch .claude/skills/pr-review/agents/pr-reviewer.md",
    "patch pr-reviewer --set model=opus --set tools=Read,Grep",
    "patch pr-reviewer --append docs/review-rules.md"
))]
pub(in crate::cli) struct PatchArgs {
    /// The PATH of a file that you edited, or the NAME of a skill or agent. PACKAGE:NAME patches it
    /// for that package only
    #[arg(value_name = "PATH|NAME")]
    name: String,
    /// Set a frontmatter field; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    set: Vec<(String, String)>,
    /// Remove one key from the patch; may be repeated
    #[arg(long, value_name = "KEY")]
    unset: Vec<String>,
    /// Put this file's text after the body
    #[arg(long, value_name = "FILE")]
    append: Option<PathBuf>,
    /// Put this file's text before the body
    #[arg(long, value_name = "FILE")]
    prepend: Option<PathBuf>,
    /// Undo the whole patch, or the saved edit
    #[arg(long, conflicts_with_all = ["set", "unset", "append", "prepend"])]
    remove: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Saves an edit, changes a patch, or removes either.
pub(super) fn run(shell: &Shell, args: PatchArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let options = args.change.options();

    let request = PatchRequest {
        set: args.set,
        unset: args.unset,
        append: args.append,
        prepend: args.prepend,
    };

    let plan = if args.remove {
        patch::remove(&project, options, &args.name, &shell.cwd)?
    } else if request == PatchRequest::default() {
        patch_file::save(&project, options, &args.name, &shell.cwd)?
    } else {
        patch::patch(&project, options, &args.name, &request, &shell.cwd)?
    };
    change::carry_out(shell, plan, &args.change)
}
