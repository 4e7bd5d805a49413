//! Keeping installed files in the project's commits, where an ignore rule would drop some of them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::install_record;
use crate::project::Project;
use crate::sys::git;

const FILE: &str = ".gitignore";
const HEADING: &str = "# Written by skillpm, so that a commit holds the whole package.\n";

/// Gives a `.gitignore` to each folder of which git would ignore a part. One that git ignores whole is
/// meant to stay out of commits.
pub(super) fn keep_in_git(project: &Project, folders: &mut BTreeMap<PathBuf, Option<Tree>>) {
    let mut paths = Vec::new();
    for (place, tree) in folders.iter() {
        if let (Some(tree), Ok(place)) = (tree, RelPath::between(&project.root, place)) {
            paths.extend(files_of(tree).map(|path| place.join(&path)));
        }
    }
    let rules = deciding_rules(project, &paths);
    if rules.is_empty() {
        return;
    }

    for (place, tree) in folders {
        let (Some(tree), Ok(place)) = (tree, RelPath::between(&project.root, place)) else {
            continue;
        };
        let rule_of = |path: &RelPath| rules.get(place.join(path).as_str());
        if files_of(tree).all(|path| rule_of(&path).is_some_and(|rule| rule.ignores)) {
            continue;
        }
        // A file that our own rule brings back still needs that rule.
        let own_file = format!("{place}/{FILE}");
        let needs_rule = |rule: &Rule| rule.source.ends_with(&own_file) != rule.ignores;
        let hidden: BTreeSet<_> = files_of(tree)
            .filter(|path| rule_of(path).is_some_and(needs_rule))
            .collect();
        if !hidden.is_empty() {
            tree.insert(RelPath::trusted(FILE), File::plain(exceptions(&hidden)));
        }
    }
}

/// Whether git would leave the installed folder or file at `path` out of a commit.
pub(crate) fn is_ignored(project: &Project, path: &Path) -> bool {
    // What a link has taken out of the project is in none of its commits.
    let Ok(path) = RelPath::between(&project.root, path) else {
        return true;
    };
    let asked = [path.join(&RelPath::trusted(install_record::FILE))];
    deciding_rules(project, &asked)
        .values()
        .any(|rule| rule.ignores)
}

/// Every file that an installed folder will hold.
fn files_of(tree: &Tree) -> impl Iterator<Item = RelPath> {
    tree.paths()
        .cloned()
        .chain([install_record::FILE, FILE].map(RelPath::trusted))
}

/// The last rule that matches a path.
struct Rule {
    /// The file that holds it.
    source: String,
    /// False for a rule that starts with `!`.
    ignores: bool,
}

/// The rule for each of `paths` that has one. Outside a repository there are none.
fn deciding_rules(project: &Project, paths: &[RelPath]) -> BTreeMap<String, Rule> {
    let is_in_repository = project
        .root
        .ancestors()
        .any(|folder| folder.join(".git").exists());
    let listing = if is_in_repository && !paths.is_empty() {
        check_ignore(project, paths)
    } else {
        None
    };
    let listing = listing.unwrap_or_default();

    let fields: Vec<_> = listing.split('\0').collect();
    let mut rules = BTreeMap::new();
    for [source, _line, pattern, path] in fields.as_chunks().0 {
        rules.insert(
            (*path).to_owned(),
            Rule {
                source: (*source).to_owned(),
                ignores: !pattern.starts_with('!'),
            },
        );
    }
    rules
}

/// What `git check-ignore` prints. It fails when no rule matches.
fn check_ignore(project: &Project, paths: &[RelPath]) -> Option<String> {
    // git answers as it reads, so from a pipe both sides could wait for the other.
    let mut input = tempfile::tempfile().ok()?;
    input
        .write_all(
            paths
                .iter()
                .map(|path| format!("{path}\0"))
                .collect::<String>()
                .as_bytes(),
        )
        .ok()?;
    input.rewind().ok()?;

    let mut check = git::command(&project.settings, &project.root);
    check
        .args(["check-ignore", "--no-index", "--verbose", "-z", "--stdin"])
        .stdin(input);
    Some(String::from_utf8_lossy(&check.output().ok()?.stdout).into_owned())
}

/// The rules that bring back `hidden`. git looks at no file in a folder that is ignored.
fn exceptions(hidden: &BTreeSet<RelPath>) -> String {
    let mut lines = BTreeSet::new();
    for path in hidden {
        let escaped = escape(path.as_str());
        lines.extend(
            escaped
                .match_indices('/')
                .map(|(end, _)| format!("!/{}/\n", &escaped[..end])),
        );
        lines.insert(format!("!/{escaped}\n"));
    }
    format!("{HEADING}{}", lines.into_iter().collect::<String>())
}

fn escape(path: &str) -> String {
    let mut escaped = String::new();
    for c in path.chars() {
        if "*?[ ".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
