//! Putting arguments and variables into a skill's text.
//!
//! The text is read once, so nothing that has been put in is ever taken for a placeholder.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::text::shell_word;
use crate::runtime::packages::{PluginVariables, SKILL_DIR};

/// The older spelling of `${CLAUDE_SKILL_DIR}`.
const BASE_DIR: &str = "{baseDir}";

/// Every placeholder but `${…}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        \$ARGUMENTS\[(?<index>[0-9]+)\]
        | \$(?<number>[0-9]+)
        | \$(?<name>[A-Za-z_][A-Za-z0-9_]*)
        | \{baseDir\}";
    Regex::new(pattern).expect("a valid pattern")
});

/// Returns whether `text` may use a variable, whose value may need a package to be unpacked.
pub(super) fn uses_variables(text: &str) -> bool {
    text.contains("${CLAUDE_") || text.contains(BASE_DIR)
}

/// What was typed after a skill's name.
pub(super) struct SkillArguments<'a> {
    typed: &'a str,
    words: Vec<String>,
    /// The names that the skill's `arguments` field gives to the words.
    names: &'a [String],
}

impl<'a> SkillArguments<'a> {
    /// Splits `typed` as a shell would, or at spaces if its quotes do not match.
    pub(super) fn new(typed: &'a str, names: &'a [String]) -> Self {
        // In `#12`, the `#` starts no comment.
        let words = shlex::split(&typed.replace('#', "\\#"))
            .unwrap_or_else(|| typed.split_whitespace().map(str::to_owned).collect());
        Self {
            typed,
            words: words.iter().map(|word| word.replace("\\#", "#")).collect(),
            names,
        }
    }
}

/// What the text that is filled in is for.
#[derive(Clone, Copy)]
pub(super) enum TextKind {
    Prose,
    /// A shell command, in which the user's words must stay words.
    Shell,
}

/// The values for the placeholders of one skill.
pub(super) struct Placeholders<'a> {
    pub(super) variables: &'a PluginVariables,
    /// `None` leaves the placeholders for arguments as they are written.
    pub(super) arguments: Option<&'a SkillArguments<'a>>,
}

impl Placeholders<'_> {
    /// Returns `text` with each placeholder that has a value replaced.
    pub(super) fn fill(&self, text: &str, kind: TextKind) -> String {
        if !text.contains('$') && !text.contains(BASE_DIR) {
            return text.to_owned();
        }

        let mut filled = String::new();
        let mut done = 0;
        for found in PLACEHOLDER.captures_iter(text) {
            let span = found.get_match().range();
            filled += &self.variables.expand_known(&text[done..span.start]);
            match self.value_of(&found, &text[..span.start], kind) {
                Some(value) => filled += &value,
                None => filled += &found[0],
            }
            done = span.end;
        }
        filled + &self.variables.expand_known(&text[done..])
    }

    /// Returns the value of the placeholder `found`, which comes after the text `before`.
    fn value_of(&self, found: &Captures, before: &str, kind: TextKind) -> Option<String> {
        if &found[0] == BASE_DIR {
            return self.variables.get(SKILL_DIR).map(str::to_owned);
        }

        let arguments = self.arguments?;
        if let Some(index) = found.name("index").or(found.name("number")) {
            let word = arguments.words.get(index.as_str().parse::<usize>().ok()?)?;
            return Some(write_word(word, before, kind));
        }

        let name = found.name("name")?.as_str();
        if name == "ARGUMENTS" {
            return Some(match kind {
                TextKind::Prose => arguments.typed.to_owned(),
                TextKind::Shell => quote_after(before, &arguments.words),
            });
        }

        // A named argument that was not given is empty, unlike a numbered one.
        let index = arguments.names.iter().position(|known| known == name)?;
        let word = arguments.words.get(index);
        Some(word.map_or(String::new(), |word| write_word(word, before, kind)))
    }
}

fn write_word(word: &str, before: &str, kind: TextKind) -> String {
    match kind {
        TextKind::Prose => word.to_owned(),
        TextKind::Shell => quote_after(before, &[word.to_owned()]),
    }
}

/// Returns `words` as they must be written after `before` for a shell to take them as text.
fn quote_after(before: &str, words: &[String]) -> String {
    // Whichever quote closes the line so far is the one that is open.
    let open_quote = ["", "\"", "'"]
        .into_iter()
        .find(|quote| shlex::split(&format!("{before}{quote}")).is_some())
        .unwrap_or_default();

    if open_quote.is_empty() {
        let quoted: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
        quoted.join(" ")
    } else {
        format!("{open_quote}{}{open_quote}", shell_word(&words.join(" ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(text: &str, typed: &str, kind: TextKind) -> String {
        let mut variables = PluginVariables::default();
        variables.set(SKILL_DIR, "/skill");
        let names = ["first".to_owned(), "second".to_owned()];
        let placeholders = Placeholders {
            variables: &variables,
            arguments: Some(&SkillArguments::new(typed, &names)),
        };
        placeholders.fill(text, kind)
    }

    #[test]
    fn each_placeholder_gets_its_value_and_others_stay() {
        for (text, typed, expected) in [
            ("$ARGUMENTS", "a  'b c'", "a  'b c'"),
            ("$1, $ARGUMENTS[0]", "a 'b c'", "b c, a"),
            ("$first/$second", "#12", "#12/"),
            ("$0", "it's", "it's"),
            ("$5 $HOME ${HOME}", "a", "$5 $HOME ${HOME}"),
            ("{baseDir} ${CLAUDE_SKILL_DIR}", "", "/skill /skill"),
            ("$0 $1", "${CLAUDE_SKILL_DIR} $0", "${CLAUDE_SKILL_DIR} $0"),
        ] {
            assert_eq!(fill(text, typed, TextKind::Prose), expected, "{text}");
        }
    }

    #[test]
    fn an_argument_stays_one_word_of_a_command_inside_any_quotes() {
        for command in ["echo $0", "echo \"$0\"", "echo '$0'", "echo $ARGUMENTS"] {
            let filled = fill(command, "'a; $(b) \"c'", TextKind::Shell);
            let words = shlex::split(&filled).unwrap();
            assert_eq!(words, ["echo", "a; $(b) \"c"], "{filled}");
        }
    }
}
