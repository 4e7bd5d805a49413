//! Telling a model what it may do in place of a call that was denied.

use crate::base::text::{fill, one_line, quoted};
use crate::runtime::permission::{PermissionRules, ToolAction};

/// How many characters of rules a denial lists.
const MAX_LISTED: usize = 600;

/// Returns what an agent with `rules` may do instead of `denied`. It is empty unless that is a
/// shell line, for which the list of tools does not tell.
pub(crate) fn what_is_allowed(rules: &PermissionRules, denied: &ToolAction) -> String {
    if !matches!(denied, ToolAction::Shell(_)) || !rules.weighs_each_command() {
        return String::new();
    }

    let mut sentences = Vec::new();
    if rules.allows_reading_commands() {
        sentences.push(include_str!("prompts/may-read.md").trim_end().to_owned());
    }
    let patterns = one_line(&quoted(rules.allowed_commands()), MAX_LISTED);
    if !patterns.is_empty() {
        sentences.push(fill(
            include_str!("prompts/may-run.md"),
            &[("patterns", &patterns)],
        ));
    }
    sentences.join(" ")
}
