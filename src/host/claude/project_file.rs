//! A package's definition as a file outside its plugin, among the scope's own.

use super::address::plugin_address;
use super::workflow::without_launcher;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Kind};
use crate::host::rewrite::{
    PLUGIN_ROOT, add_files_note, plugin_dir, replace_in_body, rewrite_references, with_description,
};
use crate::link::{self, Linked};

/// The text of `definition` as the start of a file of the scope's own.
pub(crate) fn to_project_file(linked: &Linked, definition: &Definition) -> Document {
    let mut document = rewrite_references(linked, definition, |used| {
        plugin_address(linked, &used.resolution)
    });
    document = strip_plugin_privileges(linked, document.repaired(), definition);
    if has_supporting_files(linked, definition) {
        document = add_files_note(linked, document, definition);
    }
    with_description(document, definition)
}

/// Like [`to_project_file`], from the `installed` copy of `winner`, which the user may have edited.
///
/// A privilege that the user gave it stays.
pub(crate) fn edited_to_project_file(
    linked: &Linked,
    installed: &Document,
    winner: &Definition,
) -> Document {
    let edited = without_additions(linked, installed, winner);
    let mut document = strip_plugin_privileges(linked, edited, winner);
    for field in Field::all() {
        if field.is_privilege()
            && let Some(value) = installed.get(field)
            && Some(value) != winner.document.get(field)
        {
            document = document.with(field, value.clone());
        }
    }
    document
}

/// `document`, which is a text of `definition`, made fit to lie outside its plugin.
///
/// Claude Code ignores some fields in a plugin's agent and obeys them in a project's, so they go.
/// The plugin's directory is spelled out, as the variable for it has no value there.
pub(super) fn strip_plugin_privileges(
    linked: &Linked,
    mut document: Document,
    definition: &Definition,
) -> Document {
    let Some(plugin) = plugin_dir(linked, definition) else {
        return document;
    };
    if definition.kind == Kind::Agent {
        document = document.without(Field::is_privilege);
    }
    replace_in_body(document, PLUGIN_ROOT, &plugin)
}

fn has_supporting_files(linked: &Linked, definition: &Definition) -> bool {
    match (linked.home_of(definition), definition.path()) {
        (Some(home), Some(path)) => home.package.tree.within(&path.parent()).count() > 1,
        (None, _) | (_, None) => false,
    }
}

/// The `installed` copy of `winner`, less the paragraphs that installing added and would add again.
fn without_additions(linked: &Linked, installed: &Document, winner: &Definition) -> Document {
    let installed = without_launcher(installed, winner);
    let mut body = installed.body().to_owned();
    if let Some(preface) = link::preface(linked, winner) {
        body = body.replacen(&format!("{preface}\n\n"), "", 1);
    }
    if let Some(prompt) = &installed.settings().agent.initial_prompt {
        body = body.replacen(&format!("\n\n{prompt}"), "", 1);
    }
    installed.with_body(&body)
}
