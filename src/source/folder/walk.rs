//! Walking a package's directory, with each link replaced by a copy of what it leads to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fs_err::DirEntry;

use super::ignores::{CommittedRules, PathKind, PersonalRules};
use super::{links, never_packed};
use crate::base::diagnostic::Result;
use crate::base::path::{self, RelPath};
use crate::base::tree::{Allowance, File, LinkSteps, Tree};
use crate::formats::install_record;
use crate::source::flaws::{Extracted, Omission, Omissions};
use crate::sys::fs;

/// One reading of a package's directory.
pub(super) struct FolderWalk<'a> {
    root: &'a Path,
    /// The directory that links may lead into.
    boundary: &'a Path,
    committed: CommittedRules,
    personal: Option<PersonalRules<'a>>,
    files: BTreeMap<RelPath, File>,
    omissions: Omissions,
    /// The links that are being followed, outermost first.
    open_links: Vec<PathBuf>,
    allowance: Allowance,
    steps: LinkSteps,
}

impl<'a> FolderWalk<'a> {
    /// Prepares to read `root`. `top` is the highest directory whose `.gitignore` counts.
    pub(super) fn new(root: &'a Path, top: &Path, personal: Option<PersonalRules<'a>>) -> Self {
        let boundary = links::boundary(root);
        Self {
            root,
            boundary,
            committed: CommittedRules::new(top, boundary),
            personal,
            files: BTreeMap::new(),
            omissions: Omissions::default(),
            open_links: Vec::new(),
            allowance: Allowance::default(),
            steps: LinkSteps::default(),
        }
    }

    /// Reads the package.
    pub(super) fn run(mut self) -> Result<Extracted> {
        self.add_dir(self.root, &RelPath::default())?;
        Ok(Extracted {
            tree: Tree::checked(self.files)?,
            warnings: self.omissions.warnings(),
        })
    }

    /// Adds what is in `dir`, which has no link on its way, under the package's `destination`.
    fn add_dir(&mut self, dir: &Path, destination: &RelPath) -> Result<()> {
        let mut entries = fs_err::read_dir(dir)?.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(DirEntry::file_name);
        if let Some(link) = self.open_links.first() {
            let shown = link.strip_prefix(self.root).unwrap_or(link);
            self.steps.spend(&shown.display(), entries.len())?;
        }

        for entry in entries {
            self.add_entry(&entry, destination)?;
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: &DirEntry, destination: &RelPath) -> Result<()> {
        let source = entry.path();
        let name = entry.file_name();
        let is_link = entry.file_type()?.is_symlink();
        if self.is_ignored(&source, &destination.under(self.root).join(&name)) {
            return Ok(());
        }

        let unchecked = destination.join(&RelPath::trusted(name.to_string_lossy()));
        let flaw = match name.to_str() {
            Some(name) => path::flaw(name),
            None => Some("its name is not UTF-8"),
        };
        if let Some(flaw) = flaw {
            self.omissions
                .add(unchecked.as_str(), Omission::Name { flaw });
            return Ok(());
        }

        let path = RelPath::new(unchecked.as_str())?;
        if is_link {
            self.add_link(&source, path)
        } else {
            self.add(&source, path)
        }
    }

    /// Returns whether the entry at `source` is left out without a warning.
    ///
    /// Inside a linked directory, `apparent` is the way to it through the link.
    fn is_ignored(&mut self, source: &Path, apparent: &Path) -> bool {
        let kind = PathKind::of(source);
        let is_installed = kind == PathKind::Dir && source.join(install_record::FILE).exists();
        never_packed::is_never_packed(&fs::file_name(source))
            || is_installed
            || self.committed.verdict(apparent, kind).is_ignore()
            || self.is_ignored_by_user(source, kind)
    }

    fn is_ignored_by_user(&mut self, source: &Path, kind: PathKind) -> bool {
        match &mut self.personal {
            Some(personal) => personal.ignores(source, kind, &mut self.committed),
            None => false,
        }
    }

    fn add_link(&mut self, link: &Path, path: RelPath) -> Result<()> {
        let steps = links::target_of(link).split('/').count();
        self.steps.spend(&path, steps)?;

        self.open_links.push(link.to_owned());
        match self.follow(link) {
            Ok(real) => self.add(&real, path)?,
            Err(reason) => self.omissions.add(path.as_str(), reason),
        }
        self.open_links.pop();
        Ok(())
    }

    /// Returns where `link`, the innermost open one, leads, if it is to be followed.
    fn follow(&mut self, link: &Path) -> Result<PathBuf, Omission> {
        let real = links::follow(link, self.boundary)?;
        if self.open_links.iter().any(|open| open.starts_with(&real)) {
            return Err(Omission::Loop);
        }
        if self.is_ignored_by_user(&real, PathKind::of(&real)) {
            return Err(Omission::Private {
                target: links::target_of(link),
            });
        }
        Ok(real)
    }

    /// Adds the file or directory at `source` under the package's `path`.
    fn add(&mut self, source: &Path, path: RelPath) -> Result<()> {
        let metadata = fs_err::metadata(source)?;
        if metadata.is_dir() {
            return self.add_dir(source, &path);
        }
        if !metadata.is_file() {
            self.omissions.add(path.as_str(), Omission::Special);
            return Ok(());
        }

        self.allowance.spend(&path, metadata.len())?;
        let bytes = fs_err::read(source)?;
        // An author who uses skillpm in this directory has its generated agents in `.claude`.
        let is_generated = path.as_str().starts_with('.') && install_record::is_marked(&bytes);
        if !is_generated {
            let file = File {
                bytes: bytes.into(),
                executable: fs::executable_bit(&metadata).unwrap_or_default(),
            };
            self.files.insert(path, file);
        }
        Ok(())
    }
}
