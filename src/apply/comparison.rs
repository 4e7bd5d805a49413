//! Comparing an installed directory, file by file, with its record and with what it should hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::change::{Cause, Dropped, PlannedFolder, with_record};
use super::overwrite_guard::OverwriteGuard;
use super::records::RecordChange;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::base::{conflict, text};
use crate::formats::install_record::{self, InstallRecord};
use crate::sys::fs;

/// Returns the change that takes `dir` from what `record` lists to `wanted`, if it needs one.
pub(super) fn run(
    dir: &Path,
    wanted: &Tree,
    record: &InstallRecord,
    guard: &mut OverwriteGuard,
) -> Result<Option<PlannedFolder>> {
    let mut comparison = Comparison {
        dir,
        wanted,
        records: RecordChange::new(record, &fs::file_name(dir), wanted),
        guard,
        cause: None,
        seen: BTreeSet::new(),
        dropped: BTreeSet::from([PathBuf::from(install_record::FILE)]),
        kept_edits: Vec::new(),
        users_files: Vec::new(),
        no_longer_executable: BTreeSet::new(),
    };
    for entry in WalkDir::new(dir).min_depth(1).sort_by_file_name() {
        comparison.visit(&entry.map_err(fs::walk_error)?)?;
    }
    Ok(comparison.finish())
}

/// One walk over a directory, which sorts each file into ours, edited or the user's.
struct Comparison<'a, 'g> {
    dir: &'a Path,
    wanted: &'a Tree,
    records: RecordChange<'a>,
    guard: &'a mut OverwriteGuard<'g>,
    /// The most serious reason found so far to write the directory again.
    cause: Option<Cause>,
    /// Our files that are on disk.
    seen: BTreeSet<RelPath>,
    dropped: BTreeSet<PathBuf>,
    /// Edited files, which stay in place of the wanted ones.
    kept_edits: Vec<RelPath>,
    users_files: Vec<PathBuf>,
    no_longer_executable: BTreeSet<RelPath>,
}

/// What becomes of an entry if the directory is written again.
#[derive(PartialEq)]
enum Fate {
    CarriedOver,
    /// It gives way to the wanted file at its path, if there is one.
    Dropped,
}

impl Comparison<'_, '_> {
    fn visit(&mut self, entry: &DirEntry) -> Result<()> {
        let relative = entry.path().strip_prefix(self.dir).unwrap_or(entry.path());
        // No package has a name that is not a valid path, so such a file is the user's.
        let Ok(path) = RelPath::between(self.dir, entry.path()) else {
            self.users_files.push(relative.to_owned());
            return Ok(());
        };
        let is_our_file = self.records.was_file(&path) || self.records.will_be_file(&path);

        let fate = if entry.file_type().is_dir() && !self.records.will_be_file(&path) {
            if self.records.was_dir(&path) {
                Fate::Dropped
            } else {
                Fate::CarriedOver
            }
        } else if entry.file_type().is_file() && is_our_file {
            self.visit_file(&path, entry)?
        } else if is_our_file || self.records.will_be_dir(&path) {
            self.visit_wrong_type(&path, entry)
        } else if path.as_str() == install_record::FILE || path.file_name() == ".DS_Store" {
            Fate::Dropped
        } else {
            self.users_files.push(relative.to_owned());
            Fate::CarriedOver
        };

        if fate == Fate::Dropped {
            self.dropped.insert(relative.to_owned());
        }
        Ok(())
    }

    /// Visits an entry of another type than the file or directory of ours at its path.
    fn visit_wrong_type(&mut self, path: &RelPath, entry: &DirEntry) -> Fate {
        self.needs_write(Cause::Content);
        let walk = WalkDir::new(entry.path()).follow_root_links(false);
        let contents: Vec<_> = walk.into_iter().flatten().collect();

        let is_only_ours = entry.file_type().is_dir()
            && self.records.was_dir(path)
            && contents.iter().all(|inner| self.is_dir_or_recorded(inner));
        if !is_only_ours && !self.guard.may_replace_foreign(entry.path()) {
            return Fate::CarriedOver;
        }

        for inner in &contents {
            if let Ok(relative) = inner.path().strip_prefix(self.dir) {
                self.dropped.insert(relative.to_owned());
            }
        }
        Fate::Dropped
    }

    fn is_dir_or_recorded(&self, entry: &DirEntry) -> bool {
        let path = RelPath::between(self.dir, entry.path());
        entry.file_type().is_dir() || path.is_ok_and(|path| self.records.was_file(&path))
    }

