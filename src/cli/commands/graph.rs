//! `skillpm graph`.

use clap::{Args, ValueEnum};
use serde_json::json;

use crate::base::diagnostic::Result;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::call_tree;
use crate::cli::shell::Shell;
use crate::ops;

/// Show which skills and agents call each other
#[derive(Args)]
#[command(after_help = examples!("graph", "graph pr-reviewer --callers", "graph pr-review --format mermaid"))]
pub(in crate::cli) struct GraphArgs {
    /// A package, skill or agent (default: everything that makes a call)
    name: Option<String>,
    /// Show what calls this skill or agent, instead of what it calls
    #[arg(long, alias = "invert", requires = "name")]
    callers: bool,
    /// How to draw it
    #[arg(long, value_enum, default_value_t)]
    format: GraphFormat,
    /// The same as `--format mermaid`
    #[arg(long, conflicts_with = "format")]
    mermaid: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// The ways in which the calls can be drawn.
#[derive(Clone, Copy, Default, ValueEnum)]
enum GraphFormat {
    #[default]
    Tree,
    Mermaid,
}

/// Draws the calls.
pub(super) fn run(shell: &Shell, args: GraphArgs) -> Result<()> {
    let project = shell.project(&args.scope)?;
    let roots = match args.name.as_deref() {
        Some(name) if args.callers => ops::graph::callers(&project, name, shell.warner())?,
        name => ops::graph::graph(&project, name, shell.warner())?,
    };
    if shell.json {
        return shell.terminal.json(&json!({"roots": roots}));
    }

    let format = if args.mermaid {
        GraphFormat::Mermaid
    } else {
        args.format
    };
    match format {
        GraphFormat::Mermaid => shell.terminal.print(&call_tree::mermaid(&roots)),
        GraphFormat::Tree if roots.is_empty() => {
            let hint = "see what is available with `skillpm list`";
            let callee = if args.callers {
                "it"
            } else {
                "an agent or a skill"
            };
            shell.nothing_to_show(
                &format!("nothing installed calls {callee} in a wording that skillpm knows"),
                hint,
            );
            Ok(())
        }
        GraphFormat::Tree => {
            let trees: Vec<_> = roots.iter().map(call_tree::text).collect();
            shell.terminal.print(&trees.join("\n\n"))
        }
    }
}
