//! The files of a package that would act on the project around it, once they lie inside that project.

use std::collections::BTreeSet;

use ignore::gitignore::GitignoreBuilder;

use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::definition::Definition;
use crate::formats::package::Package;

/// Claude Code sends a file of one of these names to the model, once it reads any file beside or below it.
const INSTRUCTION_FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

const ATTRIBUTES: &str = "\
# Written by skillpm, so that a clone has these very bytes.
* -text -filter -ident -working-tree-encoding
";

/// Removes the author's instructions to their own agents, unless a skill has one as its material.
pub(super) fn remove_instructions(package: &Package, tree: &mut Tree) {
    let instructions: Vec<_> = tree
        .paths()
        .filter(|path| is_instructions(path))
        .cloned()
        .collect();
    for path in instructions {
        if !package
            .definitions
            .iter()
            .any(|definition| needs(definition, &path))
        {
            tree.remove(&path);
        }
    }
}

fn is_instructions(path: &RelPath) -> bool {
    INSTRUCTION_FILES.contains(&path.file_name()) || format!("/{path}").contains("/.claude/rules/")
}

/// Whether `definition` is the file at `path`, or refers to it.
fn needs(definition: &Definition, path: &RelPath) -> bool {
    let Some(own) = definition.path() else {
        return false;
    };
    if own == path {
        return true;
    }
    let text = definition.document.text();
    if text.contains(&format!("${{CLAUDE_PLUGIN_ROOT}}/{path}")) {
        return true;
    }
    match path.below(&own.parent()) {
        // Many skills speak of CLAUDE.md and mean the project's. Only a path means their own.
        Some(beside)
            if beside.as_str().starts_with("CLAUDE.")
                || beside.as_str().starts_with(".claude/") =>
        {
            text.contains(&format!("]({beside})")) || text.contains(&format!("}}/{beside}"))
        }
        Some(beside) => text.contains(beside.as_str()),
        None => false,
    }
}

/// Makes git keep `tree` as it is: upstream's own git files would drop or convert parts of it, and so
/// would the project's attributes. `package` is the one that its files come from, if any.
pub(super) fn protect_from_git(package: Option<&Package>, tree: &mut Tree) {
    let mut unwanted = BTreeSet::new();
    for (path, file) in tree.iter() {
        let goes = match path.file_name() {
            ".gitattributes" => true,
            ".gitignore" => path.parent().is_root() || hides_a_file(&path.parent(), file, tree),
            _ => false,
        };
        if goes {
            unwanted.insert(path.clone());
        }
    }
    for path in &unwanted {
        tree.remove(path);
    }
    // git converts a live folder in each checkout, so its copy must be converted alike.
    if !package.is_some_and(Package::is_live) {
        tree.insert(RelPath::trusted(".gitattributes"), File::plain(ATTRIBUTES));
    }
}

/// Whether the `.gitignore` in `folder` matches any file of `tree`.
fn hides_a_file(folder: &RelPath, gitignore: &File, tree: &Tree) -> bool {
    let mut rules = GitignoreBuilder::new("");
    for line in String::from_utf8_lossy(&gitignore.bytes)
        .trim_start_matches('\u{feff}')
        .lines()
    {
        // git passes over a line that is no pattern too.
        drop(rules.add_line(None, line));
    }
    let Ok(rules) = rules.build() else {
        return true;
    };
    let mut paths = tree
        .within(folder)
        .filter_map(|(path, _)| path.below(folder));
    paths.any(|path| {
        rules
            .matched_path_or_any_parents(path.as_str(), false)
            .is_ignore()
    })
}
