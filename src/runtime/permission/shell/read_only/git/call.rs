//! Reading the words of a git command.

use super::commands::{COMMANDS, GitCommand, Kind, LISTING};
use crate::base::text::wildcard;
use crate::runtime::permission::shell::options::{Argument, Arguments, Doubt};

/// The settings and refs that may be looked up. Other settings may hold a token.
const PLAIN_KEYS: [&str; 7] = [
    "HEAD",
    "branch.*",
    "init.defaultBranch",
    "refs/*",
    "remote.*.url",
    "user.email",
    "user.name",
];

/// A git command that only reads.
pub(crate) struct GitCall {
    /// The value of `-C`.
    pub(crate) directory: Option<String>,
    pub(super) command: &'static GitCommand,
    pub(crate) arguments: Arguments,
}

impl GitCall {
    /// Reads the words after `git`. Fails if they may do more than read.
    pub(crate) fn parse(mut words: &[Argument]) -> Result<Self, Doubt> {
        let mut directory = None;
        loop {
            match words {
                [option, rest @ ..] if option.text == "--no-pager" => words = rest,
                [option, value, rest @ ..] if option.text == "-C" && directory.is_none() => {
                    if value.may_become_option || value.text.starts_with('~') {
                        return Err("where it runs cannot be checked".to_owned());
                    }
                    directory = Some(value.as_one_word()?.to_owned());
                    words = rest;
                }
                _ => break,
            }
        }

        let Some((command, words)) = split_command(words) else {
            return Err("it is not known to only read".to_owned());
        };
        let arguments = Arguments::parse(words, command.options)?;
        arguments.refuse_loose_wildcard()?;
        if !has_harmless_operands(command.kind, &arguments) {
            return Err("it is not known to only read".to_owned());
        }
        if arguments
            .values("--format --pretty --sort")
            .iter()
            .any(|format| checks_signatures(format))
        {
            return Err("its format would run a program to check signatures".to_owned());
        }
        Ok(Self {
            directory,
            command,
            arguments,
        })
    }
}

/// Returns the command with which `words` start, and the words after its name.
fn split_command(words: &[Argument]) -> Option<(&'static GitCommand, &[Argument])> {
    for command in COMMANDS {
        let length = command.name.split(' ').count();
        let given = words.iter().take(length).map(|word| word.text.as_str());
        if given.eq(command.name.split(' ')) {
            return Some((command, &words[length..]));
        }
    }
    None
}

fn has_harmless_operands(kind: Kind, arguments: &Arguments) -> bool {
    match kind {
        Kind::NoOperands => arguments.operands.is_empty(),
        Kind::Refs => arguments.operands.is_empty() || arguments.has(LISTING),
        Kind::Lookup => match &arguments.paths(0)[..] {
            [key] => PLAIN_KEYS.iter().any(|plain| wildcard(plain, key)),
            _ => false,
        },
        Kind::Query | Kind::Log | Kind::Diff | Kind::Show | Kind::Object | Kind::Search => true,
    }
}

/// Returns whether a format for commits or refs has a field about signatures.
pub(super) fn checks_signatures(format: &str) -> bool {
    let fields = format.split('%').skip(1);
    let mut names = fields.map(|field| field.trim_start_matches(['+', '-', ' ']));
    format.contains("signature") || names.any(|name| name.starts_with('G'))
}
