//! Reading a package from a folder, as git would see it.

use std::collections::BTreeMap;
use std::path::Path;

use ignore::WalkBuilder;

use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::{RelPath, resolved};
use crate::base::text;
use crate::base::tree::{self, Allowance, File, Tree};
use crate::record;

/// Secrets, litter, and the dependencies and state of the folder as a project.
fn is_never_packed(name: &str) -> bool {
    let is_secret = name == ".env"
        || name.starts_with(".env.")
            && ![".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
    is_secret
        || tree::is_metadata(name)
        || matches!(
            name,
            ".git"
                | ".DS_Store"
                | "node_modules"
                | "__pycache__"
                | "skillpm.lock"
                | "settings.local.json"
                | ".skillpm-lock"
        )
}

/// The files below `root`, less what the repository ignores and what skillpm installed there.
///
/// Only committed ignore files count, and text gets LF endings, so that every checkout reads alike.
pub(crate) fn read(root: &Path) -> Result<Tree> {
    let root = resolved(root);
    let repository = root.ancestors().find(|folder| folder.join(".git").exists());
    // A home folder kept in git is no reason to let a package read all of it.
    let boundary = repository.filter(|folder| !folder.join(".ssh").exists()).unwrap_or(&root).to_owned();
    let walk = |parents| {
        let mut walk = WalkBuilder::new(&root);
        walk.standard_filters(false)
            .git_ignore(true)
            .parents(parents)
            .require_git(parents)
            .follow_links(true)
            .sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| {
            let is_installed = entry.depth() > 0
                && entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.path().join(record::FILE).exists();
            !is_never_packed(&entry.file_name().to_string_lossy()) && !is_installed
        });
        walk.build()
    };
    // The ignore files above the folder apply, unless they ignore all of it: it was asked for by name.
    let inherits = repository.is_some() && walk(true).flatten().any(|entry| entry.path().is_file());

    let mut files = BTreeMap::new();
    let mut allowance = Allowance::default();
    for entry in walk(inherits) {
        let entry = entry
            .map_err(|error| Error::new(error.to_string()).or_hint("mend or remove that link or file"))?;
        let path = RelPath::between(&root, entry.path())?;
        if entry.path_is_symlink() {
            let target = resolved(entry.path());
            let is_private =
                |inside: &Path| inside.iter().any(|part| is_never_packed(&part.to_string_lossy()));
            if target.strip_prefix(&boundary).map_or(true, is_private) {
                bail!(
                    "`{path}` is a link to something outside the package's repository";
                    "replace the link with a copy"
                );
            }
        }
        let metadata = fs_err::metadata(entry.path())?;
        if metadata.is_file() {
            allowance.spend(&path, metadata.len())?;
            let bytes = fs_err::read(entry.path())?;
            let bytes =
                if std::str::from_utf8(&bytes).is_ok() { text::lf_bytes(&bytes).into_owned() } else { bytes };
            if !(path.as_str().starts_with('.') && record::is_marked(&bytes)) {
                files.insert(
                    path,
                    File {
                        bytes: bytes.into(),
                        executable: tree::executable_bit(&metadata).unwrap_or_default(),
                    },
                );
            }
        }
    }
    Tree::checked(files)
}
