//! Our block at the top of CLAUDE.md, and the `a -> b` rules that people write there by hand.

use std::fmt::Display;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::manifest::rules::{Arm, When};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location, Result};
use crate::base::digest::Digest;
use crate::base::language::Language;
use crate::base::{conflict, text};

pub(crate) const FILE: &str = "CLAUDE.md";
const BEGIN: &str = "<!-- skillpm:begin";
const END: &str = "<!-- skillpm:end -->";

/// A CLAUDE.md, taken apart. Put together again with the same block, it is the same text.
#[derive(Debug, Default)]
pub(crate) struct Instructions {
    byte_order_mark: bool,
    /// The text outside the block. `None` if there would be no file without the block.
    pub(crate) rest: Option<String>,
    /// The text inside it, with LF line endings.
    pub(crate) block: Option<String>,
    /// Whether that text is not what we wrote.
    pub(crate) edited: bool,
}

impl Instructions {
    pub(crate) fn parse(source: &str, path: &dyn Display) -> Result<Self> {
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let byte_order_mark = text.len() < source.len();
        let markers: Vec<_> = lines_outside_code(text)
            .into_iter()
            .filter(|(_, line)| line.starts_with(BEGIN) || line.trim_end() == END)
            .collect();
        let (begin, end) = match &markers[..] {
            [] => {
                return Ok(Self {
                    byte_order_mark,
                    rest: Some(text.to_owned()),
                    ..Self::default()
                });
            }
            [(begin, first), (end, last)]
                if first.starts_with(BEGIN) && !last.starts_with(BEGIN) =>
            {
                (begin, end)
            }
            _ if conflict::line(text).is_some() => return Self::merged(source, path),
            [.., (odd, _)] => {
                return Err(Diagnostic::error(
                    Code::Todo,
                    format!(
                        "the skillpm block in `{path}` does not have one beginning and one end"
                    ),
                )
                .at(Location::new(path, text, odd.clone()))
                .hint("delete the block's lines, and `skillpm install` will write it again")
                .into());
            }
        };
        let block = text::lf(&text[begin.end..end.start]).into_owned();
        let (before, after) = (&text[..begin.start], &text[end.end..]);
        let spaced = after
            .strip_prefix("\r\n")
            .or_else(|| after.strip_prefix('\n'));
        Ok(Self {
            byte_order_mark,
            rest: (!before.is_empty() || !after.is_empty())
                .then(|| format!("{before}{}", spaced.unwrap_or(after))),
            edited: !text[begin.clone()].contains(seal(&block).short()),
            block: Some(block),
        })
    }

    /// A file whose block two branches changed. It has both blocks' lines, and so is always written again.
    fn merged(source: &str, path: &dyn Display) -> Result<Self> {
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let (ours, theirs) = conflict::sides(text);
        let (ours, theirs) = (Self::parse(&ours, path)?, Self::parse(&theirs, path)?);
        if ours.rest != theirs.rest {
            return Err(Diagnostic::error(
                Code::Todo,
                format!("`{path}` has merge conflict markers"),
            )
            .at(conflict::line(text).map(|line| Location::line(path, text, line)))
            .hint("resolve the conflict in your own text; either side of the skillpm block will do")
            .into());
        }
        Ok(Self {
            byte_order_mark: text.len() < source.len(),
            rest: ours.rest,
            block: Some(ours.block.into_iter().chain(theirs.block).collect()),
            edited: ours.edited || theirs.edited,
        })
    }

    /// The whole file, or `None` if there should be none.
    pub(crate) fn render(&self) -> Option<String> {
        let block = self.block.as_ref().map(|block| {
            let gap = if self.rest.is_some() { "\n" } else { "" };
            let marked = format!(
                "{BEGIN} {} (generated from skillpm.toml) -->\n{block}{END}\n{gap}",
                seal(block).short()
            );
            text::ending_like(self.rest.as_deref().unwrap_or_default(), &marked)
        });
        let mark = if self.byte_order_mark { "\u{feff}" } else { "" };
        (block.is_some() || self.rest.is_some()).then(|| {
            format!(
                "{mark}{}{}",
                block.unwrap_or_default(),
                self.rest.as_deref().unwrap_or_default()
            )
        })
    }
}

/// Blind to spacing, so that a Markdown formatter's blank lines are no edit.
fn seal(block: &str) -> Digest {
    Digest::of_parts(block.split_whitespace())
}

