//! Turning the winner of a name into the text that a client reads under that name.

use crate::base::text::fill;
use crate::formats::definition::document::Document;
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Field, Home, Kind};
use crate::link::Linked;
use crate::link::uses::Use;

pub(super) const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";

/// `winner` with each literal reference spelled as `address` says.
pub(super) fn respelled(
    linked: &Linked,
    winner: &Definition,
    address: impl Fn(&Use) -> Option<String>,
) -> Document {
    let uses = linked.uses(winner);
    let respelled = |via| {
        let wanted = uses.iter().filter(move |it| it.reference.via == via);
        wanted.filter_map(|it| {
            Some((
                &it.reference,
                address(it).filter(|address| *address != it.reference.name)?,
            ))
        })
    };
    let mut document = winner.document.clone();
    if respelled(Via::Literal).next().is_some() {
        let mut text = document.text().to_owned();
        respelled(Via::Literal)
            .rev()
            .for_each(|(reference, address)| text.replace_range(reference.span.clone(), &address));
        document = Document::from_text(text);
    }
    if let Some((_, address)) = respelled(Via::Fork).next() {
        document = document.with(Field::Agent, address);
    }
    if respelled(Via::Preload).next().is_some() {
        let spelled = |skill: String| {
            respelled(Via::Preload)
                .find(|(old, _)| old.name == skill)
                .map_or(skill, |(_, new)| new)
        };
        document = document.with(
            Field::Skills,
            winner
                .agent()
                .skills
                .iter()
                .cloned()
                .map(spelled)
                .collect::<Vec<_>>(),
        );
    }
    document
}

/// `winner` respelled, with its guard on top and a header that the client can read.
pub(super) fn relinked(
    linked: &Linked,
    winner: &Definition,
    address: impl Fn(&Use) -> Option<String>,
) -> Document {
    let mut document = respelled(linked, winner, address);
    // Clients read `initialPrompt` only for a main agent.
    if let Some(prompt) = &winner.agent().initial_prompt {
        document = document.append(prompt);
    }
    match linked.preface(winner) {
        Some(preface) => document.prepend(&preface),
        None => document,
    }
    .repaired()
}

/// The folder that Claude Code's copy of `definition`'s package is in, as a prompt should name it.
pub(super) fn plugin_folder(linked: &Linked, definition: &Definition) -> Option<String> {
    Some(format!(
        "{}/skills/{}",
        linked.layer(definition.scope).claude_dir,
        definition.package()?
    ))
}

/// `document` with `variable` replaced in its body.
pub(super) fn replace(document: Document, variable: &str, value: &str) -> Document {
    if document.body().contains(variable) {
        document.with_body(&document.body().replace(variable, value))
    } else {
        document
    }
}

/// The text of a skill that is installed away from its supporting files, told where they are.
pub(super) fn pointing_home(linked: &Linked, document: Document, skill: &Definition) -> Document {
    let folder = match (&skill.home, plugin_folder(linked, skill)) {
        _ if skill.kind != Kind::Skill => return document,
        (Home::Package { path, .. }, Some(root)) => format!("{root}/{}", path.parent()),
        _ => format!(
            "{}/skills/{}",
            linked.layer(skill.scope).claude_dir,
            skill.name
        ),
    };
    replace(document, "${CLAUDE_SKILL_DIR}", &folder)
        .prepend(&fill(include_str!("elsewhere.md"), &[("folder", &folder)]))
}

/// `document` with a description, without which clients drop or hide it.
pub(super) fn described(document: Document, definition: &Definition) -> Document {
    match (document.description(), definition.description()) {
        (Some(_), _) => document,
        (None, none) if none.is_empty() => {
            document.with(Field::Description, definition.name.as_str())
        }
        (None, first_line) => document.with(Field::Description, first_line),
    }
}
