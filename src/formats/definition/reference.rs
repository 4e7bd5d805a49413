//! The names that a definition's text uses.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Definition, Kind, Namespace};

/// How a name is used, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Via {
    /// In an agent's `skills:`.
    Preload,
    /// A forked skill's `agent:`.
    Fork,
    /// A `subagent_type` value.
    Literal,
    /// The agent of a flow's step.
    Step,
    /// A declared slot that the text names.
    Slot,
    /// A backticked name beside the word "agent". It may be nothing of the kind.
    Likely,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reference {
    pub(crate) name: String,
    pub(crate) via: Via,
    /// Bytes of the definition's text. Empty if the text does not hold the name.
    pub(crate) span: Range<usize>,
}

impl Reference {
    pub(crate) fn namespace(&self) -> Namespace {
        if self.via == Via::Preload {
            Namespace::Skills
        } else {
            Namespace::Agents
        }
    }

    /// A use of `name`, at the first place where `definition` spells it.
    pub(crate) fn to(name: &str, via: Via, definition: &Definition) -> Self {
        let document = &definition.document;
        let from = match via {
            Via::Preload => document.text().find("\nskills").unwrap_or_default(),
            Via::Fork => document.text().find("\nagent").unwrap_or_default(),
            _ => document.body_offset(),
        };
        let at = find_word(&document.text()[from..], name).map(|at| from + at);
        Self {
            name: name.to_owned(),
            via,
            span: at.map_or(0..0, |at| at..at + name.len()),
        }
    }
}

/// Where `word` first stands in `text`, not as part of a longer name.
fn find_word(text: &str, word: &str) -> Option<usize> {
    let joins = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    text.match_indices(word)
        .map(|(at, _)| at)
        .find(|&at| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}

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

/// Every reference in the header and body. Slots and steps need the linker, which adds them.
pub(crate) fn references(definition: &Definition) -> Vec<Reference> {
    let document = &definition.document;
    let preloads = definition
        .agent()
        .skills
        .iter()
        .map(|skill| Reference::to(skill, Via::Preload, definition));
    let fork = definition
        .skill()
        .fork_agent
        .as_ref()
        .map(|agent| Reference::to(agent, Via::Fork, definition));
    let mut all: Vec<_> = preloads.chain(fork).collect();

    let (body, offset) = (document.body(), document.body_offset());
    let at = |span: Range<usize>, via| Reference {
        name: body[span.clone()].to_owned(),
        via,
        span: span.start + offset..span.end + offset,
    };
    if body.contains("subagent_type") {
        let values = LITERAL.captures_iter(body).filter_map(|found| found.get(1));
        all.extend(
            values
                .filter(|value| !PLACEHOLDERS.contains(&value.as_str()))
                .map(|value| at(value.range(), Via::Literal)),
        );
    }
    if definition.kind != Kind::Agent {
        all.extend(likely(body).into_iter().map(|span| at(span, Via::Likely)));
    }
    all
}

/// The backticked, hyphenated names that stand just before or after the word "agent".
fn likely(body: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let words = ["agent", "Agent", "エージェント"]
        .into_iter()
        .flat_map(|word| body.match_indices(word));
    for (at, word) in words {
        let before = ["sub-", "Sub-", "sub", "Sub", "サブ"]
            .iter()
            .fold(&body[..at], |text, sub| {
                text.strip_suffix(sub).unwrap_or(text)
            });
        let after = &body[at + word.len()..];
        let after = after.strip_prefix('s').unwrap_or(after);
        let joins = |c: char| c.is_ascii_alphanumeric() || "-_/`".contains(c);
        if word.is_ascii() && (before.ends_with(joins) || after.starts_with(joins)) {
            continue;
        }
        // A list such as "`a-b`, `c-d` and `e-f` agents" is walked backwards.
        let mut rest = before.trim_end_matches([' ', '*', 'の']);
        while let Some((earlier, name)) = rest
            .strip_suffix('`')
            .and_then(|text| text.rsplit_once('`'))
            .filter(|(_, name)| is_agent_name(name))
        {
            spans.push(earlier.len() + 1..earlier.len() + 1 + name.len());
            rest = earlier
                .trim_end_matches([' ', '*'])
                .trim_end_matches("and")
                .trim_end_matches([' ', '*', ',', '、', 'と']);
        }
        let opened = after.trim_start_matches([' ', '*', '「']).strip_prefix('`');
        if let Some((opened, (name, _))) = opened
            .and_then(|text| Some((text, text.split_once('`')?)))
            .filter(|(_, (name, _))| is_agent_name(name))
        {
            let start = body.len() - opened.len();
            spans.push(start..start + name.len());
        }
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    spans
}

fn is_agent_name(name: &str) -> bool {
    name.contains('-')
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.ends_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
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
