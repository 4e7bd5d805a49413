//! Turning the winner of a name into the text that a client reads under that name.

use std::collections::BTreeMap;

use crate::base::text::fill;
use crate::formats::definition::document::Document;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Field, Kind};
use crate::link::{self, Linked, Use};

/// The variable that Claude Code replaces with a plugin's directory.
pub(super) const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
/// The variable that Claude Code replaces with a skill's directory.
pub(super) const SKILL_DIR: &str = "${CLAUDE_SKILL_DIR}";

/// `winner` as a client should read it.
///
/// Its references are rewritten as in [`rewrite_references`], it has its preface, and its
/// frontmatter is repaired.
pub(super) fn render_for_client(
    linked: &Linked,
    winner: &Definition,
    address: impl Fn(&Use) -> Option<String>,
) -> Document {
    let mut document = rewrite_references(linked, winner, address);
    // Clients read `initialPrompt` only for a main agent, so a subagent needs it in its body.
    if let Some(prompt) = &winner.agent().initial_prompt {
        document = document.append(prompt);
    }
    if let Some(preface) = link::preface(linked, winner) {
        document = document.prepend(&preface);
    }
    document.repaired()
}

/// `winner` with each of its sure references spelled as `address` says. `None` leaves one as it is.
pub(super) fn rewrite_references(
    linked: &Linked,
    winner: &Definition,
    address: impl Fn(&Use) -> Option<String>,
) -> Document {
    let mut in_text = Vec::new();
    let mut forked_agent = None;
    let mut preloads = BTreeMap::new();
    for used in linked.uses(winner) {
        let Some(new_name) = address(&used).filter(|name| *name != used.reference.name) else {
            continue;
        };
        match used.reference.via {
            Via::Literal => in_text.push((used.reference.span, new_name)),
            Via::Fork => forked_agent = Some(new_name),
            Via::Preload => {
                preloads.insert(used.reference.name, new_name);
            }
            // These are prose, or are not in the text at all.
            Via::Step | Via::Slot | Via::Likely | Via::Slash | Via::Qualified => {}
        }
    }

    let mut document = winner.document.clone();
    if !in_text.is_empty() {
        // The last goes first, so that the spans before it stay right.
        let mut text = document.text().to_owned();
        for (span, new_name) in in_text.into_iter().rev() {
            text.replace_range(span, &new_name);
        }
        document = Document::from_text(text);
    }

    if let Some(agent) = forked_agent {
        document = document.with(Field::Agent, agent);
    }
    if !preloads.is_empty() {
        let skills = winner.agent().skills.iter();
        let skills: Vec<_> = skills
            .map(|skill| preloads.get(skill).unwrap_or(skill).as_str())
            .collect();
        document = document.with(Field::Skills, skills);
    }
    document
}

/// The directory of Claude Code's copy of the package of `definition`, as a prompt should name it.
pub(super) fn plugin_dir(linked: &Linked, definition: &Definition) -> Option<String> {
    let claude_dir = &linked.layer(definition.scope).claude_dir;
    Some(format!("{claude_dir}/skills/{}", definition.package()?))
}

/// `document` with each `from` in its body replaced by `to`.
pub(super) fn replace_in_body(document: Document, from: &str, to: &str) -> Document {
    if document.body().contains(from) {
        document.with_body(&document.body().replace(from, to))
    } else {
        document
    }
}

/// `document`, which is `skill` away from its supporting files, with a note of where they are.
///
/// Agents and commands have no such files, and get no note.
pub(super) fn add_files_note(linked: &Linked, document: Document, skill: &Definition) -> Document {
    if skill.kind != Kind::Skill {
        return document;
    }

    let directory = if let Some(plugin) = plugin_dir(linked, skill)
        && let Some(path) = skill.path()
    {
        format!("{plugin}/{}", path.parent())
    } else {
        let claude_dir = &linked.layer(skill.scope).claude_dir;
        format!("{claude_dir}/skills/{}", skill.name)
    };
    let note = fill(
        include_str!("prompts/elsewhere.md"),
        &[("folder", &directory)],
    );
    replace_in_body(document, SKILL_DIR, &directory).prepend(&note)
}

/// `document`, which is a text of `definition`, with a description. Clients hide what has none.
pub(super) fn with_description(document: Document, definition: &Definition) -> Document {
    if document.description().is_some() {
        return document;
    }
    let description = definition.description();
    if description.is_empty() {
        document.with(Field::Description, definition.name.as_str())
    } else {
        document.with(Field::Description, description)
    }
}
