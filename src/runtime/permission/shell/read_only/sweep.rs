//! The files that a recursive search opens.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use crate::base::text::wildcard;
use crate::runtime::permission::shell::options::{Arguments, Doubt};

/// How many files and directories are looked at before a search counts as too large to check.
const MAX_ENTRIES: usize = 100_000;

/// How a program walks a directory. Where its options are not understood, it is taken to skip
/// nothing.
#[derive(Clone, Default)]
pub(super) struct Sweep {
    pub(super) follows_links: bool,
    /// Whether it skips hidden files and those that git ignores.
    skips_ignored: bool,
    /// If there are any, it opens only files whose names match one.
    included: Vec<String>,
    excluded: Vec<String>,
    excluded_directories: Vec<String>,
}

impl Sweep {
    /// Returns the walk of a program that opens everything, and follows links.
    pub(super) fn through_links() -> Self {
        Self {
            follows_links: true,
            ..Self::default()
        }
    }

    /// Returns the walk of `grep -r` or `grep -R` with `arguments`.
    pub(super) fn of_grep(arguments: &Arguments) -> Self {
        let mut sweep = Self {
            follows_links: arguments.has("-R"),
            excluded_directories: simple_patterns(arguments.values("--exclude-dir")),
            ..Self::default()
        };
        // Together, these two depend on their order.
        if !arguments.has("--exclude") {
            sweep.included = simple_patterns(arguments.values("--include"));
        }
        if !arguments.has("--include") {
            sweep.excluded = simple_patterns(arguments.values("--exclude"));
        }
        sweep
    }

    /// Returns the walk of `rg` with `arguments`.
    pub(super) fn of_ripgrep(arguments: &Arguments) -> Self {
        Self {
            // A file that a glob or a type selects is searched even if it is hidden.
            skips_ignored: !arguments.has("-g -t -u --glob --hidden --no-ignore --type"),
            included: simple_patterns(arguments.values("-g --glob")),
            ..Self::default()
        }
    }

    /// Calls `check` on each file that it would open below `directory`, and each link that it would
    /// follow. The first failure ends the walk, so a link that is refused is never walked through.
    pub(super) fn check_below<E: From<Doubt>>(
        &self,
        directory: &Path,
        check: impl Fn(&Path) -> Result<(), E>,
    ) -> Result<(), E> {
        let sweep = self.clone();
        let mut builder = WalkBuilder::new(directory);
        builder
            .standard_filters(self.skips_ignored)
            .follow_links(self.follows_links);
        builder.filter_entry(move |entry| !sweep.skips(entry));
        if self.skips_ignored {
            builder.add_custom_ignore_filename(".rgignore");
        }

        for (count, entry) in builder.build().enumerate() {
            if count == MAX_ENTRIES {
                let doubt = "it searches too many files to check; name a smaller folder";
                return Err(doubt.to_owned().into());
            }
            // What cannot be walked here cannot be walked by the program.
            let Ok(entry) = entry else { continue };
            let is_opened = if entry.path_is_symlink() {
                self.follows_links
            } else {
                !is_directory(&entry)
            };
            if is_opened {
                check(entry.path())?;
            }
        }
        Ok(())
    }

    fn skips(&self, entry: &DirEntry) -> bool {
        let name = entry.file_name().to_string_lossy();
        if is_directory(entry) {
            return matches_any(&self.excluded_directories, &name);
        }
        matches_any(&self.excluded, &name)
            || (!self.included.is_empty() && !matches_any(&self.included, &name))
    }
}

fn is_directory(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn matches_any(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| wildcard(pattern, name))
}

/// Returns `patterns` if they are all names with no other wildcard than `*`, and otherwise none.
fn simple_patterns(patterns: Vec<String>) -> Vec<String> {
    let mut characters = patterns.iter().flat_map(|pattern| pattern.chars());
    if characters.all(|c| c.is_alphanumeric() || "*._-".contains(c)) {
        patterns
    } else {
        Vec::new()
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn a_link_that_is_refused_is_not_walked_through() {
        let project = tempfile::tempdir().unwrap();
        let outside = tempfile::tempdir().unwrap();
        std::fs::write(outside.path().join("file"), "").unwrap();
        let link = project.path().join("link");
        std::os::unix::fs::symlink(outside.path(), &link).unwrap();

        let checked = RefCell::new(Vec::new());
        let result = Sweep::through_links().check_below(project.path(), |file| {
            checked.borrow_mut().push(file.to_owned());
            Err("refused".to_owned())
        });

        assert_eq!(result, Err("refused".to_owned()));
        assert_eq!(checked.into_inner(), [link]);
    }
}
