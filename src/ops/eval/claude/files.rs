//! The files that give Claude Code one side of an eval, in a workspace that is not the project.

use std::path::Path;

use crate::base::diagnostic::Result;
use crate::base::name::{LINK_PLUGIN, Scope};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::claude_md::{self, Instructions};
use crate::formats::definition::Home;
use crate::formats::manifest::Host;
use crate::host;
use crate::ops::eval::cases;
use crate::ops::eval::side::Side;
use crate::ops::load::{self, LinkRequest};
use crate::project::client::ClientSettings;
use crate::project::trust;
use crate::source::folder;
use crate::sys::fs;

/// The project's files that the client reads as they are.
const COPIED: [&str; 5] = [
    ".mcp.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/CLAUDE.md",
    "CLAUDE.local.md",
];

/// Fails unless every capability of `side` is approved, since the client would leave out none.
pub(in crate::ops::eval) fn require_all_approved(side: &Side) -> Result<()> {
    let project = &side.project;
    let mut subjects = trust::subjects(project, &side.linked, &ClientSettings::read(project)?);
    subjects.retain(|subject| !subject.is_approved(&project.settings));
    if subjects.is_empty() {
        return Ok(());
    }
    Err(trust::not_approved(project, &subjects).into())
}

/// Returns what `side` installs for the client, with its own definitions and settings, and no case.
///
/// skillpm's hook is left out, since it would find no project there. The files have the bindings.
pub(in crate::ops::eval) fn files_of(side: &Side) -> Result<Tree> {
    let project = &side.project;
    let mut layer = side.linked.layer(Scope::Project).clone();
    layer.manifest.project.hosts = [Host::Claude].into();
    layer.manifest.project.enforce_flows = false;
    let linked = load::link_one_scope(project, layer, &LinkRequest::default())?;
    let output = host::render(&linked, Scope::Project);

    let mut tree = Tree::default();
    for ((area, name), files) in &output.folders {
        if name != LINK_PLUGIN {
            let directory = RelPath::between(&project.root, &project.area(*area).join(name))?;
            add_directory(&mut tree, &directory, files);
        }
    }
    for ((area, name), text) in &output.files {
        let path = RelPath::between(&project.root, &project.area(*area).join(name))?;
        tree.insert(path, File::plain(text));
    }

    for own in linked.own_definitions(Scope::Project) {
        if let Some(directory) = cases::directory_of(own) {
            let files = folder::read(&directory)?.tree;
            add_directory(
                &mut tree,
                &RelPath::between(&project.root, &directory)?,
                &files,
            );
        } else if let Home::File(path) = &own.home {
            add_file(&mut tree, side, path)?;
        }
    }
    for name in COPIED {
        add_file(&mut tree, side, &project.root.join(name))?;
    }

    // The block on disk tells of the project's overrides, which this side may not have.
    let path = project.files.file(&project.instructions_path())?;
    let text = fs::read_text(&path)?.unwrap_or_default();
    let mut instructions = Instructions::parse(&text, &claude_md::FILE)?;
    instructions.block = output.block;
    if let Some(text) = instructions.render().filter(|text| !text.is_empty()) {
        tree.insert(RelPath::trusted(claude_md::FILE), File::plain(text));
    }
    Ok(tree)
}

fn add_directory(tree: &mut Tree, directory: &RelPath, files: &Tree) {
    for (path, file) in cases::without_cases(files).iter() {
        tree.insert(directory.join(path), file.clone());
    }
}

fn add_file(tree: &mut Tree, side: &Side, path: &Path) -> Result<()> {
    let project = &side.project;
    if let Some(bytes) = fs::read_bytes(&project.files.file(path)?)? {
        tree.insert(RelPath::between(&project.root, path)?, File::plain(bytes));
    }
    Ok(())
}
