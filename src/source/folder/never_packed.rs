//! The names that no package ever takes, whatever its ignore files say.

use crate::base::tree;

/// The litter of tools, and the dependencies and state that a directory has as a project.
const NEVER_PACKED: [&str; 9] = [
    ".git",
    ".DS_Store",
    "node_modules",
    "__pycache__",
    "skillpm.lock",
    "skillpm-reviews.toml",
    "skillpm-edits",
    "settings.local.json",
    ".skillpm-lock",
];

/// The endings of `.env.*` files that hold no real values.
const ENV_TEMPLATES: [&str; 3] = [".example", ".sample", ".template"];

/// Returns whether a file or directory called `name` stays out of every package.
pub(super) fn is_never_packed(name: &str) -> bool {
    NEVER_PACKED.contains(&name) || tree::is_metadata(name) || holds_secrets(name)
}

fn holds_secrets(name: &str) -> bool {
    let is_template = ENV_TEMPLATES.iter().any(|ending| name.ends_with(ending));
    name == ".env" || (name.starts_with(".env.") && !is_template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_env_file_is_packed_only_if_it_is_a_template() {
        for (name, expected) in [
            (".env", true),
            (".env.production", true),
            (".env.example", false),
            (".envrc", false),
        ] {
            assert_eq!(is_never_packed(name), expected, "{name}");
        }
    }
}
