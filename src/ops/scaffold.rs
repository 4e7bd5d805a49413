//! `new`: a package that works as it is, for its author to change.

use std::path::Path;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::text::{fill, lf};
use crate::base::tree::{File, Tree};
use crate::sys::fs::{self, canonicalize_lenient};

const FILES: [(&str, &str); 5] = [
    ("skillpm.toml", include_str!("templates/manifest.toml")),
    (
        ".claude-plugin/plugin.json",
        include_str!("templates/plugin.json"),
    ),
    ("skills/{name}/SKILL.md", include_str!("templates/skill.md")),
    (
        "agents/{name}-worker.md",
        include_str!("templates/agent.md"),
    ),
    ("README.md", include_str!("templates/readme.md")),
];

/// Makes a package named after `folder`, and returns its name and files.
pub(crate) fn new(folder: &Path) -> Result<(PackageName, Vec<RelPath>)> {
    let name = PackageName::new(
        &canonicalize_lenient(folder)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy(),
    )?;
    let filled = |template: &str| fill(&lf(template), &[("name", name.as_str())]);
    let tree: Tree = FILES
        .into_iter()
        .map(|(path, text)| {
            (
                RelPath::trusted(filled(path)),
                File::plain(filled(text) + "\n"),
            )
        })
        .collect();
    if let Some(taken) = tree
        .paths()
        .map(|path| path.under(folder))
        .find(|path| path.exists() || path.is_symlink())
    {
        bail!(Code::Todo, "`{}` already exists", taken.display(); "choose another name, or move that file");
    }
    fs::write_tree(&tree, folder)?;
    Ok((name, tree.paths().cloned().collect()))
}
