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

/// With more definitions than this, `list` shows only the packages.
const MAX_DEFINITIONS_SHOWN: usize = 30;

/// List the installed packages and the tokens that they add to the context
#[derive(Args)]
#[command(visible_alias = "ls")]
#[command(after_help = examples!("list", "list review", "list --all", "list -g --json"))]
pub(in crate::cli) struct ListArgs {
    /// Show only names that contain this text. JSON output is not filtered
    filter: Option<String>,
    /// List every skill, agent and command, however many there are
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Which rows the table has.
enum Rows {
    All,
    Packages,
    /// Those whose name holds this text, which is in lower case.
    Matching(String),
}

impl Rows {
    /// Returns the rows of a group: `title` above those of its `costs` that are shown.
    fn of_group(
        &self,
        name: &str,
        title: [String; 4],
        costs: &[DefinitionCost],
    ) -> Vec<[String; 4]> {
        let mut rows = vec![title];
        match self {
            Self::All => rows.extend(costs.iter().map(definition_row)),
            Self::Packages => rows[0][3] = count(costs.len(), "definition"),
            Self::Matching(filter) => {
                for cost in costs {
                    let qualified = format!("{name}:{}", cost.name);
                    if qualified.to_lowercase().contains(filter) {
                        rows.push(definition_row(cost));
                    }
                }
                if rows.len() == 1 && !name.to_lowercase().contains(filter) {
                    rows.clear();
                }
            }
        }
        rows
    }
}

/// Prints a table of each package and definition, and then any advice on them.
pub(super) fn run(shell: &Shell, args: ListArgs) -> Result<()> {
    let terminal = shell.terminal;
    let scopes = ops::list::list(&shell.here()?, args.scope.chosen())?;
    let mut packages = Vec::new();
    let mut advice = Vec::new();
    let mut tokens = 0;
    let mut definitions = 0;
    for ListedScope { inventory, .. } in &scopes {
        packages.extend(&inventory.packages);
        advice.extend(&inventory.advice);
        tokens += inventory.tokens();
        definitions += inventory.definitions.iter().flatten().count() + inventory.own.len();
    }

    if shell.json {
        advice.retain(|diagnostic| diagnostic.severity >= Severity::Warning);
        terminal.diagnostics(advice);
        return terminal.json(&json!({"packages": packages}));
    }

    let shown = match &args.filter {
        Some(filter) => Rows::Matching(filter.trim().to_lowercase()),
        None if args.all || definitions <= MAX_DEFINITIONS_SHOWN => Rows::All,
        None => Rows::Packages,
    };
    let mut rows = Vec::new();
    for scope in &scopes {
        rows.extend(rows_of_scope(scope, &shown));
    }

    if rows.is_empty()
        && let Some(filter) = &args.filter
    {
        let message = format!("nothing installed has `{filter}` in its name");
        shell.nothing_to_show(&message, "see everything with `skillpm list --all`");
    } else if rows.is_empty() {
        let hint = "see what is available with `skillpm search`";
        shell.nothing_to_show("nothing is installed", hint);
    } else if matches!(shown, Rows::Packages) {
        terminal.table(["NAME", "KIND", "ALWAYS", "HOLDS"], rows)?;
        let packages = count(packages.len(), "package");
        terminal.print(&format!(
            "\n{packages}, an estimated {tokens} tokens in every conversation."
        ))?;
        terminal.print(&format!("See the {definitions} definitions with `skillpm list --all`, or some with `skillpm list WORD`."))?;
    } else {
        terminal.table(["NAME", "KIND", "ALWAYS", "ON USE"], rows)?;
        let packages = count(packages.len(), "package");
        terminal.print(&format!("\n{packages}, ~{tokens} tokens. {COST_LEGEND}"))?;
    }
    // The advice is about all that is installed, of which a filter shows only some.
    if args.filter.is_none() {
        terminal.diagnostics(advice);
    }
    Ok(())
}

/// Returns a row for each package and for the scope's own files, each above those of its definitions.
fn rows_of_scope(ListedScope { scope, inventory }: &ListedScope, shown: &Rows) -> Vec<[String; 4]> {
    let mut rows = Vec::new();
    for (package, costs) in inventory.packages.iter().zip(&inventory.definitions) {
        let title = format!("{} {}", package.name, package.version);
        let title = [
            title.trim_end().to_owned(),
            format!("{scope} package"),
            format!("~{}", package.tokens),
            String::new(),
        ];
        rows.extend(shown.of_group(package.name.as_str(), title, costs));
    }

    if !inventory.own.is_empty() {
        let tokens: usize = inventory.own.iter().map(|cost| cost.tokens).sum();
        let title = [
            format!("the {scope}'s own"),
            String::new(),
            format!("~{tokens}"),
            String::new(),
        ];
        rows.extend(shown.of_group("", title, &inventory.own));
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
