//! Making the approval of a project's hook or server cover the scripts that it names.
//!
//! `./check.sh` reads the same after the script has changed. So every word of the command is tried
//! as a path, and the content of each script that is found goes into the capability's digest.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::digest::Digest;
use crate::formats::package::capability::{self, Capability};
use crate::formats::package::extension::Hook;
use crate::sys::fs::{self, canonicalize_lenient};

/// The extensions of files that are code even when they are not executable.
const SCRIPT_EXTENSIONS: [&str; 14] = [
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "ps1", "jar",
];

/// Returns `capability`, covering the scripts below `root` that it names if it runs by itself.
///
/// A skill's hook may name them from the skill's own directory, which is one of `skill_dirs`.
pub(super) fn cover(capability: Capability, root: &Path, skill_dirs: &[&Path]) -> Capability {
    if !capability.runs_by_itself() {
        return capability;
    }
    let paths: Vec<_> = capability.words().flat_map(possible_paths).collect();

    // Any directory that it names may be where it starts, as after `cd`.
    let mut start_dirs: BTreeSet<_> = paths
        .iter()
        .map(|path| root.join(path))
        .filter(|path| path.is_dir())
        .collect();
    start_dirs.insert(root.to_owned());
    start_dirs.extend(skill_dirs.iter().map(|dir| dir.to_path_buf()));

    let mut scripts = Vec::new();
    for dir in &start_dirs {
        for path in &paths {
            scripts.extend(read_script(&dir.join(path), root));
        }
    }
    capability.covering(&Digest::of_parts(scripts))
}

/// Returns a digest of `hook` and of the scripts below `root` that it names, as they are now.
pub(crate) fn digest_with_scripts(hook: &Hook, root: &Path) -> Digest {
    let mut parts = Vec::new();
    for capability in capability::of_hook(hook) {
        parts.push(cover(capability, root, &[]).digest().to_string());
    }
    Digest::of_parts(parts)
}

/// Returns the paths that one word of a command may stand for.
fn possible_paths(word: &str) -> [String; 3] {
    // A variable at the start is taken for the project's root.
    let word = if word.starts_with('$') {
        word.split_once('/').map_or("", |(_variable, rest)| rest)
    } else {
        word
    };
    // In `"$ROOT"/check.sh`, the quote ends a word, and the next one starts with the slash.
    let after_quoted_variable = word.trim_start_matches('/');
    let python_module = format!("{}.py", word.replace('.', "/"));
    [
        word.to_owned(),
        after_quoted_variable.to_owned(),
        python_module,
    ]
}

/// Returns the content of the file at `path`, if it is a script of the project in `root`.
fn read_script(path: &Path, root: &Path) -> Option<Vec<u8>> {
    if !path.is_file() || !canonicalize_lenient(path).starts_with(root) {
        return None;
    }
    let extension = path.extension().unwrap_or_default();
    let has_script_extension = SCRIPT_EXTENSIONS.iter().any(|known| extension == *known);
    let is_executable = fs::executable_bit(&path.metadata().ok()?) == Some(true);
    if !has_script_extension && !is_executable {
        return None;
    }
    std::fs::read(path).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_found_however_the_command_spells_it() {
        for word in [
            "tools/check.py",
            "$CLAUDE_PROJECT_DIR/tools/check.py",
            "${CLAUDE_PROJECT_DIR}/tools/check.py",
            "/tools/check.py",
            "tools.check",
        ] {
            assert!(
                possible_paths(word).contains(&"tools/check.py".to_owned()),
                "{word}"
            );
        }
    }
}
