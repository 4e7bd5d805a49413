//! What a command that only reads would read, as far as its words tell.

use super::git::GitCall;
use super::grammars;
use super::programs::{self, NEVER_WRITE, Operands, Program};
use super::sweep::Sweep;
use crate::runtime::permission::shell::options::{Argument, Arguments, Doubt, lists};

/// What a command reads.
pub(super) enum Usage {
    /// It reads these files, or lists these directories.
    Paths(Vec<String>),
    /// It reads these files, and those below these directories.
    Trees(Vec<String>, Sweep),
    /// It reads a repository.
    Git(GitCall),
}

impl Usage {
    const NOTHING: Self = Self::Paths(Vec::new());

    /// Returns what the program `name` reads. Fails if it may do more than read.
    pub(super) fn of(name: &str, arguments: &[Argument]) -> Result<Self, Doubt> {
        match name {
            "echo" => Ok(Self::Paths(matched_files(arguments))),
            "printf" => {
                grammars::check_printf(arguments)?;
                Ok(Self::Paths(matched_files(arguments)))
            }
            "command" if arguments.first().is_some_and(|first| first.text == "-v") => {
                Self::of("which", &arguments[1..])
            }
            "test" => grammars::tested_paths(arguments).map(Self::Paths),
            "find" => grammars::find_starts(arguments).map(Self::Paths),
            "git" => GitCall::parse(arguments).map(Self::Git),
            _ => match programs::find(name) {
                Some(program) => Self::of_listed(name, program, arguments),
                None => Err("it is not known to only read".to_owned()),
            },
        }
    }

    fn of_listed(name: &str, program: &Program, words: &[Argument]) -> Result<Self, Doubt> {
        let arguments = Arguments::parse(words, &[program.options])?;
        if !lists(NEVER_WRITE, name) {
            arguments.refuse_loose_wildcard()?;
        }
        if name == "tree" {
            grammars::check_tree(words)?;
        }

        let paths = arguments.paths(0);
        match program.operands {
            Operands::Text => Ok(Self::Paths(matched_files(words))),
            Operands::Names if paths.iter().all(|word| !word.contains(['/', '~'])) => {
                Ok(Self::NOTHING)
            }
            Operands::DateFormats if paths.iter().all(|word| word.starts_with('+')) => {
                Ok(Self::NOTHING)
            }
            Operands::OnePath if paths.len() <= 1 => Ok(Self::Paths(paths)),
            Operands::Names | Operands::DateFormats | Operands::OnePath => {
                Err("its operands are not known to be harmless".to_owned())
            }
            Operands::Paths => Ok(Self::Paths(paths)),
            Operands::Trees => Ok(Self::Trees(paths, Sweep::through_links())),
            Operands::Grep if !arguments.has("-R -r --recursive") => {
                Ok(Self::Paths(searched(&arguments)?))
            }
            Operands::Grep => Ok(Self::Trees(
                searched(&arguments)?,
                Sweep::of_grep(&arguments),
            )),
            Operands::Ripgrep if arguments.has("--files") => Ok(Self::Paths(paths)),
            Operands::Ripgrep => Ok(Self::Trees(
                searched(&arguments)?,
                Sweep::of_ripgrep(&arguments),
            )),
            Operands::Sed => scripted(&arguments, grammars::is_plain_sed_script),
            Operands::Jq => scripted(&arguments, grammars::is_plain_jq_filter),
        }
    }
}

/// Returns the files whose names the shell would put in place of wildcards.
fn matched_files(arguments: &[Argument]) -> Vec<String> {
    arguments
        .iter()
        .flat_map(|argument| argument.matches.clone())
        .collect()
}

/// Returns what a search looks in. Its first operand is the pattern, unless an option gives one.
fn searched(arguments: &Arguments) -> Result<Vec<String>, Doubt> {
    let mut patterns = 0;
    if !arguments.has("-e --regexp")
        && let Some(pattern) = arguments.operands.first()
    {
        pattern.as_one_word()?;
        patterns = 1;
    }

    let mut paths = arguments.paths(patterns);
    if arguments.operands.len() == patterns {
        paths.push(".".to_owned());
    }
    Ok(paths)
}

/// Returns the usage of a program whose first operand is a script, if that `is_plain`.
fn scripted(arguments: &Arguments, is_plain: fn(&str) -> bool) -> Result<Usage, Doubt> {
    let script = arguments
        .operands
        .first()
        .map_or(Ok(""), Argument::as_one_word)?;
    if !is_plain(script) {
        return Err("its script is not known to only read".to_owned());
    }
    Ok(Usage::Paths(arguments.paths(1)))
}
