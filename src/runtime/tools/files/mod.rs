//! `Read`, `Write` and `Edit`.
//!
//! A file is UTF-8, unless a byte-order mark says that it is UTF-16. Nothing is guessed.

mod edit;
mod read;
mod seen;
mod text_file;
mod write;

pub(super) use self::edit::EditInput;
pub(super) use self::read::ReadInput;
pub(crate) use self::seen::SeenFiles;
pub(super) use self::text_file::read_regular_file;
pub(super) use self::write::WriteInput;

/// Returns the lines of `text`, each after `mark`, as in a diff.
fn marked_lines(mark: char, text: &str) -> String {
    let mut marked = String::new();
    for line in text.lines() {
        marked += &format!("{mark} {line}\n");
    }
    marked
}
