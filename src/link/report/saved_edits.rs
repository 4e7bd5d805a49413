//! Which saved edits a definition has, and which have no effect.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::shell_word;
use crate::formats::definition::{Definition, Kind};
use crate::formats::saved_edit::EditedFile;
use crate::link::linked::Linked;

/// A warning for each edit of `scope` whose package is gone, or whose file an override replaces.
pub(super) fn unused_edits(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let layer = linked.layer(scope);
    let flag = if scope == Scope::User { " -g" } else { "" };

    let mut warnings = Vec::new();
    for file in layer.saved_edits.keys() {
        let mut packages = layer.packages.iter();
        let reason = if !packages.any(|package| package.name == file.package) {
            "that package is not installed"
        } else if layer.replaces(file) {
            "an override replaces that file"
        } else {
            continue;
        };

        let message = format!("your edit of `{file}` has no effect, since {reason}");
        let hint = format!(
            "discard it with `skillpm patch{flag} {} --remove`",
            shell_word(&file.to_string())
        );
        warnings.push(Diagnostic::warning(Code::UnusedRule, message).hint(hint));
    }
    warnings
}

/// The saved edits that are in effect for `definition`, and for a skill those of its other files.
pub(crate) fn edits_of<'a>(linked: &'a Linked, definition: &Definition) -> Vec<&'a EditedFile> {
    let mut edited = Vec::new();
    let Some(path) = definition.path() else {
        return edited;
    };
    let layer = linked.layer(definition.scope);
    for file in layer.saved_edits.keys() {
        let is_beside = definition.kind == Kind::Skill && file.path.below(&path.parent()).is_some();
        if definition.package() == Some(&file.package)
            && (file.path == *path || is_beside)
            && !layer.replaces(file)
        {
            edited.push(file);
        }
    }
    edited
}
