//! Finding the names of other definitions that a definition's text uses.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use super::document::Document;
use super::searches::BodySearch;
use super::{Definition, Field, Kind, Namespace, slash};

/// The way in which a definition uses a name. The surest way comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Via {
    /// In an agent's `skills:`.
    Preload,
    /// As a forked skill's `agent:`.
    Fork,
    /// As the value of `subagent_type`.
    Literal,
    /// As the agent of a flow's step.
    Step,
    /// As a declared slot that the text names.
    Slot,
    /// In prose, as in backticks beside the word "agent". It may be no agent's name at all.
    Likely,
    /// As `/name` in a skill's text. It may be a path, or advice for the user.
    Slash,
    /// As `PACKAGE:NAME` in the text. It may only be spoken of.
    Qualified,
}

/// One use of a name in a definition.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reference {
    pub(crate) name: String,
    pub(crate) via: Via,
    /// The bytes of the definition's text that spell the name. Empty if the text does not spell it.
    pub(crate) span: Range<usize>,
}

impl Reference {
    /// Makes a use of `name`, at the first place where `definition` spells it.
    pub(crate) fn to(name: &str, via: Via, definition: &Definition) -> Self {
        let text = definition.document.text();
        let search_start = match via {
            Via::Preload => text
                .find(&format!("\n{}", Field::Skills))
                .unwrap_or_default(),
            Via::Fork => text
                .find(&format!("\n{}", Field::Agent))
                .unwrap_or_default(),
            Via::Literal | Via::Step | Via::Slot | Via::Likely | Via::Slash | Via::Qualified => {
                definition.document.body_offset()
            }
        };
        let span = match find_word(&text[search_start..], name) {
            Some(offset) => search_start + offset..search_start + offset + name.len(),
            None => 0..0,
        };

        Self {
            name: name.to_owned(),
            via,
            span,
        }
    }

    /// Makes a use of the name that the bytes `span` of the body of `document` spell.
    fn in_body(document: &Document, span: &Range<usize>, via: Via) -> Self {
        let offset = document.body_offset();
        Self {
            name: document.body()[span.clone()].to_owned(),
            via,
            span: span.start + offset..span.end + offset,
        }
    }

    /// Returns the namespace that the name is looked up in.
    pub(crate) fn namespace(&self) -> Namespace {
        match self.via {
            Via::Preload | Via::Slash | Via::Qualified => Namespace::Skills,
            Via::Fork | Via::Literal | Via::Step | Via::Slot | Via::Likely => Namespace::Agents,
        }
    }

    /// Whether it is a `/name` or a `PACKAGE:NAME` in a block of code in `definition`, where it
    /// calls nothing. Parsing Markdown is slow, so ask this last.
    pub(crate) fn is_in_code(&self, definition: &Definition) -> bool {
        if !matches!(self.via, Via::Slash | Via::Qualified) {
            return false;
        }
        let document = &definition.document;
        let start = self.span.start - document.body_offset();
        let blocks = spans(document, BodySearch::CodeBlocks);
        blocks.iter().any(|block| block.contains(&start))
    }
}

fn code_spans(body: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (event, span) in Parser::new(body).into_offset_iter() {
        if let Event::Start(Tag::CodeBlock(_)) = event {
            spans.push(span);
        }
    }
    spans
}

/// Returns the byte ranges that `search` finds in the body of `document`, which keeps them.
fn spans(document: &Document, search: BodySearch) -> &[Range<usize>] {
    let find = match search {
        BodySearch::LiteralNames => literal,
        BodySearch::LikelyNames => likely,
        BodySearch::SlashNames => slash::names,
        BodySearch::QualifiedNames => slash::qualified_names,
        BodySearch::CodeBlocks => code_spans,
    };
    let kept = document.searches().of(search);
    kept.get_or_init(|| find(document.body()))
}

/// Returns every reference in a definition's frontmatter and body, even those in code.
///
/// Slots and steps are declared in manifests, so the linker adds those.
pub(crate) fn references(definition: &Definition) -> Vec<Reference> {
    let mut all = Vec::new();
    for skill in &definition.agent().skills {
        all.push(Reference::to(skill, Via::Preload, definition));
    }
    if let Some(agent) = &definition.skill().fork_agent {
        all.push(Reference::to(agent, Via::Fork, definition));
    }

    let document = &definition.document;
    for span in spans(document, BodySearch::LiteralNames) {
        all.push(Reference::in_body(document, span, Via::Literal));
    }
    if definition.kind != Kind::Agent {
        for span in spans(document, BodySearch::LikelyNames) {
            all.push(Reference::in_body(document, span, Via::Likely));
        }
        for span in spans(document, BodySearch::SlashNames) {
            all.push(Reference::in_body(document, span, Via::Slash));
        }
    }
    all
}

/// Returns each word in the body of `definition` that has the shape of `PACKAGE:NAME`, even in code.
pub(crate) fn qualified_names(definition: &Definition) -> Vec<Reference> {
    let document = &definition.document;
    spans(document, BodySearch::QualifiedNames)
        .iter()
        .map(|span| Reference::in_body(document, span, Via::Qualified))
        .collect()
}

/// Returns where the body of `definition` first spells `name`, in any letter case and whatever
/// the words around it. A part of a longer name or of a path does not count.
pub(crate) fn spelling_of(name: &str, definition: &Definition) -> Option<Range<usize>> {
    if name.is_empty() {
        return None;
    }
    let body = definition.document.body().to_ascii_lowercase();
    let offset = definition.document.body_offset();
    for (start, found) in body.match_indices(&name.to_ascii_lowercase()) {
        let end = start + found.len();
        let before = body[..start]
            .strip_suffix(['/', '.'])
            .unwrap_or(&body[..start]);
        let after = body[end..].strip_prefix(['/', '.']).unwrap_or(&body[end..]);
        if !before.ends_with(is_name_character) && !after.starts_with(is_name_character) {
            return Some(offset + start..offset + end);
        }
    }
    None
}

