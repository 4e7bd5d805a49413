//! Parsing a line of bash, with tree-sitter.

use tree_sitter::{Parser, Tree};

const MAX_SOURCE_BYTES: usize = 64 << 10;

/// Returns the syntax tree of `source`, or `None` if it is too long.
pub(crate) fn parse(source: &str) -> Option<Tree> {
    if source.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;

    // The grammar's scanner hands code points to C's `isdigit`, which reads out of bounds. To bash,
    // each byte outside ASCII is part of a word, so a letter can stand in for it.
    let ascii: Vec<u8> = source
        .bytes()
        .map(|byte| if byte.is_ascii() { byte } else { b'x' })
        .collect();
    parser.parse(ascii, None)
}
