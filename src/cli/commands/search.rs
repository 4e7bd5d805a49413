//! `skillpm search`.

use clap::Args;
use serde_json::json;

use crate::base::diagnostic::Result;
use crate::base::text::one_line;
use crate::cli::args::examples;
use crate::cli::shell::Shell;
use crate::ops;
use crate::ops::search::SearchHit;

/// Find packages in the built-in registry and those that you added
#[derive(Args)]
#[command(after_help = examples!("search review"))]
pub(in crate::cli) struct SearchArgs {
    /// Words to find in the name or description (default: list everything)
    words: Vec<String>,
    /// Search only this registry
    #[arg(long, value_name = "NAME")]
    registry: Option<String>,
}

/// Prints a table of the packages that match, the best first.
pub(super) fn run(shell: &Shell, args: SearchArgs) -> Result<()> {
    let report = ops::search::search(&shell.here()?, &args.words, args.registry.as_deref())?;
    shell.terminal.diagnostics(&report.warnings);
    if shell.json {
        return shell.terminal.json(&json!({"packages": report.hits}));
    }
    if report.hits.is_empty() {
        let hint =
            "add more with `skillpm registry add`, or try `--registry claude-plugins-official`";
        shell.nothing_to_show("no package matches", hint);
        return Ok(());
    }

    let header = ["NAME", "VERSION", "REGISTRY", "DESCRIPTION"];
    shell
        .terminal
        .table(header, report.hits.into_iter().map(row))
}

fn row(SearchHit { listing, registry }: SearchHit) -> [String; 4] {
    let version = listing.version.map(|version| version.to_string());
    let description = one_line(&listing.description, 80);
    [
        listing.name,
        version.unwrap_or_default(),
        registry,
        description,
    ]
}
