//! Warnings for the files of a package that had to be left out, or that are only placeholders.

use std::collections::BTreeMap;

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
#[derive(Debug, PartialEq, strum::Display)]
pub(super) enum Omission {
    #[strum(to_string = "it is a link to `{target:.200}`, which is outside its repository")]
    Outside { target: String },
    #[strum(to_string = "it is a link to `{target:.200}`, which does not exist")]
    Dangling { target: String },
    /// The target may be a secret.
    #[strum(to_string = "it is a link to `{target:.200}`, which is ignored or private")]
    Private { target: String },
    #[strum(to_string = "it is a link that leads back to itself")]
    Loop,
    /// It is a submodule, or a link into one.
    #[strum(to_string = "`{path}` is a git submodule, which skillpm does not fetch")]
    Submodule { path: String },
    #[strum(to_string = "{flaw}")]
    Name { flaw: &'static str },
    #[strum(to_string = "it is neither a file nor a link")]
    Special,
}

impl Omission {
    /// Returns what can be done about it.
    pub(super) fn hint(&self) -> &'static str {
        match self {
            Self::Outside { .. }
            | Self::Dangling { .. }
            | Self::Private { .. }
            | Self::Loop
            | Self::Special => "if the package needs it, its author should put a copy in its place",
            Self::Submodule { .. } => "install it from the submodule's own repository",
            Self::Name { .. } => "if the package needs it, its author should rename it",
        }
    }
}

/// The files that were left out of a package, by path.
#[derive(Default)]
pub(super) struct Omissions(BTreeMap<String, Omission>);

impl Omissions {
    /// Notes that the file at `path` is left out.
    pub(super) fn add(&mut self, path: &str, reason: Omission) {
        self.0.insert(path.to_owned(), reason);
    }

    /// Returns a warning for each file, up to a limit, and then one that counts the rest.
    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (path, reason) in self.0.iter().take(MAX_NAMED) {
            let shown = path.replace('\n', "\\n");
            let message = format!("`{shown}` is left out: {reason}");
            warnings.push(Diagnostic::warning(Code::FileLeftOut, message).hint(reason.hint()));
        }

        if self.0.len() > MAX_NAMED {
            let more = count(self.0.len() - MAX_NAMED, "more file");
            let message = format!("{more} of the package had to be left out");
            warnings.push(Diagnostic::warning(Code::FileLeftOut, message));
        }
        warnings
    }
}

/// Returns warnings about the files in `tree` that differ from the author's, in content or name.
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
        let hint = "skillpm does not fetch from LFS: \
            install or publish a clone in which `git lfs pull` has run";
        warnings.push(Diagnostic::warning(Code::FileLeftOut, message).hint(hint));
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
            Diagnostic::warning(Code::InvalidPath, message)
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
