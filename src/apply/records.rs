//! What a directory's install record says now, beside what it will say.
//!
//! Nothing here reads the disk.

use super::change::Cause;
use crate::base::path::RelPath;
use crate::base::tree::{self, File, Tree};
use crate::formats::install_record::{self, InstallRecord};
use crate::formats::package::layout::is_skill_file;
use crate::formats::package::{lean, plugin};

/// The install record of one directory, before and after a change.
pub(super) struct RecordChange<'a> {
    pub(super) old: &'a InstallRecord,
    pub(super) new: InstallRecord,
}

impl<'a> RecordChange<'a> {
    /// Returns the change from `old` to the record of `wanted`, in the directory `dir_name`.
    pub(super) fn new(old: &'a InstallRecord, dir_name: &str, wanted: &Tree) -> Self {
        let new = InstallRecord::of(dir_name, wanted).with_unknown_fields_of(old);
        Self { old, new }
    }

    /// Returns whether skillpm installed a file at `path`.
    pub(super) fn was_file(&self, path: &RelPath) -> bool {
        self.old.files.contains_key(path)
    }

    /// Returns whether a file is wanted at `path`.
    pub(super) fn will_be_file(&self, path: &RelPath) -> bool {
        self.new.files.contains_key(path)
    }

    /// Returns whether skillpm installed any file below `path`.
    pub(super) fn was_dir(&self, path: &RelPath) -> bool {
        tree::within(&self.old.files, path).next().is_some()
    }

    /// Returns whether any file is wanted below `path`.
    pub(super) fn will_be_dir(&self, path: &RelPath) -> bool {
        tree::within(&self.new.files, path).next().is_some()
    }

    /// Returns whether `text` is what skillpm installed at `path`.
    pub(super) fn held(&self, path: &RelPath, text: &str) -> bool {
        self.old.has(path, &install_record::digest(text.as_bytes()))
    }

    /// Returns whether `bytes` are those of the `wanted` file at `path`, with either line ending.
    pub(super) fn will_hold(&self, path: &RelPath, wanted: &File, bytes: &[u8]) -> bool {
        // Most files are as they are wanted, and comparing is much faster than hashing.
        *wanted.bytes == *bytes || self.new.files.get(path) == Some(&install_record::digest(bytes))
    }

    /// Returns whether the same content is wanted at `path` as was installed there.
    pub(super) fn is_unchanged(&self, path: &RelPath) -> bool {
        self.old.files.get(path) == self.new.files.get(path)
    }

    /// Returns why the file at `path` is absent, left over or different, though nobody edited it.
    pub(super) fn cause_of(&self, path: &RelPath) -> Cause {
        if self.old.is_of_earlier_release() && self.may_differ_by_release(path) {
            Cause::EarlierRelease
        } else if matches!(path.as_str(), ".gitignore" | ".gitattributes") {
            Cause::Form
        } else {
            Cause::Content
        }
    }

    /// Returns why the record itself must be written again, if it must.
    pub(super) fn cause_of_record(&self) -> Option<Cause> {
        if self.old.is_merged() {
            Some(Cause::Content)
        } else if *self.old == self.new {
            None
        } else if self.old.is_of_earlier_release() {
            Some(Cause::EarlierRelease)
        } else {
            Some(Cause::Form)
        }
    }

    /// Releases of skillpm differ in the plugin's manifest and in which files they install. None
    /// changes the text of a file, or installs a definition that a later one leaves out.
    fn may_differ_by_release(&self, path: &RelPath) -> bool {
        if self.is_unchanged(path) {
            return false;
        }
        let is_fixture = path
            .parent()
            .parent()
            .parts()
            .any(lean::is_authors_directory);
        let is_definition = (is_skill_file(path) && !is_fixture)
            || matches!(path.parts().next(), Some("agents" | "commands"));
        let is_added = !self.was_file(path);
        let is_left_out = !self.will_be_file(path) && !is_definition;
        path.as_str() == plugin::FILE || is_added || is_left_out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> Tree {
        files
            .iter()
            .map(|(path, text)| (RelPath::trusted(*path), File::plain(text)))
            .collect()
    }

    fn current_record(tree: &Tree) -> InstallRecord {
        InstallRecord::of("kit", tree)
    }

    /// Returns the record as skillpm 0.1 wrote it, with no revision.
    fn earlier_record(tree: &Tree) -> InstallRecord {
        let mut json = serde_json::to_value(current_record(tree)).unwrap();
        json.as_object_mut().unwrap().remove("revision");
        serde_json::from_value(json).unwrap()
    }

    /// Returns the cause for `path`, where `to_record` makes the record of the old files.
    fn cause_of(path: &str, to_record: fn(&Tree) -> InstallRecord) -> Cause {
        let before = tree(&[
            (plugin::FILE, "old"),
            (".gitignore", "old"),
            ("agents/changed.md", "old"),
            ("agents/removed.md", "old"),
            ("removed.txt", "old"),
        ]);
        let after = tree(&[
            (plugin::FILE, "new"),
            (".gitignore", "new"),
            ("agents/changed.md", "new"),
            ("added.txt", "new"),
        ]);
        let old = to_record(&before);
        RecordChange::new(&old, "kit", &after).cause_of(&RelPath::trusted(path))
    }

    #[test]
    fn only_gits_own_files_are_a_matter_of_form() {
        for (path, expected) in [
            (".gitignore", Cause::Form),
            (plugin::FILE, Cause::Content),
            ("added.txt", Cause::Content),
        ] {
            assert_eq!(cause_of(path, current_record), expected, "{path}");
        }
    }

    #[test]
    fn an_earlier_release_explains_no_change_to_a_definition() {
        for (path, expected) in [
            (plugin::FILE, Cause::EarlierRelease),
            ("added.txt", Cause::EarlierRelease),
            ("removed.txt", Cause::EarlierRelease),
            ("agents/changed.md", Cause::Content),
            ("agents/removed.md", Cause::Content),
        ] {
            assert_eq!(cause_of(path, earlier_record), expected, "{path}");
        }
    }
}
