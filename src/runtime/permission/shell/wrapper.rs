//! Programs that run the command in their arguments.

use super::word::{Word, program};

/// Programs that run some of their arguments as a command.
const WRAPPERS: [&str; 18] = [
    "env", "sudo", "doas", "xargs", "nohup", "time", "timeout", "nice", "ionice", "command",
    "builtin", "exec", "stdbuf", "setsid", "watch", "busybox", "flock", "coproc",
];
/// The wrappers that may take a name of their own before the command.
const WRAPPERS_WITH_A_NAME: [&str; 2] = ["flock", "coproc"];
/// What makes `find` run the words that follow.
const FIND_RUNNERS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];

/// How many of a wrapper's words are tried as the start of the command that it runs.
const MAX_WRAPPER_WORDS: usize = 64;

/// Returns the command `words` without the wrappers that change only how it is timed or buffered.
pub(super) fn unwrapped(mut words: &[Word]) -> &[Word] {
    while let Some(length) = harmless_wrapper_length(words) {
        words = &words[length..];
    }
    words
}

fn harmless_wrapper_length(words: &[Word]) -> Option<usize> {
    let literals: Vec<_> = words.iter().take(4).map_while(Word::literal).collect();
    let length = match literals[..] {
        ["timeout", duration, ..] if is_number(duration) => 2,
        ["nice", "-n", niceness, ..] if is_number(niceness) => 3,
        ["stdbuf", "-oL" | "-o0" | "-eL" | "-e0", ..] => 2,
        ["time" | "nice" | "nohup" | "command", ..] => 1,
        _ => return None,
    };
    if literals.get(length)?.starts_with('-') {
        return None;
    }
    Some(length)
}

/// Returns whether `text` is a number, which may have a unit of time.
fn is_number(text: &str) -> bool {
    let digits = text.trim_end_matches(['s', 'm', 'h']);
    !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// Returns each tail of the command `words` that it may run as a command.
pub(super) fn wrapped_commands(words: &[Word]) -> Vec<&[Word]> {
    let first_argument = words.get(1).and_then(Word::literal);
    match program(words) {
        Some("command") if matches!(first_argument, Some("-v" | "-V")) => Vec::new(),
        Some("find") => run_by_find(words),
        Some(name) if WRAPPERS.contains(&name) => run_by_wrapper(words),
        _ => Vec::new(),
    }
}

fn run_by_find(words: &[Word]) -> Vec<&[Word]> {
    let mut commands = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let is_runner =
            word.text().is_some() && FIND_RUNNERS.iter().any(|runner| word.may_become(runner));
        if is_runner && commands.len() < MAX_WRAPPER_WORDS {
            commands.extend(run_by_wrapper(&words[index..]));
        }
    }
    commands
}

/// A wrapper's options are not known, so any word may start the command, up to the first that can
/// be nothing else.
fn run_by_wrapper(words: &[Word]) -> Vec<&[Word]> {
    let mut commands = Vec::new();
    for start in 1..words.len().min(MAX_WRAPPER_WORDS) {
        let command = &words[start..];
        commands.push(command);

        let may_be_a_value = words[start - 1].text().is_none_or(|before| {
            (before.starts_with('-') && !FIND_RUNNERS.contains(&before))
                || WRAPPERS_WITH_A_NAME
                    .iter()
                    .any(|name| before.ends_with(name))
        });
        if !may_be_a_value && is_final_program(command) {
            break;
        }
    }
    commands
}

/// Returns whether `words` start with the name of a program that wraps no other.
fn is_final_program(words: &[Word]) -> bool {
    let Some(first) = words[0].literal() else {
        return false;
    };
    let is_setting = first.starts_with('-') || first.contains('=') || is_number(first);
    !is_setting && program(words).is_some_and(|name| name != "find" && !WRAPPERS.contains(&name))
}
