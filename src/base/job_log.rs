//! Keeping text from being taken for a command in a CI job's log.
//!
//! GitHub's runner obeys a line that starts with `::` after any white space, and `##[` anywhere in
//! a line. It reads stdout and stderr alike.

/// Returns `text` with a backslash in whatever the runner could take for a command.
///
/// Carriage returns, which also end a line for the runner, must have been escaped already.
pub(crate) fn defuse(text: &str) -> String {
    let mut defused = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            defused += &line.replacen("::", "\\::", 1);
        } else {
            defused += line;
        }
    }
    defused.replace("##[", "##\\[")
}

/// Returns JSON that has the same value as `json`, and nothing that the runner could obey.
pub(crate) fn defuse_json(json: &str) -> String {
    // `#` is only ever in a string, and a string never starts a line without its quote.
    json.replace("##[", "##\\u005b")
}

/// Returns the lines of `log` that the runner would try to read as commands.
#[cfg(test)]
pub(crate) fn commands_in(log: &str) -> Vec<&str> {
    let lines = log.split(['\n', '\r']);
    lines
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::text::escape_for_terminal;
    use crate::properties::{seeded, soup};

    const PIECES: &str = "::|:|#|##|[|##[|]|error|\n|\r|\r\n| |\t|\u{85}|\u{a0}|\u{2028}|\\|\"";

    #[test]
    fn text_with_no_command_is_left_as_it_is() {
        let text = "use std::fs;\n#[test]\n## [a](b)\n";
        assert_eq!(defuse(text), text);
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn no_text_holds_a_command_once_defused(text in soup(PIECES)) {
            let defused = defuse(&escape_for_terminal(&text));
            prop_assert!(commands_in(&defused).is_empty(), "{defused:?}");
        }

        #[test]
        fn defused_json_keeps_its_value_and_holds_no_command(text in soup(PIECES)) {
            let defused = defuse_json(&serde_json::to_string(&text).unwrap());
            prop_assert!(commands_in(&defused).is_empty(), "{defused:?}");
            prop_assert_eq!(serde_json::from_str::<String>(&defused).unwrap(), text);
        }
    }
}
