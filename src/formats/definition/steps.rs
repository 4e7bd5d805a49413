//! Splitting a skill at its `Step N` headings. No text is lost: each byte is shared or in one step.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::base::text::one_line;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Steps {
    /// The text before the first step and after the last, which every step gets.
    pub(crate) shared: [Range<usize>; 2],
    pub(crate) sections: Vec<Section>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Section {
    /// `2`, `2.5` or `2b`.
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) span: Range<usize>,
}

/// Why a text cannot be split.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Refusal {
    NoSteps,
    /// The heading at `at` does not come after the one before it.
    Disorder {
        id: String,
        after: String,
        at: Range<usize>,
    },
}

struct Heading {
    level: usize,
    span: Range<usize>,
    number: Option<Number>,
}

struct Number {
    /// Whether it is a step and not a phase or stage.
    is_step: bool,
    whole: u64,
    /// What follows the whole number, as in `.5` or `b`.
    part: String,
    title: String,
}

impl Number {
    fn id(&self) -> String {
        format!("{}{}", self.whole, self.part)
    }

    fn order(&self) -> (u64, Vec<u64>, &str) {
        (
            self.whole,
            self.part
                .split(['.', '-'])
                .filter_map(|digits| digits.parse().ok())
                .collect(),
            &self.part,
        )
    }
}

static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[^\p{L}\p{N}]*((?i-u:step|phase|stage)|ステップ|フェーズ|步骤|手順)[ _-]*([0-9]{1,6})((?:[.-][0-9]+)*(?:[.-]?[a-zA-Z](?-u:\b))?)(.*)")
        .expect("a valid pattern")
});

pub(crate) fn split(body: &str) -> Result<Steps, Refusal> {
    let headings = headings(body);
    let family = |is_step| -> Vec<_> {
        headings
            .iter()
            .filter_map(|heading| {
                Some((
                    heading,
                    heading
                        .number
                        .as_ref()
                        .filter(|number| number.is_step == is_step)?,
                ))
            })
            .collect()
    };
    // Where phases hold steps, or steps phases, the outer ones are the units of work.
    let mut families = [family(true), family(false)];
    families.sort_by_key(|family| family.iter().map(|(heading, _)| heading.level).min());
    let mut refusal = Refusal::NoSteps;
    for chosen in families
        .iter()
        .flat_map(|family| readings(family))
        .filter(|chosen| chosen.len() > 1)
    {
        match chosen
            .windows(2)
            .find(|pair| pair[1].1.order() <= pair[0].1.order())
        {
            None => return Ok(cut(body, &headings, &chosen)),
            Some([before, wrong]) if refusal == Refusal::NoSteps => {
                refusal = Refusal::Disorder {
                    id: wrong.1.id(),
                    after: before.1.id(),
                    at: wrong.0.span.clone(),
                };
            }
            Some(_) => {}
        }
    }
    Err(refusal)
}

type Numbered<'a> = (&'a Heading, &'a Number);

/// The ways to tell steps from sub-steps: by their numbers, or else by their level alone.
fn readings<'a>(family: &[Numbered<'a>]) -> [Vec<Numbered<'a>>; 2] {
    let mut by_number: Vec<Numbered> = Vec::new();
    for &(heading, number) in family {
        let is_sub_step = by_number.last().is_some_and(|(above, parent)| {
            heading.level > above.level && number.whole == parent.whole
        });
        by_number.extend((!is_sub_step).then_some((heading, number)));
    }
    let top = family.iter().map(|(heading, _)| heading.level).min();
    [
        by_number,
        family
            .iter()
            .filter(|(heading, _)| Some(heading.level) == top)
            .copied()
            .collect(),
    ]
}

fn cut(body: &str, headings: &[Heading], chosen: &[Numbered]) -> Steps {
    let last = chosen[chosen.len() - 1].0;
    let closing = headings
        .iter()
        .find(|heading| heading.span.start > last.span.start && heading.level <= last.level);
    let end = closing.map_or(body.len(), |heading| heading.span.start);
    let ends = chosen
        .iter()
        .skip(1)
        .map(|(heading, _)| heading.span.start)
        .chain([end]);
    let section = |((heading, number), end): (&Numbered, usize)| Section {
        id: number.id(),
        title: number.title.clone(),
        span: heading.span.start..end,
    };
    Steps {
        shared: [0..chosen[0].0.span.start, end..body.len()],
        sections: chosen.iter().zip(ends).map(section).collect(),
    }
}

/// The headings of the document itself: none from a fence, a quotation or a list.
fn headings(body: &str) -> Vec<Heading> {
    let mut depth = 0_usize;
    let mut found = Vec::new();
    for (event, span) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if let (Tag::Heading { level, .. }, 0) = (tag, depth) {
                    let text: String = body[span.clone()].nfkc().take(400).collect();
                    found.push(Heading {
                        level: level as usize,
                        number: number(&text),
                        span,
                    });
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    found
}

fn number(heading: &str) -> Option<Number> {
    let (_, [word, whole, part, title]) = NUMBERED.captures(heading)?.extract();
    Some(Number {
        is_step: !matches!(&*word.to_lowercase(), "phase" | "stage" | "フェーズ"),
        whole: whole.parse().ok()?,
        part: part.to_lowercase(),
        title: one_line(
            title.trim_matches(|c: char| c.is_whitespace() || ":.-–—*#".contains(c)),
            80,
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(body: &str) -> String {
        split(body)
            .unwrap()
            .sections
            .iter()
            .map(|section| section.id.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn steps_are_found_as_people_write_them() {
        assert_eq!(
            ids("# Step0: a\n### 0.1 b\n## Step 1\n## STEP 2 - c"),
            "0 1 2"
        );
        assert_eq!(
            ids("## Step 1\n### Step 1.1\n### Step 1-2\n## Step 1.5\n## Step 2a\n## Step 2b"),
            "1 1.5 2a 2b"
        );
        assert_eq!(ids("## ステップ１：準備\n## ステップ2 実行"), "1 2");
        assert_eq!(
            ids("## Phase 1\n### Step 1\n### Step 2\n## Phase 2\n### Step 1"),
            "1 2"
        );
        assert_eq!(
            ids("## **Step 1**\n```\n## Step 9\n```\n> ## Step 8\n\n## 🚀 step2"),
            "1 2"
        );
    }

    #[test]
    fn repeated_numbers_are_refused_and_not_guessed_at() {
        let refusal = split("# A\n## Step 1\n## Step 2\n# B\n## Step 1\n").unwrap_err();
        assert!(
            matches!(refusal, Refusal::Disorder { id, after, .. } if id == "1" && after == "2")
        );
        assert_eq!(split("## Step 1\n1. a\n2. b"), Err(Refusal::NoSteps));
    }

    #[test]
    fn text_after_the_last_step_is_shared() {
        let body = "intro\n## Step 1\na\n## Step 2\nb\n### more\n## Rules\nc\n";
        let steps = split(body).unwrap();
        assert_eq!(
            steps.shared.map(|span| &body[span]),
            ["intro\n", "## Rules\nc\n"]
        );
        assert_eq!(
            &body[steps.sections[1].span.clone()],
            "## Step 2\nb\n### more\n"
        );
    }
}
