//! Comparing one installed folder with its record and with what it should hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::change::{Cause, Dropped, FolderChange};
use super::gate::Gate;
use super::owner::{FolderOwner, Owners, file_name};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::path::RelPath;
use crate::base::tree::{self, File, Tree};
use crate::base::{conflict, format, text};
use crate::formats::install_record::{self, InstallRecord};
use crate::formats::package::layout::is_skill_file;
use crate::formats::package::plugin;
use crate::sys::fs;

/// The change that makes `place` hold `wanted`, or with `None` removes what is ours in it.
pub(super) fn survey(
    place: &Path,
    wanted: Option<&Tree>,
    owners: &Owners,
    gate: &mut Gate,
) -> Result<Option<FolderChange>> {
    let shown = gate.project.show(place);
    if wanted.is_none() && !owners.is_this_scopes(place) {
        return Ok(None);
    }
    let empty = Tree::default();
    match (owners.of_folder(place)?, wanted) {
        (FolderOwner::Skillpm(last), _) => {
            Comparison::new(place, wanted.unwrap_or(&empty), &last, gate).run()
        }
        (FolderOwner::Damaged(problem), _) if !gate.is_forced() => Err(problem.into()),
        // With no file on record, each one that is in the way is backed up.
        (FolderOwner::Damaged(_), _) | (FolderOwner::Remainder, Some(_)) => Comparison::new(
            place,
            wanted.unwrap_or(&empty),
            &InstallRecord::default(),
            gate,
        )
        .run(),
        (FolderOwner::Nobody, Some(tree)) => Ok(Some(whole(place, tree))),
        (FolderOwner::User | FolderOwner::FormerSource, Some(tree)) => {
            let is_due = !is_linked_copy(place, tree) && gate.may_replace_foreign(place);
            Ok(is_due.then(|| whole(place, tree)))
        }
        (FolderOwner::Source, Some(_)) => {
            let overlap = Diagnostic::error(
                Code::Todo,
                format!("`{shown}` holds a package's source, so nothing can be installed there"),
            );
            gate.obstacles.conflicts.push(overlap.hint(
                "move the source out of that folder, as to `plugins/`, and install it from there",
            ));
            Ok(None)
        }
        // skillpm 0.1 could put a record in a source. Only the record is ours.
        (FolderOwner::FormerSource, None) => Ok(Some(FolderChange {
            dropped: Dropped::Only([PathBuf::from(install_record::FILE)].into()),
            ..whole(place, &empty)
        })),
        (
            FolderOwner::Nobody | FolderOwner::Remainder | FolderOwner::Source | FolderOwner::User,
            None,
        ) => Ok(None),
    }
}

/// The change that puts `tree` at `place`, and keeps nothing that is there.
fn whole(place: &Path, tree: &Tree) -> FolderChange {
    FolderChange {
        place: place.to_owned(),
        tree: with_record(tree, &InstallRecord::of(&file_name(place), tree)),
        dropped: Dropped::All,
        no_longer_executable: BTreeSet::new(),
        cause: Cause::Content,
    }
}

fn with_record(tree: &Tree, record: &InstallRecord) -> Tree {
    let mut tree = tree.clone();
    if !tree.is_empty() {
        tree.insert(
            RelPath::trusted(install_record::FILE),
            File::plain(format::to_json(record)),
        );
    }
    tree
}

/// Whether `place` is the user's link to a folder that already holds `tree`.
fn is_linked_copy(place: &Path, tree: &Tree) -> bool {
    let is_there = |(path, file): (&RelPath, &File)| {
        std::fs::read(path.under(place)).is_ok_and(|found| found == *file.bytes)
    };
    place.is_symlink() && tree.iter().all(is_there)
}

/// One walk over a folder, which sorts each file into ours, edited or the user's.
struct Comparison<'a, 'g> {
    place: &'a Path,
    wanted: &'a Tree,
    last: &'a InstallRecord,
    next: InstallRecord,
    gate: &'a mut Gate<'g>,
    /// The most serious reason found so far to write the folder again.
    cause: Option<Cause>,
    seen: BTreeSet<RelPath>,
    dropped: BTreeSet<PathBuf>,
    /// Edited files, which stay in place of the wanted ones.
    kept_edits: Vec<RelPath>,
    users_files: Vec<PathBuf>,
    no_longer_executable: BTreeSet<RelPath>,
}

