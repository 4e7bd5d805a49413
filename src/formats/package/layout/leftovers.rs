//! The files of a package that look like definitions and are not loaded. Each gets a warning.

use std::collections::BTreeSet;

use super::files::{self, is_boilerplate, is_skill_file, top_directory};
use super::findings::PackageLayout;
use super::skill_files;
use crate::base::code::Code;
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::base::tree::Tree;
use crate::formats::definition::Kind;
use crate::formats::package::plugin::Plugin;

/// Warns of the files that the search passed over, and unselects those that a client would load.
pub(super) fn account_for(tree: &Tree, plugin: Option<&Plugin>, layout: &mut PackageLayout) {
    let skill_directories: BTreeSet<_> = layout
        .found
        .iter()
        .filter(|found| found.kind == Kind::Skill)
        .map(|skill| skill.path.parent())
        .collect();
    let has_root_skill = skill_directories.contains(&RelPath::default());
    if !has_root_skill {
        unselect_in_default_directories(tree, plugin, layout);
    }

    let mut candidates = skill_files::all(tree, &RelPath::default());
    if plugin.is_some() {
        // A file outside its skills may be another plugin's. The manifest has said that it is not this one's.
        candidates.retain(|path| skill_files::is_inside(path, &skill_directories));
    } else if has_root_skill {
        for path in agent_and_command_files(tree) {
            if files::read(tree, path).is_ok_and(|document| document.has_frontmatter()) {
                candidates.push(path);
            }
        }
    } else {
        warn_of_loaded_examples(tree, layout);
    }
    warn_of_unloaded(candidates, layout);
}

fn agent_and_command_files(tree: &Tree) -> Vec<&RelPath> {
    let mut paths = files::markdown(tree, &top_directory(tree, "agents"));
    paths.extend(files::markdown(tree, &top_directory(tree, "commands")));
    paths
}

/// Keeps from clients each file that is where they look by default, and that was not loaded.
fn unselect_in_default_directories(
    tree: &Tree,
    plugin: Option<&Plugin>,
    layout: &mut PackageLayout,
) {
    let mut paths = skill_files::below(tree, &top_directory(tree, "skills"));
    paths.extend(tree.find("SKILL.md").map(|(path, _)| path));
    paths.extend(agent_and_command_files(tree));

    let selects_skills = plugin.is_some_and(Plugin::selects_skills);
    let loaded: BTreeSet<_> = layout
        .found
        .iter()
        .map(|found| found.path.clone())
        .collect();
    for path in paths {
        if loaded.contains(path) || layout.unselected.contains(path) {
            continue;
        }

        // The skill is another marketplace entry's, so its whole directory goes, with no warning.
        if selects_skills && is_skill_file(path) && !path.parent().is_root() {
            for (file, _) in tree.within(&path.parent()) {
                layout.unselected.push(file.clone());
            }
            continue;
        }

        if !is_boilerplate(path) && !layout.mapped_sources.contains(path) {
            let problem =
                format!("`{path}` is not loaded, because the package's layout does not select it");
            layout.warn(Code::DefinitionNotLoaded, problem);
        }
        layout.unselected.push(path.clone());
    }
}

/// Warns of those of `paths` that are neither loaded nor unselected.
fn warn_of_unloaded(mut paths: Vec<&RelPath>, layout: &mut PackageLayout) {
    let mut accounted_for: BTreeSet<_> = layout.found.iter().map(|found| &found.path).collect();
    accounted_for.extend(&layout.mapped_sources);
    accounted_for.extend(&layout.unselected);
    paths.retain(|path| !accounted_for.contains(path));

    if !paths.is_empty() {
        let problem = format!(
            "not loaded, but kept as examples or supporting files: {}",
            quoted(paths)
        );
        layout.warn(Code::DefinitionNotLoaded, problem);
    }
}

/// Warns of the skills that a search of the whole package found where examples and fixtures are kept.
fn warn_of_loaded_examples(tree: &Tree, layout: &mut PackageLayout) {
    let usual_directory = top_directory(tree, "skills");
    let mut paths = Vec::new();
    for found in &layout.found {
        let is_elsewhere = found.path.below(&usual_directory).is_none();
        if found.kind == Kind::Skill
            && is_elsewhere
            && skill_files::is_example(&found.path, &found.document)
        {
            paths.push(&found.path);
        }
    }

    if !paths.is_empty() {
        let problem = format!(
            "loaded as skills, though they may be only examples: {}",
            quoted(paths)
        );
        layout.warn(Code::InvalidDefinition, problem);
    }
}