/// Returns where `word` first stands in `text`, and not as part of a longer name.
pub(crate) fn find_word(text: &str, word: &str) -> Option<usize> {
    let mut starts = text.match_indices(word).map(|(start, _)| start);
    starts.find(|&start| {
        !text[..start].ends_with(is_name_character)
            && !text[start + word.len()..].starts_with(is_name_character)
    })
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// `subagent_type` and its value, as YAML, JSON, Python or Markdown writes them.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[A-Za-z][A-Za-z0-9_-]*(?:::?[A-Za-z0-9][A-Za-z0-9_-]*)*";
    Regex::new(&format!(
        r#"(?m)subagent_type["'`*]*[ \t]*[:=][ \t]*["'`*]*[ \t]*["'`]?({name})(?:["'`,)]|[ \t]*$)"#
    ))
    .expect("a valid pattern")
});

/// Values that stand for a name in an example of the call.
const PLACEHOLDERS: [&str; 6] = [
    "string",
    "str",
    "name",
    "agent-name",
    "agent_name",
    "agent-type",
];

/// Finds the values of `subagent_type` in `body`.
fn literal(body: &str) -> Vec<Range<usize>> {
    // Most definitions have none, and then the pattern need not be compiled.
    if !body.contains("subagent_type") {
        return Vec::new();
    }
    LITERAL
        .captures_iter(body)
        .filter_map(|found| found.get(1))
        .filter(|value| !PLACEHOLDERS.contains(&value.as_str()))
        .map(|value| value.range())
        .collect()
}

static AGENT_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("agent|Agent|エージェント").expect("a valid pattern"));
const SUB_PREFIXES: [&str; 5] = ["sub-", "Sub-", "sub", "Sub", "サブ"];

/// Finds the backticked, hyphenated names that stand just before or after the word "agent".
fn likely(body: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    if !body.contains('`') {
        return spans;
    }
    for word in AGENT_WORD.find_iter(body) {
        if let Some(whole_word) = whole_agent_word(body, word.range()) {
            spans.extend(names_before(body, whole_word.start));
            spans.extend(name_after(body, whole_word.end));
        }
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    spans
}

/// Widens `agent` to `subagents` and the like. Returns `None` if it is part of another word or a path.
fn whole_agent_word(body: &str, word: Range<usize>) -> Option<Range<usize>> {
    let mut before = &body[..word.start];
    for prefix in SUB_PREFIXES {
        before = before.strip_suffix(prefix).unwrap_or(before);
    }
    let after = &body[word.end..];
    let after = after.strip_prefix('s').unwrap_or(after);

    // Japanese has no spaces, so there any neighbour will do.
    if body[word].is_ascii() && (before.ends_with(joins_word) || after.starts_with(joins_word)) {
        return None;
    }
    Some(before.len()..body.len() - after.len())
}

fn joins_word(c: char) -> bool {
    is_name_character(c) || c == '/' || c == '`'
}

/// Finds the names of a list such as "`a-b`, `c-d` and `e-f`" that ends at the byte `end`.
fn names_before(body: &str, end: usize) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut rest = body[..end].trim_end_matches([' ', '*', 'の']);
    while let Some(unclosed) = rest.strip_suffix('`')
        && let Some((earlier, name)) = unclosed.rsplit_once('`')
        && is_agent_name(name)
    {
        spans.push(unclosed.len() - name.len()..unclosed.len());
        rest = earlier
            .trim_end_matches([' ', '*'])
            .trim_end_matches("and")
            .trim_end_matches([' ', '*', ',', '、', 'と']);
    }
    spans
}

/// Finds the name that follows the byte `start`.
fn name_after(body: &str, start: usize) -> Option<Range<usize>> {
    let rest = body[start..].trim_start_matches([' ', '*', '「']);
    let opened = rest.strip_prefix('`')?;
    let (name, _) = opened.split_once('`')?;
    if !is_agent_name(name) {
        return None;
    }
    let name_start = body.len() - opened.len();
    Some(name_start..name_start + name.len())
}

/// Whether `name` looks like an agent's name. One with no hyphen is too often an ordinary word.
fn is_agent_name(name: &str) -> bool {
    name.contains('-')
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.ends_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| is_name_character(c) || c == ':')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_likely_reference_is_a_backticked_name_beside_the_word_agent() {
        for (text, names) in [
            ("Start the `a-b` subagent.", &["a-b"][..]),
            ("Ask agent `p:a-b` to look.", &["p:a-b"]),
            (
                "Run the `a-b`, `c-d` and `e-f` agents.",
                &["a-b", "c-d", "e-f"],
            ),
            ("`a-b` `c-d` のサブエージェントを起動", &["a-b", "c-d"]),
            ("`a-b`エージェントに依頼", &["a-b"]),
            (
                "The `user-agent` header, the `plain` agent, `a-b` agentic tools",
                &[],
            ),
        ] {
            assert_eq!(
                likely(text)
                    .into_iter()
                    .map(|span| &text[span])
                    .collect::<Vec<_>>(),
                names,
                "{text}"
            );
        }
    }

    #[test]
    fn a_literal_reference_is_found_in_each_of_its_spellings() {
        for text in [
            "subagent_type: a-b",
            "subagent_type=\"a-b\"",
            "\"subagent_type\": \"a-b\",",
            "**subagent_type**: `a-b`",
        ] {
            assert_eq!(&LITERAL.captures(text).unwrap()[1], "a-b", "{text}");
        }
        assert!(
            LITERAL
                .captures("subagent_type: the one that fits")
                .is_none()
        );
    }
}
