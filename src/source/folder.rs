//! Reading a package from a folder: the author's bytes, less what git ignores.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::flaws::{Extracted, Omissions, Reason};
use super::ignores::{CommittedRules, PersonalRules};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::{self, RelPath};
use crate::base::tree::{self, Allowance, File, LinkSteps, Tree};
use crate::formats::install_record;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::git;
use crate::sys::settings::Settings;

/// Secrets, litter, and the dependencies and state of the folder as a project.
fn is_never_packed(name: &str) -> bool {
    let is_secret = name == ".env"
        || name.starts_with(".env.")
            && ![".example", ".sample", ".template"]
                .iter()
                .any(|end| name.ends_with(end));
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

/// The files below `root`, less what its `.gitignore` files ignore and what skillpm installed there.
pub(crate) fn read(root: &Path) -> Result<Extracted> {
    walk(&canonicalize_lenient(root), None)
}

/// Like [`read`], less what this user's own git ignores as well.
pub(crate) fn read_to_publish(root: &Path, settings: &Settings) -> Result<Extracted> {
    let extracted = walk(&canonicalize_lenient(root), Some(settings))?;
    if extracted.tree.is_empty() && !read(root)?.tree.is_empty() {
        bail!(Code::Todo,
            "git ignores every file in `{}`", root.display();
            "see by which rule with `git check-ignore -v FILE`, or track the files with `git add -f`"
        );
    }
    Ok(extracted)
}

/// The content of the file at `path` below `root`. `None` if there is none, or only a stray link.
pub(super) fn read_file(root: &Path, path: &RelPath) -> Result<Option<Vec<u8>>> {
    let root = canonicalize_lenient(root);
    match follow(&path.under(&root), boundary(&root)) {
        Ok(real) if real.is_file() => {
            Allowance::default().spend(path, fs_err::metadata(&real)?.len())?;
            Ok(Some(fs_err::read(real)?))
        }
        Ok(_) | Err(_) => Ok(None),
    }
}

/// With `publisher`, that user's personal rules apply too.
fn walk(root: &Path, publisher: Option<&Settings>) -> Result<Extracted> {
    let top = git::working_tree(root).unwrap_or(root);
    let extracted = Walk::new(root, top, publisher).finish()?;
    // The ignore files above the folder apply, unless they ignore all of it: it was asked for by name.
    if extracted.tree.is_empty() && top != root {
        return Walk::new(root, root, publisher).finish();
    }
    Ok(extracted)
}

/// The folder that the links of the package in `root` may lead into.
fn boundary(root: &Path) -> &Path {
    // A home folder kept in git is no reason to let a package read all of it.
    git::working_tree(root)
        .filter(|folder| !folder.join(".ssh").exists())
        .unwrap_or(root)
}

/// Where `link` leads, if a package may have what is there.
fn follow(link: &Path, boundary: &Path) -> Result<PathBuf, Reason> {
    let real = match dunce::canonicalize(link) {
        Ok(real) => real,
        Err(error) => {
            return Err(match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Reason::Dangling(target_of(link)),
                ErrorKind::PermissionDenied => Reason::Private(target_of(link)),
                _ => Reason::Loop,
            });
        }
    };
    let Ok(inside) = real.strip_prefix(boundary) else {
        return Err(Reason::Outside(target_of(link)));
    };
    if inside
        .iter()
        .any(|part| is_never_packed(&part.to_string_lossy()))
        && real != link
    {
        return Err(Reason::Private(target_of(link)));
    }
    Ok(real)
}

fn target_of(link: &Path) -> String {
    std::fs::read_link(link)
        .unwrap_or_default()
        .display()
        .to_string()
}

/// One reading of a package's folder.
struct Walk<'a> {
    root: &'a Path,
    boundary: &'a Path,
    committed: CommittedRules,
    personal: Option<PersonalRules<'a>>,
    files: BTreeMap<RelPath, File>,
    omissions: Omissions,
    /// The links to folders that are being followed, outermost first.
    open_links: Vec<PathBuf>,
    allowance: Allowance,
    steps: LinkSteps,
}

