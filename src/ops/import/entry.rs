//! Carrying over one entry of another tool's file.

use std::path::Path;

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::format;
use crate::base::path::RelPath;
use crate::formats::address::{Address, github_url};
use crate::formats::manifest::origin::{Place, Repo};
use crate::formats::manifest::range::Range;
use crate::formats::manifest::spec::Spec;
use crate::ops::install;
use crate::ops::resolve::PackageSelection;
use crate::ops::sync::{Edits, Transaction};
use crate::project::Project;
use crate::sys::fs;

/// Makes `edit`, if it succeeds and the scope still resolves. Otherwise it only warns of `what`.
pub(super) fn attempt(
    transaction: &Transaction,
    edits: &mut Edits,
    what: &str,
    edit: impl FnOnce(&mut Edits) -> Result<()>,
) {
    let mut trial = edits.clone();
    match edit(&mut trial).and_then(|()| transaction.resolve(&trial)) {
        Ok(_) => *edits = trial,
        Err(error) => {
            let error = error.context(format!("{what} was not carried over"));
            edits.diagnostics.extend(error.into_warnings());
        }
    }
}

/// Adds what `install` would for `typed`, at the scope's root.
pub(super) fn add_typed(transaction: &Transaction, edits: &mut Edits, typed: &str) -> Result<()> {
    let root = &transaction.project.root;
    install::add_typed(
        transaction,
        edits,
        typed,
        &PackageSelection::default(),
        root,
    )
}

/// A directory of a git repository, as another tool's file gives it.
pub(super) struct ForeignGitEntry<'a> {
    /// A URL, or `OWNER/REPO` on GitHub.
    pub(super) repository: Option<&'a str>,
    /// A branch, a tag, a commit or a range of versions.
    pub(super) reference: Option<&'a str>,
    pub(super) subdir: &'a str,
}

impl ForeignGitEntry<'_> {
    /// Adds the package in that directory.
    pub(super) fn add(&self, transaction: &Transaction, edits: &mut Edits) -> Result<()> {
        let root = &transaction.project.root;
        let selection = PackageSelection::default();
        install::add_spec(transaction, edits, self.to_spec()?, &selection, root)?;
        Ok(())
    }

    fn to_spec(&self) -> Result<Spec> {
        let Some(repository) = self.repository else {
            bail!(Code::NotImported, "it names no repository");
        };
        let url = match Address::parse(repository) {
            Address::Path(owner_and_name) => github_url(owner_and_name),
            Address::FileUrl(_) | Address::Url(_) | Address::Scp { .. } => repository.to_owned(),
        };

        let (reference, range) = match self.reference {
            Some(range) if Range::has_operator(range) => (None, Some(range)),
            reference => (reference, None),
        };
        let repo = Repo {
            place: Place::git(&url, reference)?,
            subdir: RelPath::new(self.subdir)?,
        };
        let version = range.map(Range::npm).transpose()?;
        Ok(Spec::Repo { repo, version })
    }
}

/// Reads a JSON file. One that does not exist is `null`, and so has no entries.
pub(super) fn read_json(path: &Path, project: &Project) -> Result<Value> {
    match fs::read_bytes(path)? {
        Some(bytes) => format::json(&bytes, &project.show(path)),
        None => Ok(Value::Null),
    }
}
