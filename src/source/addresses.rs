//! Turning the addresses in a manifest or a lock into ones that may be fetched.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use url::Url;

use crate::base::diagnostic::Result;
use crate::base::path::expand_user_path;
use crate::formats::address::{Address, without_credentials};
use crate::formats::manifest::policy::Policy;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::view::FileView;

/// What one command knows about addresses: where paths start, and which ones policy admits.
pub(super) struct Addresses {
    /// The directory that relative paths start from.
    root: PathBuf,
    home: PathBuf,
    /// The version of the project's own files that a path into it means.
    files: FileView,
    policies: Vec<Policy>,
    /// Each URL as it was first given, by its form without credentials. The manifest holds only
    /// that form, so this is how a password that the user typed lasts for the whole command.
    as_typed: Mutex<BTreeMap<String, String>>,
}

impl Addresses {
    /// Returns the rules for a project in `root`, of the user whose home directory is `home`.
    pub(super) fn new(root: &Path, home: &Path, files: FileView, policies: Vec<Policy>) -> Self {
        Self {
            root: files.in_checkout(root),
            home: home.to_owned(),
            files,
            policies,
            as_typed: Mutex::default(),
        }
    }

    /// Returns the directory that relative paths start from.
    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the path that `address` names, if it is on this machine.
    pub(super) fn local_path(&self, address: &str) -> Option<PathBuf> {
        let path = match Address::parse(address) {
            Address::Path(path) => expand_user_path(path, &self.root, &self.home),
            Address::FileUrl(url) => Url::parse(url).ok()?.to_file_path().ok()?,
            Address::Url(_) | Address::Scp { .. } => return None,
        };
        Some(self.files.locate(&path))
    }

    /// Returns `address` as it is to be fetched, or fails if a policy forbids it.
    ///
    /// A path becomes absolute, with its links resolved, so that policy judges
    /// where it really leads.
    pub(super) fn admit(&self, address: &str) -> Result<String> {
        let mut address = address.to_owned();
        let mut judged = address.clone();
        if let Some(path) = self.local_path(&address) {
            let real = canonicalize_lenient(&self.files.tree(&path)?);
            if Address::parse(&address).as_path().is_some() {
                address = real.display().to_string();
                judged = self.files.in_checkout(&real).display().to_string();
            }
        }
        self.check_policies(&judged)?;

        let mut as_typed = self.as_typed.lock().expect("no holder panics");
        let first = as_typed
            .entry(without_credentials(&address))
            .or_insert(address);
        Ok(first.clone())
    }

    /// Fails if a policy forbids `address`, which is taken as it is.
    pub(super) fn check_policies(&self, address: &str) -> Result<()> {
        for policy in &self.policies {
            policy.admit(address)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses() -> Addresses {
        Addresses::new(
            Path::new("project"),
            Path::new("home"),
            FileView::Disk,
            Vec::new(),
        )
    }

    #[test]
    fn a_path_starts_from_the_project_or_the_home_directory() {
        for (address, expected) in [
            ("plugins/kit", Some("project/plugins/kit")),
            ("~/kit", Some("home/kit")),
            ("https://example.test/kit", None),
            ("git@example.test:kit", None),
        ] {
            let found = addresses().local_path(address);
            assert_eq!(found.as_deref(), expected.map(Path::new), "{address}");
        }
    }

    #[test]
    fn typed_credentials_serve_later_uses_of_the_bare_url() {
        let addresses = addresses();
        let typed = "https://me:secret@example.test/kit";
        addresses.admit(typed).unwrap();
        assert_eq!(addresses.admit("https://example.test/kit").unwrap(), typed);
    }
}