/// Each line outside a block of code, with its span.
fn lines_outside_code(text: &str) -> Vec<(Range<usize>, &str)> {
    let events = Parser::new(text).into_offset_iter();
    let blocks = events.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))));
    let blocks: Vec<_> = blocks.map(|(_, span)| span).collect();

    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let span = start..start + line.len();
        start = span.end;
        if !blocks
            .iter()
            .any(|block| block.start < span.end && span.start < block.end)
        {
            lines.push((span, line));
        }
    }
    lines
}

/// Whether the line that starts at `start` is inside an HTML comment.
fn is_commented_out(text: &str, start: usize) -> bool {
    text[..start].rfind("<!--") > text[..start].rfind("-->")
}

/// A rule as someone wrote it.
#[derive(Debug, PartialEq)]
pub(crate) struct HandRule {
    pub(crate) name: String,
    pub(crate) arms: Vec<Arm>,
    /// Nested lines whose condition is not one language.
    pub(crate) unread: Vec<String>,
    /// Its whole lines.
    pub(crate) span: Range<usize>,
}

/// Finds `- a -> b`, and `- a:` followed by nested lines of `CONDITION: b`.
pub(crate) fn hand_rules(text: &str) -> Vec<HandRule> {
    let mut rules: Vec<HandRule> = Vec::new();
    let mut open_at_depth = None;
    for (span, line) in lines_outside_code(text) {
        if is_commented_out(text, span.start) {
            continue;
        }
        let depth = line.len() - line.trim_start().len();
        let item = line
            .trim()
            .trim_start_matches(['-', '*', '+', '・'])
            .trim()
            .replace('`', "")
            .replace('→', "->")
            .replace('：', ":");
        let parts = item
            .rsplit_once("->")
            .or_else(|| item.split_once(": "))
            .or_else(|| item.rsplit_once(':'));
        let Some((left, right)) = parts.map(|(left, right)| (left.trim(), right.trim())) else {
            open_at_depth = None;
            continue;
        };
        match rules
            .last_mut()
            .filter(|_| open_at_depth.is_some_and(|parent| depth > parent))
        {
            Some(rule) => {
                let languages: Vec<_> = Language::mentioned(left).collect();
                let otherwise = ["otherwise", "else", "default", "それ以外", "その他"]
                    .iter()
                    .any(|word| left.to_lowercase().starts_with(word));
                if is_name(right) && (languages.len() == 1 || otherwise) {
                    let language = languages.into_iter().next().filter(|_| !otherwise);
                    rule.arms.push(Arm {
                        when: When {
                            language,
                            ..When::default()
                        },
                        target: right.to_owned(),
                    });
                } else {
                    rule.unread.push(item.clone());
                }
                rule.span.end = span.end;
            }
            None => {
                let is_arrow = item.contains("->") && is_name(right);
                let is_rule = is_name(left) && (is_arrow || right.is_empty());
                open_at_depth = (is_rule && !is_arrow).then_some(depth);
                let arms = is_arrow
                    .then(|| Arm {
                        when: When::default(),
                        target: right.to_owned(),
                    })
                    .into_iter()
                    .collect();
                rules.extend(is_rule.then(|| HandRule {
                    name: left.to_owned(),
                    arms,
                    unread: Vec::new(),
                    span,
                }));
            }
        }
    }
    rules.retain(|rule| !rule.arms.is_empty() || !rule.unread.is_empty());
    rules
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_:.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_and_removing_the_block_gives_back_the_same_bytes() {
        for original in [
            None,
            Some(""),
            Some("\n"),
            Some("\u{feff}# Ours\r\ntext"),
            Some("```\n<!-- skillpm:end -->\n```\n"),
        ] {
            let mut file = original.map_or_else(Instructions::default, |text| {
                Instructions::parse(text, &FILE).unwrap()
            });
            file.block = Some("- a -> b\n".to_owned());
            let mut again = Instructions::parse(&file.render().unwrap(), &FILE).unwrap();
            assert_eq!(
                (again.block.take().as_deref(), again.edited),
                (Some("- a -> b\n"), false)
            );
            assert_eq!(again.render().as_deref(), original);
        }
    }

    #[test]
    fn a_nested_line_that_names_a_language_is_an_arm() {
        let rules = hand_rules(
            "# 規則\n- a-b -> c-d\n- e-f:\n  - 主にPythonのとき: py-f\n  - 金曜日: g\n\n```\nx -> y\n```\n",
        );
        let summary: Vec<_> = rules
            .iter()
            .map(|rule| {
                (
                    &*rule.name,
                    rule.arms[0].when.to_string(),
                    &*rule.arms[0].target,
                    rule.unread.len(),
                )
            })
            .collect();
        assert_eq!(
            summary,
            [
                ("a-b", String::new(), "c-d", 0),
                ("e-f", "language=python".to_owned(), "py-f", 1)
            ]
        );
    }
}
