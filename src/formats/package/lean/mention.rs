//! Finding the paths and the definitions that a text names. It errs on the side of finding one.

use std::ops::Range;

use super::authors;
use crate::base::path::RelPath;
use crate::formats::definition::reference::find_word;

/// The ways in which a program asks where it is, or where its package is.
const OWN_LOCATIONS: [&str; 5] = [
    "__file__",
    "__dirname",
    "import.meta",
    "BASH_SOURCE",
    "PLUGIN_ROOT",
];

/// The words that follow the name of a definition.
const NOUNS: [&str; 4] = [" skill", " agent", " subagent", " command"];

/// What kind of text is searched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Prose or data.
    Text,
    /// A program that works on the project, so that most of its paths are the project's.
    Script,
    /// A program of the package as a whole, such as a hook. Any string in it may be a path.
    Program,
}

/// A word that may be a path in the package.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mention<'a> {
    pub(super) path: &'a str,
    pub(super) anchor: Anchor,
}

/// What shows that a path is the package's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Anchor {
    /// Nothing does. A bare `docs/` usually means the project's.
    Missing,
    /// It starts at the text or at its skill: it is a link, or begins with `./` or `$SKILL_DIR`.
    Near,
    /// It starts at any directory above the text: it is an import, or follows another variable.
    Above,
}

/// Returns each word of `text` that may be a path.
pub(super) fn paths(text: &str, style: Style) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    if style == Style::Text {
        add_punctuated_words(text, &mut found);
        return found;
    }

    for line in text.lines() {
        found.extend(imported_module(line));
        if style == Style::Program || OWN_LOCATIONS.iter().any(|word| line.contains(word)) {
            add_all_words(line, &mut found);
        } else {
            add_punctuated_words(line, &mut found);
        }
    }
    found
}

/// Adds the paths in `line`, where any string may be one.
fn add_all_words<'a>(line: &'a str, found: &mut Vec<Mention<'a>>) {
    let mut start = 0;
    for word in line.as_bytes().split(|byte| !is_path_byte(*byte)) {
        let end = start + word.len();
        if !word.is_empty() {
            found.extend(as_path(line, start..end, true));
        }
        start = end + 1;
    }
}

/// Adds the paths in `text`, where only a word with a `.` or a `/`, or after a `(`, may be one.
fn add_punctuated_words<'a>(text: &'a str, found: &mut Vec<Mention<'a>>) {
    let bytes = text.as_bytes();
    let mut end = 0;
    for mark in memchr::memchr3_iter(b'.', b'/', b'(', bytes) {
        if mark < end {
            continue;
        }

        let inside = if bytes[mark] == b'(' { mark + 1 } else { mark };
        let earlier = bytes[..inside].iter().rev();
        let later = bytes[inside..].iter();
        let start = inside - earlier.take_while(|byte| is_path_byte(**byte)).count();
        end = inside + later.take_while(|byte| is_path_byte(**byte)).count();
        if start < end {
            found.extend(as_path(text, start..end, false));
        }
    }
}

/// Whether [`paths`] can find `path`, which it cannot if that has a space, say.
pub(super) fn is_one_word(path: &RelPath) -> bool {
    path.as_str().chars().all(is_path_character)
}

fn is_path_character(c: char) -> bool {
    matches!(c, 'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_' | '.' | '/')
}

/// Every character of a path is ASCII, and bytes are much quicker to go through.
fn is_path_byte(byte: u8) -> bool {
    is_path_character(char::from(byte))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// Reads the word at `span` of `text`.
fn as_path(text: &str, span: Range<usize>, strings_are_paths: bool) -> Option<Mention<'_>> {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let word = text[span].trim_end_matches('.');
    // That is the rest of a URL.
    if word.starts_with("//") {
        return None;
    }

    let is_string = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
    let (path, anchor) = if before.ends_with('$')
        && let Some((variable, rest)) = word.split_once('/')
    {
        (rest, anchor_of(variable))
    } else if let Some(rest) = word.strip_prefix('/') {
        if before.ends_with(['}', ')', '"', '\'']) {
            let variable = before.rsplit([' ', '$', '\n']).next().unwrap_or_default();
            (rest, anchor_of(variable))
        } else {
            (rest, Anchor::Missing)
        }
    } else if word.starts_with("./") || word.starts_with("../") || before.ends_with("](") {
        (word, Anchor::Near)
    } else if strings_are_paths && (is_string || word.contains('/')) {
        (word, Anchor::Above)
    } else {
        (word, Anchor::Missing)
    };

    if path.is_empty() || (anchor == Anchor::Missing && !path.contains(['.', '/'])) {
        return None;
    }
    Some(Mention { path, anchor })
}

/// Returns the anchor of a path that follows `variable`.
fn anchor_of(variable: &str) -> Anchor {
    let variable = variable.to_uppercase();
    if variable.contains("PROJECT") || variable.contains("HOME") {
        Anchor::Missing
    } else if variable.contains("SKILL") {
        Anchor::Near
    } else {
        Anchor::Above
    }
}

/// Returns the top module of a line such as Python's `from tests.data import x`.
fn imported_module(line: &str) -> Option<Mention<'_>> {
    let line = line.trim_start();
    let rest = line
        .strip_prefix("from ")
        .or(line.strip_prefix("import "))?;
    let mut names = rest
        .trim_start_matches('.')
        .split(|c| !is_name_character(c));
    Some(Mention {
        path: names.next().filter(|name| !name.is_empty())?,
        anchor: Anchor::Above,
    })
}

/// Whether `text` means the instruction file at `relative`, a path from the directory of `text`.
pub(super) fn names_instructions(text: &str, relative: &str) -> bool {
    if relative.starts_with("CLAUDE.") || relative.starts_with(".claude/") {
        // Many skills speak of CLAUDE.md and mean the project's. Only a link to it, or a path
        // after a variable, means their own.
        text.contains(&format!("]({relative})")) || text.contains(&format!("}}/{relative}"))
    } else {
        text.contains(relative)
    }
}

/// Whether `text` speaks of the definition `name`. A name of one word must be marked as a name.
pub(super) fn names_definition(text: &str, name: &str) -> bool {
    for (start, _) in text.match_indices(name) {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        let outer_before = before.strip_suffix('/').unwrap_or(before);
        let outer_after = after.strip_prefix(['/', '.']).unwrap_or(after);
        if outer_before.ends_with(is_path_character) || outer_after.starts_with(is_name_character) {
            continue;
        }

        let is_quoted = before.ends_with(['`', '"']) && after.starts_with(['`', '"']);
        let noun = after.trim_start_matches('*');
        if is_quoted
            || name.contains('-')
            || before.ends_with(['/', ':', '@'])
            || NOUNS.iter().any(|word| noun.starts_with(word))
        {
            return true;
        }
    }
    false
}

/// Whether `text` names `file`, which is an instruction file or has an odd name.
pub(super) fn is_spelled(file: &RelPath, text: &str) -> bool {
    let name = file.file_name();
    if !authors::is_instructions(file) {
        return text.contains(name) || text.contains(&name.replace(' ', "%20"));
    }

    let directory = file.parent();
    let with_directory = format!("{}/{name}", directory.file_name());
    let is_ordinary = directory.is_root() || file.parts().any(|part| part == ".claude");
    text.contains(&format!("PLUGIN_ROOT}}/{file}"))
        || text.contains(&format!("PLUGIN_ROOT/{file}"))
        || (!is_ordinary && find_word(text, &with_directory).is_some())
}
