//! Here-documents with a quoted marker, which hold only text.
//!
//! The parser and bash disagree on where one ends. So the two usual forms are found here, by a rule
//! that is stricter than either, and are rewritten to plain syntax that means the same.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

/// The operator with its marker, and the rest of the line if nothing in that can continue it.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"^<< ?(?:'(\w+)'|"(\w+)")((?: [\w ./>|&-]*)?)\n"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// What comes before the operator where a here-document is a command's argument.
const ARGUMENT_START: &str = "\"$(cat ";

/// A line in which here-documents have been replaced.
pub(super) struct Rewritten {
    pub(super) source: String,
    /// Where each replacement starts, and the kind of node that it is meant to be.
    replacements: Vec<(usize, &'static str)>,
}

impl Rewritten {
    /// Turns each `"$(cat <<'END' … END)"` into a quoted word, and each other `<<'END'` into an
    /// empty input. Returns `None` unless `source` has here-documents, and only such ones.
    pub(super) fn of(source: &str) -> Option<Self> {
        let mut rewritten = Self {
            source: String::new(),
            replacements: Vec::new(),
        };

        let mut rest = source;
        while let Some(at) = rest.find("<<") {
            let document = HereDocument::read(&rest[at..])?;
            rest = match rest[..at].strip_suffix(ARGUMENT_START) {
                Some(before) => rewritten.add_argument(before, &document)?,
                None => rewritten.add_input(&rest[..at], &document),
            };
        }
        if rewritten.replacements.is_empty() {
            return None;
        }
        rewritten.source += rest;
        Some(rewritten)
    }

    /// Returns whether each replacement is syntax in the tree at `root`, and not text in a string
    /// or a comment.
    pub(super) fn holds_in(&self, root: Node) -> bool {
        self.replacements.iter().all(|(at, kind)| {
            root.descendant_for_byte_range(*at, at + 1)
                .is_some_and(|node| node.kind() == *kind && node.start_byte() == *at)
        })
    }

    /// Adds `before` and the document as one word, and returns the source after that word.
    fn add_argument<'a>(&mut self, before: &str, document: &HereDocument<'a>) -> Option<&'a str> {
        let after = document.after.trim_start_matches([' ', '\t', '\n']);
        let after = after.strip_prefix(")\"")?;
        if !document.rest_of_line.is_empty() || may_end_early(document.body) {
            return None;
        }

        self.source += before;
        self.replacements.push((self.source.len(), "raw_string"));
        let text = document.body.trim_end_matches('\n');
        self.source += &format!("'{}'", text.replace('\'', r#"'"'"'"#));
        Some(after)
    }

    /// Adds `before` and an empty input, and returns the source after the document.
    fn add_input<'a>(&mut self, before: &str, document: &HereDocument<'a>) -> &'a str {
        self.source += before;
        self.replacements.push((self.source.len(), "<"));
        self.source += &format!("</dev/null{}", document.rest_of_line);
        document.after
    }
}

/// One here-document, taken apart.
struct HereDocument<'a> {
    /// What follows the marker on the line that opens it.
    rest_of_line: &'a str,
    body: &'a str,
    /// The source after the closing marker.
    after: &'a str,
}

impl<'a> HereDocument<'a> {
    /// Reads the here-document whose operator starts `source`.
    fn read(source: &'a str) -> Option<Self> {
        let opening = OPENING.captures(source)?;
        let marker = opening.get(1).or(opening.get(2))?.as_str();
        let text = &source[opening.get(0)?.end()..];

        let mut length = 0;
        for line in text.split_inclusive('\n') {
            // In a substitution, bash also ends it at a line such as `END)`.
            if line.starts_with(marker) && line.contains(')') {
                return None;
            }
            if line.trim_end_matches('\n') == marker {
                return Some(Self {
                    rest_of_line: opening.get(3)?.as_str(),
                    body: &text[..length],
                    after: &text[length + marker.len()..],
                });
            }
            length += line.len();
        }
        None
    }
}

/// Returns whether the bash 3 of macOS could run a part of `body`. It ends a substitution at a
/// parenthesis even inside a here-document.
fn may_end_early(body: &str) -> bool {
    let after_parenthesis = body.split_once(')').map_or("", |(_, after)| after);
    cfg!(target_os = "macos") && after_parenthesis.contains(['"', '$', '`'])
}
