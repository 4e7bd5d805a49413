//! The `env` of Claude Code's settings.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::quoted;
use crate::formats::package::capability::Capability;
use crate::model::is_key_variable;
use crate::project::client::ClientSettings;
use crate::project::trust::Withheld;

/// How the names begin of the variables that choose a model, its endpoint or its key.
const MODEL_PREFIXES: [&str; 4] = ["ANTHROPIC_", "OPENAI_", "SKILLPM_", "CLAUDE_CODE_USE_"];

/// Returns the variables that the settings give to commands, hooks and servers. A repository's
/// count only once they are approved.
pub(crate) fn settings_variables(
    client: &ClientSettings,
    withheld: &Withheld,
) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for (scope, file) in client.files.iter().rev() {
        for (name, value) in &file.env {
            let is_withheld = *scope == Scope::Project
                && withheld.has(None, &Capability::of_variable(name, value));
            if !is_withheld && let Some(text) = usable_value(name, value) {
                variables.insert(name.clone(), text);
            }
        }
    }
    variables
}

/// Returns a warning for each settings file with variables that a run never takes.
pub(super) fn ignored_variables(client: &ClientSettings) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (scope, file) in &client.files {
        let mut ignored = file.env.clone();
        ignored.retain(|name, value| usable_value(name, value).is_none());
        if ignored.is_empty() {
            continue;
        }

        let names = quoted(ignored.keys());
        let message = format!("`env` in Claude Code's {scope} settings does not set {names}");
        let hint = "choose a model, an endpoint or a key in your shell, or in `config.toml`";
        warnings.push(Diagnostic::warning(Code::UnsupportedFeature, message).hint(hint));
    }
    warnings
}

/// Returns `value` as text, unless `name` is about the model or no shell could set it so.
fn usable_value(name: &str, value: &Value) -> Option<String> {
    let is_for_the_model =
        is_key_variable(name) || MODEL_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let is_a_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_for_the_model || !is_a_name {
        return None;
    }

    match value {
        Value::String(text) if !text.contains('\0') => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::String(_) | Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_plain_variable_that_is_not_about_the_model_is_usable() {
        for (name, value, expected) in [
            ("NODE_ENV", json!("it's $HOME"), Some("it's $HOME")),
            ("PORT", json!(80), Some("80")),
            ("ANTHROPIC_BASE_URL", json!("http://127.0.0.1"), None),
            ("CLAUDE_CODE_OAUTH_TOKEN", json!("x"), None),
            ("a[$(x)]", json!("x"), None),
            ("", json!("x"), None),
            ("A", json!("\0"), None),
            ("A", json!(["x"]), None),
        ] {
            assert_eq!(usable_value(name, &value).as_deref(), expected, "{name}");
        }
    }
}
