//! Choosing a package's files from the listing of a commit or an archive, with
//! links made into files.

use super::flaws::{Omission, Omissions};
use super::listing::{self, FileListing, ListedItem};
use crate::base::diagnostic::Result;
use crate::base::path::{self, RelPath};
use crate::base::tree::{self, LinkSteps};

/// A submodule in one of these would leave the package without what it is installed for.
const DEFINITION_DIRS: [&str; 4] = ["skills", "agents", "commands", "hooks"];

/// One file of a package, whose content is not read yet.
pub(super) struct SelectedFile<'a> {
    /// Its path in the package.
    pub(super) path: RelPath,
    /// The key of its content.
    pub(super) id: &'a str,
    pub(super) executable: bool,
}

/// The files of one package, and those that had to be left out.
pub(super) struct FileSelection<'a> {
    pub(super) files: Vec<SelectedFile<'a>>,
    pub(super) omissions: Omissions,
    listing: &'a FileListing,
    /// The links to directories that are being followed, outermost first.
    open_links: Vec<&'a str>,
    steps: LinkSteps,
}

impl<'a> FileSelection<'a> {
    /// Selects the files below `dir`.
    pub(super) fn new(listing: &'a FileListing, dir: &RelPath) -> Result<Self> {
        let mut selection = Self {
            files: Vec::new(),
            omissions: Omissions::default(),
            listing,
            open_links: Vec::new(),
            steps: LinkSteps::default(),
        };
        selection.add_dir(&listing.real_path(dir)?, &RelPath::default())?;
        Ok(selection)
    }

    /// Adds the files below the listing's `dir`, under the package's directory `destination`.
    fn add_dir(&mut self, dir: &RelPath, destination: &RelPath) -> Result<()> {
        for (source, item) in self.listing.within(dir) {
            if let Some(link) = self.open_links.first() {
                self.steps.spend(link, 1)?;
            }
            if tree::is_metadata(source) {
                continue;
            }

            let rest = &source[dir.as_str().len()..];
            match path::flaw(rest) {
                Some(flaw) => self.omissions.add(source, Omission::Name { flaw }),
                None => {
                    // The `./` keeps the path relative when `destination` is the root.
                    let path = RelPath::new(&format!("./{destination}/{rest}"))?;
                    self.add(source, item, path)?;
                }
            }
            tree::check_file_count(self.files.len())?;
        }
        Ok(())
    }

    /// Adds `item`, which the listing has at `source`, under the package's `path`.
    fn add(&mut self, source: &'a str, item: &'a ListedItem, path: RelPath) -> Result<()> {
        match item {
            ListedItem::File { id, executable } => {
                self.files.push(SelectedFile {
                    path,
                    id,
                    executable: *executable,
                });
                Ok(())
            }
            ListedItem::Link(target) => self.add_link(source, target, path),
            ListedItem::Submodule => {
                let reason = Omission::Submodule {
                    path: source.to_owned(),
                };
                self.leave_out(source, &path, reason)
            }
            ListedItem::Special => self.leave_out(source, &path, Omission::Special),
        }
    }

    /// Adds a copy of the file or directory that `link` leads to, under the package's `path`.
    fn add_link(&mut self, link: &'a str, target: &str, path: RelPath) -> Result<()> {
        let mut steps = 0;
        let resolved = self.listing.resolve(link, &mut steps);
        self.steps.spend(&link, steps)?;
        let real = match resolved {
            Ok(real) => real,
            Err(reason) => return self.leave_out(link, &path, reason),
        };

        if let Some(item) = self.listing.get(&real) {
            return self.add(link, item, path);
        }
        if !self.listing.has_dir(&real) {
            let reason = Omission::Dangling {
                target: target.to_owned(),
            };
            return self.leave_out(link, &path, reason);
        }

        self.open_links.push(link);
        if self.has_open_link_below(&real) {
            self.omissions.add(link, Omission::Loop);
        } else {
            self.add_dir(&real, &path)?;
        }
        self.open_links.pop();
        Ok(())
    }

    /// Returns whether copying `dir` would meet a link that is already being followed.
    fn has_open_link_below(&self, dir: &RelPath) -> bool {
        let mut links = self.open_links.iter();
        links.any(|link| RelPath::trusted(*link).below(dir).is_some())
    }

    /// Notes that `source` is left out, or fails if the package needs it at `path`.
    fn leave_out(&mut self, source: &str, path: &RelPath, reason: Omission) -> Result<()> {
        let top_dir = path.parts().next().unwrap_or_default();
        if DEFINITION_DIRS.contains(&top_dir) && matches!(reason, Omission::Submodule { .. }) {
            return Err(listing::unreadable(path, &reason));
        }
        self.omissions.add(source, reason);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the files of the package in `kit`, each as `PATH = CONTENT`, and then the warnings.
    fn select(lines: &[&str]) -> Result<Vec<String>> {
        let listing = FileListing::from_lines(lines);
        let selection = FileSelection::new(&listing, &RelPath::trusted("kit"))?;
        let files = selection
            .files
            .iter()
            .map(|file| format!("{} = {}", file.path, file.id));
        let warnings = selection
            .omissions
            .warnings()
            .into_iter()
            .map(|warning| warning.message);
        Ok(files.chain(warnings).collect())
    }

    #[test]
    fn a_link_becomes_a_copy_of_what_it_leads_to() {
        let selected = select(&["kit/a -> ../shared/x", "kit/b -> ../shared", "shared/x"]);
        assert_eq!(selected.unwrap(), ["a = shared/x", "b/x = shared/x"]);
    }

    #[test]
    fn what_cannot_be_copied_is_left_out_by_name() {
        for (line, reason) in [
            (
                "kit/a -> gone",
                "it is a link to `gone`, which does not exist",
            ),
            ("kit/a -> ..", "it is a link that leads back to itself"),
            (
                "kit/a (submodule)",
                "`kit/a` is a git submodule, which skillpm does not fetch",
            ),
        ] {
            assert_eq!(
                select(&[line]).unwrap(),
                [format!("`kit/a` is left out: {reason}")]
            );
        }
    }

    #[test]
    fn a_submodule_of_definitions_fails_the_package() {
        let error = select(&["kit/skills/a (submodule)"]).unwrap_err();
        assert!(
            error.to_string().starts_with("cannot read `skills/a`"),
            "{error}"
        );
    }
}
