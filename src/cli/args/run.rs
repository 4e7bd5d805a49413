//! The flags of `run`.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use strum::{EnumMessage, VariantArray};

use super::{examples, pair};
use crate::runtime::PermissionMode;
use crate::sys::config::Sandboxing;

#[derive(Args)]
#[command(after_help = examples!(
    "run",
    "run pr-review-flow 123 --allowed-tools Edit",
    "run -p \"what does this project do?\" --output-format json",
    "run --continue"
))]
pub(in crate::cli) struct RunArgs {
    /// A skill, command or agent; with none, the installed package's entry
    pub(in crate::cli) target: Option<String>,
    /// Its arguments. Put `--` before any that start with a dash
    #[arg(value_name = "ARGS")]
    pub(in crate::cli) arguments: Vec<String>,
    /// Start from this prompt; `-` reads it from stdin
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    pub(in crate::cli) prompt: Option<String>,
    /// Open a conversation, even where there is an entry to start
    #[arg(long, short, conflicts_with_all = ["dry_run", "output_format"])]
    pub(in crate::cli) interactive: bool,
    /// An alias or id, with an optional anthropic/ or openai/ prefix
    #[arg(long, short)]
    pub(in crate::cli) model: Option<String>,
    /// Bind NAME to WITH for this run; may be repeated
    #[arg(long = "override", value_name = "NAME=WITH", value_parser = pair)]
    pub(in crate::cli) overrides: Vec<(String, String)>,
    /// Run the skill's `Step N` sections one by one, each in a fresh context
    #[arg(long)]
    pub(in crate::cli) steps: bool,
    /// Print the linked plan, and call no model
    #[arg(long)]
    pub(in crate::cli) dry_run: bool,
    /// Hand the linked project to this client
    #[arg(long, value_name = "CLIENT", value_parser = ["claude"])]
    pub(in crate::cli) via: Option<String>,
    /// Fail if the lock would change
    #[arg(long, visible_alias = "frozen")]
    pub(in crate::cli) locked: bool,
    /// Go on with this session
    #[arg(long, short, value_name = "ID")]
    pub(in crate::cli) resume: Option<String>,
    /// Go on with the latest session
    #[arg(long = "continue", short = 'c', conflicts_with = "resume")]
    pub(in crate::cli) latest: bool,
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub(in crate::cli) output_format: OutputFormat,

    /// The exact set of tools on offer, such as Read,Grep
    #[arg(long, value_name = "TOOLS", help_heading = "Limits")]
    pub(in crate::cli) tools: Option<Vec<String>>,
    /// Approve what these rules match, such as "Edit,Bash(git diff:*)"
    #[arg(
        long,
        alias = "allowedTools",
        value_name = "RULES",
        help_heading = "Limits"
    )]
    pub(in crate::cli) allowed_tools: Vec<String>,
    /// Deny what these rules match, whatever else approves it
    #[arg(
        long,
        alias = "disallowedTools",
        value_name = "RULES",
        help_heading = "Limits"
    )]
    pub(in crate::cli) disallowed_tools: Vec<String>,
    /// What happens to a call that no rule settles
    #[arg(long, value_parser = choice::<PermissionMode>(), value_name = "MODE", help_heading = "Limits")]
    pub(in crate::cli) permission_mode: Option<PermissionMode>,
    /// When `Bash` runs in bubblewrap
    #[arg(long, value_parser = choice::<Sandboxing>(), value_name = "WHEN", help_heading = "Limits")]
    pub(in crate::cli) sandbox: Option<Sandboxing>,
    /// Use capabilities that you have not approved, for this run only
    #[arg(long, help_heading = "Limits")]
    pub(in crate::cli) trust: bool,
    /// Stop after this many requests, of all agents together
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    pub(in crate::cli) max_turns: Option<u64>,
    /// Stop after this many tokens, input and output, of all agents together
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    pub(in crate::cli) max_tokens: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(in crate::cli) enum OutputFormat {
    /// The result
    #[default]
    Text,
    /// One object, at the end
    Json,
    /// One object on each line, as things happen
    StreamJson,
}

/// Parses an enum of a lower layer, with its variants' doc comments as their help.
fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray
        + EnumMessage
        + FromStr<Err = strum::ParseError>
        + Into<&'static str>
        + Copy
        + Send
        + Sync,
{
    let value = |it: &T| {
        PossibleValue::new((*it).into())
            .aliases(it.get_serializations())
            .help(it.get_documentation())
    };
    PossibleValuesParser::new(T::VARIANTS.iter().map(value)).try_map(|name| name.parse::<T>())
}
