//! Claude Code's listing of skills, counted as version 2.1.358 counts it.
//!
//! It measures columns and not characters, so Japanese costs double. Every skill gets a line with
//! its name. Then each in turn gets its description, if that still fits.

use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{QualifiedName, Scope};
use crate::base::text::{count, one_line, quoted};
use crate::formats::definition::{Definition, Field, Kind, MAX_LISTED_CHARS, Namespace};
use crate::link::Linked;

/// The columns that the listing may take, with a window of a million tokens.
const BUDGET: usize = 30_000;
/// The columns that it may take with a window of 200,000 tokens.
const SMALL_BUDGET: usize = 8_000;
/// What the client keeps of the budget for its own skills.
const RESERVED: usize = 6_314;
/// How much of its first line is listed for a skill outside a plugin that has no description.
const FIRST_LINE_CHARS: usize = 100;

/// A warning if the listing has no room for the description of some skill of `scope`.
pub(crate) fn overflow(linked: &Linked, scope: Scope) -> Option<Diagnostic> {
    let skills = listed_skills(linked);
    let names_width: usize = skills.iter().map(|skill| skill.name_width).sum();
    let mut total = RESERVED + names_width;
    let mut room = BUDGET.saturating_sub(total);

    let mut cut = Vec::new();
    for skill in &skills {
        total += skill.description_width;
        if skill.description_width <= room {
            room -= skill.description_width;
        } else if skill.scope == scope {
            cut.push(&skill.name);
        }
    }
    if cut.is_empty() {
        return None;
    }

    let message = format!(
        "there are more skills than Claude Code can describe to the model: \
         their names and descriptions take {total} characters, over its budget of {BUDGET}"
    );
    let effect = format!(
        "the model may not know when to use {}, which it sees by name alone: {}",
        count(cut.len(), "skill"),
        quoted(cut.iter().rev())
    );
    let smaller = format!(
        "with a model whose context is 200,000 tokens, and not a million, the budget is only {SMALL_BUDGET}"
    );
    let warning = Diagnostic::warning(Code::ContextCost, message).detail([effect, smaller]);
    Some(warning.hint("turn off what you do not use with `skillpm disable <NAME>`"))
}

/// A warning if any skill among `definitions` has a longer description than the client lists.
pub(crate) fn cut_descriptions(definitions: &[Arc<Definition>]) -> Option<Diagnostic> {
    let mut cut = Vec::new();
    for skill in definitions {
        if skill.kind != Kind::Agent && skill.description().chars().count() > MAX_LISTED_CHARS {
            cut.push(skill.qualified());
        }
    }
    if cut.is_empty() {
        return None;
    }

    let message = format!(
        "Claude Code cuts the description of {} at {MAX_LISTED_CHARS} characters",
        quoted(cut)
    );
    let hint = "shorten it with `skillpm patch <NAME> --set description=…`";
    Some(Diagnostic::warning(Code::ContextCost, message).hint(hint))
}

/// The skills of every scope, in the order in which the client gives them room.
fn listed_skills(linked: &Linked) -> Vec<ListedSkill> {
    let mut skills = Vec::new();
    for scope in [Scope::Managed, Scope::User, Scope::Project] {
        for own in linked.own_definitions(scope) {
            // A skill with `paths` is listed only once the model touches such a file.
            if own.kind != Kind::Agent && !own.document.has(Field::Paths) {
                skills.extend(ListedSkill::new(own, own));
            }
        }
    }

    for member in linked.members() {
        for kind in [Kind::Command, Kind::Skill] {
            for original in member.definitions() {
                if original.kind == kind {
                    let resolution = linked.resolve_in(member, Namespace::Skills, &original.name);
                    let winner = resolution.winner().unwrap_or(original);
                    skills.extend(ListedSkill::new(original, winner));
                }
            }
        }
    }
    skills
}

/// One line of the listing: `- name (alias): description`.
struct ListedSkill {
    name: String,
    scope: Scope,
    /// The columns of the line when it is cut to the name, with its newline.
    name_width: usize,
    /// The columns that its alias and description add.
    description_width: usize,
}

impl ListedSkill {
    /// The line for the name of `original`, whose file holds `winner`, if the client lists it.
    fn new(original: &Definition, winner: &Definition) -> Option<Self> {
        if !winner.is_listed() {
            return None;
        }

        let mut description_width = ": ".len() + description(original, winner)?.width();
        if let Some(alias) = original.document.name()
            && alias != original.name
        {
            let alias = QualifiedName::new(original.package(), alias);
            description_width += format!(" ({alias})").width();
        }

        let name = original.qualified();
        Some(Self {
            name_width: "- ".len() + name.width() + "\n".len(),
            description_width,
            scope: original.scope,
            name,
        })
    }
}

/// The description as it is listed. A plugin's command that has none is not listed at all.
fn description(original: &Definition, winner: &Definition) -> Option<String> {
    let Some(written) = winner.document.description() else {
        return match (original.package(), original.kind) {
            (None, _) => Some(one_line(&winner.description(), FIRST_LINE_CHARS)),
            (Some(_), Kind::Skill) => Some(one_line(&winner.description(), MAX_LISTED_CHARS)),
            (Some(_), Kind::Command | Kind::Agent) => None,
        };
    };

    let description = match &winner.document.settings().when_to_use {
        Some(when) => format!("{written} - {when}"),
        None => written.to_owned(),
    };
    Some(one_line(&description, MAX_LISTED_CHARS))
}
