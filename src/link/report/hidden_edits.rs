//! Changes that a scope has made to a definition's file, and that a baseline's rule hides.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::shell_word;
use crate::formats::definition::Field;
use crate::formats::package::custom;
use crate::link::linked::{Binding, Linked};
use crate::link::resolution::{BaselinePatch, BindingRule};

/// A warning if the scope has edited the original of `binding`, and a baseline binds its name to another.
pub(super) fn hidden_edit(linked: &Linked, binding: &Binding) -> Option<Diagnostic> {
    let original = binding.original?;
    let resolution = &binding.resolution;
    if resolution.rule != BindingRule::Baseline || resolution.is_won_by(original) {
        return None;
    }
    let mut edited = linked.layer(original.scope).saved_edits.keys();
    let file = edited.find(|file| {
        file.package == *binding.member.name() && Some(&file.path) == original.path()
    })?;

    let message = format!(
        "your edit of `{file}` has no effect, since {}",
        resolution.reason
    );
    let name = resolution.qualified();
    let name = shell_word(&name);
    let hint = format!("to keep your version, run `skillpm override {name} {name}`");
    Some(Diagnostic::warning(Code::UnusedRule, message).hint(hint))
}

/// A warning for each field that was changed in the original's file, and that a baseline sets again.
pub(super) fn hidden_fields(linked: &Linked, binding: &Binding) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let Some(original) = binding.original else {
        return warnings;
    };
    let mut definitions = custom::as_fetched(&binding.member.package)
        .definitions
        .iter();
    let Some(fetched) = definitions.find(|fetched| fetched.is(original)) else {
        return warnings;
    };
    let Some(winner) = binding
        .resolution
        .winner()
        .filter(|winner| winner.is(original))
    else {
        return warnings;
    };

    for BaselinePatch { baseline, key } in &binding.resolution.baseline_patches {
        let Some(member) = linked.member(baseline.as_str()) else {
            continue;
        };
        for (field, value) in &member.package.manifest().patches[key].fields {
            let changed = original.document.get(*field);
            if changed != fetched.document.get(*field)
                && changed != Some(value)
                && winner.document.get(*field) == Some(value)
            {
                warnings.push(hidden_field(
                    &original.qualified(),
                    *field,
                    baseline.as_str(),
                ));
            }
        }
    }
    warnings
}

fn hidden_field(name: &str, field: Field, baseline: &str) -> Diagnostic {
    let message = format!(
        "the change to `{field}` in the file of `{name}` has no effect, since the baseline \
         `{baseline}` sets that field"
    );
    let hint = format!(
        "set it with `skillpm patch {} --set {field}=…`",
        shell_word(name)
    );
    Diagnostic::warning(Code::UnusedRule, message).hint(hint)
}
