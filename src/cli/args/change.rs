//! The flags of the commands that change a scope.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::{examples, pair};
use crate::base::name::Scope;

#[derive(Args)]
pub(in crate::cli) struct ScopeArgs {
    /// The user scope; the same as `--scope user`
    #[arg(long, short, conflicts_with = "scope")]
    global: bool,
    /// The scope
    #[arg(long, value_parser = ["project", "user"])]
    scope: Option<String>,
}

impl ScopeArgs {
    pub(in crate::cli) fn chosen(&self) -> Option<Scope> {
        match self.scope.as_deref() {
            Some("project") => Some(Scope::Project),
            other => (self.global || other.is_some()).then_some(Scope::User),
        }
    }
}

#[derive(Args)]
pub(in crate::cli) struct ChangeArgs {
    #[command(flatten)]
    pub(in crate::cli) scope: ScopeArgs,
    /// Fail if the lock would change
    #[arg(long, visible_alias = "frozen")]
    pub(in crate::cli) locked: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub(in crate::cli) dry_run: bool,
    /// Accept new hooks, MCP servers and wider tools
    #[arg(long, short)]
    pub(in crate::cli) yes: bool,
    /// Replace files that skillpm did not write, keeping a backup
    #[arg(long, short)]
    pub(in crate::cli) force: bool,
}

#[derive(Args)]
#[command(after_help = examples!(
    "install pr-review",
    "install wshobson/agents --plugin python-development",
    "install https://example.com/skills.git#v2 --as lint",
    "install --locked"
))]
pub(in crate::cli) struct InstallArgs {
    /// NAME[@REGISTRY][@RANGE], OWNER/REPO[/SUBDIR][#REF], a git or /tree/ URL, a .tar.gz, or a folder
    #[arg(value_name = "SPEC")]
    pub(in crate::cli) specs: Vec<String>,
    /// Choose this entry of a marketplace; may be repeated
    #[arg(
        long = "plugin",
        value_name = "NAME",
        requires = "specs",
        conflicts_with = "all"
    )]
    pub(in crate::cli) plugins: Vec<String>,
    /// Take every package in the repository
    #[arg(long, requires = "specs")]
    pub(in crate::cli) all: bool,
    /// Install it under another name
    #[arg(long = "as", value_name = "NAME", requires = "specs")]
    pub(in crate::cli) rename: Option<String>,
    #[command(flatten)]
    pub(in crate::cli) change: ChangeArgs,
}

#[derive(Args)]
#[command(group = ArgGroup::new("action").args(["with", "remove"]), after_help = examples!(
    "override pr-reviewer custom-pr-reviewer",
    "override pr-reviewer ts-reviewer --when changed-language=typescript",
    "override pr-reviewer --remove"
))]
pub(in crate::cli) struct OverrideArgs {
    /// The agent or skill to replace, as NAME or PACKAGE:NAME
    #[arg(requires = "action")]
    pub(in crate::cli) name: Option<String>,
    /// What to use instead. If it does not exist, it is created for you to edit
    pub(in crate::cli) with: Option<String>,
    /// Only when `language`, `changed-language` or `changed` (a glob) has this value; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, requires = "name")]
    pub(in crate::cli) when: Vec<(String, String)>,
    /// Undo the override, or with `--when`, that arm of it
    #[arg(long, requires = "name")]
    pub(in crate::cli) remove: bool,
    #[command(flatten)]
    pub(in crate::cli) change: ChangeArgs,
}

#[derive(Args)]
#[command(group = ArgGroup::new("edit").required(true).multiple(true).args(["set", "unset", "append", "prepend", "remove"]), after_help = examples!(
    "patch pr-reviewer --set model=opus --set tools=Read,Grep",
    "patch pr-reviewer --append docs/review-rules.md"
))]
pub(in crate::cli) struct PatchArgs {
    /// NAME, or PACKAGE:NAME to change only what that package gets
    pub(in crate::cli) name: String,
    /// Set a field of the header; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub(in crate::cli) set: Vec<(String, String)>,
    /// Take one key out of the patch; may be repeated
    #[arg(long, value_name = "KEY")]
    pub(in crate::cli) unset: Vec<String>,
    /// Put this file's text after the body
    #[arg(long, value_name = "FILE")]
    pub(in crate::cli) append: Option<PathBuf>,
    /// Put this file's text before the body
    #[arg(long, value_name = "FILE")]
    pub(in crate::cli) prepend: Option<PathBuf>,
    /// Undo the whole patch
    #[arg(long, conflicts_with_all = ["set", "unset", "append", "prepend"])]
    pub(in crate::cli) remove: bool,
    #[command(flatten)]
    pub(in crate::cli) change: ChangeArgs,
}
