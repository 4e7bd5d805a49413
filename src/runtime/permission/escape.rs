//! The arguments by which `git` and `find` do more than the rule that approves them means.

use super::shell::Word;

/// Options by which a git command that only reads would write a file, read any file or run a program.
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

/// Whether the command `words` has such an argument, or could get one from a file's name, and the rule's
/// `pattern` does not spell it out.
///
/// No file is looked at: another command could make one between this check and the expansion.
pub(super) fn escapes(words: &[Word], pattern: &str) -> bool {
    let [program, arguments @ ..] = words else {
        return false;
    };
    match super::shell::program(std::slice::from_ref(program)) {
        Some("git") => git_escapes(arguments, pattern),
        Some("find") => arguments.iter().any(|word| is_find_action(word, pattern)),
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

/// The index of the `--` after which all are paths. In `git log --grep --`, the `--` is only a value.
fn end_of_options(arguments: &[Word]) -> usize {
    let takes_no_value = |word: &str| {
        !word.starts_with('-') || GIT_FLAGS.contains(&word) || word[1..].parse::<u32>().is_ok()
    };
    let ends_options = |pair: &[Word]| matches!(pair, [Word::Literal(before), Word::Literal(dashes)] if dashes == "--" && takes_no_value(before));
    arguments
        .windows(2)
        .position(ends_options)
        .map_or(arguments.len(), |before| before + 1)
}
