//! What a skill gets so that it starts its script: a paragraph for the model, and the grants.

use super::names::{RUNS_DIR, ScriptName};
use crate::base::text::fill;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field};

/// The skill `document`, made to start the script `name`. Its own text stays below.
pub(super) fn with_launcher(document: &Document, name: &ScriptName) -> Document {
    let mut allowed = document.settings().skill.allowed_tools.clone();
    allowed.extend(grants(name));
    document
        .prepend(&launcher(name))
        .with(Field::AllowedTools, allowed)
}

/// The `installed` copy of `skill`, less whatever [`with_launcher`] gave it.
pub(in crate::host::claude) fn without_launcher(
    installed: &Document,
    skill: &Definition,
) -> Document {
    let Some(package) = skill.package() else {
        return installed.clone();
    };
    let name = ScriptName::of(package, skill);
    let paragraphs = format!("{}\n\n", launcher(&name));
    if !installed.body().contains(&paragraphs) {
        return installed.clone();
    }

    let document = installed.with_body(&installed.body().replacen(&paragraphs, "", 1));
    let mut allowed = installed.settings().skill.allowed_tools.clone();
    allowed.retain(|rule| !grants(&name).contains(rule));
    if allowed.is_empty() {
        document.without(|field| field == Field::AllowedTools)
    } else {
        document.with(Field::AllowedTools, allowed)
    }
}

fn launcher(name: &ScriptName) -> String {
    let template = include_str!("prompts/launcher.md");
    fill(template, &[("workflow", &name.to_string())])
}

/// A skill's grants reach the agents of its script. As in `run`, they may use the hand-over folder.
fn grants(name: &ScriptName) -> [String; 3] {
    [
        format!("Workflow({name})"),
        format!("Read(~/{RUNS_DIR}/*/hand-over/**)"),
        format!("Edit(~/{RUNS_DIR}/*/hand-over/**)"),
    ]
}
