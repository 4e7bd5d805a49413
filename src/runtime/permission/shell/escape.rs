//! The arguments by which `git` and `find` do more than the rule that approves them means.

use super::word::{Word, program};

/// Options by which a git command that only reads would write a file, read any file or run a
/// program.
const GIT_ESCAPES: [&str; 8] = [
    "--output",
    "--ext-diff",
    "--no-index",
    "--open-files-in-pager",
    "--upload-pack",
    "--exec",
    "--contents",
    "--receive-pack",
];

/// Git commands that have none of those options, so that a file's name cannot become one.
const GIT_PLAIN_COMMANDS: [&str; 9] = [
    "add", "checkout", "commit", "ls-files", "mv", "reset", "restore", "rm", "status",
];

/// Options that take no value, so that a `--` after one is known to end the options.
const GIT_FLAGS: [&str; 9] = [
    "-p",
    "-w",
    "--cached",
    "--staged",
    "--stat",
    "--numstat",
    "--name-only",
    "--name-status",
    "--oneline",
];

/// What makes `find` write a file or run a program.
const FIND_ACTIONS: [&str; 9] = [
    "-exec", "-execdir", "-ok", "-okdir", "-delete", "-fprint", "-fprint0", "-fprintf", "-fls",
];

/// Returns whether the command `words` has an argument that makes it write a file or run a program,
/// and that the rule's `pattern` does not spell out. A file's name could become one too.
///
/// No file is looked at: another command could make one between this check and the expansion.
pub(super) fn escapes(words: &[Word], pattern: &str) -> bool {
    match program(words) {
        Some("git") => git_escapes(&words[1..], pattern),
        Some("find") => words[1..].iter().any(|word| is_find_action(word, pattern)),
        _ => false,
    }
}

fn is_find_action(word: &Word, pattern: &str) -> bool {
    FIND_ACTIONS
        .iter()
        .any(|action| word.may_become(action) && !pattern.contains(action))
}

fn git_escapes(arguments: &[Word], pattern: &str) -> bool {
    let command = match arguments.first() {
        Some(Word::Literal(command)) => command.as_str(),
        Some(Word::Glob(_) | Word::Braces(_) | Word::Unknown) => return true,
        None => return false,
    };
    let paths_start = if GIT_PLAIN_COMMANDS.contains(&command) {
        0
    } else {
        end_of_options(arguments)
    };

    for (index, word) in arguments.iter().enumerate() {
        let text = word.text().unwrap_or_default();
        let option = text.split('=').next().unwrap_or(text);
        let is_escape = option.starts_with("-O")
            || (option.len() > 3 && GIT_ESCAPES.iter().any(|escape| escape.starts_with(option)));
        // Given a path outside the repository, `git diff` reads it as with `--no-index`.
        let is_outside = text.starts_with(['/', '~']) || text.split('/').any(|part| part == "..");
        if (is_escape || (command == "diff" && is_outside)) && !pattern.contains(option) {
            return true;
        }

        if let Word::Glob(glob) = word {
            let is_fixed_option = option.len() < text.len() && !option.contains(['*', '?', '[']);
            let may_be_option = index < paths_start && glob.may_start_with("-") && !is_fixed_option;
            if may_be_option || (command == "diff" && glob.may_climb()) {
                return true;
            }
        }
    }
    false
}

/// Returns the index of the `--` after which all are paths, or the length if there is none.
fn end_of_options(arguments: &[Word]) -> usize {
    for (index, pair) in arguments.windows(2).enumerate() {
        // In `git log --grep --`, the `--` is only a value.
        if let [Word::Literal(before), Word::Literal(dashes)] = pair
            && dashes == "--"
            && takes_no_value(before)
        {
            return index + 1;
        }
    }
    arguments.len()
}

fn takes_no_value(word: &str) -> bool {
    match word.strip_prefix('-') {
        Some(rest) => GIT_FLAGS.contains(&word) || rest.parse::<u32>().is_ok(),
        None => true,
    }
}
