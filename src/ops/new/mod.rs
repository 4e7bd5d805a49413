//! `new`: a package that works as it is, for its author to change.

use std::path::Path;

use serde::Serialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::text::{fill, lf};
use crate::base::tree::{File, Tree};
use crate::sys::fs::{self, canonicalize_lenient};

/// The path and the text of each file. In both, `{name}` stands for the package's name.
const TEMPLATES: [(&str, &str); 6] = [
    ("skillpm.toml", include_str!("templates/manifest.toml")),
    (
        ".claude-plugin/plugin.json",
        include_str!("templates/plugin.json"),
    ),
    (
        ".claude-plugin/marketplace.json",
        include_str!("templates/marketplace.json"),
    ),
    ("skills/{name}/SKILL.md", include_str!("templates/skill.md")),
    (
        "agents/{name}-worker.md",
        include_str!("templates/agent.md"),
    ),
    ("README.md", include_str!("templates/readme.md")),
];

/// A package that was just made. It is the JSON of `new`.
#[derive(Serialize)]
pub(crate) struct NewPackage {
    pub(crate) name: PackageName,
    pub(crate) files: Vec<RelPath>,
}

/// Makes a package in `directory`, and names it after that. It replaces no file.
pub(crate) fn new(directory: &Path) -> Result<NewPackage> {
    let real_directory = canonicalize_lenient(directory);
    let directory_name = real_directory.file_name().unwrap_or_default();
    let name = PackageName::new(&directory_name.to_string_lossy())?;

    let tree: Tree = TEMPLATES
        .into_iter()
        .map(|(path, text)| render(path, text, &name))
        .collect();
    for path in tree.paths() {
        let path = path.under(directory);
        if path.exists() || path.is_symlink() {
            bail!(
                Code::AlreadyExists,
                "`{}` already exists", path.display();
                "choose another name, or move that file"
            );
        }
    }

    fs::write_tree(&tree, directory)?;
    let files = tree.paths().cloned().collect();
    Ok(NewPackage { name, files })
}

fn render(path: &str, text: &str, name: &PackageName) -> (RelPath, File) {
    let values = [("name", name.as_str())];
    let text = fill(&lf(text), &values) + "\n";
    (RelPath::trusted(fill(path, &values)), File::plain(text))
}