impl<'a> Walk<'a> {
    /// `top` is the highest folder whose `.gitignore` counts.
    fn new(root: &'a Path, top: &Path, publisher: Option<&'a Settings>) -> Self {
        let boundary = boundary(root);
        Self {
            root,
            boundary,
            committed: CommittedRules::new(top, boundary),
            personal: publisher.map(|settings| PersonalRules::new(root, settings)),
            files: BTreeMap::new(),
            omissions: Omissions::default(),
            open_links: Vec::new(),
            allowance: Allowance::default(),
            steps: LinkSteps::default(),
        }
    }

    fn finish(mut self) -> Result<Extracted> {
        self.add_folder(self.root, &RelPath::default())?;
        Ok(Extracted {
            tree: Tree::checked(self.files)?,
            warnings: self.omissions.warnings(),
        })
    }

    /// Adds what is in `folder`, as if that folder were at `at`. No link is on the way to `folder`.
    fn add_folder(&mut self, folder: &Path, at: &RelPath) -> Result<()> {
        let mut entries = fs_err::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(fs_err::DirEntry::file_name);
        if let Some(link) = self.open_links.first() {
            self.steps.spend(
                &link.strip_prefix(self.root).unwrap_or(link).display(),
                entries.len(),
            )?;
        }

        for entry in entries {
            let source = entry.path();
            let name = entry.file_name();
            let is_link = entry.file_type()?.is_symlink();
            if self.is_unwanted(&source, &at.under(self.root).join(&name)) {
                continue;
            }

            let shown = at
                .join(&RelPath::trusted(name.to_string_lossy()))
                .to_string();
            match name
                .to_str()
                .map_or(Some("its name is not UTF-8"), path::flaw)
            {
                Some(flaw) => self.omissions.add(&shown, Reason::Name(flaw)),
                None if is_link => self.add_link(&source, RelPath::new(&shown)?)?,
                None => self.add(&source, RelPath::new(&shown)?)?,
            }
        }
        Ok(())
    }

    /// Whether the entry at `source`, which the package would have at `place`, is left out with no word.
    fn is_unwanted(&mut self, source: &Path, place: &Path) -> bool {
        let is_folder = source.is_dir();
        is_never_packed(&source.file_name().unwrap_or_default().to_string_lossy())
            || (is_folder && source.join(install_record::FILE).exists())
            || self.committed.verdict(place, is_folder).is_ignore()
            || self.is_kept_private(source, is_folder)
    }

    fn is_kept_private(&mut self, source: &Path, is_folder: bool) -> bool {
        self.personal
            .as_mut()
            .is_some_and(|personal| personal.ignore(source, is_folder, &mut self.committed))
    }

    fn add_link(&mut self, link: &Path, path: RelPath) -> Result<()> {
        self.steps
            .spend(&path, target_of(link).split('/').count())?;
        self.open_links.push(link.to_owned());
        match self.destination(link) {
            Ok(real) => self.add(&real, path)?,
            Err(reason) => self.omissions.add(path.as_str(), reason),
        }
        self.open_links.pop();
        Ok(())
    }

    /// Where the innermost open link leads, if it is to be followed.
    fn destination(&mut self, link: &Path) -> Result<PathBuf, Reason> {
        let real = follow(link, self.boundary)?;
        if self.open_links.iter().any(|open| open.starts_with(&real)) {
            return Err(Reason::Loop);
        }
        if self.is_kept_private(&real, real.is_dir()) {
            return Err(Reason::Private(target_of(link)));
        }
        Ok(real)
    }

    /// Adds the file or folder at `source` under the package's `path`.
    fn add(&mut self, source: &Path, path: RelPath) -> Result<()> {
        let metadata = fs_err::metadata(source)?;
        if metadata.is_dir() {
            return self.add_folder(source, &path);
        }
        if !metadata.is_file() {
            self.omissions.add(path.as_str(), Reason::Special);
            return Ok(());
        }

        self.allowance.spend(&path, metadata.len())?;
        let bytes = fs_err::read(source)?;
        let is_generated = path.as_str().starts_with('.') && install_record::is_marked(&bytes);
        if !is_generated {
            let executable = fs::executable_bit(&metadata).unwrap_or_default();
            self.files.insert(
                path,
                File {
                    bytes: bytes.into(),
                    executable,
                },
            );
        }
        Ok(())
    }
}
