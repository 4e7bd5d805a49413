//! The keys that a case's folder may have, and what is said of any other.

use super::files::Fields;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::RelPath;
use crate::base::spelling::suggestion;

/// The keys of `prompt.md` that `case.yaml` has at its top. It has the others under `execution`.
pub(super) const TOP_KEYS: [&str; 7] = [
    "schema_version",
    "name",
    "description",
    "tags",
    "plugins",
    "runs",
    "expected_outcome",
];
pub(super) const EXECUTION_KEYS: [&str; 9] = [
    "model",
    "max_turns",
    "timeout_seconds",
    "allowed_tools",
    "disallowed_tools",
    "append_system_prompt",
    "env",
    "artifact_publish",
    "growthbook_overrides",
];

const CONTEXT_KEYS: [&str; 3] = ["scaffold_script", "history_file", "add_dirs"];
const OUR_KEYS: [&str; 5] = ["target", "args", "files", "change", "graders"];

/// A mapping of `case.yaml`.
struct Section {
    /// Its key, unless it is the whole file.
    key: Option<&'static str>,
    known: &'static [&'static [&'static str]],
}

const SECTIONS: [Section; 4] = [
    Section {
        key: None,
        known: &[&TOP_KEYS, &["execution", "context", "graders", "skillpm"]],
    },
    Section {
        key: Some("execution"),
        known: &[&EXECUTION_KEYS, &["prompt"]],
    },
    Section {
        key: Some("context"),
        known: &[&CONTEXT_KEYS],
    },
    Section {
        key: Some("skillpm"),
        known: &[&OUR_KEYS],
    },
];

impl Section {
    fn place(&self) -> String {
        match self.key {
            Some(key) => format!("under `{key}`"),
            None => "at the top".to_owned(),
        }
    }

    /// Returns what was probably meant by `key`, which this section does not have.
    fn advice(&self, key: &str) -> String {
        if let Some(other) = SECTIONS
            .iter()
            .find(|other| other.known.concat().contains(&key))
        {
            return format!("it belongs {}", other.place());
        }
        match suggestion(key, self.known.concat()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the keys there are `{}`", self.known.concat().join("`, `")),
        }
    }
}

/// Returns a warning for each unknown key of the `case.yaml` at `path`, since Claude Code ignores
/// those. Fails for one that is, or seems to be, skillpm's own.
pub(super) fn check(top: &Fields, path: &RelPath) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for section in &SECTIONS {
        let fields = match section.key {
            Some(key) => top.get(key).and_then(|value| value.as_object()),
            None => Some(top),
        };
        for key in fields.into_iter().flat_map(Fields::keys) {
            if section.known.concat().contains(&key.as_str()) {
                continue;
            }
            let message = format!("`{path}` has the unknown key `{key}` {}", section.place());
            let advice = section.advice(key);
            if section.key == Some("skillpm") || is_near_skillpm(key) {
                bail!(Code::UnknownKey, "{message}"; "{advice}");
            }
            let message = format!("{message}, which is ignored");
            warnings.push(Diagnostic::warning(Code::UnknownKey, message).hint(advice));
        }
    }
    Ok(warnings)
}

/// `skills` is as near as a slip, but is a word of its own.
fn is_near_skillpm(key: &str) -> bool {
    key != "skills" && suggestion(key, ["skillpm"]).is_some()
}
