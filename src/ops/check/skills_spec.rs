//! The limits of the Agent Skills specification (<https://agentskills.io/specification>).
//!
//! Claude Code loads a skill that breaks them, and other clients need not. So each is a warning.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::formats::definition::{Definition, Kind};

const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Returns a warning if `definition` is a skill that breaks the specification.
pub(super) fn breaches(definition: &Definition) -> Option<Diagnostic> {
    if definition.kind != Kind::Skill || !definition.is_readable() {
        return None;
    }
    let directory = definition.path()?.parent();
    let document = &definition.document;

    let mut faults = Vec::new();
    match document.name() {
        None => faults.push("it has no `name`".to_owned()),
        Some(name) => {
            faults.extend(spelling_fault(name));
            // A skill at the package's root is installed in a directory of its own name.
            if !directory.is_root() && directory.file_name() != name {
                let folder = directory.file_name();
                faults.push(format!("`{name}` is not its folder's name, `{folder}`"));
            }
        }
    }
    let description_chars = document.description().unwrap_or("").chars().count();
    if description_chars > MAX_DESCRIPTION_CHARS {
        faults.push(format!(
            "its `description` has {description_chars} characters, and may have {MAX_DESCRIPTION_CHARS}"
        ));
    }
    if faults.is_empty() {
        return None;
    }

    let message = format!(
        "`{}` breaks the Agent Skills specification, so some clients may not load it",
        definition.shown
    );
    Some(Diagnostic::warning(Code::InvalidFrontmatter, message).detail(faults))
}

/// Says what is wrong with `name` as the name of a skill. Letters of any script count.
fn spelling_fault(name: &str) -> Option<String> {
    if name.chars().count() > MAX_NAME_CHARS {
        return Some(format!("its `name` is over {MAX_NAME_CHARS} characters"));
    }
    if !name.split('-').all(is_lower_case_word) {
        return Some(format!(
            "`{name}` is not lower-case letters and digits, joined by single hyphens"
        ));
    }
    None
}

fn is_lower_case_word(word: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() && !c.is_uppercase();
    !word.is_empty() && word.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_lower_case_words_with_single_hyphens() {
        for name in ["pdf", "pdf-2", "レビュー", &"a".repeat(64)] {
            assert_eq!(spelling_fault(name), None, "{name}");
        }
        for name in ["PDF", "a_b", "a b", "-a", "a-", "a--b", &"a".repeat(65)] {
            assert!(spelling_fault(name).is_some(), "{name}");
        }
    }
}
