//! Putting anyone's text into XML and HTML.

use crate::base::text::escape_for_terminal;

/// Returns `text` as the content of an element, or of an attribute in double quotes.
///
/// What XML forbids is spelled out, and nothing is left that a CI runner would take for a command.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in escape_for_terminal(text).chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\u{fffe}' | '\u{ffff}' => escaped.extend(character.escape_default()),
            other => escaped.push(other),
        }
    }
    escaped.replace("::", "&#58;:").replace("##[", "##&#91;")
}
