//! The files of a package that look like definitions and are not loaded. None is left out in silence.

use std::collections::BTreeSet;

use super::layout::{self, Layout, is_boilerplate, is_skill_file, top_folder};
use super::plugin::Plugin;
use super::skill_files;
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::base::tree::Tree;
use crate::formats::definition::Kind;

/// Adds to `layout` what a client must not get of the files that it lacks, and a warning that names them.
pub(super) fn account_for(tree: &Tree, plugin: Option<&Plugin>, layout: &mut Layout) {
    let skills = layout
        .found
        .iter()
        .filter(|found| found.kind == Kind::Skill);
    let skill_folders: BTreeSet<_> = skills.map(|skill| skill.path.parent()).collect();
    let has_root_skill = skill_folders.contains(&RelPath::default());
    if !has_root_skill {
        unselect_in_default_folders(tree, plugin.is_some_and(Plugin::selects_skills), layout);
    }

    let mut others = skill_files::all(tree, &RelPath::default());
    if plugin.is_some() {
        // What is outside its skills may be another plugin's, and a manifest has said that it is not its own.
        others.retain(|path| skill_files::is_inside(path, &skill_folders));
    } else if has_root_skill {
        let has_header =
            |path: &&RelPath| layout::read(tree, path).is_ok_and(|it| it.has_frontmatter());
        others.extend(agent_and_command_files(tree).into_iter().filter(has_header));
    } else {
        name_loaded_material(tree, layout);
    }
    name_unloaded(others, layout);
}

fn agent_and_command_files(tree: &Tree) -> Vec<&RelPath> {
    ["agents", "commands"]
        .map(|name| layout::markdown(tree, &top_folder(tree, name)))
        .concat()
}

/// Keeps from clients whatever else lies where they look by default.
fn unselect_in_default_folders(tree: &Tree, entry_selects_skills: bool, layout: &mut Layout) {
    let mut files = skill_files::below(tree, &top_folder(tree, "skills"));
    files.extend(tree.find("SKILL.md").map(|(path, _)| path));
    files.extend(agent_and_command_files(tree));

    let taken: BTreeSet<_> = layout
        .found
        .iter()
        .map(|found| found.path.clone())
        .collect();
    for path in files {
        if taken.contains(path) || layout.unselected.contains(path) {
            continue;
        }
        if entry_selects_skills && is_skill_file(path) && !path.parent().is_root() {
            layout
                .unselected
                .extend(tree.within(&path.parent()).map(|(path, _)| path.clone()));
            continue;
        }
        if !is_boilerplate(path) && !layout.mapped_sources.contains(path) {
            layout.warn(format!(
                "`{path}` is not loaded, because the package's layout does not select it"
            ));
        }
        layout.unselected.push(path.clone());
    }
}

/// Names those of `files` that are neither loaded nor named already.
fn name_unloaded(mut files: Vec<&RelPath>, layout: &mut Layout) {
    let loaded = layout
        .found
        .iter()
        .map(|found| &found.path)
        .chain(&layout.mapped_sources);
    let known: BTreeSet<_> = loaded.chain(&layout.unselected).collect();
    files.retain(|path| !known.contains(path));

    if !files.is_empty() {
        layout.warn(format!(
            "not loaded, but kept as examples or supporting files: {}",
            quoted(files)
        ));
    }
}

/// Names the skills that a search of the whole package has found where examples and fixtures are kept.
fn name_loaded_material(tree: &Tree, layout: &mut Layout) {
    let usual = top_folder(tree, "skills");
    let mut paths = Vec::new();
    for found in &layout.found {
        let is_stray = found.kind == Kind::Skill && found.path.below(&usual).is_none();
        if is_stray && skill_files::is_material(&found.path, &found.document) {
            paths.push(&found.path);
        }
    }

    if !paths.is_empty() {
        layout.warn(format!(
            "loaded as skills, though they may be only examples: {}",
            quoted(paths)
        ));
    }
}