    /// Visits a file that is on record, or wanted, or both.
    fn visit_file(&mut self, path: &RelPath, entry: &DirEntry) -> Result<Fate> {
        self.seen.insert(path.clone());
        let bytes = fs_err::read(entry.path())?;
        let wanted = self.wanted.get(path.as_str());
        // Where skillpm has installed nothing, even the very bytes that are wanted are the user's.
        let may_be_ours = !self.records.old.files.is_empty();

        if let Some(file) = wanted
            && may_be_ours
            && self.records.will_hold(path, file, &bytes)
        {
            if *file.bytes != *bytes {
                self.needs_write(cause_of_line_endings(file));
            }
        } else if self.records.old.has(path, &install_record::digest(&bytes))
            || self.may_replace_changed(path, &bytes, entry.path())
        {
            self.needs_write(self.records.cause_of(path));
        } else {
            self.kept_edits.push(path.clone());
            return Ok(Fate::CarriedOver);
        }

        if let Some(file) = wanted {
            self.compare_mode(path, file, entry);
        }
        Ok(Fate::Dropped)
    }

    /// Returns whether a file that is neither as recorded nor as wanted may be replaced.
    fn may_replace_changed(&mut self, path: &RelPath, bytes: &[u8], file: &Path) -> bool {
        if !self.records.was_file(path) {
            return self.guard.may_replace_foreign(file);
        }

        let (ours, theirs) = conflict::sides(&String::from_utf8_lossy(bytes));
        if ours != theirs {
            // If both branches updated the package, each side is in git's history, and a backup
            // keeps the file as well.
            if self.records.held(path, &ours) || self.records.held(path, &theirs) {
                self.guard.notes.backups.push(file.to_owned());
                return true;
            }
            return self.guard.may_replace_merged(file);
        }

        if self.records.old.differs_between_sides(path) {
            self.guard.may_replace_merged(file)
        } else if self.records.is_unchanged(path) {
            self.guard.may_restore_edit(file)
        } else {
            self.guard.may_replace_edit(file)
        }
    }

    fn compare_mode(&mut self, path: &RelPath, wanted: &File, entry: &DirEntry) {
        let metadata = entry.metadata().ok();
        let is_executable = metadata.as_ref().and_then(fs::executable_bit);
        if wanted.executable && is_executable == Some(false) {
            self.needs_write(Cause::Content);
        } else if !wanted.executable && is_executable == Some(true) && !self.is_all_executable() {
            self.visit_extra_executable_bit(path, entry.path());
        }
    }

    /// Returns whether this is a file system that shows every file as executable, the record too.
    fn is_all_executable(&self) -> bool {
        let record = self.dir.join(install_record::FILE).metadata();
        record.is_ok_and(|metadata| fs::executable_bit(&metadata) == Some(true))
    }

    /// Takes off an executable bit that the package does not have, unless the user set it.
    fn visit_extra_executable_bit(&mut self, path: &RelPath, file: &Path) {
        if self.records.old.is_of_earlier_release() {
            self.needs_write(Cause::EarlierRelease);
        } else if self.records.old.executable.contains(path) {
            self.needs_write(Cause::Content);
        } else if self.guard.is_forced() {
            self.guard.notes.backups.push(file.to_owned());
            self.needs_write(Cause::Content);
        } else {
            let project = self.guard.project;
            let message = format!("`{}` was made executable by hand", project.show(file));
            let hint = format!(
                "restore it with `skillpm install{} --force`",
                project.flag()
            );
            let warning = Diagnostic::warning(Code::HandEdit, message).hint(hint);
            self.guard.notes.warnings.push(warning);
            return;
        }
        self.no_longer_executable.insert(path.clone());
    }

    fn needs_write(&mut self, cause: Cause) {
        self.cause = self.cause.max(Some(cause));
    }

    /// Adds what the walk could not see, and returns the change if there is a reason for one.
    fn finish(mut self) -> Option<PlannedFolder> {
        for path in self.wanted.paths() {
            if !self.seen.contains(path) {
                self.needs_write(self.records.cause_of(path));
            }
        }
        if let Some(cause) = self.records.cause_of_record() {
            self.needs_write(cause);
        }
        let is_removal = self.wanted.is_empty();
        if is_removal {
            self.needs_write(Cause::Content);
        }
        let cause = self.cause?;

        if is_removal && !self.users_files.is_empty() {
            let shown = self.guard.project.show(self.dir);
            let kept = text::quoted(self.users_files.iter().map(|path| path.display()));
            let message = format!("`{shown}` stays, with your files in it: {kept}");
            self.guard
                .notes
                .warnings
                .push(Diagnostic::warning(Code::InTheWay, message));
        }

        let mut tree = with_record(self.wanted, &self.records.new);
        for path in &self.kept_edits {
            tree.remove(path);
        }
        Some(PlannedFolder {
            dir: self.dir.to_owned(),
            tree,
            dropped: Dropped::Only(self.dropped),
            no_longer_executable: self.no_longer_executable,
            cause,
        })
    }
}

/// Returns how much it matters that a file has the other line ending: a script does
/// not run with it.
fn cause_of_line_endings(file: &File) -> Cause {
    if file.executable || file.bytes.starts_with(b"#!") {
        Cause::Content
    } else {
        Cause::Form
    }
}
