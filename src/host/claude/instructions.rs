//! A package author's instructions to their own agents, which must not reach the project's.

use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::definition::Definition;
use crate::formats::package::Package;
use crate::host::rewrite::PLUGIN_ROOT;

/// Claude Code sends such a file to the model once it reads any file beside or below it.
const INSTRUCTION_FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

/// Removes the instruction files from `tree`, except those that a definition of `package` needs.
pub(super) fn remove_instructions(package: &Package, tree: &mut Tree) {
    let instructions: Vec<_> = tree
        .paths()
        .filter(|path| is_instructions(path))
        .cloned()
        .collect();
    for path in instructions {
        let mut definitions = package.definitions.iter();
        if !definitions.any(|definition| needs(definition, &path)) {
            tree.remove(&path);
        }
    }
}

fn is_instructions(path: &RelPath) -> bool {
    INSTRUCTION_FILES.contains(&path.file_name()) || format!("/{path}").contains("/.claude/rules/")
}

/// Whether `definition` is the file at `path`, or refers to it.
fn needs(definition: &Definition, path: &RelPath) -> bool {
    let Some(own_path) = definition.path() else {
        return false;
    };
    let text = definition.document.text();
    if own_path == path || text.contains(&format!("{PLUGIN_ROOT}/{path}")) {
        return true;
    }

    let Some(relative) = path.below(&own_path.parent()) else {
        return false;
    };
    let relative = relative.as_str();
    if relative.starts_with("CLAUDE.") || relative.starts_with(".claude/") {
        // Many skills speak of CLAUDE.md and mean the project's. Only a link to it, or a path
        // after a variable, means their own.
        text.contains(&format!("]({relative})")) || text.contains(&format!("}}/{relative}"))
    } else {
        text.contains(relative)
    }
}
