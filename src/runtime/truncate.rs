//! Cutting text down to what a model can be given.

use crate::model::Redacted;

/// The most that a model is given of one tool's or one command's output.
pub(crate) const MAX_OUTPUT_BYTES: usize = 48 << 10;

/// Returns `text` cut to about `max_bytes`, with a note in the place of its middle.
///
/// The text must have been redacted first, because a cut through a key would hide it.
pub(crate) fn truncate_middle(text: &Redacted, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_string();
    }
    let head_end = text.floor_char_boundary(max_bytes / 2);
    let tail_start = text.ceil_char_boundary(text.len() - max_bytes / 2);
    format!(
        "{}\n[… truncated: {} bytes or more left out …]\n{}",
        &text[..head_end],
        tail_start - head_end,
        &text[tail_start..]
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Redactor;

    #[test]
    fn a_cut_keeps_both_ends_and_splits_no_character() {
        let text = Redactor::default().redact_text("aéééééb");
        assert_eq!(
            truncate_middle(&text, 8),
            "aé\n[… truncated: 6 bytes or more left out …]\néb"
        );
    }
}
