//! Making the approval of a project's hook or server cover the scripts that it names.
//!
//! `./check.sh` reads the same after the script has changed. So every word of the command is tried
//! as a path, and the content of each script that is found goes into the capability's digest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::digest::Digest;
use crate::formats::package::capability::{self, Capability};
use crate::formats::package::extension::Hook;
use crate::project::Project;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::view::FileView;

/// The extensions of files that are code even when they are not executable.
const SCRIPT_EXTENSIONS: [&str; 14] = [
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "ps1", "jar",
];

/// Returns `capability`, covering the scripts below `root` that it names if it runs by itself.
///
/// A skill's hook may name them from the skill's own directory, which is one of `skill_dirs`.
pub(super) fn cover(
    capability: Capability,
    files: &FileView,
    root: &Path,
    skill_dirs: &[&Path],
) -> Capability {
    if !capability.runs_by_itself() {
        return capability;
    }
    let mut scripts = Vec::new();
    for path in candidates(capability.words(), files, root, skill_dirs) {
        scripts.extend(read_script(&path, files, root));
    }
    capability.covering(&Digest::of_parts(scripts))
}

/// Returns a script that `command` names, and that the checkout does not have as `project` does.
pub(crate) fn changed_script(project: &Project, command: &str) -> Option<PathBuf> {
    let checkout = project.checkout();
    let words = capability::words_of(command);
    let mut paths = candidates(words, &checkout.files, &checkout.root, &[]);
    paths.retain(|path| {
        // A link out of the checkout is no script of the project's, and would be run all the same.
        let on_disk = read_script(path, &checkout.files, Path::new(""));
        project.files.in_commit(path).is_some()
            && on_disk != read_script(path, &project.files, Path::new(""))
    });
    paths.into_iter().next()
}

/// Returns every path that `words` may name.
fn candidates<'a>(
    words: impl Iterator<Item = &'a str>,
    files: &FileView,
    root: &Path,
    skill_dirs: &[&Path],
) -> Vec<PathBuf> {
    let paths: Vec<_> = words.flat_map(possible_paths).collect();

    // Any directory that it names may be where it starts, as after `cd`.
    let mut start_dirs: BTreeSet<_> = paths
        .iter()
        .map(|path| files.in_checkout(&root.join(path)))
        .filter(|path| files.is_dir(path))
        .collect();
    start_dirs.insert(files.in_checkout(root));
    start_dirs.extend(skill_dirs.iter().map(|dir| files.in_checkout(dir)));

    let mut candidates = Vec::new();
    for dir in &start_dirs {
        candidates.extend(paths.iter().map(|path| dir.join(path)));
    }
    candidates
}

/// Returns a digest of `hook` and of the scripts below `root` that it names, as they are now.
pub(crate) fn digest_with_scripts(hook: &Hook, root: &Path) -> Digest {
    let mut parts = Vec::new();
    for capability in capability::of_hook(hook) {
        let covered = cover(capability, &FileView::Disk, root, &[]);
        parts.push(covered.digest().to_string());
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
fn read_script(path: &Path, files: &FileView, root: &Path) -> Option<Vec<u8>> {
    let path = files.file(path).ok()?;
    if !path.is_file() || !canonicalize_lenient(&path).starts_with(root) {
        return None;
    }
    let is_executable = fs::executable_bit(&path.metadata().ok()?) == Some(true);
    if !has_script_extension(&path) && !is_executable {
        return None;
    }
    std::fs::read(path).ok()
}

/// Returns whether the name of the file at `path` says that it is code.
pub(crate) fn has_script_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SCRIPT_EXTENSIONS.iter().any(|known| extension == *known)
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
