//! The flags that several commands have. A field's doc comment is its text in `--help`.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{EnumMessage, VariantArray};

use crate::base::name::Scope;
use crate::ops::sync::SyncOptions;

/// The examples at the end of a command's help.
macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:", $("\n  skillpm ", $line),+) };
}
pub(super) use examples;

/// The flags of every command.
#[derive(Args, Default)]
pub(super) struct GlobalArgs {
    /// Print JSON on stdout
    #[arg(long, global = true, help_heading = "Global options")]
    pub(super) json: bool,
    /// Print only results and errors
    #[arg(long, short, global = true, help_heading = "Global options")]
    pub(super) quiet: bool,
    /// Fetch no package; use only the cache
    #[arg(long, global = true, help_heading = "Global options")]
    pub(super) offline: bool,
    /// Run as if started in this folder
    #[arg(
        short = 'C',
        value_name = "DIR",
        global = true,
        help_heading = "Global options"
    )]
    pub(super) directory: Option<PathBuf>,
}

/// The flags that choose between the project's scope and the user's.
#[derive(Args, Default)]
pub(super) struct ScopeArgs {
    /// Use your user-wide packages; the same as `--scope user`
    #[arg(long, short, conflicts_with = "scope")]
    global: bool,
    /// Use the project's packages, or your user-wide ones
    #[arg(long, value_parser = ["project", "user"])]
    scope: Option<String>,
}

impl ScopeArgs {
    /// Returns the scope that was asked for, if one was.
    pub(super) fn chosen(&self) -> Option<Scope> {
        if self.global || self.scope.as_deref() == Some("user") {
            Some(Scope::User)
        } else if self.scope.is_some() {
            Some(Scope::Project)
        } else {
            None
        }
    }
}

/// The flags of every command that changes a scope.
#[derive(Args, Default)]
pub(super) struct ChangeArgs {
    #[command(flatten)]
    pub(super) scope: ScopeArgs,
    /// Fail if the lockfile would change
    #[arg(long, visible_alias = "frozen")]
    locked: bool,
    /// Show what would change, without changing it
    #[arg(long)]
    dry_run: bool,
    /// Approve new hooks, MCP servers and added tools without asking
    #[arg(long, short)]
    pub(super) yes: bool,
    /// Replace files that skillpm did not write, keeping a backup
    #[arg(long, short)]
    force: bool,
}

impl ChangeArgs {
    /// Returns the flags that bear on the plan.
    pub(super) fn options(&self) -> SyncOptions {
        SyncOptions {
            locked: self.locked,
            dry_run: self.dry_run,
            force: self.force,
        }
    }
}

/// Parses `KEY=VALUE`.
pub(super) fn key_value(typed: &str) -> Result<(String, String), &'static str> {
    match typed.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => {
            Ok((key.trim().to_owned(), value.trim().to_owned()))
        }
        Some(_) | None => Err("write it as KEY=VALUE"),
    }
}

/// Returns a parser for an enum of a lower layer, with its variants' doc comments as their help.
pub(super) fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray
        + EnumMessage
        + FromStr<Err = strum::ParseError>
        + Into<&'static str>
        + Copy
        + Send
        + Sync,
{
    let values = T::VARIANTS.iter().map(|variant| {
        PossibleValue::new((*variant).into())
            .aliases(variant.get_serializations())
            .help(variant.get_documentation())
    });
    PossibleValuesParser::new(values).try_map(|name| name.parse::<T>())
}
