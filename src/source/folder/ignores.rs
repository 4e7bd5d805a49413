//! Which files of a directory git ignores.
//!
//! An install heeds only `.gitignore` files, which are committed, so that every checkout reads
//! alike. A publication heeds the author's personal rules too: `.git/info/exclude` and the global
//! ignore file.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;
use crate::sys::settings::Settings;

/// Whether a path is a directory, which a pattern that ends in `/` asks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PathKind {
    File,
    Dir,
}

impl PathKind {
    /// Returns the kind of what `path` leads to.
    pub(super) fn of(path: &Path) -> Self {
        if path.is_dir() { Self::Dir } else { Self::File }
    }
}

/// The rules of the `.gitignore` files, each read when first needed.
pub(super) struct CommittedRules {
    /// The highest directory whose `.gitignore` counts.
    top: PathBuf,
    /// The directory outside which no file is read.
    boundary: PathBuf,
    ignores_case: bool,
    dirs: HashMap<PathBuf, DirRules>,
}

/// The `.gitignore` of one directory.
struct DirRules {
    rules: Gitignore,
    /// The rules above a repository do not reach into it.
    is_repository: bool,
}

impl CommittedRules {
    /// Returns the rules from `top` down. A `.gitignore` that links out of `boundary` is not read.
    pub(super) fn new(top: &Path, boundary: &Path) -> Self {
        Self {
            top: top.to_owned(),
            boundary: boundary.to_owned(),
            ignores_case: false,
            dirs: HashMap::new(),
        }
    }

    /// Returns what the nearest rule that matches `path` itself says.
    pub(super) fn verdict(&mut self, path: &Path, kind: PathKind) -> Match<()> {
        for dir in path.ancestors().skip(1) {
            if !dir.starts_with(&self.top) {
                break;
            }
            let found = self.rules_in(dir);
            let verdict = verdict_of(&found.rules, path, kind);
            if !verdict.is_none() || found.is_repository {
                return verdict;
            }
        }
        Match::None
    }

    fn rules_in(&mut self, dir: &Path) -> &DirRules {
        if !self.dirs.contains_key(dir) {
            self.dirs.insert(dir.to_owned(), self.read(dir));
        }
        &self.dirs[dir]
    }

    fn read(&self, dir: &Path) -> DirRules {
        let file = dir.join(".gitignore");
        let leads_outside =
            file.is_symlink() && !canonicalize_lenient(&file).starts_with(&self.boundary);
        let rules = if leads_outside {
            Gitignore::empty()
        } else {
            read_rules(dir, &[file], self.ignores_case)
        };
        DirRules {
            rules,
            is_repository: dir.join(".git").exists(),
        }
    }
}

/// The rules that are this user's own, for each checkout that a package has files in.
pub(super) struct PersonalRules<'a> {
    settings: &'a Settings,
    /// The package's directory. It was asked for by name, so no rule for it or one above it counts.
    root: PathBuf,
    /// By their top directories.
    checkouts: HashMap<PathBuf, CheckoutRules>,
}

/// What this user's git knows about ignoring in one checkout.
struct CheckoutRules {
    personal: Gitignore,
    /// The committed rules as they apply here, if this checkout sets `core.ignoreCase`.
    committed_in_any_case: Option<CommittedRules>,
    /// Git ignores none of these, whatever the rules say.
    tracked: BTreeSet<PathBuf>,
}

impl<'a> PersonalRules<'a> {
    /// Returns the rules for the package in `root`. Git is asked for them when they are needed.
    pub(super) fn new(root: &Path, settings: &'a Settings) -> Self {
        Self {
            settings,
            root: root.to_owned(),
            checkouts: HashMap::new(),
        }
    }

    /// Returns whether git ignores `path`, by a rule for it or for a directory that holds it.
    ///
    /// `path` has no link on its way. `committed` is needed because it wins over a personal rule.
    pub(super) fn ignores(
        &mut self,
        path: &Path,
        kind: PathKind,
        committed: &mut CommittedRules,
    ) -> bool {
        let top = path
            .parent()
            .and_then(git::working_tree)
            .unwrap_or(&self.root);
        let checkout = self
            .checkouts
            .entry(top.to_owned())
            .or_insert_with(|| CheckoutRules::read(top, self.settings));
        if checkout.tracks(path) {
            return false;
        }

        let committed = checkout.committed_in_any_case.as_mut().unwrap_or(committed);
        for ancestor in path.ancestors() {
            if ancestor == top || self.root.starts_with(ancestor) {
                break;
            }
            let kind = if ancestor == path {
                kind
            } else {
                PathKind::Dir
            };
            let personal = verdict_of(&checkout.personal, ancestor, kind);
            if committed.verdict(ancestor, kind).or(personal).is_ignore() {
                return true;
            }
        }
        false
    }
}

impl CheckoutRules {
    /// Asks git. Where it cannot say, as outside a repository, its usual places are read.
    fn read(top: &Path, settings: &Settings) -> Self {
        let global_file = match ask_git(settings, top, &["config", "--path", "core.excludesFile"]) {
            Some(file) => top.join(file),
            None => settings.config_dir.with_file_name("git").join("ignore"),
        };
        let exclude_file =
            match ask_git(settings, top, &["rev-parse", "--git-path", "info/exclude"]) {
                Some(file) => top.join(file),
                None => top.join(".git/info/exclude"),
            };
        let ignores_case = ask_git(settings, top, &["config", "--bool", "core.ignoreCase"])
            .is_some_and(|value| value == "true");
        let tracked = ask_git(settings, top, &["ls-files", "-z"]).unwrap_or_default();

        let mut committed_in_any_case = None;
        if ignores_case {
            committed_in_any_case = Some(CommittedRules {
                ignores_case,
                ..CommittedRules::new(top, top)
            });
        }
        Self {
            personal: read_rules(top, &[global_file, exclude_file], ignores_case),
            committed_in_any_case,
            tracked: tracked
                .split_terminator('\0')
                .map(|path| top.join(path))
                .collect(),
        }
    }

    /// Returns whether `path` is a tracked file, or a directory that holds one.
    fn tracks(&self, path: &Path) -> bool {
        let next_in_order = self.tracked.range(path.to_owned()..).next();
        next_in_order.is_some_and(|tracked| tracked.starts_with(path))
    }
}

fn ask_git(settings: &Settings, dir: &Path, arguments: &[&str]) -> Option<String> {
    let answer = git::query(settings, dir, arguments).ok()?;
    Some(answer.trim_end_matches('\n').to_owned())
}

fn verdict_of(rules: &Gitignore, path: &Path, kind: PathKind) -> Match<()> {
    rules.matched(path, kind == PathKind::Dir).map(|_rule| ())
}

/// Reads the rules in `files` for the paths below `dir`. A later file wins.
fn read_rules(dir: &Path, files: &[PathBuf], ignores_case: bool) -> Gitignore {
    let mut builder = GitignoreBuilder::new(dir);
    drop(builder.case_insensitive(ignores_case));
    for file in files.iter().filter(|file| file.is_file()) {
        // A comment in another encoding must not cost the rules after it.
        let bytes = std::fs::read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        for line in text.trim_start_matches('\u{feff}').lines() {
            // Like git, this skips a line that is not a valid pattern.
            drop(builder.add_line(None, line));
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
