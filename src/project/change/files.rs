//! The list of the files that a change touches.

use std::path::Path;

use super::base::Base;
use super::checkout::Checkout;
use crate::base::diagnostic::Result;
use crate::base::path::RelPath;
use crate::formats::install_record::{self, InstallRecord};
use crate::host::is_in_host_dir;

/// The arguments with which git lists the files that it neither tracks nor ignores.
pub(super) const LIST_UNTRACKED: [&str; 4] = ["ls-files", "-z", "--others", "--exclude-standard"];

/// How many commits' subjects are kept, of the newest.
const MAX_SUBJECTS: &str = "--max-count=20";

/// What a checkout has that its base lacks.
pub(crate) struct Change {
    /// `None` in a repository with no commit yet, where every file is new.
    pub(crate) base: Option<Base>,
    pub(crate) files: Vec<ChangedFile>,
    /// The untracked files that are as skillpm installed them. They are not among `files`.
    pub(crate) installed: Vec<String>,
    /// How many changed files of the repository are outside the project's directory.
    pub(crate) files_outside: usize,
    /// The subjects of its commits, the oldest first.
    pub(crate) subjects: Vec<String>,
}

/// A file that a change adds, alters, moves or deletes.
#[derive(Debug, PartialEq)]
pub(crate) struct ChangedFile {
    /// From the project's root, with `/`.
    pub(crate) path: String,
    pub(crate) status: FileStatus,
    /// `None` for a new file.
    pub(super) old: Option<Version>,
    /// `None` for a deleted file.
    pub(super) new: Option<Version>,
}

/// What a change does to a file.
#[derive(Debug, PartialEq)]
pub(crate) enum FileStatus {
    Added,
    /// It is new, and git does not know of it yet.
    Untracked,
    Modified,
    Deleted,
    Renamed {
        from: String,
    },
}

/// A file as it is on one side of a change.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Version {
    /// Git's mode, such as `100644`. An untracked file has none.
    pub(super) mode: Option<String>,
    /// Git's id for the content, or `None` if that is only on disk.
    pub(super) id: Option<String>,
}

impl Change {
    /// Lists the change of `checkout`. `given_base` is the value of `--base`.
    pub(crate) fn read(checkout: &Checkout, given_base: Option<&str>) -> Result<Self> {
        let prefix = checkout.prefix()?;
        let mut change = Self {
            base: None,
            files: Vec::new(),
            installed: Vec::new(),
            files_outside: 0,
            subjects: Vec::new(),
        };

        let mut listing = LIST_UNTRACKED.to_vec();
        if given_base.is_none() && checkout.commit("HEAD").is_none() {
            listing.push("--cached");
        } else {
            change.add_tracked(checkout, Base::find(checkout, given_base)?, &prefix)?;
        }
        for path in checkout.ask(&listing)?.split_terminator('\0') {
            change.add_untracked(checkout.root(), path);
        }
        Ok(change)
    }

    /// `prefix` is the path of the project's directory in its repository.
    fn add_tracked(&mut self, checkout: &Checkout, base: Base, prefix: &str) -> Result<()> {
        let options = ["--raw", "--no-abbrev", "--find-renames", "--relative"];
        self.files = parse_raw(&checkout.diff(&base.commit, &options)?);

        if !prefix.is_empty() {
            let options = ["--name-only", "--no-renames", "--no-relative"];
            let listing = checkout.diff(&base.commit, &options)?;
            let paths = listing.split_terminator('\0');
            self.files_outside = paths.filter(|path| !path.starts_with(prefix)).count();
        }

        let range = format!("{}..HEAD", base.commit);
        let log = checkout.ask(&[
            "log",
            "--no-show-signature",
            "--no-merges",
            "--reverse",
            "--format=%s",
            MAX_SUBJECTS,
            &range,
            "--",
        ])?;
        self.subjects = log.lines().map(str::to_owned).collect();
        self.base = Some(base);
        Ok(())
    }

    fn add_untracked(&mut self, root: &Path, path: &str) {
        if is_installed(root, path) {
            self.installed.push(path.to_owned());
            return;
        }
        self.files.push(ChangedFile {
            path: path.to_owned(),
            status: FileStatus::Untracked,
            old: None,
            new: Some(Version::default()),
        });
    }
}

impl ChangedFile {
    /// Returns its path, after the one that it had before if it has moved.
    pub(crate) fn paths(&self) -> Vec<&str> {
        match &self.status {
            FileStatus::Renamed { from } => vec![from, &self.path],
            FileStatus::Added
            | FileStatus::Untracked
            | FileStatus::Modified
            | FileStatus::Deleted => vec![&self.path],
        }
    }

    /// Returns git's modes for it, before and after, if they differ.
    pub(crate) fn changed_mode(&self) -> Option<(&str, &str)> {
        let old = self.old.as_ref()?.mode.as_deref()?;
        let new = self.new.as_ref()?.mode.as_deref()?;
        if old == new { None } else { Some((old, new)) }
    }
}

impl Version {
    /// Git gives zeros for the mode of a file that is absent, and for the id of one that is not stored.
    fn parse(mode: &str, id: &str) -> Option<Self> {
        Some(Self {
            mode: Some(unless_zeros(mode)?),
            id: unless_zeros(id),
        })
    }
}

fn unless_zeros(field: &str) -> Option<String> {
    if field.bytes().all(|digit| digit == b'0') {
        None
    } else {
        Some(field.to_owned())
    }
}

/// Reads what `git diff --raw -z` printed.
fn parse_raw(printed: &str) -> Vec<ChangedFile> {
    let mut files = Vec::new();
    let mut records = printed.split_terminator('\0');
    while let (Some(heading), Some(mut path)) = (records.next(), records.next()) {
        let fields: Vec<_> = heading.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, letter] = fields[..] else {
            continue;
        };

        let status = match letter.chars().next() {
            Some('A') => FileStatus::Added,
            Some('D') => FileStatus::Deleted,
            Some('R') => {
                let from = path.to_owned();
                path = records.next().unwrap_or_default();
                FileStatus::Renamed { from }
            }
            _ => FileStatus::Modified,
        };
        files.push(ChangedFile {
            path: path.to_owned(),
            status,
            old: Version::parse(old_mode, old_id),
            new: Version::parse(new_mode, new_id),
        });
    }
    files
}

/// Returns whether the file at `path` is as skillpm installed it, as in `.claude/skills/NAME`.
///
/// Anyone can write a record, so this is asked only of untracked files, which no pull request has.
pub(super) fn is_installed(root: &Path, path: &str) -> bool {
    let parts: Vec<_> = path.splitn(4, '/').collect();
    let [host, area, folder, inside] = parts[..] else {
        return false;
    };
    if !is_in_host_dir(&format!("{host}/{area}")) {
        return false;
    }

    let directory = root.join(host).join(area).join(folder);
    let Some(record) = read_plain_file(&directory.join(install_record::FILE)) else {
        return false;
    };
    let (Ok(record), Ok(inside)) = (InstallRecord::parse(&record, &path), RelPath::new(inside))
    else {
        return false;
    };
    inside.as_str() == install_record::FILE
        || read_plain_file(&inside.under(&directory))
            .is_some_and(|bytes| record.has(&inside, &install_record::digest(&bytes)))
}

/// Returns the bytes at `path`, unless it is a link, which could lead to a device that never ends.
pub(super) fn read_plain_file(path: &Path) -> Option<Vec<u8>> {
    if !path.symlink_metadata().ok()?.is_file() {
        return None;
    }
    std::fs::read(path).ok()
}
