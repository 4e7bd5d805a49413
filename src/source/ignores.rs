//! Which files of a folder git ignores.
//!
//! An install heeds only `.gitignore` files, which are committed, so that every checkout reads alike. A
//! publication heeds the author's personal rules too: `.git/info/exclude` and the global ignore file.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;
use crate::sys::settings::Settings;

/// The rules of the `.gitignore` files, each read when first needed.
pub(super) struct CommittedRules {
    /// The highest folder whose `.gitignore` counts.
    top: PathBuf,
    /// The folder outside which no file is read.
    boundary: PathBuf,
    ignores_case: bool,
    folders: HashMap<PathBuf, Folder>,
}

struct Folder {
    rules: Gitignore,
    /// The rules above a repository do not reach into it.
    is_repository: bool,
}

impl CommittedRules {
    pub(super) fn new(top: &Path, boundary: &Path) -> Self {
        Self {
            top: top.to_owned(),
            boundary: boundary.to_owned(),
            ignores_case: false,
            folders: HashMap::new(),
        }
    }

    /// What the nearest rule that matches `path` itself says.
    pub(super) fn verdict(&mut self, path: &Path, is_folder: bool) -> Match<()> {
        for above in path.ancestors().skip(1) {
            if !above.starts_with(&self.top) {
                break;
            }
            let folder = self.folder(above);
            let verdict = folder.rules.matched(path, is_folder).map(drop);
            if !verdict.is_none() || folder.is_repository {
                return verdict;
            }
        }
        Match::None
    }

    fn folder(&mut self, path: &Path) -> &Folder {
        self.folders.entry(path.to_owned()).or_insert_with(|| {
            let file = path.join(".gitignore");
            let is_stray =
                file.is_symlink() && !canonicalize_lenient(&file).starts_with(&self.boundary);
            let files = if is_stray { Vec::new() } else { vec![file] };
            let mut builder = GitignoreBuilder::new(path);
            drop(builder.case_insensitive(self.ignores_case));
            Folder {
                rules: read_rules(builder, &files),
                is_repository: path.join(".git").exists(),
            }
        })
    }
}

/// The rules that are this user's own, for each repository that a package has files in.
pub(super) struct PersonalRules<'a> {
    settings: &'a Settings,
    /// The package's folder. It was asked for by name, so no rule for it or a folder above it counts.
    root: PathBuf,
    repositories: HashMap<PathBuf, Repository>,
}

struct Repository {
    rules: Gitignore,
    /// The committed rules as they apply here, if this checkout sets `core.ignoreCase`.
    committed_in_any_case: Option<CommittedRules>,
    /// Git ignores none of these, whatever the rules say.
    tracked: BTreeSet<PathBuf>,
}

impl<'a> PersonalRules<'a> {
    pub(super) fn new(root: &Path, settings: &'a Settings) -> Self {
        Self {
            settings,
            root: root.to_owned(),
            repositories: HashMap::new(),
        }
    }

    /// Whether git ignores `path`, which has no link on its way, by a rule for it or for a folder that holds it.
    pub(super) fn ignore(
        &mut self,
        path: &Path,
        is_folder: bool,
        committed: &mut CommittedRules,
    ) -> bool {
        let top = path
            .parent()
            .and_then(git::working_tree)
            .unwrap_or(&self.root);
        let repository = self
            .repositories
            .entry(top.to_owned())
            .or_insert_with(|| Repository::read(top, self.settings));
        if repository.tracks(path) {
            return false;
        }

        let committed = repository
            .committed_in_any_case
            .as_mut()
            .unwrap_or(committed);
        for above in path
            .ancestors()
            .take_while(|above| *above != top && !self.root.starts_with(above))
        {
            let is_folder = is_folder || above != path;
            let personal = repository.rules.matched(above, is_folder).map(drop);
            if committed.verdict(above, is_folder).or(personal).is_ignore() {
                return true;
            }
        }
        false
    }
}

impl Repository {
    /// Asks git. Where it cannot say, as outside a repository, its usual places are read.
    fn read(top: &Path, settings: &Settings) -> Self {
        let ask = |arguments: &[&str]| {
            let mut command = git::command(settings, top);
            let answer = git::run(
                command.args(["-c", "core.fsmonitor=false"]).args(arguments),
                "",
            )
            .ok()?;
            Some(answer.trim_end_matches('\n').to_owned())
        };

        let global = match ask(&["config", "--path", "core.excludesFile"]) {
            Some(file) => top.join(file),
            None => settings.config_dir.with_file_name("git").join("ignore"),
        };
        let exclude = ask(&["rev-parse", "--git-path", "info/exclude"]);
        let exclude = top.join(exclude.as_deref().unwrap_or(".git/info/exclude"));
        let ignores_case = ask(&["config", "--bool", "core.ignoreCase"]).as_deref() == Some("true");
        let tracked = ask(&["ls-files", "-z"]).unwrap_or_default();

        let mut builder = GitignoreBuilder::new(top);
        drop(builder.case_insensitive(ignores_case));
        Self {
            rules: read_rules(builder, &[global, exclude]),
            committed_in_any_case: ignores_case.then(|| CommittedRules {
                ignores_case,
                ..CommittedRules::new(top, top)
            }),
            tracked: tracked
                .split_terminator('\0')
                .map(|path| top.join(path))
                .collect(),
        }
    }

    /// Whether `path` is a tracked file, or a folder that holds one.
    fn tracks(&self, path: &Path) -> bool {
        self.tracked
            .range(path.to_owned()..)
            .next()
            .is_some_and(|tracked| tracked.starts_with(path))
    }
}

/// The rules in `files`, of which the later win. Like git, it passes over a line that is no pattern.
fn read_rules(mut builder: GitignoreBuilder, files: &[PathBuf]) -> Gitignore {
    for file in files.iter().filter(|file| file.is_file()) {
        // A comment in another encoding must not cost the rules after it.
        let bytes = std::fs::read(file).unwrap_or_default();
        for line in String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .lines()
        {
            drop(builder.add_line(None, line));
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
