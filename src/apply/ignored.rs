//! Keeping installed files in the project's commits, where an ignore rule would drop some of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::change::PlannedFile;
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::gitignore::{self, FILE as GITIGNORE};
use crate::formats::install_record;
use crate::project::Project;
use crate::sys::git::{self, CheckIgnore};

const HEADING: &str = "# Written by skillpm, so that a commit holds the whole package.\n";

/// The ignore rule that decides a path: the last one that matches it.
struct IgnoreRule {
    /// The file that holds it.
    source: String,
    /// False for a rule that starts with `!`.
    ignores: bool,
}

/// The deciding rule of each path that has one, by its path from the project's root.
type DecidingRules = BTreeMap<String, IgnoreRule>;

/// Starts the git that is later asked about the ignore rules of `project`, if that is in a repository.
pub(crate) fn start_ignore_check(project: &Project) -> Option<CheckIgnore> {
    git::working_tree(&project.root)?;
    let git = git::command(&project.settings, &project.root);
    CheckIgnore::start(git, &project.settings.temp_dir).ok()
}

/// Adds a `.gitignore` to each wanted directory of which git would ignore a part.
///
/// `pending` is a change to the project's own `.gitignore`, which counts as made. `check` would see the
/// file as it is now, so in that case another git is asked.
pub(super) fn add_gitignores(
    project: &Project,
    check: CheckIgnore,
    folders: &mut BTreeMap<PathBuf, Option<Tree>>,
    pending: Option<&PlannedFile>,
) {
    let mut in_project = Vec::new();
    for (dir, wanted) in folders {
        if let Some(tree) = wanted
            && let Ok(dir) = RelPath::between(&project.root, dir)
        {
            in_project.push((dir, tree));
        }
    }

    let mut paths = Vec::new();
    for (dir, tree) in &in_project {
        paths.extend(installed_paths(tree).map(|path| dir.join(&path)));
    }
    if paths.is_empty() {
        return;
    }

    let printed = match pending {
        Some(change) => ask_after(change, project, &paths),
        None => check.ask(&paths),
    };
    let rules = parse_rules(&printed.unwrap_or_default());
    if rules.is_empty() {
        return;
    }

    for (dir, tree) in in_project {
        let hidden = hidden_files(&dir, tree, &rules);
        if !hidden.is_empty() {
            tree.insert(
                RelPath::trusted(GITIGNORE),
                File::plain(exceptions(&hidden)),
            );
        }
    }
}

/// Returns whether git would leave the installed directory or file at `path` out of a commit.
pub(crate) fn is_ignored(project: &Project, path: &Path) -> bool {
    // What a link has taken out of the project is in none of its commits.
    let Ok(path) = RelPath::between(&project.root, path) else {
        return true;
    };
    is_file_ignored(project, &path.join(&RelPath::trusted(install_record::FILE)))
}

/// Returns whether git would leave the file at `path`, from the project's root, out of a commit.
pub(crate) fn is_file_ignored(project: &Project, path: &RelPath) -> bool {
    let Some(check) = start_ignore_check(project) else {
        return false;
    };
    let printed = check.ask(std::slice::from_ref(path));
    let rules = parse_rules(&printed.unwrap_or_default());
    rules.values().any(|rule| rule.ignores)
}

/// Returns every file that the directory of `tree` may hold once it is installed.
fn installed_paths(tree: &Tree) -> impl Iterator<Item = RelPath> {
    let added = [install_record::FILE, GITIGNORE].map(RelPath::trusted);
    tree.paths().cloned().chain(added)
}

/// Returns the files of `tree`, installed in `dir`, that need an exception to reach a commit.
fn hidden_files(dir: &RelPath, tree: &Tree, rules: &DecidingRules) -> BTreeSet<RelPath> {
    let our_gitignore = format!("{dir}/{GITIGNORE}");
    let mut hidden = BTreeSet::new();
    let mut is_all_ignored = true;

    for path in installed_paths(tree) {
        let Some(rule) = rules.get(dir.join(&path).as_str()) else {
            is_all_ignored = false;
            continue;
        };
        if !rule.ignores {
            is_all_ignored = false;
        }
        // A file that our own exception brings back still needs that exception.
        let is_ours = rule.source.ends_with(&our_gitignore);
        if (rule.ignores && !is_ours) || (!rule.ignores && is_ours) {
            hidden.insert(path);
        }
    }

    // A directory that git ignores whole is meant to stay out of commits.
    if is_all_ignored {
        return BTreeSet::new();
    }
    hidden
}

