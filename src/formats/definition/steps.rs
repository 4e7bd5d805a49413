//! Splitting a skill at its `Step N` headings. No text is lost: each byte is shared or in one step.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::base::text::one_line;

/// A skill's body, split into steps. Each span is in bytes of the body.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Steps {
    /// The text before the first step and the text after the last, which every step gets.
    pub(crate) shared: [Range<usize>; 2],
    pub(crate) sections: Vec<Section>,
}

/// The text of one step, from its heading to the next step's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Section {
    /// The step's number, such as `2`, `2.5` or `2b`.
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) span: Range<usize>,
}

/// Why a body cannot be split.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Refusal {
    /// It has fewer than two numbered headings.
    NoSteps,
    /// The step `id`, whose heading is at `at`, follows the step `after` and has no higher number.
    Disorder {
        id: String,
        after: String,
        at: Range<usize>,
    },
}

/// A Markdown heading.
struct Heading {
    /// 1 for `#`, 2 for `##`, and so on.
    level: usize,
    span: Range<usize>,
}

/// The word that a heading is numbered with. A skill may number both, one inside the other.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Step,
    /// A phase or a stage.
    Phase,
}

/// A heading such as `## Step 2b: Review`.
struct NumberedHeading<'a> {
    heading: &'a Heading,
    unit: Unit,
    /// The whole number: `2`.
    major: u64,
    /// What follows the whole number, such as `b` or `.5`.
    minor: String,
    title: String,
}

/// A heading's word, its whole number, what follows that, and its title.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    let decoration = r"[^\p{L}\p{N}]*";
    let word = r"(?i-u:step|phase|stage)|ステップ|フェーズ|步骤|手順";
    let minor = r"(?:[.-][0-9]+)*(?:[.-]?[a-zA-Z](?-u:\b))?";
    Regex::new(&format!(
        "^{decoration}({word})[ _-]*([0-9]{{1,6}})({minor})(.*)"
    ))
    .expect("a valid pattern")
});

impl<'a> NumberedHeading<'a> {
    /// Reads the number of `heading`, which is in `body`, if it has one.
    fn read(heading: &'a Heading, body: &str) -> Option<Self> {
        // Normalising turns full-width digits and colons into ASCII.
        let text: String = body[heading.span.clone()].nfkc().take(400).collect();
        let (_, [word, major, minor, title]) = NUMBERED.captures(&text)?.extract();

        let unit = match word.to_lowercase().as_str() {
            "phase" | "stage" | "フェーズ" => Unit::Phase,
            _ => Unit::Step,
        };
        let title = title.trim_matches(|c: char| c.is_whitespace() || ":.-–—*#".contains(c));
        Some(Self {
            heading,
            unit,
            major: major.parse().ok()?,
            minor: minor.to_lowercase(),
            title: one_line(title, 80),
        })
    }

    fn id(&self) -> String {
        format!("{}{}", self.major, self.minor)
    }

    /// Returns a key by which `2` comes before `2a`, `2.5` and `2.10`, in that order.
    fn sort_key(&self) -> impl Ord {
        let parts = self.minor.split(['.', '-']);
        let numbers: Vec<u64> = parts.filter_map(|digits| digits.parse().ok()).collect();
        (self.major, numbers, &self.minor)
    }

    /// Whether this is, say, `### Step 2.1` below `## Step 2`.
    fn is_sub_step_of(&self, parent: &Self) -> bool {
        self.heading.level > parent.heading.level && self.major == parent.major
    }
}

/// Splits `body` at the first choice of its numbered headings whose numbers rise.
pub(crate) fn split(body: &str) -> Result<Steps, Refusal> {
    let headings = headings(body);
    let numbered: Vec<_> = headings
        .iter()
        .filter_map(|heading| NumberedHeading::read(heading, body))
        .collect();

    let mut first_refusal = None;
    for steps in candidates(&numbered) {
        match find_disorder(&steps) {
            None => return Ok(cut(body, &headings, &steps)),
            Some(refusal) => first_refusal = first_refusal.or(Some(refusal)),
        }
    }
    Err(first_refusal.unwrap_or(Refusal::NoSteps))
}

/// Returns the lists of headings that could be the steps, likeliest first. Each has at least two.
fn candidates<'a>(numbered: &'a [NumberedHeading<'a>]) -> Vec<Vec<&'a NumberedHeading<'a>>> {
    let mut by_unit = [Unit::Step, Unit::Phase].map(|unit| {
        let of_unit = numbered.iter().filter(|heading| heading.unit == unit);
        of_unit.collect::<Vec<_>>()
    });
    // Where phases hold steps, or steps hold phases, the outer ones are the units of work.
    by_unit.sort_by_key(|headings| top_level(headings));

    let mut candidates = Vec::new();
    for mut headings in by_unit {
        // A sub-step is told by its number, or failing that by its level alone.
        let mut without_sub_steps = headings.clone();
        without_sub_steps.dedup_by(|later, earlier| later.is_sub_step_of(earlier));
        candidates.push(without_sub_steps);

        let top = top_level(&headings);
        headings.retain(|numbered| Some(numbered.heading.level) == top);
        candidates.push(headings);
    }
    candidates.retain(|steps| steps.len() > 1);
    candidates
}

fn top_level(headings: &[&NumberedHeading]) -> Option<usize> {
    headings.iter().map(|numbered| numbered.heading.level).min()
}

fn find_disorder(steps: &[&NumberedHeading]) -> Option<Refusal> {
    let mut neighbours = steps.iter().zip(&steps[1..]);
    let (earlier, later) =
        neighbours.find(|(earlier, later)| later.sort_key() <= earlier.sort_key())?;
    Some(Refusal::Disorder {
        id: later.id(),
        after: earlier.id(),
        at: later.heading.span.clone(),
    })
}

/// Cuts `body` before each of `steps`. The last one ends at the next heading that is not below it.
fn cut(body: &str, headings: &[Heading], steps: &[&NumberedHeading]) -> Steps {
    let first = steps[0].heading;
    let last = steps[steps.len() - 1].heading;
    let closing = headings
        .iter()
        .find(|heading| heading.span.start > last.span.start && heading.level <= last.level);
    let steps_end = closing.map_or(body.len(), |heading| heading.span.start);

    let mut sections = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let next = steps.get(index + 1);
        let end = next.map_or(steps_end, |next| next.heading.span.start);
        sections.push(Section {
            id: step.id(),
            title: step.title.clone(),
            span: step.heading.span.start..end,
        });
    }
    Steps {
        shared: [0..first.span.start, steps_end..body.len()],
        sections,
    }
}

/// Returns the headings of the document itself, and none from a fence, a quotation or a list.
fn headings(body: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut depth = 0_usize;
    for (event, span) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let level = level as usize;
                headings.push(Heading { level, span });
                depth += 1;
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    headings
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
