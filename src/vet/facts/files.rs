//! What sort of file each of a package's files is, and how it is shown to a reviewer.

use std::borrow::Cow;

use serde::Serialize;
use similar::TextDiff;

use crate::base::digest::Digest;
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::{File, Tree};

const SHELL_EXTENSIONS: [&str; 7] = ["sh", "bash", "zsh", "fish", "ps1", "cmd", "bat"];
const PROGRAM_EXTENSIONS: [&str; 10] = [
    "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "lua",
];

/// One file, or the change of one, as a reviewer reads it.
#[derive(Serialize)]
pub(crate) struct ShownFile {
    pub(crate) path: RelPath,
    /// Its mode, and for a file that is not text its size and digest.
    pub(crate) about: String,
    /// Its text, or a unified diff. `None` if it is neither text nor a script.
    pub(crate) text: Option<String>,
}

impl ShownFile {
    /// Returns every file of `tree`.
    pub(crate) fn all(tree: &Tree) -> Vec<Self> {
        let mut shown = Vec::new();
        for (path, file) in tree.iter() {
            shown.push(Self {
                path: path.clone(),
                about: describe(Some(file)),
                text: readable_text(path, file).map(Cow::into_owned),
            });
        }
        shown
    }

    /// Returns the change of each file whose content or mode differs.
    pub(crate) fn changes(before: &Tree, after: &Tree) -> Vec<Self> {
        let mut shown = Vec::new();
        for path in before.differing(after) {
            let old = before.get(path.as_str());
            let new = after.get(path.as_str());
            // What was not text gives way to all of the new text.
            let old_text = old
                .and_then(|file| readable_text(path, file))
                .unwrap_or_default();
            let new_text = new.map_or(Some(Cow::Borrowed("")), |file| readable_text(path, file));
            shown.push(Self {
                path: path.clone(),
                about: format!("was {}; now {}", describe(old), describe(new)),
                text: new_text.map(|new_text| diff(&old_text, &new_text)),
            });
        }
        shown
    }
}

fn diff(old: &str, new: &str) -> String {
    TextDiff::from_lines(old, new).unified_diff().to_string()
}

fn describe(file: Option<&File>) -> String {
    let Some(file) = file else {
        return "absent".to_owned();
    };
    let mut about = format!("{} bytes", file.bytes.len());
    if file.executable {
        about += ", executable";
    }
    if text_of(file).is_none() {
        about += &format!(", not text, {}", Digest::of(&file.bytes));
    }
    about
}

/// Returns the text of `file`, unless it is not text.
pub(super) fn text_of(file: &File) -> Option<Cow<'_, str>> {
    let text = text::decode(&file.bytes, &"").ok()?;
    if text.contains('\0') {
        None
    } else {
        Some(text)
    }
}

/// Returns the text of `file`, or of a script all that can be read: stray bytes do not keep it from
/// running. As for a shell, a NUL in the first line marks a compiled program.
pub(super) fn readable_text<'a>(path: &RelPath, file: &'a File) -> Option<Cow<'a, str>> {
    if let Some(text) = text_of(file) {
        return Some(text);
    }
    let mut first_line = file.bytes.iter().take_while(|byte| **byte != b'\n');
    let is_compiled = first_line.any(|byte| *byte == 0);
    if is_shell_script(path, file) || (is_script(path, file) && !is_compiled) {
        return Some(String::from_utf8_lossy(&file.bytes));
    }
    None
}

/// Whether the file is a program, by its mode, its first line or its name.
pub(super) fn is_script(path: &RelPath, file: &File) -> bool {
    file.executable
        || file.bytes.starts_with(b"#!")
        || path.as_str().starts_with("bin/")
        || has_extension(path, &SHELL_EXTENSIONS)
        || has_extension(path, &PROGRAM_EXTENSIONS)
}

/// Whether a shell would run the file, by its first line or its name.
pub(super) fn is_shell_script(path: &RelPath, file: &File) -> bool {
    let Some(rest) = file.bytes.strip_prefix(b"#!") else {
        return has_extension(path, &SHELL_EXTENSIONS);
    };
    let first_line = rest.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let mut words = first_line.split(u8::is_ascii_whitespace);
    words.any(|word| word.ends_with(b"sh")) || has_extension(path, &SHELL_EXTENSIONS)
}

fn has_extension(path: &RelPath, extensions: &[&str]) -> bool {
    let name = path.file_name().to_lowercase();
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| extensions.contains(&extension))
}