/// Asks git about `paths` in a scratch working tree, which has the rules as `change` leaves them.
fn ask_after(
    change: &PlannedFile,
    project: &Project,
    paths: &[RelPath],
) -> std::io::Result<String> {
    let top = git::working_tree(&project.root).unwrap_or(&project.root);
    let scratch = tempfile::tempdir_in(&project.settings.temp_dir)?;
    let mut dirs = BTreeSet::new();
    for path in paths {
        let dir = path.parent().under(&project.root);
        let below_top = dir.strip_prefix(top).unwrap_or(Path::new(""));
        dirs.extend(below_top.ancestors().map(Path::to_owned));
    }

    for dir in dirs {
        let original = top.join(&dir).join(GITIGNORE);
        let rules = if original == change.path {
            change.text.clone().unwrap_or_default().into_bytes()
        } else {
            std::fs::read(original).unwrap_or_default()
        };
        fs_err::create_dir_all(scratch.path().join(&dir))?;
        fs_err::write(scratch.path().join(&dir).join(GITIGNORE), rules)?;
    }

    let root = project.root.strip_prefix(top).unwrap_or(Path::new(""));
    let mut git = git::command(&project.settings, &scratch.path().join(root));
    git.env("GIT_DIR", top.join(".git"))
        .env("GIT_WORK_TREE", scratch.path());
    CheckIgnore::start(git, &project.settings.temp_dir)?.ask(paths)
}

fn parse_rules(printed: &str) -> DecidingRules {
    let fields: Vec<_> = printed.split('\0').collect();
    let (records, _rest) = fields.as_chunks();

    let mut rules = DecidingRules::new();
    for &[source, _line, pattern, path] in records {
        let rule = IgnoreRule {
            source: source.to_owned(),
            ignores: !pattern.starts_with('!'),
        };
        rules.insert(path.to_owned(), rule);
    }
    rules
}

/// Returns the text of a `.gitignore` that brings back `hidden`.
fn exceptions(hidden: &BTreeSet<RelPath>) -> String {
    let mut lines = BTreeSet::new();
    for path in hidden {
        let rule = gitignore::rule_for(path);
        // Git looks at no file in an ignored directory, so each directory above needs a line too.
        for (slash, _) in rule.match_indices('/').skip(1) {
            lines.insert(format!("!{}/\n", &rule[..slash]));
        }
        lines.insert(format!("!{rule}\n"));
    }
    format!("{HEADING}{}", String::from_iter(lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the hidden files of a package in `kit` that has only `a.log`.
    fn hidden_under(rules: &[(&str, &str, &str)]) -> Vec<String> {
        let printed: String = rules
            .iter()
            .map(|(source, pattern, path)| format!("{source}\x001\0{pattern}\0kit/{path}\0"))
            .collect();
        let tree = Tree::from_iter([(RelPath::trusted("a.log"), File::plain(""))]);
        let hidden = hidden_files(&RelPath::trusted("kit"), &tree, &parse_rules(&printed));
        hidden.iter().map(RelPath::to_string).collect()
    }

    #[test]
    fn a_file_needs_an_exception_if_the_project_ignores_it_or_ours_restores_it() {
        for (source, pattern, expected) in [
            (".gitignore", "*.log", &["a.log"][..]),
            ("kit/.gitignore", "!/a.log", &["a.log"]),
            (".gitignore", "!*.log", &[]),
        ] {
            assert_eq!(
                hidden_under(&[(source, pattern, "a.log")]),
                expected,
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_directory_that_is_ignored_whole_gets_no_exception() {
        let rules =
            ["a.log", install_record::FILE, GITIGNORE].map(|path| (GITIGNORE, "kit/", path));
        assert_eq!(hidden_under(&rules), [""; 0]);
    }

    #[test]
    fn an_exception_names_the_file_literally_and_each_directory_above_it() {
        let hidden = BTreeSet::from([RelPath::trusted("dist/my app/[id].js")]);
        let text = exceptions(&hidden);
        assert_eq!(
            Vec::from_iter(text.lines().skip(1)),
            ["!/dist/", r"!/dist/my\ app/", r"!/dist/my\ app/\[id].js"]
        );
    }
}