impl<'a, 'g> Comparison<'a, 'g> {
    fn new(
        place: &'a Path,
        wanted: &'a Tree,
        last: &'a InstallRecord,
        gate: &'a mut Gate<'g>,
    ) -> Self {
        Self {
            next: InstallRecord::of(&file_name(place), wanted).with_unknown_fields_of(last),
            place,
            wanted,
            last,
            gate,
            cause: None,
            seen: BTreeSet::new(),
            dropped: BTreeSet::from([PathBuf::from(install_record::FILE)]),
            kept_edits: Vec::new(),
            users_files: Vec::new(),
            no_longer_executable: BTreeSet::new(),
        }
    }

    fn run(mut self) -> Result<Option<FolderChange>> {
        for entry in WalkDir::new(self.place).min_depth(1).sort_by_file_name() {
            self.visit(&entry.map_err(|error| Error::new(Code::Todo, error.to_string()))?)?;
        }
        let absent: Vec<_> = self
            .wanted
            .paths()
            .filter(|path| !self.seen.contains(*path))
            .collect();
        for path in absent {
            self.needs(self.cause_of(path));
        }
        if *self.last != self.next {
            self.needs(if self.last.is_of_earlier_release() {
                Cause::EarlierRelease
            } else {
                Cause::Form
            });
        }
        if self.wanted.is_empty() || self.last.is_merged() {
            self.needs(Cause::Content);
        }
        let Some(cause) = self.cause else {
            return Ok(None);
        };

        if self.wanted.is_empty() && !self.users_files.is_empty() {
            let kept = text::quoted(self.users_files.iter().map(|path| path.display()));
            let message = format!(
                "`{}` stays, with your files in it: {kept}",
                self.gate.project.show(self.place)
            );
            self.gate
                .obstacles
                .warnings
                .push(Diagnostic::warning(Code::Todo, message));
        }
        let mut tree = with_record(self.wanted, &self.next);
        for path in &self.kept_edits {
            tree.remove(path);
        }
        Ok(Some(FolderChange {
            place: self.place.to_owned(),
            tree,
            dropped: Dropped::Only(self.dropped),
            no_longer_executable: self.no_longer_executable,
            cause,
        }))
    }

    fn needs(&mut self, cause: Cause) {
        self.cause = self.cause.max(Some(cause));
    }

    /// Why `path` is absent, left over or different, though nobody edited it.
    fn cause_of(&self, path: &RelPath) -> Cause {
        let was_installed = self.last.files.contains_key(path);
        let is_wanted = self.next.files.contains_key(path);
        let is_definition =
            is_skill_file(path) || matches!(path.parts().next(), Some("agents" | "commands"));
        // Releases differ in which files they install and in the manifest, and not in a definition's text.
        let may_be_the_releases =
            path.as_str() == plugin::FILE || !was_installed || (!is_wanted && !is_definition);

        if self.last.is_of_earlier_release()
            && may_be_the_releases
            && self.last.files.get(path) != self.next.files.get(path)
        {
            Cause::EarlierRelease
        } else if [".gitignore", ".gitattributes"].contains(&path.as_str()) {
            Cause::Form
        } else {
            Cause::Content
        }
    }

    fn visit(&mut self, entry: &DirEntry) -> Result<()> {
        let inside = entry
            .path()
            .strip_prefix(self.place)
            .unwrap_or(entry.path())
            .to_owned();
        // No package has a name that is not a valid path, so such a file is the user's.
        let Ok(path) = RelPath::between(self.place, entry.path()) else {
            self.users_files.push(inside);
            return Ok(());
        };
        let was_our_folder = tree::within(&self.last.files, &path).next().is_some();
        let will_be_our_folder = tree::within(&self.next.files, &path).next().is_some();
        let is_ours = self.last.files.contains_key(&path) || self.next.files.contains_key(&path);

        let goes = if entry.file_type().is_dir() && !self.next.files.contains_key(&path) {
            was_our_folder
        } else if entry.file_type().is_file() && is_ours {
            self.visit_file(&path, entry)?
        } else if is_ours || will_be_our_folder {
            self.visit_obstacle(entry, was_our_folder)
        } else if path.as_str() == install_record::FILE || path.file_name() == ".DS_Store" {
            true
        } else {
            self.users_files.push(inside.clone());
            false
        };
        if goes {
            self.dropped.insert(inside);
        }
        Ok(())
    }

