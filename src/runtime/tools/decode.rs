//! Telling a model that the text it is given is not quite what the bytes were.

use crate::runtime::truncate::MAX_OUTPUT_BYTES;
use crate::runtime::workspace::UNDECODED_NOTE;

/// The most text in one page of a tool that pages. The rest is room for the notes that follow it.
pub(super) fn page_bytes(has_undecoded_bytes: bool) -> usize {
    let room_for_offset = 100;
    let room_for_note = if has_undecoded_bytes {
        UNDECODED_NOTE.len() + 1
    } else {
        0
    };
    MAX_OUTPUT_BYTES - room_for_offset - room_for_note
}

/// Returns `text`, a part of something that had bytes which could not be decoded, with a note if
/// any of them is in this part.
pub(super) fn note_undecoded(text: String) -> String {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        format!("{}\n{UNDECODED_NOTE}", text.trim_end_matches('\n'))
    } else {
        text
    }
}
