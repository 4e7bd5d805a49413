//! Comparing one installed folder with its record and with what it should hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Survey, foreign};
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::path::{RelPath, resolved};
use crate::base::tree::{self, File, Tree};
use crate::base::{format, text};
use crate::record::{self, Record};

/// A folder that must be replaced.
pub(super) struct FolderChange {
    pub(super) place: PathBuf,
    /// What skillpm puts there, record included. Empty to remove it.
    pub(super) tree: Tree,
    /// The user's files in it, relative to it, which are carried over.
    pub(super) carried: Vec<PathBuf>,
}

impl Survey<'_> {
    pub(super) fn folder(&mut self, place: &Path, wanted: Option<&Tree>) -> Result<()> {
        let name = place.file_name().unwrap_or_default().to_string_lossy();
        let next = wanted.map(|tree| Record::of(&name, tree)).unwrap_or_default();
        let mut change = FolderChange {
            place: place.to_owned(),
            tree: wanted.cloned().unwrap_or_default(),
            carried: Vec::new(),
        };
        if wanted.is_some() {
            change.tree.insert(RelPath::trusted(record::FILE), File::plain(format::to_json(&next)));
        }
        let is_due = match self.record(place)?.filter(|last| last.folder == name) {
            Some(last) => self.compare(&mut change, &last, &next)? || last != next,
            None if wanted.is_none() => false,
            None if !place.exists() && !place.is_symlink() => true,
            // What a removal left of the user's files does not make the folder a skill of theirs.
            None if is_mere_remainder(place) => {
                self.compare(&mut change, &Record::default(), &next).map(|_| true)?
            }
            None => self.may_replace(place, foreign),
        };
        if is_due {
            if wanted.is_none() && !change.carried.is_empty() {
                let kept = text::quoted(change.carried.iter().map(|path| path.display()));
                self.changes.warnings.push(Diagnostic::warning(format!(
                    "`{}` stays, with your files in it: {kept}",
                    self.project.show(place)
                )));
            }
            self.changes.folders.push(change);
        }
        Ok(())
    }

    fn record(&mut self, place: &Path) -> Result<Option<Record>> {
        let path = place.join(record::FILE);
        let Some(bytes) = text::read_bytes(&path)? else { return Ok(None) };
        let shown = self.project.show(&path);
        if let Ok(declared) = format::json::<format::Versioned>(&bytes, &shown) {
            record::VERSION.check(declared.version, &shown)?;
        }
        match Record::parse(&bytes, &shown) {
            Ok(record) => Ok(Some(record)),
            // With no files on record, each one that differs from ours is backed up.
            Err(_) if self.permission.force => {
                let mut empty = Record::default();
                empty.folder = place.file_name().unwrap_or_default().to_string_lossy().into_owned();
                Ok(Some(empty))
            }
            Err(error) => {
                let damaged = Diagnostic::error(format!("the install record `{shown}` is damaged"))
                    .at(error.diagnostics()[0].location.clone());
                Err(damaged
                    .hint("run `skillpm install --force`, which keeps a backup of whatever differs")
                    .into())
            }
        }
    }

    /// Sorts each file on disk into ours, edited or foreign. Returns whether any of ours must change.
    fn compare(&mut self, change: &mut FolderChange, last: &Record, next: &Record) -> Result<bool> {
        let root = resolved(&change.place);
        let (mut is_due, mut seen) = (false, BTreeSet::new());
        for entry in WalkDir::new(&root).min_depth(1).sort_by_file_name() {
            let entry = entry.map_err(|error| Error::new(error.to_string()))?;
            let inside = entry.path().strip_prefix(&root).unwrap_or(entry.path()).to_owned();
            let path = RelPath::between(&root, entry.path()).unwrap_or_default();
            let (was, will_be) = (last.files.get(&path), next.files.get(&path));
            if entry.file_type().is_dir() && will_be.is_none() {
                let holds_ours = [last, next]
                    .iter()
                    .any(|record| !path.is_root() && tree::within(&record.files, &path).next().is_some());
                change.carried.extend((!holds_ours).then_some(inside));
                continue;
            }
            if was.is_none() && will_be.is_none() {
                // A file or a link where one of our folders must go.
                if !path.is_root() && tree::within(&next.files, &path).next().is_some() {
                    is_due |= self.may_replace(entry.path(), foreign);
                    continue;
                }
                let is_litter = path.as_str() == record::FILE || path.file_name() == ".DS_Store";
                change.carried.extend((!is_litter).then_some(inside));
                continue;
            }
            let bytes = entry.file_type().is_file().then(|| fs_err::read(entry.path())).transpose()?;
            let wanted = change.tree.get(path.as_str());
            let is_exact =
                bytes.as_deref().zip(wanted).is_some_and(|(bytes, wanted)| bytes == &*wanted.bytes);
            let found = if is_exact { will_be.cloned() } else { bytes.as_deref().map(record::digest) };
            if found.is_some() && found.as_ref() == will_be {
                // A missing bit breaks a hook. An extra one is how some file systems show every file.
                let needs_bit = wanted.is_some_and(|file| file.executable);
                is_due |= needs_bit
                    && entry.metadata().is_ok_and(|metadata| tree::executable_bit(&metadata) == Some(false));
            } else {
                let is_untouched = found.is_some() && found.as_ref() == was
                    || entry.file_type().is_dir() && tree::within(&last.files, &path).next().is_some();
                let may_go = is_untouched
                    || match was {
                        Some(_) => self.edited(&change.place.join(&inside), was == will_be),
                        None => self.may_replace(entry.path(), foreign),
                    };
                is_due |= may_go;
                if !may_go {
                    change.tree.remove(&path);
                    change.carried.push(inside);
                }
            }
            seen.insert(path);
        }
        Ok(is_due || next.files.keys().any(|path| !seen.contains(path)))
    }
}

/// Whether `place` is a real folder that no client would load anything from.
fn is_mere_remainder(place: &Path) -> bool {
    let is_loaded = |entry: std::fs::DirEntry| {
        entry.file_name().eq_ignore_ascii_case("SKILL.md") || entry.file_name() == ".claude-plugin"
    };
    !place.is_symlink() && std::fs::read_dir(place).is_ok_and(|entries| !entries.flatten().any(is_loaded))
}
