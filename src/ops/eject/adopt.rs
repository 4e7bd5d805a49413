//! The edits that every ejection makes: the rules of a name go, and its text becomes a file.

use crate::base::diagnostic::Result;
use crate::formats::manifest::rules::Override;
use crate::link::Linked;
use crate::ops::sync::{self, Edits, NewDefinition, ReportedEdit};
use crate::project::Project;

/// Removes the patches of `names`, and the arms of their overrides that apply now.
///
/// The ejected text already holds what those made of it. It holds nothing of an `also` arm.
pub(super) fn remove_rules(edits: &mut Edits, linked: &Linked, names: &[String]) -> Result<()> {
    let manifest = edits.editor.manifest()?;
    for name in names {
        let Some((key, Override(arms))) = manifest.overrides.by_name(name) else {
            continue;
        };
        let mut kept = Vec::new();
        for arm in arms.iter().cloned() {
            if !arm.also && linked.facts().satisfy(&arm.when) {
                let name = key.clone();
                edits.reported.push(ReportedEdit::Unbind { name, arm });
            } else {
                kept.push(arm);
            }
        }
        edits.editor.set_override(key, &Override(kept));
    }

    for name in names {
        if let Some((key, _)) = manifest.patches.by_name(name) {
            edits.remove_patch(key);
        }
    }
    Ok(())
}

/// Makes `definition`, which was installed as `old_name`, the scope's own.
pub(super) fn create(
    project: &Project,
    edits: &mut Edits,
    old_name: &str,
    definition: NewDefinition,
) -> Result<()> {
    edits.reported.push(ReportedEdit::Eject {
        name: old_name.to_owned(),
        path: project.show(&definition.path),
    });
    sync::create_definition(project, edits, definition)
        .map_err(|error| error.context("cannot eject"))
}
