//! Reading text as people save it, and wording text for messages and prompts.

use std::borrow::Cow;
use std::fmt::Display;

use super::code::Code;
use super::diagnostic::{Result, bail};
use super::job_log;
use super::placeholder::{self, Unresolved};

/// Decodes a file as UTF-8, or as its byte-order mark says, and drops the mark.
pub(crate) fn decode<'a>(bytes: &'a [u8], path: &dyn Display) -> Result<Cow<'a, str>> {
    let (encoding, mark_length) =
        encoding_rs::Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    // With replacement, a large binary file would be decoded whole before it is refused.
    let decoded =
        encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark_length..]);
    let Some(text) = decoded else {
        bail!(Code::NotText, "`{path}` is not UTF-8 text"; "save it as UTF-8");
    };
    // Every reader would take such a file for one long line.
    if text.trim().contains('\r') && !text.contains('\n') {
        bail!(
            Code::NotText,
            "`{path}` ends its lines with CR alone";
            "save it with LF or CRLF line endings"
        );
    }
    Ok(text)
}

/// Returns `text` with LF for each CRLF.
pub(crate) fn lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").into()
    } else {
        text.into()
    }
}

/// Returns `bytes` with LF for each CRLF, unless a NUL byte shows that they are not text.
pub(crate) fn lf_bytes(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !bytes.contains(&b'\r') || bytes.contains(&0) {
        return bytes.into();
    }
    let kept = (0..bytes.len()).filter(|&index| !bytes[index..].starts_with(b"\r\n"));
    kept.map(|index| bytes[index]).collect()
}

/// Returns `text` with CRLF line endings if the first line of `original` has one, and else unchanged.
pub(crate) fn ending_like(original: &str, text: &str) -> String {
    let uses_crlf = original
        .split_once('\n')
        .is_some_and(|(first_line, _)| first_line.ends_with('\r'));
    if uses_crlf {
        lf(text).replace('\n', "\r\n")
    } else {
        text.to_owned()
    }
}

/// Whether `c` can hide or reorder text: a tag character or a direction override.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{E0000}'..='\u{E007F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Returns the first character of `text` that can hide or reorder text, with its offset.
///
/// The flags of England, Scotland and Wales are spelled with tag characters, and do not count.
pub(crate) fn first_invisible(text: &str) -> Option<(usize, char)> {
    const FLAGS: [&str; 3] = [
        "\u{1F3F4}\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
        "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
        "\u{1F3F4}\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
    ];

    let mut flag_end = 0;
    // In UTF-8, every flag and every invisible character starts with one of these bytes.
    for offset in memchr::memchr3_iter(0xE2, 0xF0, 0xF3, text.as_bytes()) {
        let rest = &text[offset..];
        let c = rest.chars().next()?;
        if let Some(flag) = FLAGS.iter().find(|flag| rest.starts_with(**flag)) {
            flag_end = offset + flag.len();
        } else if offset >= flag_end && is_invisible(c) {
            return Some((offset, c));
        }
    }
    None
}

/// Returns `text` with everything that a terminal would act on spelled out, but for newlines and tabs.
pub(crate) fn escape_for_terminal(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in lf(text).chars() {
        if (c.is_control() && c != '\n' && c != '\t') || is_invisible(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Escapes the characters that JSON leaves as they are, and that a terminal or a runner acts on.
pub(crate) fn escape_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        let is_unsafe = character.is_control() || is_invisible(character);
        if is_unsafe && character >= '\u{7f}' {
            for unit in character.encode_utf16(&mut [0; 2]) {
                escaped += &format!("\\u{unit:04x}");
            }
        } else {
            escaped.push(character);
        }
    }
    job_log::defuse_json(&escaped)
}

/// Returns `text` on one line of at most `max` characters, which ends in `…` if it was cut.
pub(crate) fn one_line(text: &str, max: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().nth(max).is_none() {
        return line;
    }
    let kept = line.chars().take(max.saturating_sub(1));
    kept.chain(['…']).collect()
}

/// Returns a number with its noun: `1 agent`, `2 agents`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// Returns a list of the first eight `names` in backticks, and how many more there are.
pub(crate) fn quoted(names: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;

    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..SHOWN].join(", ")),
    }
}

/// Returns `word` as it must be typed in a shell.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}

/// Returns one of our own templates with each `{key}` replaced by its value, in one pass.
///
/// In a debug build, this panics if the template has a key that `values` lacks.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let filled = placeholder::expand(template.trim_end(), "{", |key| {
        let (_, value) = values.iter().find(|(given, _)| *given == key)?;
        Some(*value)
    });

    for unresolved in filled.unresolved {
        if let Unresolved::Unknown(inside) = unresolved {
            debug_assert!(
                !is_template_key(inside),
                "no value is given for `{{{inside}}}`"
            );
        }
    }
    filled.text
}

/// Whether the text between two braces is a key, and not JSON or a variable such as `${HOME}`.
fn is_template_key(inside: &str) -> bool {
    !inside.is_empty() && inside.chars().all(|c| c.is_ascii_lowercase() || c == '_')
}

/// Whether `text` matches `pattern`, in which `*` stands for any text.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut unmatched) = text
        .strip_prefix(head)
        .and_then(|text| text.strip_suffix(tail))
    else {
        return false;
    };

    for piece in middle.split('*') {
        match unmatched.split_once(piece) {
            Some((_, after)) => unmatched = after,
            None => return false,
        }
    }
    true
}

/// Estimates how many tokens a text of this many bytes is, at four bytes to a token.
pub(crate) fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_never_reach_a_terminal() {
        assert_eq!(
            escape_for_terminal("a\x1b]0;x\x07\u{9b}\u{202e}\rb\n"),
            "a\\u{1b}]0;x\\u{7}\\u{9b}\\u{202e}\\rb\n"
        );
    }

    #[test]
    fn every_invisible_character_is_found() {
        for c in ('\0'..=char::MAX).filter(|c| is_invisible(*c)) {
            assert_eq!(first_invisible(&format!("→🙂{c}")), Some((7, c)));
        }
    }

    #[test]
    fn a_template_keeps_braces_that_hold_no_key() {
        let filled = fill("{name}: {\"a\": 1} ${HOME} {}\n", &[("name", "{name}")]);
        assert_eq!(filled, "{name}: {\"a\": 1} ${HOME} {}");
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "no value is given for `{target}`")]
    fn a_key_with_no_value_is_caught() {
        fill("{name} -> {target}", &[("name", "a")]);
    }

    #[test]
    fn only_text_has_its_line_endings_folded() {
        assert_eq!(&*lf_bytes(b"a\r\nb\r"), b"a\nb\r");
        assert_eq!(&*lf_bytes(b"\0a\r\n"), b"\0a\r\n");
    }
}
