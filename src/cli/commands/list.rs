//! `skillpm list`.

use clap::Args;
use serde_json::json;

use crate::base::diagnostic::{Result, Severity};
use crate::base::text::count;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::shell::Shell;
use crate::ops;
use crate::ops::list::ListedScope;
use crate::ops::sync::DefinitionCost;

/// What is said under a table of costs.
pub(super) const COST_LEGEND: &str =
    "Tokens are estimates: ALWAYS is in every conversation, ON USE when it is called.";

/// Show the installed packages and their context cost
#[derive(Args)]
#[command(visible_alias = "ls")]
#[command(after_help = examples!("list", "list -g --json"))]
pub(in crate::cli) struct ListArgs {
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Prints a table of each package and definition, and then any advice on them.
pub(super) fn run(shell: &Shell, args: ListArgs) -> Result<()> {
    let terminal = shell.terminal;
    let scopes = ops::list::list(&shell.here()?, args.scope.chosen())?;
    let mut packages = Vec::new();
    let mut advice = Vec::new();
    let mut tokens = 0;
    for ListedScope { inventory, .. } in &scopes {
        packages.extend(&inventory.packages);
        advice.extend(&inventory.advice);
        tokens += inventory.tokens();
    }

    if shell.json {
        advice.retain(|diagnostic| diagnostic.severity >= Severity::Warning);
        terminal.diagnostics(advice);
        return terminal.json(&json!({"packages": packages}));
    }

    let rows: Vec<_> = scopes.iter().flat_map(rows_of_scope).collect();
    if rows.is_empty() {
        let hint = "see what there is with `skillpm search`";
        shell.nothing_to_show("nothing is installed", hint);
    } else {
        terminal.table(["NAME", "KIND", "ALWAYS", "ON USE"], rows)?;
        let packages = count(packages.len(), "package");
        terminal.print(&format!("\n{packages}, ~{tokens} tokens. {COST_LEGEND}"))?;
    }
    terminal.diagnostics(advice);
    Ok(())
}

/// Returns a row for each package and for the scope's own files, each above those of its definitions.
fn rows_of_scope(ListedScope { scope, inventory }: &ListedScope) -> Vec<[String; 4]> {
    let mut rows = Vec::new();
    for (package, costs) in inventory.packages.iter().zip(&inventory.definitions) {
        let title = format!("{} {}", package.name, package.version);
        rows.push([
            title.trim_end().to_owned(),
            format!("{scope} package"),
            format!("~{}", package.tokens),
            String::new(),
        ]);
        rows.extend(costs.iter().map(definition_row));
    }

    if !inventory.own.is_empty() {
        let tokens: usize = inventory.own.iter().map(|cost| cost.tokens).sum();
        rows.push([
            format!("the {scope}'s own"),
            String::new(),
            format!("~{tokens}"),
            String::new(),
        ]);
        rows.extend(inventory.own.iter().map(definition_row));
    }
    rows
}

fn definition_row(cost: &DefinitionCost) -> [String; 4] {
    let name = match &cost.bound_to {
        Some(other) => format!("  {} -> {other}", cost.name),
        None => format!("  {}", cost.name),
    };
    [
        name,
        cost.kind.to_string(),
        format!("~{}", cost.tokens),
        format!("~{}", cost.tokens_on_use),
    ]
}
