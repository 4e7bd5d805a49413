//! Which files of a package a definition uses, and which of them a skill hands to subagents.
//!
//! No package declares either, so both go by the names that authors give their files.

use super::Package;
use crate::base::path::RelPath;
use crate::formats::definition::{Definition, Kind};

/// The directories in which a skill keeps one prompt for each role.
const PROMPT_DIRECTORIES: [&str; 4] = ["agents", "subagents", "personas", "reviewers"];

/// How the name of a prompt ends, before `.md` and any `-template`.
const PROMPT_ENDINGS: [&str; 5] = ["prompt", "reviewer", "persona", "agent", "subagent"];

/// Words by which a text shows that it is about delegating, in lower case.
const DELEGATION_WORDS: [&str; 5] = [
    "subagent",
    "sub-agent",
    "task tool",
    "agent tool",
    "サブエージェント",
];

/// Whether the file at `path`, in the package of `definition`, is part of what it says or does.
///
/// That is its own file, one in a skill's directory, or one that it names with its directory.
pub(crate) fn is_used_by(definition: &Definition, path: &RelPath) -> bool {
    let Some(own) = definition.path() else {
        return false;
    };
    let spelled = format!("{}/{}", path.parent().file_name(), path.file_name());
    own == path
        || (definition.kind == Kind::Skill && path.below(&own.parent()).is_some())
        || definition.document.body().contains(&spelled)
}

/// Returns the files in the directory of `skill` that seem to be prompts for its subagents.
pub(crate) fn prompt_files<'a>(package: &'a Package, skill: &Definition) -> Vec<&'a RelPath> {
    let Some(directory) = skill.path().map(RelPath::parent) else {
        return Vec::new();
    };

    let mut delegates = false;
    let mut prompts = Vec::new();
    for (path, file) in package.tree.within(&directory) {
        if path.markdown_stem().is_none() {
            continue;
        }
        delegates = delegates || speaks_of_delegating(&file.bytes);
        let mut definitions = package.definitions.iter();
        if path
            .below(&directory)
            .is_some_and(|inside| is_named_like_a_prompt(&inside))
            && !definitions.any(|definition| definition.path() == Some(path))
        {
            prompts.push(path);
        }
    }
    if delegates { prompts } else { Vec::new() }
}

fn speaks_of_delegating(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).to_lowercase();
    DELEGATION_WORDS.iter().any(|word| text.contains(word))
}

fn is_named_like_a_prompt(path: &RelPath) -> bool {
    let directory = path.parent().file_name().to_lowercase();
    let stem = path.markdown_stem().unwrap_or_default().to_lowercase();
    let last_word = stem.rsplit(['-', '_']).find(|word| *word != "template");

    stem != "readme"
        && (PROMPT_DIRECTORIES.contains(&directory.as_str())
            || last_word.is_some_and(|word| PROMPT_ENDINGS.contains(&word)))
}
