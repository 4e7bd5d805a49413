//! Static registries: files that any web server, CDN or object store can serve.

mod aws;
mod bucket;
pub(crate) mod publish;
mod storage;
pub(crate) mod wire;

use std::path::PathBuf;

use semver::Version;
use serde::de::DeserializeOwned;
use url::Url;

use self::wire::{Catalogue, Config, Index};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::base::tree;
use crate::formats::address::without_credentials;
use crate::sys::fs;
use crate::sys::http::{Download, Downloader};

const MAX_JSON_BYTES: u64 = 32 << 20;

/// Given a file's content, if it has any: its new content, or `None` to leave it.
type Change<'a> = &'a (dyn Fn(Option<&[u8]>) -> Result<Option<Vec<u8>>> + Sync);

/// A registry to read from.
pub(crate) enum Reader<'a> {
    Folder(PathBuf),
    Web(Url, &'a Downloader<'a>),
}

impl Reader<'_> {
    /// Whether there is a registry here at all.
    pub(crate) fn exists(&self) -> Result<bool> {
        Ok(self.json::<Config>(wire::CONFIG)?.is_some())
    }

    /// `None` if the registry has no such package.
    pub(crate) fn index(&self, name: &PackageName) -> Result<Option<Index>> {
        let path = wire::index_path(name);
        let index = match self.download(&path)? {
            Download::Forbidden(_) if self.is_known_to_lack(name) => None,
            download => self.parse(download, &path)?,
        };
        if index.is_none() && !self.exists()? {
            if matches!(self, Self::Folder(folder) if !folder.is_dir()) {
                bail!(Code::Todo, "there is no folder `{}`", self.show(""); "check the registry's path in `skillpm.toml`");
            }
            bail!(Code::Todo,
                "`{}` is not a registry: it has no `{}`", self.show(""), wire::CONFIG;
                "check its address; a marketplace is written `{{ git = \"URL\" }}`"
            );
        }
        Ok(index)
    }

    /// Whether the registry lets us in, and its catalogue does not list `name`. Only then does a 403 mean
    /// that the package is missing: otherwise another registry's package of that name could take its place.
    fn is_known_to_lack(&self, name: &PackageName) -> bool {
        let (Ok(true), Ok(Some(catalogue))) = (self.exists(), self.catalogue()) else {
            return false;
        };
        catalogue
            .packages
            .iter()
            .all(|listing| listing.name != name.as_str())
    }

    pub(crate) fn catalogue(&self) -> Result<Option<Catalogue>> {
        self.json(wire::CATALOGUE)
    }

    pub(crate) fn archive(&self, name: &PackageName, version: &Version) -> Result<Vec<u8>> {
        let path = wire::archive_path(name, version);
        let found = match self {
            Self::Folder(root) => fs::read_bytes(&root.join(&path))?,
            Self::Web(root, http) => http.get_archive(&below(root, &path), tree::MAX_BYTES)?,
        };
        match found {
            Some(bytes) => Ok(bytes),
            None => {
                bail!(Code::Todo,
                    "`{}` was not found", self.show(&path);
                    "tell the registry's owner, or choose another version"
                )
            }
        }
    }

    fn json<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        self.parse(self.download(path)?, path)
    }

    fn download(&self, path: &str) -> Result<Download> {
        match self {
            Self::Folder(root) => {
                Ok(fs::read_bytes(&root.join(path))?.map_or(Download::Absent, Download::Found))
            }
            Self::Web(root, http) => http.get_cached(&below(root, path), MAX_JSON_BYTES),
        }
    }

    fn parse<T: DeserializeOwned>(&self, download: Download, path: &str) -> Result<Option<T>> {
        download
            .into_body()?
            .map(|bytes| wire::VERSION.json(&bytes, &self.show(path)))
            .transpose()
    }

    fn show(&self, path: &str) -> String {
        match self {
            Self::Folder(root) => root.join(path).display().to_string(),
            Self::Web(root, _) => without_credentials(below(root, path).as_str()),
        }
    }
}

/// Object stores read a `+` in a path as a space, so the one in a version is escaped.
fn below(root: &Url, path: &str) -> Url {
    let mut url = root.clone();
    url.set_path(&format!(
        "{}/{}",
        root.path().trim_end_matches('/'),
        path.replace('+', "%2B")
    ));
    url
}