    /// Something of another type where one of our files or folders is or must go. Returns whether it goes.
    fn visit_obstacle(&mut self, entry: &DirEntry, was_our_folder: bool) -> bool {
        self.needs(Cause::Content);
        let below: Vec<_> = WalkDir::new(entry.path())
            .follow_root_links(false)
            .into_iter()
            .flatten()
            .collect();
        let is_recorded = |entry: &DirEntry| {
            let path = RelPath::between(self.place, entry.path());
            entry.file_type().is_dir() || path.is_ok_and(|path| self.last.files.contains_key(&path))
        };
        let is_only_ours =
            entry.file_type().is_dir() && was_our_folder && below.iter().all(is_recorded);
        if !is_only_ours && !self.gate.may_replace_foreign(entry.path()) {
            return false;
        }
        let paths = below
            .iter()
            .filter_map(|entry| entry.path().strip_prefix(self.place).ok());
        self.dropped.extend(paths.map(Path::to_owned));
        true
    }

    /// A file that is on record or wanted. Returns whether it gives way to the wanted one, if any.
    fn visit_file(&mut self, path: &RelPath, entry: &DirEntry) -> Result<bool> {
        self.seen.insert(path.clone());
        let bytes = fs_err::read(entry.path())?;
        let wanted = self.wanted.get(path.as_str());
        // The very same bytes are still the user's, in a folder where skillpm has installed nothing.
        let may_be_ours = !self.last.files.is_empty();

        if let Some(file) = wanted.filter(|file| may_be_ours && *file.bytes == *bytes) {
            self.compare_mode(path, file, entry);
            return Ok(true);
        }
        let found = install_record::digest(&bytes);
        if let Some(file) =
            wanted.filter(|_| may_be_ours && self.next.files.get(path) == Some(&found))
        {
            // A script does not run with the other line ending.
            let is_script = file.executable || file.bytes.starts_with(b"#!");
            self.needs(if is_script {
                Cause::Content
            } else {
                Cause::Form
            });
            self.compare_mode(path, file, entry);
            return Ok(true);
        }
        if !self.last.has(path, &found) && !self.may_replace_changed(path, &bytes, entry.path()) {
            self.kept_edits.push(path.clone());
            return Ok(false);
        }

        self.needs(self.cause_of(path));
        if let Some(file) = wanted {
            self.compare_mode(path, file, entry);
        }
        Ok(true)
    }

    /// Whether a file that is neither as recorded nor as wanted may be replaced.
    fn may_replace_changed(&mut self, path: &RelPath, bytes: &[u8], file: &Path) -> bool {
        let Some(recorded) = self.last.files.get(path) else {
            return self.gate.may_replace_foreign(file);
        };
        let source = String::from_utf8_lossy(bytes);
        let (ours, theirs) = conflict::sides(&source);
        if ours != theirs {
            // Both branches updated the package. Either is in git's history, and the file is kept as well.
            if [ours, theirs].iter().any(|side| {
                self.last
                    .has(path, &install_record::digest(side.as_bytes()))
            }) {
                self.gate.obstacles.backups.push(file.to_owned());
                return true;
            }
            return self.gate.may_replace_merged(file);
        }
        if self.last.differs_between_sides(path) {
            self.gate.may_replace_merged(file)
        } else if self.next.files.get(path) == Some(recorded) {
            self.gate.restores_edit(file)
        } else {
            self.gate.may_replace_edit(file)
        }
    }

    fn compare_mode(&mut self, path: &RelPath, wanted: &File, entry: &DirEntry) {
        let is_executable = entry
            .metadata()
            .ok()
            .and_then(|metadata| fs::executable_bit(&metadata));
        if is_executable.is_none_or(|is_executable| is_executable == wanted.executable) {
            return;
        }
        if wanted.executable {
            self.needs(Cause::Content);
            return;
        }

        // Some file systems show every file as executable, the record too.
        let record = self.place.join(install_record::FILE).metadata();
        if record.is_ok_and(|metadata| fs::executable_bit(&metadata) == Some(true)) {
            return;
        }
        if self.last.is_of_earlier_release() {
            self.needs(Cause::EarlierRelease);
        } else if self.last.executable.contains(path) {
            self.needs(Cause::Content);
        } else if self.gate.is_forced() {
            self.gate.obstacles.backups.push(entry.path().to_owned());
            self.needs(Cause::Content);
        } else {
            let message = format!(
                "`{}` was made executable by hand",
                self.gate.project.show(entry.path())
            );
            let hint = format!(
                "restore it with `skillpm install{} --force`",
                self.gate.project.flag()
            );
            self.gate
                .obstacles
                .warnings
                .push(Diagnostic::warning(Code::Todo, message).hint(hint));
            return;
        }
        self.no_longer_executable.insert(path.clone());
    }
}
