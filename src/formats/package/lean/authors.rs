//! What the name of a file says about who needs it. A file that is in no list here is installed.

use crate::base::path::RelPath;

/// The directories of tests, at the top of a package or of a skill.
const TEST_DIRECTORIES: [&str; 5] = ["test", "tests", "__tests__", "e2e", "evals"];

/// The directories of documents and measurements, at the top of a package.
const DIRECTORIES: [&str; 3] = ["doc", "docs", "benchmarks"];

/// The documents at the top of a package, by their name up to its first dot.
const DOCUMENTS: [&str; 7] = [
    "readme",
    "changelog",
    "release-notes",
    "contributing",
    "code_of_conduct",
    "security",
    "gemini",
];

/// The settings at the top of a package that are for CI or for another client.
const SETTINGS: [&str; 4] = [
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    ".travis.yml",
    "gemini-extension.json",
];

/// Claude Code sends such a file to the model once it reads any file beside or below it.
const INSTRUCTION_FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

/// Whether only the author needs the file at `path`, which starts at the top of a package.
pub(super) fn is_authors(path: &RelPath) -> bool {
    if let Some((top, _)) = path.as_str().split_once('/') {
        return is_authors_directory(top);
    }
    let name = path.as_str().to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    let is_document = stem == name || path.markdown_stem().is_some();
    SETTINGS.contains(&name.as_str()) || (is_document && DOCUMENTS.contains(&stem))
}

/// Whether only the author needs a directory of this `name`, at the top of a package.
pub(crate) fn is_authors_directory(name: &str) -> bool {
    let name = name.to_lowercase();
    // A hidden directory is for CI, an editor or another client.
    (name.starts_with('.') && name != ".claude-plugin")
        || TEST_DIRECTORIES.contains(&name.as_str())
        || DIRECTORIES.contains(&name.as_str())
}

/// Whether the file at `path`, which starts at the directory of a skill, is one of its tests.
pub(super) fn is_test(path: &RelPath) -> bool {
    let top = path.as_str().split_once('/');
    top.is_some_and(|(name, _)| TEST_DIRECTORIES.contains(&name.to_lowercase().as_str()))
}

/// Whether the file at `path` holds the author's instructions to their own agents.
pub(super) fn is_instructions(path: &RelPath) -> bool {
    INSTRUCTION_FILES.contains(&path.file_name()) || format!("/{path}").contains("/.claude/rules/")
}

/// Whether the file at `path`, which starts at the top of a package, gives the terms of its use.
pub(super) fn is_licence(path: &RelPath) -> bool {
    let lower = path.as_str().to_lowercase();
    let words = ["license", "licence", "copying", "notice"];
    path.parts().count() <= 2 && words.iter().any(|word| lower.contains(word))
}

/// Whether the file at `path` is a README.
pub(super) fn is_readme(path: &RelPath) -> bool {
    path.file_name().eq_ignore_ascii_case("README.md")
}
