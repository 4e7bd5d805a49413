//! Finding the commands that a program in Python, JavaScript or the like starts.

use std::sync::LazyLock;

use regex::Regex;

use super::fetches;
use super::specs::Fetch;

/// Matches a call that starts a command, or a list of arguments, from the installer's name on.
static STARTED_INSTALLER: LazyLock<Regex> = LazyLock::new(|| {
    let installer = "(?:pip3?|pipx|uv|npm|pnpm|yarn|bun|cargo|go|gem)";
    let listed = format!(r#"["']{installer}["']\s*,[^\])]*"#);
    let call = r"(?:system|[pP]open|run|call|check_output|exec|execSync|spawn|spawnSync)";
    let spelled = format!(r#"{call}\(\s*f?["'`]([^"'`\n]*)"#);
    Regex::new(&format!("{listed}|{spelled}")).expect("the pattern is valid")
});

/// Returns what the commands that a program's `text` starts fetch, each with its line's number.
pub(super) fn in_program(text: &str) -> Vec<(usize, Fetch)> {
    let mut found = Vec::new();
    for started in STARTED_INSTALLER.captures_iter(text) {
        let whole = started.get(0).expect("a match has its whole");
        let mut fetches = Vec::new();
        if let Some(command) = started.get(1) {
            fetches = fetches::in_line(command.as_str());
        }
        if fetches.is_empty() {
            let rest = &text[whole.start()..];
            let arguments = rest.split([']', ')']).next().unwrap_or(rest);
            let literals = arguments.split(['"', '\'']).skip(1).step_by(2);
            fetches = fetches::in_command(&Vec::from_iter(literals.map(str::to_owned)));
        }

        for fetch in fetches {
            let number = text[..whole.start()].matches('\n').count() + 1;
            found.push((number, fetch));
        }
    }
    found
}
