//! The rules that people write in CLAUDE.md to ask a model to use one agent in place of another.

use std::ops::Range;

use super::lines::{self, ProseLine};
use crate::base::language::Language;
use crate::formats::manifest::rules::{Arm, When};

/// The words with which a nested line says that it holds when no other does.
const OTHERWISE: [&str; 5] = ["otherwise", "else", "default", "それ以外", "その他"];

/// A rule as someone wrote it: `- a -> b`, or `- a:` over nested lines of `CONDITION: b`.
#[derive(Debug, PartialEq)]
pub(crate) struct HandRule {
    /// The name that the rule is about.
    pub(crate) name: String,
    pub(crate) arms: Vec<Arm>,
    /// The nested lines that could not be read as an arm.
    pub(crate) unread: Vec<String>,
    /// The bytes of the file that its lines are.
    pub(crate) span: Range<usize>,
}

impl HandRule {
    fn new(name: &str, line: &ProseLine) -> Self {
        Self {
            name: name.to_owned(),
            arms: Vec::new(),
            unread: Vec::new(),
            span: line.span.clone(),
        }
    }
}

/// Finds the rules in `text`, outside code and HTML comments.
pub(crate) fn hand_rules(text: &str) -> Vec<HandRule> {
    let mut rules: Vec<HandRule> = Vec::new();
    // The indent of the last rule, for as long as lines may still be nested under it.
    let mut open_indent = None;

    for line in lines::outside_code(text) {
        if is_commented_out(text, line.span.start) {
            continue;
        }
        let indent = line.text.len() - line.text.trim_start().len();
        let item = plain_item(line.text);
        let Some((left, right)) = split_item(&item) else {
            open_indent = None;
            continue;
        };

        if open_indent.is_some_and(|open| indent > open)
            && let Some(rule) = rules.last_mut()
        {
            match nested_arm(left, right) {
                Some(arm) => rule.arms.push(arm),
                None => rule.unread.push(item.clone()),
            }
            rule.span.end = line.span.end;
            continue;
        }

        open_indent = None;
        if is_name(left) && right.is_empty() {
            rules.push(HandRule::new(left, &line));
            open_indent = Some(indent);
        } else if is_name(left) && is_name(right) && item.contains("->") {
            let mut rule = HandRule::new(left, &line);
            rule.arms.push(arm(None, right));
            rules.push(rule);
        }
    }

    rules.retain(|rule| !rule.arms.is_empty() || !rule.unread.is_empty());
    rules
}

/// Whether the line that starts at the byte `start` is inside an HTML comment.
fn is_commented_out(text: &str, start: usize) -> bool {
    text[..start].rfind("<!--") > text[..start].rfind("-->")
}

/// Returns `line` with no bullet or backticks, and with ASCII arrows and colons.
fn plain_item(line: &str) -> String {
    line.trim()
        .trim_start_matches(['-', '*', '+', '・'])
        .trim()
        .replace('`', "")
        .replace('→', "->")
        .replace('：', ":")
}

/// Splits `item` at its arrow, or else at its colon.
fn split_item(item: &str) -> Option<(&str, &str)> {
    let (left, right) = item
        .rsplit_once("->")
        .or(item.split_once(": "))
        .or(item.rsplit_once(':'))?;
    Some((left.trim(), right.trim()))
}

/// Reads a nested line, whose `condition` must name exactly one language or say "otherwise".
fn nested_arm(condition: &str, target: &str) -> Option<Arm> {
    if !is_name(target) {
        return None;
    }
    let lowercase = condition.to_lowercase();
    if OTHERWISE.iter().any(|word| lowercase.starts_with(word)) {
        return Some(arm(None, target));
    }

    let languages: Vec<_> = Language::mentioned(condition).collect();
    match languages.as_slice() {
        [only] => Some(arm(Some(only.clone()), target)),
        _ => None,
    }
}

fn arm(language: Option<Language>, target: &str) -> Arm {
    Arm {
        when: When {
            language,
            ..When::default()
        },
        target: target.to_owned(),
        also: false,
    }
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
