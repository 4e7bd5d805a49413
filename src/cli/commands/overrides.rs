//! `skillpm override`.

use clap::{ArgGroup, Args};
use serde_json::json;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, ScopeArgs, examples, key_value};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::formats::manifest::rules::{Arm, When};
use crate::ops::overrides::{self, ArmFilter};

/// Replace an agent, a skill or a package's file with your own, or list the overrides
#[derive(Args)]
#[command(group = ArgGroup::new("action").args(["with", "remove"]).multiple(true))]
#[command(after_help = examples!(
    "override pr-reviewer custom-pr-reviewer",
    "override pr-reviewer ts-reviewer --when changed-language=typescript",
    "override pr-reviewer sql-reviewer --when 'changed=*.sql' --also",
    "override superpowers:code-reviewer.md docs/reviewer.md",
    "override pr-reviewer --remove"
))]
pub(in crate::cli) struct OverrideArgs {
    /// The agent or skill to replace, as NAME or PACKAGE:NAME, or the file, as PACKAGE:PATH
    #[arg(requires = "action")]
    name: Option<String>,
    /// The replacement, which is created for you to edit if it does not exist. A file can be
    /// replaced by a file or an agent
    with: Option<String>,
    /// Override only when `language`, `changed-language` or `changed` (a glob) has this value; may
    /// be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value, requires = "name")]
    when: Vec<(String, String)>,
    /// Run the agent WITH in addition to NAME, instead of replacing it
    #[arg(long, requires = "name")]
    also: bool,
    /// Remove the override, or only its entries that match WITH, `--when` or `--also`
    #[arg(long, requires = "name")]
    remove: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Adds, removes or lists overrides.
pub(super) fn run(shell: &Shell, args: OverrideArgs) -> Result<()> {
    let Some(name) = &args.name else {
        return list(shell, &args.change.scope);
    };
    let when = When::from_pairs(&args.when)?;
    let project = shell.project(&args.change.scope)?;
    let options = args.change.options();

    // The group `action` makes a name come with WITH, `--remove` or both.
    let plan = match &args.with {
        Some(with) if !args.remove => {
            let arm = Arm {
                when,
                target: with.clone(),
                also: args.also,
            };
            overrides::add(&project, options, name, arm, &shell.cwd)?
        }
        Some(_) | None => {
            let filter = ArmFilter {
                target: args.with.clone(),
                when,
                also: args.also,
            };
            overrides::remove(&project, options, name, &filter)?
        }
    };
    change::carry_out(shell, plan, &args.change)
}

fn list(shell: &Shell, scope: &ScopeArgs) -> Result<()> {
    let overrides = overrides::list(&shell.here()?, scope.chosen())?;
    if shell.json {
        return shell.terminal.json(&json!({"overrides": overrides}));
    }
    if overrides.is_empty() {
        let hint = "add one with `skillpm override NAME WITH`";
        shell.nothing_to_show("there are no overrides", hint);
        return Ok(());
    }

    let mut rows = Vec::new();
    for listed in overrides {
        let when = listed.arm.when.to_string();
        let scope = match &listed.baseline {
            Some(baseline) => format!("{}, from the baseline {baseline}", listed.scope),
            None => listed.scope.to_string(),
        };
        rows.push([listed.name, listed.arm.describe_target(), when, scope]);
    }
    shell
        .terminal
        .table(["NAME", "USES", "WHEN", "SCOPE"], rows)
}
