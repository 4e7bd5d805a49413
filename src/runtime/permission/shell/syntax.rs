//! Parsing bash with tree-sitter, and the places where that parser and bash disagree.

use tree_sitter::Node;

use super::word::Word;
pub(super) use crate::formats::bash::parse;

/// The kinds of node in literal commands that are joined by `;`, `&&`, `||`, `|` and `if`.
const PLAIN_KINDS: [&str; 29] = [
    "program",
    "list",
    "pipeline",
    "redirected_statement",
    "file_redirect",
    "command",
    "command_name",
    "word",
    "string",
    "string_content",
    "raw_string",
    "number",
    "concatenation",
    "comment",
    "file_descriptor",
    "\"",
    ";",
    "&&",
    "||",
    "|",
    "|&",
    "if_statement",
    "elif_clause",
    "else_clause",
    "if",
    "then",
    "elif",
    "else",
    "fi",
];

/// Variables that may be set for a command, since none can make it run or load anything.
const HARMLESS_VARIABLES: [&str; 14] = [
    "CI",
    "COLUMNS",
    "FORCE_COLOR",
    "GOARCH",
    "GOOS",
    "LANG",
    "LC_ALL",
    "NODE_ENV",
    "NO_COLOR",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUNBUFFERED",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "TZ",
];

/// Returns whether bash could see other words in `source` than the tree at `root` has.
pub(super) fn may_be_misread(root: Node, source: &str) -> bool {
    root.has_error()
        || source.contains(is_unusual_character)
        || continues_inside_a_word(source)
        || skips_an_escaped_space(root, source)
}

fn is_unusual_character(c: char) -> bool {
    (c.is_whitespace() && !" \t\n\u{3000}".contains(c)) || (c.is_control() && !"\t\n".contains(c))
}

/// Returns whether a backslash continues a line other than after a space between words.
fn continues_inside_a_word(source: &str) -> bool {
    source.match_indices("\\\n").any(|(at, _)| {
        let before = &source[..at];
        !before.ends_with(' ') || before.trim_end_matches(' ').ends_with('\\')
    })
}

/// Returns whether the parser took an escaped space for a gap. To bash it is part of a word.
fn skips_an_escaped_space(root: Node, source: &str) -> bool {
    let mut escapes = source
        .match_indices("\\ ")
        .chain(source.match_indices("\\\t"));
    escapes.any(|(at, _)| {
        root.descendant_for_byte_range(at, at + 1)
            .is_none_or(|node| node.child_count() > 0 || node == root)
    })
}

/// Returns whether `node` holds a command that the parser does not show as one.
pub(super) fn hides_a_command(node: Node, source: &str) -> bool {
    match node.kind() {
        // The parser lets a word begin with a newline if a backslash follows, and bash starts a
        // command there.
        "word" => text_of(node, source).contains('\n'),
        // Backticks in a here-document are run, and are not parsed.
        "heredoc_body" => text_of(node, source).contains('`') && !is_quoted_heredoc(node, source),
        _ => false,
    }
}

fn is_quoted_heredoc(body: Node, source: &str) -> bool {
    let Some(redirect) = body.parent() else {
        return false;
    };
    let mut cursor = redirect.walk();
    let mut parts = redirect.children(&mut cursor);
    let start = parts.find(|part| part.kind() == "heredoc_start");
    start.is_some_and(|start| text_of(start, source).contains(['\'', '"']))
}

/// Returns whether `node` is syntax that a line which a rule approves may have.
pub(super) fn is_plain(node: Node) -> bool {
    if PLAIN_KINDS.contains(&node.kind()) {
        return true;
    }
    let is_operator = !node.is_named();
    is_operator
        && node
            .parent()
            .is_some_and(|parent| parent.kind() == "file_redirect")
}

/// Returns whether `node` sets a harmless variable to a plain word, for one command.
pub(super) fn is_harmless_assignment(node: Node, source: &str) -> bool {
    let is_for_command = node
        .parent()
        .is_some_and(|parent| parent.kind() == "command");
    if node.kind() != "variable_assignment" || !is_for_command {
        return false;
    }
    let Some((name, value)) = text_of(node, source).split_once('=') else {
        return false;
    };

    // In other locales, bash may split the bytes of a later word differently.
    let is_known_locale = matches!(value, "C" | "POSIX") || value.ends_with(".UTF-8");
    HARMLESS_VARIABLES.contains(&name)
        && (is_known_locale || !matches!(name, "LANG" | "LC_ALL"))
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// Returns `[ … ]` as a command of `test`, if `node` is one and has only plain words.
pub(super) fn test_words(node: Node, source: &str) -> Option<Vec<Word>> {
    if node.kind() != "test_command" {
        return None;
    }
    let inside = text_of(node, source)
        .strip_prefix("[ ")?
        .strip_suffix(" ]")?;
    if !inside
        .chars()
        .all(|c| c.is_alphanumeric() || " ._-/=!@+\"".contains(c))
    {
        return None;
    }
    let words = shlex::split(&format!("test {inside}"))?;
    Some(words.into_iter().map(Word::Literal).collect())
}

/// Returns whether the `command` node runs before all else, and in the line's own shell.
pub(super) fn runs_first(command: Node, source: &str) -> bool {
    let before = source.get(..command.start_byte()).unwrap_or(source);
    let after = source.get(command.end_byte()..).unwrap_or_default();
    let after = after.trim_start_matches(' ');
    before.trim().is_empty() && (after.starts_with("&&") || after.starts_with([';', '\n']))
}

/// Returns the words that bash gives to the `command` node.
pub(super) fn command_words(command: Node, source: &str) -> Vec<Word> {
    let mut parts = Vec::from_iter(command.child_by_field_name("name"));
    parts.extend(command.children_by_field_name("argument", &mut command.walk()));

    // The parser gives the words after a redirection to the redirection, and bash to the command.
    let mut above = command.parent();
    while let Some(statement) = above
        && (statement.end_byte() == command.end_byte()
            || statement.kind() == "redirected_statement")
    {
        for child in statement.children(&mut statement.walk()) {
            if child.kind() == "file_redirect" {
                let mut cursor = child.walk();
                let destinations = child.children_by_field_name("destination", &mut cursor);
                parts.extend(destinations.skip(1));
            }
        }
        above = statement.parent();
    }

    parts.into_iter().map(|part| word(part, source)).collect()
}

/// Returns the word that `node` is once its quotes are gone.
pub(super) fn word(node: Node, source: &str) -> Word {
    if is_spelled_out(node, source) {
        Word::parse(text_of(node, source))
    } else {
        Word::Unknown
    }
}

/// Returns whether `node` is free of variables and substitutions.
fn is_spelled_out(node: Node, source: &str) -> bool {
    match node.kind() {
        "raw_string" | "number" | "brace_expression" => true,
        "word" => {
            let unescaped = text_of(node, source).replace("\\$", "").replace("\\`", "");
            !unescaped.contains(['$', '`'])
        }
        "string" | "concatenation" | "command_name" => node
            .named_children(&mut node.walk())
            .all(|part| part.kind() == "string_content" || is_spelled_out(part, source)),
        _ => false,
    }
}

/// A node that ends inside a character reads as a substitution, which no rule approves.
fn text_of<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or("`")
}
