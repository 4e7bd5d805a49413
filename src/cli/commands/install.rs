//! `skillpm install`.

use clap::Args;

use crate::base::code::Code;
use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::shell::Shell;
use crate::cli::{change, offer};
use crate::ops;
use crate::ops::install::{PackageSelection, install};
use crate::ops::sync::PendingSync;
use crate::project::Project;

/// Add packages, or install everything in the lockfile
#[derive(Args)]
#[command(visible_aliases = ["add", "i"])]
#[command(after_help = examples!(
    "install pr-review",
    "install wshobson/agents --plugin python-development",
    "install mattpocock/skills --list",
    "install mattpocock/skills --skill grill-me",
    "install https://example.com/skills.git#v2 --as lint",
    "install --locked"
))]
pub(in crate::cli) struct InstallArgs {
    /// NAME[@REGISTRY][@RANGE], OWNER/REPO[/SUBDIR][#REF], a git or /tree/ URL, a .tar.gz, or a folder
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Install this plugin from a marketplace; may be repeated
    #[arg(long = "plugin", value_name = "NAME")]
    #[arg(requires = "specs", conflicts_with = "all")]
    plugins: Vec<String>,
    /// Install every package in the repository
    #[arg(long, requires = "specs")]
    all: bool,
    /// Install only this skill, agent or command, and what it refers to; may be repeated
    #[arg(long, visible_alias = "skill", value_name = "NAME", requires = "specs")]
    #[arg(value_delimiter = ',')]
    only: Vec<String>,
    /// List what the source offers, without installing
    #[arg(long, requires = "specs", conflicts_with_all = ["only", "rename"])]
    list: bool,
    /// Install it under another name
    #[arg(long = "as", value_name = "NAME", requires = "specs")]
    rename: Option<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

/// Installs the packages, and says what changed.
pub(super) fn run(shell: &Shell, args: InstallArgs) -> Result<()> {
    let project = shell.project(&args.change.scope)?;
    let options = args.change.options();
    let mut selection = PackageSelection {
        plugins: args.plugins,
        all: args.all,
        only: args.only,
        rename: args.rename,
    };

    if args.list {
        return list(shell, &project, &args.specs, &selection);
    }

    let mut pending = install(&project, options, &args.specs, &selection, &shell.cwd);
    if let Err(error) = &pending
        && error.first().code == Code::AmbiguousPackage
        && shell.terminal.can_ask()
        && !shell.json
        && let [typed] = args.specs.as_slice()
        && let Ok(entries) = ops::offer::list(&project, typed, &selection, &shell.cwd)
        && entries.iter().any(|entry| entry.definitions.is_none())
    {
        selection.plugins = offer::pick(shell.terminal, &entries)?;
        pending = install(&project, options, &args.specs, &selection, &shell.cwd);
    }

    match pending? {
        PendingSync::UpToDate(report) => change::conclude(shell, &report),
        PendingSync::Planned(plan) => change::carry_out(shell, *plan, &args.change),
    }
}

/// Prints what `specs` offer.
fn list(
    shell: &Shell,
    project: &Project,
    specs: &[String],
    selection: &PackageSelection,
) -> Result<()> {
    let mut packages = Vec::new();
    for typed in specs {
        let offered = ops::offer::list(project, typed, selection, &shell.cwd)?;
        if !shell.json {
            offer::show(shell.terminal, &offered)?;
        }
        packages.extend(offered);
    }
    shell.json_if_asked(&serde_json::json!({ "packages": packages }))
}
