//! The commands and their flags. The doc comments here are the text of `--help`.

mod change;
mod run;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

pub(super) use self::change::{ChangeArgs, InstallArgs, OverrideArgs, PatchArgs, ScopeArgs};
pub(super) use self::run::{OutputFormat, RunArgs};
use super::graph;

/// The examples at the end of a command's help.
macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:", $("\n  skillpm ", $line),+) };
}
use examples;

/// A package manager, linker and runtime for agent skills and subagents
#[derive(Parser)]
#[command(name = "skillpm", version, max_term_width = 100, after_help = examples!("install pr-review", "override pr-reviewer custom-pr-reviewer", "run"))]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Print JSON on stdout
    #[arg(long, global = true, help_heading = "Global options")]
    pub(super) json: bool,
    /// Print only results and errors
    #[arg(long, short, global = true, help_heading = "Global options")]
    pub(super) quiet: bool,
    /// Fetch no package; use only the cache
    #[arg(long, global = true, help_heading = "Global options")]
    pub(super) offline: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Add packages, or with none named, install what the lock holds
    #[command(visible_aliases = ["add", "i"])]
    Install(InstallArgs),
    /// Remove packages and their files
    #[command(visible_aliases = ["uninstall", "rm"], after_help = examples!("remove pr-review"))]
    Remove {
        /// The packages
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Move packages to the newest that the manifest allows, and show what changes
    #[command(after_help = examples!("update", "update pr-review --diff"))]
    Update {
        /// The packages; with none, all of them
        names: Vec<String>,
        /// Print the changed text too
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Show what `update` would change, and which newer versions it would not reach
    #[command(after_help = examples!("outdated --diff"))]
    Outdated {
        /// The packages; with none, all of them
        names: Vec<String>,
        /// Print the changed text too
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Bind an agent or skill to another, or with no name, list the overrides
    Override(OverrideArgs),
    /// Change a part of a definition, and keep following the original
    Patch(PatchArgs),
    /// Leave out a package's skill, agent or command
    #[command(after_help = examples!("disable full-review:security-scanner"))]
    Disable {
        /// Each as NAME or PACKAGE:NAME
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Undo `disable`
    #[command(after_help = examples!("enable full-review:security-scanner"))]
    Enable {
        /// Each as NAME or PACKAGE:NAME
        #[arg(required = true)]
        names: Vec<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Make an installed definition, with any hand edits, your own file
    #[command(after_help = examples!("eject pr-reviewer"))]
    Eject {
        /// Its name, or the path of its installed file
        name: String,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Show the installed packages and their context cost
    #[command(visible_alias = "ls", after_help = examples!("list", "list -g --json"))]
    List {
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Show what a package holds and may do, installed or not
    #[command(after_help = examples!("info pr-review"))]
    Info {
        /// Its name, or anything that `install` takes
        package: String,
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Find packages in the built-in registry and those that you added
    #[command(after_help = examples!("search review"))]
    Search {
        /// Words of the name or description; with none, everything is listed
        words: Vec<String>,
        /// Search this registry alone
        #[arg(long, value_name = "NAME")]
        registry: Option<String>,
    },
    /// Show which definition a name means, by which rule, and what it shadows
    #[command(after_help = examples!("why pr-reviewer"))]
    Why {
        /// NAME or PACKAGE:NAME
        name: String,
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Show who calls whom
    #[command(after_help = examples!("graph", "graph pr-review --format mermaid"))]
    Graph {
        /// A package, skill or agent; with none, everything that makes a call
        name: Option<String>,
        /// How to draw it
        #[arg(long, value_enum, default_value_t)]
        format: graph::Format,
        /// The same as `--format mermaid`
        #[arg(long, conflicts_with = "format")]
        mermaid: bool,
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Fail on unbound names, a stale lock, edited files, policy or budget; in a package, lint it
    #[command(after_help = examples!("check", "check --json"))]
    Check {
        /// Accepted for scripts that pass it everywhere; `check` always holds to the lock
        #[arg(long, alias = "frozen", hide = true)]
        locked: bool,
        #[command(flatten)]
        scope: ScopeArgs,
    },
    /// Run a skill, command, agent or prompt
    Run(Box<RunArgs>),
    /// List this project's past runs
    #[command(after_help = examples!("sessions"))]
    Sessions,
    /// Show which definition did what in a run
    #[command(after_help = examples!("audit", "audit 3f2a --json"))]
    Audit {
        /// A session's id, or its beginning; with none, the latest
        session: Option<String>,
        /// Every session of this project
        #[arg(long, conflicts_with = "session")]
        all: bool,
    },
    /// Approve the hooks, servers and tool grants that `run` would use
    #[command(after_help = examples!("trust --list", "trust"))]
    Trust {
        /// The packages; with none, all of them and the project's own files
        names: Vec<String>,
        /// Only show them
        #[arg(long, alias = "dry-run")]
        list: bool,
        /// Take the approval back
        #[arg(long, conflicts_with = "list")]
        revoke: bool,
        /// Approve without being asked at a terminal
        #[arg(long, short)]
        yes: bool,
    },
    /// Manage static registries and Claude marketplaces
    #[command(subcommand, visible_alias = "marketplace", after_help = examples!("registry add community wshobson/agents"))]
    Registry(RegistryCommand),
    /// Adopt `enabledPlugins`, `apm.yml`, `skills-lock.json` and the `a -> b` rules in CLAUDE.md
    #[command(after_help = examples!("import --dry-run", "import"))]
    Import {
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Start a package
    #[command(after_help = examples!("new my-package"))]
    New {
        /// Its folder, whose name it takes
        folder: PathBuf,
    },
    /// Add a package's version to a static registry
    #[command(after_help = examples!("publish --registry ../registry", "publish --registry s3://acme-skills/v1"))]
    Publish {
        /// The package's folder; by default, the working folder
        folder: Option<PathBuf>,
        /// A folder, or s3://BUCKET/PREFIX
        #[arg(long, value_name = "DIR|URL")]
        registry: String,
        /// Lint and pack, but do not publish
        #[arg(long)]
        dry_run: bool,
    },
    /// Stop a published version from being chosen anew
    #[command(after_help = examples!("yank my-package@0.1.0 --registry ../registry"))]
    Yank {
        /// NAME@VERSION
        release: String,
        /// A folder, or s3://BUCKET/PREFIX
        #[arg(long, value_name = "DIR|URL")]
        registry: String,
        /// Offer it again
        #[arg(long)]
        undo: bool,
    },
    /// Manage the cache of fetched packages
    #[command(subcommand, after_help = examples!("cache prune"))]
    Cache(CacheCommand),
    /// Print a completion script
    #[command(after_help = examples!("completions zsh > ~/.zfunc/_skillpm"))]
    Completions {
        /// The shell that it is for
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    Hook,
}

#[derive(Subcommand)]
pub(super) enum RegistryCommand {
    /// Add one, so that its packages can be installed by name
    #[command(after_help = examples!("registry add acme https://skills.acme.example", "registry add community wshobson/agents"))]
    Add {
        /// The name to give it. A marketplace that is given alone keeps its own
        #[arg(value_name = "NAME")]
        first: String,
        /// A URL, OWNER/REPO or a folder
        source: Option<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Remove one that no dependency uses
    #[command(visible_alias = "rm", after_help = examples!("registry remove acme"))]
    Remove {
        /// Its name
        name: String,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// List those that were added
    #[command(visible_alias = "ls", after_help = examples!("registry list"))]
    List {
        #[command(flatten)]
        scope: ScopeArgs,
    },
}

#[derive(Subcommand)]
pub(super) enum CacheCommand {
    /// Delete what neither this project, the user scope nor a run in progress needs
    #[command(after_help = examples!("cache prune --all"))]
    Prune {
        /// Keep only what a run is using
        #[arg(long)]
        all: bool,
        /// Only say how much would go
        #[arg(long)]
        dry_run: bool,
    },
}

/// Reads `KEY=VALUE`.
fn pair(typed: &str) -> Result<(String, String), &'static str> {
    let (key, value) = typed
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}
