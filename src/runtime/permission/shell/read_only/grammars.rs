//! The programs whose arguments are a language of their own, and the harmless part of each.

use std::sync::LazyLock;

use regex::Regex;

use crate::runtime::permission::shell::options::{Argument, Doubt, lists};

/// The words of a `find` expression that stand alone.
pub(super) const FIND_FLAGS: &str = "! ( ) -a -and -depth -empty -executable -false -ls -not -o -or -print -print0 -prune -quit \
     -true -xdev";
/// The words of a `find` expression that take one value, which names no file to open.
pub(super) const FIND_VALUED: &str = "-iname -ipath -iregex -maxdepth -mindepth -mmin -mtime -name -path -perm -printf -regex \
     -regextype -size -type -user -wholename";

/// The operators of `test` that look at one file. `-v` is no operator here: it evaluates its word.
const FILE_TESTS: &str = "-L -d -e -f -h -r -s -w -x";
const COMPARISONS: &str = "!= = == -eq -ge -gt -le -lt -ne";

/// Commands that print, delete or substitute, each on the lines of up to two addresses.
static PLAIN_SED_SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    // Implementations disagree on where a pattern ends if its brackets hold a `/` or a `\`.
    let pattern = r"(?:\\[^\nc]|\[\^?(?:[^\]\[/\\\n^]|\[:[a-z]+:\])(?:[^\]\[/\\\n]|\[:[a-z]+:\])*\]|[^/\\\[\n])*";
    let address = format!(r"(?:[0-9]+|\$|/{pattern}/)");
    let lines = format!(r"(?:{address}(?:,(?:{address}|\+[0-9]+))?!?)?");
    let command = format!(r"{lines}(?:[pdq=]|s/{pattern}/(?:\\[^\n]|[^/\\\n])*/[gIp0-9]*)");
    Regex::new(&format!("^{command}(?:; ?{command})*;?$")).expect("the pattern is valid")
});

/// The words by which a filter of `jq` reads the environment or another file.
static JQ_ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?:^|[^.A-Za-z_])(?:env|ENV|import|include|modulemeta)(?-u:\b)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A format whose conversions only print. `%n` would set a variable.
static PLAIN_FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[^%\\]|\\[^%]|%%|%-?[0-9.]*[sd])*$").expect("the pattern is valid")
});

/// Returns whether a script of `sed` neither opens a file nor runs a command.
pub(crate) fn is_plain_sed_script(script: &str) -> bool {
    PLAIN_SED_SCRIPT.is_match(script)
}

/// Returns whether a filter of `jq` looks only at its input.
pub(super) fn is_plain_jq_filter(filter: &str) -> bool {
    !JQ_ESCAPE.is_match(filter)
}

/// Fails if `printf` with `arguments` could set a variable.
pub(super) fn check_printf(arguments: &[Argument]) -> Result<(), Doubt> {
    let Some(first) = arguments.first() else {
        return Ok(());
    };
    let format = first.as_one_word()?;
    if format.starts_with('-') || first.may_become_option || !PLAIN_FORMAT.is_match(format) {
        return Err("its format is not known to be harmless".to_owned());
    }
    Ok(())
}

/// Fails if an option of `tree` shares a word with its value. `tree` would read that value as more
/// options, and take the next word.
pub(super) fn check_tree(arguments: &[Argument]) -> Result<(), Doubt> {
    for Argument { text, .. } in arguments {
        let is_short = text.starts_with('-') && !text.starts_with("--");
        if is_short && text.len() > 2 && text.contains(['I', 'L', 'P']) {
            return Err(format!("its option `{text}` is not known to be harmless"));
        }
    }
    Ok(())
}

/// Returns the file that `test` with `arguments` looks at, if any.
pub(super) fn tested_paths(arguments: &[Argument]) -> Result<Vec<String>, Doubt> {
    let mut words = Vec::new();
    for argument in arguments {
        if argument.may_become_option {
            return Err(format!("`{}` needs quotes", argument.text));
        }
        words.push(argument.as_one_word()?);
    }

    match words.strip_prefix(&["!"]).unwrap_or(&words) {
        [operator, path] if lists(FILE_TESTS, operator) => Ok(vec![(*path).to_owned()]),
        [] | [_] | ["-n" | "-z", _] => Ok(Vec::new()),
        [_, operator, _] if lists(COMPARISONS, operator) => Ok(Vec::new()),
        _ => Err("its expression is not known to be harmless".to_owned()),
    }
}

/// Returns the directories that `find` with `arguments` lists.
pub(super) fn find_starts(arguments: &[Argument]) -> Result<Vec<String>, Doubt> {
    if let Some(loose) = arguments.iter().find(|argument| argument.may_become_option) {
        return Err(format!("`{}` needs quotes", loose.text));
    }
    let starts: Vec<_> = arguments
        .iter()
        .take_while(|argument| !argument.text.starts_with(['-', '!', '(']))
        .collect();

    let mut expression = arguments[starts.len()..].iter();
    while let Some(argument) = expression.next() {
        let word = argument.as_one_word()?;
        if lists(FIND_VALUED, word) {
            expression.next().map_or(Ok(""), Argument::as_one_word)?;
        } else if !lists(FIND_FLAGS, word) {
            return Err(format!("its option `{word}` is not known to be harmless"));
        }
    }
    Ok(starts
        .into_iter()
        .flat_map(Argument::readings)
        .cloned()
        .collect())
}
