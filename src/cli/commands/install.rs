//! `skillpm install`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::cli::args::{ChangeArgs, examples};
use crate::cli::change;
use crate::cli::shell::Shell;
use crate::ops::install::{PackageSelection, install};
use crate::ops::sync::PendingSync;

/// Add packages, or with none named, install what the lock holds
#[derive(Args)]
#[command(visible_aliases = ["add", "i"])]
#[command(after_help = examples!(
    "install pr-review",
    "install wshobson/agents --plugin python-development",
    "install https://example.com/skills.git#v2 --as lint",
    "install --locked"
))]
pub(in crate::cli) struct InstallArgs {
    /// NAME[@REGISTRY][@RANGE], OWNER/REPO[/SUBDIR][#REF], a git or /tree/ URL, a .tar.gz, or a folder
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
    /// Choose this entry of a marketplace; may be repeated
    #[arg(long = "plugin", value_name = "NAME")]
    #[arg(requires = "specs", conflicts_with = "all")]
    plugins: Vec<String>,
    /// Take every package in the repository
    #[arg(long, requires = "specs")]
    all: bool,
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
    let selection = PackageSelection {
        plugins: args.plugins,
        all: args.all,
        rename: args.rename,
    };

    match install(&project, options, &args.specs, &selection, &shell.cwd)? {
        PendingSync::UpToDate(report) => change::conclude(shell, &report),
        PendingSync::Planned(plan) => change::carry_out(shell, *plan, &args.change),
    }
}
