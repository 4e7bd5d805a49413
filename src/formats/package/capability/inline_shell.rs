//! The shell commands in a skill's body, which run when the skill is called.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Either form of command. Each has a group for all of it, and then a group for the command alone.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let backticked = r"(?:^|[ \t])(!`([^`\n]+)`)";
    let fenced = r"^[ \t]*(```![ \t]*\n((?s:.*?))\n[ \t]*```)";
    Regex::new(&format!("(?m){backticked}|{fenced}")).expect("a valid pattern")
});

/// Returns each `` !`command` `` and `!`-tagged fence in `body`: the span that its output replaces,
/// and the command.
pub(crate) fn inline_shell(body: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut commands = Vec::new();
    // Most skills have none, and then the pattern need not be compiled.
    if body.contains("!`") || body.contains("```!") {
        for found in COMMAND.captures_iter(body) {
            let backticked = found.get(1).zip(found.get(2));
            let fenced = found.get(3).zip(found.get(4));
            if let Some((whole, command)) = backticked.or(fenced) {
                commands.push((whole.range(), command.as_str()));
            }
        }
    }
    commands.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_marked_by_a_bang_at_the_start_of_a_word_or_on_a_fence() {
        for (body, expected) in [
            ("Status: !`git status`", &["git status"][..]),
            ("```!\nls\npwd\n```", &["ls\npwd"]),
            ("Done!`not this` or `this`", &[]),
        ] {
            let commands: Vec<_> = inline_shell(body).map(|(_, command)| command).collect();
            assert_eq!(commands, expected, "{body}");
        }
    }
}
