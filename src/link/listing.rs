//! Claude Code's listing of skills, counted as version 2.1.358 counts it.
//!
//! It measures columns and not characters, so Japanese costs double. Every skill gets a line with its name;
//! then each in turn gets its description, if that still fits.

use unicode_width::UnicodeWidthStr;

use super::Linked;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{QualifiedName, Scope};
use crate::base::text::{count, one_line, quoted};
use crate::formats::definition::{Definition, Field, Kind, MAX_LISTED_CHARS};

/// The columns that the listing may take, with a window of a million tokens.
const BUDGET: usize = 30_000;
/// The same with a window of 200,000.
const SMALL_BUDGET: usize = 8_000;
/// What the client keeps of the budget for its own skills.
const RESERVED: usize = 6_314;
/// How much of its first line stands in for the description that a scope's own skill lacks.
const FIRST_LINE_CHARS: usize = 100;

/// The lines of the listing, in the order in which the client gives out the room.
pub(super) struct Listing(Vec<Line>);

/// One skill's line, `- name (alias): description`.
struct Line {
    name: String,
    scope: Scope,
    /// The columns of the line when it is cut to the name, with its newline.
    bare: usize,
    /// The columns that its alias and description add.
    rest: usize,
}

impl Listing {
    /// The listing of every scope in `linked`, with each name's winner in its place.
    pub(super) fn of(linked: &Linked) -> Self {
        let mut lines = Vec::new();
        let own = [&linked.managed, &linked.user, &linked.project]
            .into_iter()
            .flat_map(|index| index.iter());
        // The client lists such a skill only once the model touches a file in its `paths`.
        for skill in own.filter(|it| it.kind != Kind::Agent && !it.document.has(Field::Paths)) {
            lines.extend(Line::of(skill, skill));
        }

        for member in linked.members() {
            for kind in [Kind::Command, Kind::Skill] {
                for original in member.definitions().filter(|it| it.kind == kind) {
                    let resolution = linked.resolve_as(kind.namespace(), &original.name, member);
                    lines.extend(Line::of(original, resolution.winner().unwrap_or(original)));
                }
            }
        }
        Self(lines)
    }

    /// A warning if a skill of `scopes` loses its description.
    pub(super) fn overflow(&self, scopes: &[Scope]) -> Option<Diagnostic> {
        let names = RESERVED + self.0.iter().map(|line| line.bare).sum::<usize>();
        let mut room = BUDGET.saturating_sub(names);
        let mut cut = Vec::new();
        for line in &self.0 {
            if line.rest <= room {
                room -= line.rest;
            } else if scopes.contains(&line.scope) {
                cut.push(&line.name);
            }
        }
        if cut.is_empty() {
            return None;
        }

        let total = names + self.0.iter().map(|line| line.rest).sum::<usize>();
        let message = format!(
            "the skill listing is {total} columns, over Claude Code's budget of at most {BUDGET}"
        );
        let detail = [
            format!(
                "it will list {} by name alone: {}",
                count(cut.len(), "skill"),
                quoted(cut.iter().rev())
            ),
            format!(
                "its own skills take {RESERVED}, and with a window of 200,000 tokens it has only {SMALL_BUDGET}"
            ),
        ];
        Some(
            Diagnostic::warning(Code::Todo, message)
                .detail(detail)
                .hint("turn off what you do not use with `skillpm disable <NAME>`"),
        )
    }
}

impl Line {
    /// The line for the name of `original`, whose file holds `winner`. `None` if the client does not list it.
    fn of(original: &Definition, winner: &Definition) -> Option<Self> {
        if !winner.is_listed() {
            return None;
        }
        let description = description(original, winner)?;
        let alias = original
            .document
            .name()
            .filter(|alias| *alias != original.name);
        let alias =
            alias.map(|alias| format!(" ({})", QualifiedName::new(original.package(), alias)));

        let name = original.qualified();
        Some(Self {
            bare: "- ".len() + name.width() + "\n".len(),
            rest: alias.unwrap_or_default().width() + ": ".len() + description.width(),
            scope: original.scope,
            name,
        })
    }
}

/// The description as it is listed. A plugin's command that has none is not listed at all.
fn description(original: &Definition, winner: &Definition) -> Option<String> {
    let Some(mut description) = winner.document.description().map(str::to_owned) else {
        return match (original.package(), original.kind) {
            (None, _) => Some(one_line(&winner.description(), FIRST_LINE_CHARS)),
            (Some(_), Kind::Skill) => Some(one_line(&winner.description(), MAX_LISTED_CHARS)),
            (Some(_), Kind::Command | Kind::Agent) => None,
        };
    };
    if let Some(when) = &winner.document.settings().when_to_use {
        description = format!("{description} - {when}");
    }
    Some(one_line(&description, MAX_LISTED_CHARS))
}
