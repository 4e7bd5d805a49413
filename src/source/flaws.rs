//! The ways in which a package's files fall short of what its author sees, and the warnings that name them.

use std::collections::BTreeMap;
use std::fmt;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::PackageName;
use crate::base::text::{count, quoted};
use crate::base::tree::Tree;

/// Past this many, files that are left out are only counted.
const MAX_NAMED: usize = 20;
const MAX_LFS_POINTER_BYTES: usize = 1024;

/// A package's files, and a warning for each that was left out.
pub(crate) struct Extracted {
    pub(crate) tree: Tree,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// Why a file is left out of its package.
pub(super) enum Reason {
    /// A link out of the repository, with its target.
    Outside(String),
    /// A link to nothing, with its target.
    Dangling(String),
    /// A link to a file that may be a secret, with its target.
    Private(String),
    Loop,
    /// A submodule or a link into one, with the submodule's path.
    Submodule(String),
    /// What is wrong with its name.
    Name(&'static str),
    Special,
}

impl Reason {
    /// What can be done about it.
    pub(super) fn hint(&self) -> &'static str {
        match self {
            Self::Outside(_)
            | Self::Dangling(_)
            | Self::Private(_)
            | Self::Loop
            | Self::Special => "if the package needs it, its author should put a copy in its place",
            Self::Submodule(_) => "install it from the submodule's own repository",
            Self::Name(_) => "if the package needs it, its author should rename it",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outside(target) => {
                write!(
                    f,
                    "it is a link to `{target:.200}`, which is outside its repository"
                )
            }
            Self::Dangling(target) => {
                write!(f, "it is a link to `{target:.200}`, which does not exist")
            }
            Self::Private(target) => {
                write!(
                    f,
                    "it is a link to `{target:.200}`, which is ignored or private"
                )
            }
            Self::Loop => f.write_str("it is a link that leads back to itself"),
            Self::Submodule(path) => write!(
                f,
                "`{path}` is a git submodule, which skillpm does not fetch"
            ),
            Self::Name(flaw) => f.write_str(flaw),
            Self::Special => f.write_str("it is neither a file nor a link"),
        }
    }
}

/// The files that were left out of a package, by path.
#[derive(Default)]
pub(super) struct Omissions(BTreeMap<String, Reason>);

impl Omissions {
    /// Notes that the file at `path` is left out.
    pub(super) fn add(&mut self, path: &str, reason: Reason) {
        self.0.insert(path.to_owned(), reason);
    }

    /// A warning for each.
    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (path, reason) in self.0.iter().take(MAX_NAMED) {
            let shown = path.replace('\n', "\\n");
            warnings.push(
                Diagnostic::warning(Code::Todo, format!("`{shown}` is left out: {reason}"))
                    .hint(reason.hint()),
            );
        }
        if self.0.len() > MAX_NAMED {
            let more = count(self.0.len() - MAX_NAMED, "more file");
            warnings.push(Diagnostic::warning(
                Code::Todo,
                format!("{more} of the package had to be left out"),
            ));
        }
        warnings
    }
}

/// Warnings about the files in `tree` that only stand in for the author's.
pub(crate) fn of_tree(package: &PackageName, tree: &Tree) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();

    let pointers: Vec<_> = tree
        .iter()
        .filter(|(_, file)| is_lfs_pointer(&file.bytes))
        .map(|(path, _)| path)
        .collect();
    if !pointers.is_empty() {
        let message = format!(
            "`{package}` has only a Git LFS pointer, and not the content, for {}",
            quoted(pointers)
        );
        let hint = "skillpm does not fetch from LFS: install or publish a clone in which `git lfs pull` has run";
        warnings.push(Diagnostic::warning(Code::Todo, message).hint(hint));
    }

    let renamed: Vec<_> = tree
        .paths()
        .filter(|path| path.as_str().contains(char::REPLACEMENT_CHARACTER))
        .collect();
    if !renamed.is_empty() {
        let message = format!(
            "`{package}` has file names that are not UTF-8, which become {}",
            quoted(renamed)
        );
        warnings.push(
            Diagnostic::warning(Code::Todo, message)
                .hint("if the package needs them, its author should rename them"),
        );
    }
    warnings
}

fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() < MAX_LFS_POINTER_BYTES
        && bytes.starts_with(b"version https://git-lfs.github.com/spec/")
        && String::from_utf8_lossy(bytes).contains("\noid sha256:")
}
