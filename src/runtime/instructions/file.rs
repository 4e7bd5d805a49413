//! One instruction file: what the model is given of it, what it imports, and what it is about.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::GlobBuilder;
use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use serde_json::Value;

use super::mention::Mention;
use crate::base::diagnostic::Result;
use crate::base::name::Scope;
use crate::base::tree;
use crate::formats::claude_md;
use crate::formats::definition::Field;
use crate::formats::definition::document::Document;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<!--.*?-->").expect("a valid pattern"));

/// A file of instructions, or one that such a file imports.
#[derive(Clone)]
pub(crate) struct InstructionFile {
    /// Where it is, with links resolved.
    pub(super) path: PathBuf,
    pub(super) shown: String,
    /// Whose it is. A parent directory's counts as the project's.
    pub(super) scope: Scope,
    /// Its text, without frontmatter, comments and skillpm's own block.
    pub(super) text: String,
    /// The paths after each `@`, as they are written.
    pub(super) imports: Vec<String>,
    /// The patterns of its `paths`.
    pub(super) patterns: Vec<String>,
}

impl InstructionFile {
    /// Reads the file at `path`.
    pub(super) fn read(path: PathBuf, shown: String, scope: Scope) -> Result<Self> {
        tree::Allowance::default().spend(&shown, fs_err::metadata(&path)?.len())?;
        let bytes = fs_err::read(&path)?;
        Self::parse(&bytes, path, shown, scope)
    }

    /// Reads `bytes` as the file at `path`.
    pub(super) fn parse(bytes: &[u8], path: PathBuf, shown: String, scope: Scope) -> Result<Self> {
        let whole = Document::parse(bytes, &shown)?;

        // In a run, the linker does what skillpm's block asks for. Only its imports count.
        let parts = claude_md::Instructions::parse(whole.text(), &shown)?;
        let document = Document::from_text(parts.rest.unwrap_or_default());
        let mut mentions = Mention::in_prose(&parts.block.unwrap_or_default());
        mentions.extend(Mention::in_prose(document.body()));

        Ok(Self {
            path,
            shown,
            scope,
            text: without_comments(document.body()).trim().to_owned(),
            imports: mentions.into_iter().map(|mention| mention.path).collect(),
            patterns: document.get(Field::Paths).map(patterns).unwrap_or_default(),
        })
    }

    /// Returns the line that introduces it to the model.
    pub(crate) fn heading(&self) -> String {
        format!("# Instructions from {} ({})", self.shown, self.scope)
    }

    /// Returns it as the model is given it.
    pub(crate) fn section(&self) -> String {
        format!("{}\n\n{}", self.heading(), self.text)
    }

    /// Returns whether it holds whichever files an agent works on.
    pub(super) fn is_unconditional(&self) -> bool {
        self.patterns.iter().all(|pattern| pattern == "**")
    }

    /// Returns whether its `paths` take in the file at the `relative` path.
    pub(super) fn is_about(&self, relative: &Path) -> bool {
        let mut patterns = self.patterns.iter();
        patterns.any(|pattern| matches(pattern, relative))
    }
}

/// Matches as git's ignore files do: a bare name at any depth, and a directory with all below it.
fn matches(pattern: &str, relative: &Path) -> bool {
    let pattern = pattern.trim_end_matches('/');
    let anchored = if pattern.contains('/') {
        pattern
            .trim_start_matches("./")
            .trim_start_matches('/')
            .to_owned()
    } else {
        format!("**/{pattern}")
    };
    let Ok(glob) = GlobBuilder::new(&anchored).literal_separator(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    relative.ancestors().any(|path| matcher.is_match(path))
}

/// Returns the patterns in a list, or in text that has commas between them.
fn patterns(value: &Value) -> Vec<String> {
    if let Some(items) = value.as_array() {
        return items.iter().flat_map(patterns).collect();
    }

    let mut patterns = vec![String::new()];
    for piece in value.as_str().unwrap_or_default().split(',') {
        match patterns.last_mut() {
            Some(open) if open.matches('{').count() > open.matches('}').count() => {
                *open = format!("{open},{}", piece.trim());
            }
            _ => patterns.push(piece.trim().to_owned()),
        }
    }
    patterns.retain(|pattern| !pattern.is_empty());
    patterns
}

/// Takes out the comments that stand by themselves, which are notes for people.
fn without_comments(markdown: &str) -> String {
    let mut kept = String::new();
    let mut done = 0;
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        if event == Event::Start(Tag::HtmlBlock) {
            kept += &markdown[done..span.start];
            done = span.end;
            kept += &COMMENT.replace_all(&markdown[span], "");
        }
    }
    kept + &markdown[done..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_comma_parts_patterns_unless_it_is_in_braces() {
        for written in [
            json!("*.{ts, tsx}, docs/*"),
            json!(["*.{ts,tsx}", "docs/*"]),
        ] {
            assert_eq!(patterns(&written), ["*.{ts,tsx}", "docs/*"]);
        }
    }

    #[test]
    fn a_pattern_is_anchored_only_if_it_has_a_slash() {
        for (pattern, expected) in [
            ("*.rs", true),
            ("api", true),
            ("src/", true),
            ("./src/**/*.{rs,py}", true),
            ("/src/api", true),
            ("api/*.rs", false),
            ("src/*.rs", false),
            ("[", false),
        ] {
            let is_match = matches(pattern, Path::new("src/api/a.rs"));
            assert_eq!(is_match, expected, "{pattern}");
        }
    }
}
