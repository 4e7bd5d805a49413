//! Tag and direction characters fail `check`.

use super::{installed, kit_at};
use crate::support::*;

const SCOTLAND: &str = "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}";

#[test]
fn a_hidden_character_fails_with_its_line() {
    for hidden in ["\u{202e}", "\u{1F3F4}\u{E0068}\u{E0069}\u{E007F}"] {
        let files = [file("skills/a/notes.md", format!("{SCOTLAND}\n{hidden}"))];
        installed(&files).fails("check").stderr_has("notes.md:2:");

        let author = World::new();
        author.write_all(".", &kit_at("1.0.0", &files));
        author.fails("check").stderr_has("notes.md:2:");
    }
}

#[test]
fn a_flag_and_right_to_left_prose_pass() {
    let text = format!("{SCOTLAND} שלום\u{200f} (hello)\u{200e}");
    installed(&[file("skills/a/notes.md", text)]).ok("check --strict");
}
