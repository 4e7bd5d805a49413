//! `skillpm registry`.

use clap::{Args, Subcommand};
use serde_json::json;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, ScopeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops::registry;

/// Manage where packages are found by name: registries and Claude marketplaces
#[derive(Args)]
#[command(visible_alias = "marketplace")]
#[command(after_help = examples!("registry add community wshobson/agents"))]
pub(in crate::cli) struct RegistryArgs {
    #[command(subcommand)]
    command: RegistryCommand,
}

/// What can be done with registries.
#[derive(Subcommand)]
enum RegistryCommand {
    /// Add a registry or marketplace, so that its packages can be installed by name
    #[command(after_help = examples!(
        "registry add acme https://skills.acme.example",
        "registry add community wshobson/agents"
    ))]
    Add {
        /// The name to give it. Pass only a marketplace's source to keep its own name
        #[arg(value_name = "NAME")]
        first: String,
        /// A URL, OWNER/REPO or a folder
        source: Option<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Remove a registry or marketplace that no dependency uses
    #[command(visible_alias = "rm", after_help = examples!("registry remove acme"))]
    Remove {
        /// Its name
        name: String,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// List the registries and marketplaces that you added
    #[command(visible_alias = "ls", after_help = examples!("registry list"))]
    List {
        #[command(flatten)]
        scope: ScopeArgs,
    },
}

/// Adds, removes or lists registries.
pub(super) fn run(shell: &Shell, args: RegistryArgs) -> Result<()> {
    match args.command {
        RegistryCommand::Add {
            first,
            source,
            change,
        } => match source {
            Some(source) => add(shell, Some(&first), &source, &change),
            None => add(shell, None, &first, &change),
        },
        RegistryCommand::Remove { name, change } => remove(shell, &name, &change),
        RegistryCommand::List { scope } => list(shell, &scope),
    }
}

fn add(shell: &Shell, name: Option<&str>, source: &str, args: &ChangeArgs) -> Result<()> {
    let project = shell.project(&args.scope)?;
    let plan = registry::add(&project, args.options(), name, source, &shell.cwd)?;
    change::carry_out(shell, plan, args)
}

fn remove(shell: &Shell, name: &str, args: &ChangeArgs) -> Result<()> {
    let project = shell.project(&args.scope)?;
    let plan = registry::remove(&project, args.options(), name)?;
    change::carry_out(shell, plan, args)
}

fn list(shell: &Shell, scope: &ScopeArgs) -> Result<()> {
    let registries = registry::list(&shell.here()?, scope.chosen())?;
    if shell.json {
        return shell.terminal.json(&json!({"registries": registries}));
    }
    if registries.is_empty() {
        shell.nothing_to_show(
            "no registry has been added; `builtin` and `claude-plugins-official` always work",
            "add one with `skillpm registry add NAME SOURCE`",
        );
        return Ok(());
    }

    let mut rows = Vec::new();
    for listed in registries {
        let kind = listed.kind.to_string();
        rows.push([listed.name, kind, listed.scope.to_string(), listed.source]);
    }
    shell
        .terminal
        .table(["NAME", "KIND", "SCOPE", "SOURCE"], rows)
}
