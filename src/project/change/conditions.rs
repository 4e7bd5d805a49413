//! The change as the conditions of overrides see it: its paths, and its language.

use super::base::Base;
use super::checkout::Checkout;
use super::files::{LIST_UNTRACKED, is_installed, read_plain_file};
use crate::base::diagnostic::Result;
use crate::base::language::Language;
use crate::host::is_in_host_dir;
use crate::link::BranchChanges;
use crate::project::{Project, facts};

/// How much of one file has changed.
#[derive(Debug, PartialEq)]
struct ChangedLines {
    path: String,
    /// The lines added and removed, together. `None` if git has not counted them.
    lines: Option<u64>,
}

/// Returns the paths that the change of `project` touches, and the language with the most changed
/// lines. With no commit yet, or no repository, every file is new.
pub(crate) fn branch_changes(project: &Project, given_base: Option<&str>) -> Result<BranchChanges> {
    let checkout = Checkout::of(project);
    let mut changed = Vec::new();
    if given_base.is_none() && checkout.commit("HEAD").is_none() {
        for path in facts::all_files(project) {
            if !is_installed(&project.root, &path) {
                changed.push(ChangedLines { path, lines: None });
            }
        }
    } else {
        if given_base.is_some() {
            // Nothing has shown yet that this is a repository.
            checkout.prefix()?;
        }
        changed = changed_lines(&checkout, &Base::find(&checkout, given_base)?)?;
    }

    let mut sources = Vec::new();
    for ChangedLines { path, lines } in &changed {
        if Language::of_file(path).is_some() && !is_in_host_dir(path) {
            let lines = lines.unwrap_or_else(|| all_lines(&checkout, path));
            sources.push((path.as_str(), lines));
        }
    }
    Ok(BranchChanges {
        language: Language::dominant(sources),
        files: changed.into_iter().map(|file| file.path).collect(),
    })
}

/// A file that has moved counts as one that is deleted and one that is added.
///
/// The hook waits for this, so it asks git for less than a whole `Change` needs.
fn changed_lines(checkout: &Checkout, base: &Base) -> Result<Vec<ChangedLines>> {
    let options = ["--numstat", "--no-renames", "--relative"];
    let mut changed = parse_numstat(&checkout.diff(&base.commit, &options)?);
    for path in checkout.ask(&LIST_UNTRACKED)?.split_terminator('\0') {
        if !is_installed(checkout.root(), path) {
            let path = path.to_owned();
            changed.push(ChangedLines { path, lines: None });
        }
    }
    Ok(changed)
}

/// Reads what `git diff --numstat -z` printed. What git takes for binary has `-` for each count.
fn parse_numstat(printed: &str) -> Vec<ChangedLines> {
    let mut changed = Vec::new();
    for record in printed.split_terminator('\0') {
        let fields: Vec<_> = record.splitn(3, '\t').collect();
        if let [added, removed, path] = fields[..] {
            let lines = match (added.parse::<u64>(), removed.parse::<u64>()) {
                (Ok(added), Ok(removed)) => Some(added + removed),
                _ => None,
            };
            let path = path.to_owned();
            changed.push(ChangedLines { path, lines });
        }
    }
    changed
}

fn all_lines(checkout: &Checkout, path: &str) -> u64 {
    let bytes = read_plain_file(&checkout.root().join(path)).unwrap_or_default();
    bytes.iter().filter(|byte| **byte == b'\n').count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_and_removed_lines_count_together() {
        for (record, path, lines) in [
            ("3\t4\tsrc/a.py\0", "src/a.py", Some(7)),
            ("-\t-\tlogo.png\0", "logo.png", None),
            ("1\t0\twith\ttab.py\0", "with\ttab.py", Some(1)),
        ] {
            let path = path.to_owned();
            assert_eq!(parse_numstat(record), [ChangedLines { path, lines }]);
        }
    }
}
