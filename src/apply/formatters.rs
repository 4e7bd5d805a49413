//! Telling the user how to keep a formatter away from installed files, when one may have been there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::overwrite_guard::SurveyNotes;
use crate::base::code::Code;
use crate::base::path::RelPath;
use crate::base::text::quoted;
use crate::project::Project;
use crate::sys::{fs, git};

/// So many edited files at once are more likely a program's work than a person's.
const MANY_EDITS: usize = 5;

/// A program that rewrites files, and how it is told to pass over a directory.
struct Formatter {
    name: &'static str,
    /// How the names of its configuration files start.
    configurations: &'static [&'static str],
    /// What stands before and after a directory's path in an exclusion.
    exclusion: (&'static str, &'static str),
    /// Where an exclusion is written.
    place: &'static str,
}

const FORMATTERS: [Formatter; 5] = [
    Formatter {
        name: "Prettier",
        configurations: &[".prettier", "prettier.config."],
        exclusion: ("", "/"),
        place: "`.prettierignore`",
    },
    Formatter {
        name: "markdownlint",
        configurations: &[".markdownlint"],
        exclusion: ("", "/**"),
        place: "`.markdownlintignore`, or to `ignores` for markdownlint-cli2",
    },
    Formatter {
        name: "dprint",
        configurations: &["dprint.json", ".dprint.json"],
        exclusion: ("", "/**"),
        place: "`excludes` in `dprint.json`",
    },
    Formatter {
        name: "Biome",
        configurations: &["biome.json", ".biome.json"],
        exclusion: ("!", ""),
        place: "`files.includes` in `biome.json`, after `**`",
    },
    Formatter {
        name: "pre-commit",
        configurations: &[".pre-commit-config."],
        exclusion: ("^", "/"),
        place: "the top-level `exclude` in `.pre-commit-config.yaml`, which is one regular expression",
    },
];

/// Adds the hints to the last hand edit in `notes`. `installed` is all that the scope installs.
pub(super) fn add_hints<'a>(
    project: &Project,
    installed: impl Iterator<Item = &'a PathBuf>,
    notes: &mut SurveyNotes,
) {
    // A command that meets a conflict shows nothing else, so those come last.
    let all = notes.hand_edits.iter_mut().chain(&mut notes.conflicts);
    let mut hand_edits: Vec<_> = all.filter(|found| found.code == Code::HandEdit).collect();
    let are_many = hand_edits.len() >= MANY_EDITS;
    let Some(last) = hand_edits.pop() else {
        return;
    };

    let dirs: BTreeSet<_> = installed
        .filter_map(|path| RelPath::between(&project.root, path).ok())
        .map(|path| path.parent())
        .collect();
    if dirs.is_empty() {
        return;
    }

    let mut hints = hints_for_configured(project, &dirs);
    if hints.is_empty() && are_many {
        hints.push(format!(
            "if a formatter made these edits, make it ignore {}",
            quoted(&dirs)
        ));
    }
    last.hints.extend(hints);
}

/// Returns a hint for each formatter that the project has, and has not told of all of `dirs`.
fn hints_for_configured(project: &Project, dirs: &BTreeSet<RelPath>) -> Vec<String> {
    let mut files = fs::children(&project.root);
    if let Some(top) = git::working_tree(&project.root) {
        files.extend(fs::children(top));
    }

    let mut hints = Vec::new();
    for formatter in &FORMATTERS {
        let Some(configuration) = formatter.read_configuration(&files) else {
            continue;
        };
        if dirs.iter().all(|dir| configuration.contains(dir.as_str())) {
            continue;
        }

        let (before, after) = formatter.exclusion;
        let exclusions = quoted(dirs.iter().map(|dir| format!("{before}{dir}{after}")));
        hints.push(format!(
            "if {} rewrote it, add {exclusions} to {}",
            formatter.name, formatter.place
        ));
    }
    hints
}

impl Formatter {
    /// Returns the text of all its configuration among `files`, or `None` if it has none.
    fn read_configuration(&self, files: &[PathBuf]) -> Option<String> {
        let mut all: Option<String> = None;
        for path in files {
            if self.is_configured_by(path) {
                let text = fs::read_text(path).ok().flatten().unwrap_or_default();
                all.get_or_insert_default().push_str(&text);
            }
        }
        all
    }

    fn is_configured_by(&self, path: &Path) -> bool {
        let name = fs::file_name(path);
        let mut starts = self.configurations.iter();
        starts.any(|start| name.starts_with(start)) && path.is_file()
    }
}
