//! Reading a registry, from a directory, a commit or over HTTP.

use std::path::PathBuf;
use std::sync::Arc;

use semver::Version;
use serde::de::DeserializeOwned;
use url::Url;

use super::listing::{CatalogueListings, PackageListing};
use super::wire::{self, Config, Index};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::tree;
use crate::formats::address::without_credentials;
use crate::sys::fs;
use crate::sys::http::{Download, Downloader};

/// Returns the content of the file at a path, if there is one.
type ReadFile = Box<dyn Fn(&str) -> Result<Option<Arc<[u8]>>>>;

/// A registry to read from.
pub(crate) enum RegistryReader<'a> {
    Folder(PathBuf),
    Web(Url, &'a Downloader<'a>),
    /// One that is kept in git. Its `address` has no credentials.
    Commit {
        address: String,
        read: ReadFile,
    },
}

impl RegistryReader<'_> {
    /// Returns whether there is a registry here at all.
    pub(crate) fn exists(&self) -> Result<bool> {
        Ok(self.read_json::<Config>(wire::CONFIG)?.is_some())
    }

    /// Returns the releases of `name`, or `None` if the registry has no such package.
    pub(crate) fn index(&self, name: &PackageName) -> Result<Option<Index>> {
        let path = wire::index_path(name);
        let download = self.download(&path)?;
        if matches!(download, Download::Forbidden(_)) && self.is_known_to_lack(name) {
            return Ok(None);
        }

        let index = self.parse(download, &path)?;
        if index.is_none() {
            self.require_exists()?;
        }
        Ok(index)
    }

    /// Returns the list of all packages, if the registry has one.
    pub(crate) fn catalogue(&self) -> Result<Option<Vec<PackageListing>>> {
        let catalogue: Option<CatalogueListings> = self.read_json(wire::CATALOGUE)?;
        Ok(catalogue.map(|catalogue| catalogue.packages))
    }

    /// Returns the `.tar.gz` of one release. The caller must verify it against the digest.
    pub(crate) fn archive(&self, name: &PackageName, version: &Version) -> Result<Vec<u8>> {
        let path = wire::archive_path(name, version);
        let found = match self {
            Self::Folder(root) => fs::read_bytes(&root.join(&path))?,
            Self::Web(root, http) => http.get_archive(&url_of(root, &path), tree::MAX_BYTES)?,
            Self::Commit { read, .. } => read(&path)?.map(|bytes| bytes.to_vec()),
        };
        let Some(bytes) = found else {
            bail!(
                Code::NotFound,
                "`{}` was not found", self.show(&path);
                "tell the registry's owner, or choose another version"
            );
        };
        Ok(bytes)
    }

    fn require_exists(&self) -> Result<()> {
        if self.exists()? {
            return Ok(());
        }
        if matches!(self, Self::Folder(root) if !root.is_dir()) {
            bail!(
                Code::NotFound,
                "there is no folder `{}`", self.show("");
                "check the registry's path in `skillpm.toml`"
            );
        }
        bail!(
            Code::InvalidSource,
            "`{}` is not a registry: it has no `{}`", self.show(""), wire::CONFIG;
            "check its address; a marketplace is written `{{ git = \"URL\" }}`"
        )
    }

    /// Returns whether the registry lets us in, and its catalogue does not list `name`.
    ///
    /// Only then does a 403 mean that the package is missing. If any 403 did, a wrong token would
    /// let another registry's package of that name take this one's place.
    fn is_known_to_lack(&self, name: &PackageName) -> bool {
        if !self.exists().unwrap_or(false) {
            return false;
        }
        let Ok(Some(catalogue)) = self.catalogue() else {
            return false;
        };
        let mut listings = catalogue.iter();
        listings.all(|listing| listing.name != name.as_str())
    }

    fn read_json<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        self.parse(self.download(path)?, path)
    }

    fn download(&self, path: &str) -> Result<Download> {
        match self {
            Self::Folder(root) => match fs::read_bytes(&root.join(path))? {
                Some(bytes) => Ok(Download::Found(bytes)),
                None => Ok(Download::Absent),
            },
            Self::Web(root, http) => http.get_cached(&url_of(root, path), wire::MAX_JSON_BYTES),
            Self::Commit { read, .. } => match read(path)? {
                Some(bytes) => Ok(Download::Found(bytes.to_vec())),
                None => Ok(Download::Absent),
            },
        }
    }

    fn parse<T: DeserializeOwned>(&self, download: Download, path: &str) -> Result<Option<T>> {
        match download.into_body()? {
            Some(bytes) => Ok(Some(wire::VERSION.json(&bytes, &self.show(path))?)),
            None => Ok(None),
        }
    }

    /// Returns the address of the file at `path`, for a message.
    fn show(&self, path: &str) -> String {
        match self {
            Self::Folder(root) => root.join(path).display().to_string(),
            Self::Web(root, _) => without_credentials(url_of(root, path).as_str()),
            Self::Commit { address, .. } => format!("{address}:{path}"),
        }
    }
}

/// Returns the URL of the file at `path` in the registry at `root`.
fn url_of(root: &Url, path: &str) -> Url {
    let dir = root.path().trim_end_matches('/');
    // Object stores read a `+` in a path as a space, and a version may have one.
    let escaped = path.replace('+', "%2B");

    let mut url = root.clone();
    url.set_path(&format!("{dir}/{escaped}"));
    url
}
