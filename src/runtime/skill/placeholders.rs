//! Putting arguments and variables into a skill's text.
//!
//! The text is read once, so nothing that has been put in is ever taken for a placeholder.

use super::arguments::SkillArguments;
use crate::base::text::shell_word;
use crate::runtime::packages::{PluginVariables, SKILL_DIR};

/// The older spelling of `${CLAUDE_SKILL_DIR}`.
const BASE_DIR: &str = "{baseDir}";

const ALL_ARGUMENTS: &str = "ARGUMENTS";

/// Returns whether `text` may use a variable, whose value may need a package to be unpacked.
pub(super) fn uses_variables(text: &str) -> bool {
    text.contains("${CLAUDE_") || text.contains(BASE_DIR)
}

/// Returns whether `text` has a place for `arguments`.
pub(super) fn uses_arguments(text: &str, arguments: &SkillArguments) -> bool {
    for (dollar, _) in text.match_indices('$') {
        if backslashes_before(text, dollar).is_multiple_of(2)
            && let Some((slot, _)) = Slot::parse(&text[dollar + 1..], arguments)
            && slot.has_value(arguments)
        {
            return true;
        }
    }
    false
}

/// Which of the arguments a placeholder stands for.
#[derive(Clone, Copy)]
enum Slot {
    All,
    Numbered(usize),
    Named(usize),
}

impl Slot {
    /// Reads the placeholder at the start of `text`, which follows a `$`. Also returns its length.
    fn parse(text: &str, arguments: &SkillArguments) -> Option<(Self, usize)> {
        let mut named: Vec<_> = arguments.names.iter().enumerate().collect();
        named.retain(|(_, name)| {
            let after = text.strip_prefix(**name);
            after.is_some_and(|after| !after.starts_with(|c| is_word_char(c) || c == '['))
        });
        if let Some((index, name)) = named.into_iter().max_by_key(|(_, name)| name.len()) {
            return Some((Self::Named(index), name.len()));
        }

        if let Some(after) = text.strip_prefix(ALL_ARGUMENTS) {
            let digits = leading_digits(after.strip_prefix('[').unwrap_or_default());
            if let Ok(index) = digits.parse()
                && after[1 + digits.len()..].starts_with(']')
            {
                let length = ALL_ARGUMENTS.len() + digits.len() + "[]".len();
                return Some((Self::Numbered(index), length));
            }
            return Some((Self::All, ALL_ARGUMENTS.len()));
        }

        let digits = leading_digits(text);
        if is_price(digits, &text[digits.len()..]) {
            return None;
        }
        Some((Self::Numbered(digits.parse().ok()?), digits.len()))
    }

    /// A named argument that was not given is empty. A numbered one stays as it is written.
    fn has_value(self, arguments: &SkillArguments) -> bool {
        match self {
            Self::All | Self::Named(_) => true,
            Self::Numbered(index) => index < arguments.words.len(),
        }
    }

    /// Returns its value, as it must be written after the text `before`.
    fn value(self, arguments: &SkillArguments, before: &str, kind: TextKind) -> String {
        let (text, words) = match self {
            Self::All => (arguments.typed, &arguments.words[..]),
            Self::Numbered(index) | Self::Named(index) => match arguments.words.get(index) {
                Some(word) => (word.as_str(), std::slice::from_ref(word)),
                None => return String::new(),
            },
        };
        match kind {
            TextKind::Prose => text.to_owned(),
            TextKind::Shell => quote_after(before, text, words),
        }
    }
}

/// Returns whether `$`, `digits` and then `after` is a sum, such as `$1M`, `$1.50` or `$1,000`.
fn is_price(digits: &str, after: &str) -> bool {
    let cents = leading_digits(after.strip_prefix('.').unwrap_or_default());
    let thousands = leading_digits(after.strip_prefix(',').unwrap_or_default());
    let is_padded = digits.len() > 1 && digits.starts_with('0');
    is_padded || after.starts_with(is_word_char) || !cents.is_empty() || thousands.len() >= 3
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn leading_digits(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_digit());
    &text[..end.unwrap_or(text.len())]
}

fn backslashes_before(text: &str, index: usize) -> usize {
    index - text[..index].trim_end_matches('\\').len()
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
        let Some(arguments) = self.arguments else {
            return self.expand_variables(text);
        };

        let mut filled = String::new();
        let mut done = 0;
        for (dollar, _) in text.match_indices('$') {
            if dollar < done {
                continue;
            }
            let after = &text[dollar + 1..];
            let slot = Slot::parse(after, arguments);
            let backslashes = backslashes_before(text, dollar);

            if backslashes == 1 && (slot.is_some() || !leading_digits(after).is_empty()) {
                filled += &self.expand_variables(&text[done..dollar - 1]);
                done = dollar;
            } else if let Some((slot, length)) = slot
                && backslashes.is_multiple_of(2)
                && slot.has_value(arguments)
            {
                filled += &self.expand_variables(&text[done..dollar]);
                filled += &slot.value(arguments, &text[..dollar], kind);
                done = dollar + 1 + length;
            }
        }
        filled + &self.expand_variables(&text[done..])
    }

    fn expand_variables(&self, text: &str) -> String {
        let parts = text.split(BASE_DIR);
        let parts: Vec<_> = parts
            .map(|part| self.variables.expand_known(part))
            .collect();
        parts.join(self.variables.get(SKILL_DIR).unwrap_or(BASE_DIR))
    }
}

/// Returns what must be written after `before` for a shell to run none of the user's words: `text`
/// inside quotes, and `words` outside.
fn quote_after(before: &str, text: &str, words: &[String]) -> String {
    // Whichever quote closes the line so far is the one that is open.
    let open_quote = ["", "\"", "'"]
        .into_iter()
        .find(|quote| shlex::split(&format!("{before}{quote}")).is_some())
        .unwrap_or_default();

    if open_quote.is_empty() {
        let quoted: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
        quoted.join(" ")
    } else {
        format!("{open_quote}{}{open_quote}", shell_word(text))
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
