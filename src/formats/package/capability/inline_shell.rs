//! The shell commands in a skill's body, which run when the skill is called.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A `!`-tagged fence. Here and below, one group has all of it, and the next the command alone.
static FENCED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(```!((?s:.*?))```)").expect("a valid pattern"));

/// A `` !`command` ``, or what is passed over: a code span, inside which a `!` is only text, or
/// several backticks together, which hide nothing.
static BACKTICKED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|\s)(!`([^`\n]+)`)|``+|`[^`\n]+`").expect("a valid pattern"));

/// The commands that skillpm 0.1 saw, which its locks and approvals hold.
static COMMAND_IN_V1: LazyLock<Regex> = LazyLock::new(|| {
    let backticked = r"(?:^|[ \t])!`([^`\n]+)`";
    let fenced = r"^[ \t]*```![ \t]*\n((?s:.*?))\n[ \t]*```";
    Regex::new(&format!("(?m){backticked}|{fenced}")).expect("a valid pattern")
});

/// Returns each `` !`command` `` and `!`-tagged fence in `body`: the span that its output replaces,
/// and the command.
pub(crate) fn inline_shell(body: &str) -> Vec<(Range<usize>, &str)> {
    if !may_have_commands(body) {
        return Vec::new();
    }

    let mut commands = Vec::new();
    let mut done = 0;
    for (fence, command) in find(&FENCED, body, 0..body.len()) {
        commands.extend(find(&BACKTICKED, body, done..fence.start));
        done = fence.end;
        commands.push((fence, command));
    }
    commands.extend(find(&BACKTICKED, body, done..body.len()));
    commands
}

/// Returns the commands that skillpm 0.1 saw in `body`.
pub(super) fn inline_shell_in_v1(body: &str) -> Vec<&str> {
    let mut commands = Vec::new();
    if may_have_commands(body) {
        for found in COMMAND_IN_V1.captures_iter(body) {
            let command = found.get(1).or(found.get(2));
            commands.extend(command.map(|command| command.as_str()));
        }
    }
    commands
}

/// Most skills have none, and then no pattern need be compiled.
fn may_have_commands(body: &str) -> bool {
    body.contains("!`") || body.contains("```!")
}

/// Returns the commands that `pattern` finds in one `part` of `body`.
fn find<'a>(pattern: &Regex, body: &'a str, part: Range<usize>) -> Vec<(Range<usize>, &'a str)> {
    let offset = part.start;
    let mut commands = Vec::new();
    for found in pattern.captures_iter(&body[part]) {
        if let Some((whole, command)) = found.get(1).zip(found.get(2)) {
            let span = offset + whole.start()..offset + whole.end();
            commands.push((span, command.as_str().trim()));
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_marked_by_a_bang_at_the_start_of_a_word_or_on_a_fence() {
        for (body, expected) in [
            ("Status: !`git status`", &["git status"][..]),
            ("```!\nls\npwd\n```", &["ls\npwd"]),
            ("- ```! ls ``` ```!\r\npwd\r\n```", &["ls", "pwd"]),
            ("`so !`not this` here` but !`ls`", &["ls"]),
            ("Done!`not this` or `this`", &[]),
        ] {
            let found = inline_shell(body).into_iter();
            let commands: Vec<_> = found.map(|(_, command)| command).collect();
            assert_eq!(commands, expected, "{body}");
        }
    }
}
