//! Adding a release to a registry, and yanking one.
//!
//! The archive is written first and the index after it, so a reader never sees a release that it
//! cannot download, and the same command finishes a publication that was cut short.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use semver::Version;
use serde::Serialize;

use super::storage::RegistryStorage;
use super::wire::{self, Catalogue, Config, Index, Release, VERSION};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::format;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::archive;
use crate::sys::settings::Settings;

/// Returns `NAME-VERSION.tar.gz`, which has the same bytes whenever and wherever it is built.
pub(crate) fn pack(name: &PackageName, version: &Version, tree: &Tree) -> Result<Vec<u8>> {
    let top_dir = RelPath::new(&format!("{name}-{version}"))?;
    let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
    gzip.write_all(&archive::pack(tree, &top_dir)?)?;
    Ok(gzip.finish()?)
}

/// A registry that is open for writing.
pub(crate) struct Publisher {
    storage: RegistryStorage,
}

impl Publisher {
    /// Opens the registry at `address`, which is a directory or `s3://BUCKET/PREFIX`.
    pub(crate) fn open(address: &str, settings: &Settings) -> Result<Self> {
        let storage = RegistryStorage::open(address, settings)?;
        Ok(Self { storage })
    }

    /// Adds a release, and returns whether it is new.
    ///
    /// Publishing the same files again changes nothing.
    pub(crate) fn publish(
        &self,
        name: &PackageName,
        release: &Release,
        archive: &[u8],
    ) -> Result<bool> {
        self.create_config()?;
        self.require_readable()?;

        let is_new = !is_listed(name, release, &self.read_index(name)?)?;
        if is_new {
            self.create_archive(name, &release.version, archive)?;
        }

        self.edit_index(name, &|index| {
            // Another publisher may have come first since the index was read.
            if !is_listed(name, release, index)? {
                index.releases.push(release.clone());
                index.releases.sort_by(|a, b| a.version.cmp(&b.version));
            }
            Ok(())
        })?;
        self.update_catalogue(name)?;
        Ok(is_new)
    }

    /// Marks a release as yanked, or takes the mark off. With no `reason`, an earlier one stays for
    /// as long as the mark does.
    pub(crate) fn set_yanked(
        &self,
        name: &PackageName,
        version: &Version,
        yanked: bool,
        reason: Option<&str>,
    ) -> Result<()> {
        self.require_readable()?;
        self.edit_index(name, &|index| {
            let release = find_release(name, version, index)?;
            release.yanked = yanked;
            if !yanked || reason.is_some() {
                release.yank_reason = reason.map(str::to_owned);
            }
            Ok(())
        })?;
        self.update_catalogue(name)
    }

    /// Writes `config.json` if there is none. It fails if there is one of a newer format.
    fn create_config(&self) -> Result<()> {
        self.storage.rewrite(wire::CONFIG, &|old| match old {
            Some(old) => check_config(old).map(|()| None),
            None => Ok(Some(format::to_json(&Config { version: VERSION.0 }).into())),
        })
    }

    /// Fails unless we can read the registry. Only then does a 403 from a bucket count as missing.
    fn require_readable(&self) -> Result<()> {
        let Some(config) = self.storage.read(wire::CONFIG)? else {
            bail!(
                Code::PublishRefused,
                "the registry's `{}` is missing, or may not be read", wire::CONFIG;
                "check `--registry`; a bucket's key needs `s3:GetObject` and `s3:PutObject`"
            );
        };
        check_config(&config)
    }

    /// Writes a release's archive, unless it is there. It fails if other bytes are.
    fn create_archive(&self, name: &PackageName, version: &Version, archive: &[u8]) -> Result<()> {
        let path = wire::archive_path(name, version);
        self.storage.rewrite(&path, &|old| match old {
            None => Ok(Some(archive.to_vec())),
            Some(old) if old == archive => Ok(None),
            Some(_) => Err(already_published(name, version)),
        })
    }

    fn read_index(&self, name: &PackageName) -> Result<Index> {
        let bytes = self.storage.read(&wire::index_path(name))?;
        parse_index(name, bytes.as_deref())
    }

    fn edit_index(
        &self,
        name: &PackageName,
        edit: &(dyn Fn(&mut Index) -> Result<()> + Sync),
    ) -> Result<()> {
        self.storage.rewrite(&wire::index_path(name), &|old| {
            let mut index = parse_index(name, old)?;
            edit(&mut index)?;
            Ok(json_if_changed(old, &index))
        })
    }

    /// Brings a package's line in the catalogue up to date with its index.
    ///
    /// Another publisher may change the index between our read of it and our write of the
    /// catalogue, so this is done only once the index still offers what was listed.
    fn update_catalogue(&self, name: &PackageName) -> Result<()> {
        let mut index = self.read_index(name)?;
        loop {
            self.list_in_catalogue(name, newest(&index))?;

            let latest = self.read_index(name)?;
            if newest_version(&latest) == newest_version(&index) {
                return Ok(());
            }
            index = latest;
        }
    }

    fn list_in_catalogue(&self, name: &PackageName, newest: Option<&Release>) -> Result<()> {
        self.storage.rewrite(wire::CATALOGUE, &|old| {
            let mut catalogue = parse_catalogue(old)?;
            catalogue.set(name, newest);
            Ok(json_if_changed(old, &catalogue))
        })
    }
}

/// Returns whether `index` has `release`. It fails if it has that version with other files.
fn is_listed(name: &PackageName, release: &Release, index: &Index) -> Result<bool> {
    // Versions that differ only in their build metadata count as one.
    let listed = index
        .releases
        .iter()
        .find(|listed| listed.version.cmp_precedence(&release.version).is_eq());
    match listed {
        Some(listed) if listed.digest == release.digest => Ok(true),
        Some(_) => Err(already_published(name, &release.version)),
        None => Ok(false),
    }
}

fn find_release<'a>(
    name: &PackageName,
    version: &Version,
    index: &'a mut Index,
) -> Result<&'a mut Release> {
    let mut releases = index.releases.iter_mut();
    let Some(release) = releases.find(|release| release.version == *version) else {
        bail!(
            Code::UnknownPackage,
            "the registry has no `{name}` {version}";
            "check the name, the version and `--registry`"
        );
    };
    Ok(release)
}

fn newest(index: &Index) -> Option<&Release> {
    index.offered().first().copied()
}

fn newest_version(index: &Index) -> Option<&Version> {
    newest(index).map(|release| &release.version)
}

fn already_published(name: &PackageName, version: &Version) -> Error {
    let message = format!("`{name}` {version} is already published, with other files");
    Diagnostic::error(Code::AlreadyPublished, message)
        .hint("a published version is never replaced: raise the version")
        .into()
}

fn check_config(bytes: &[u8]) -> Result<()> {
    VERSION.json::<Config>(bytes, &wire::CONFIG)?;
    Ok(())
}

fn parse_index(name: &PackageName, bytes: Option<&[u8]>) -> Result<Index> {
    match bytes {
        Some(bytes) => VERSION.json(bytes, &wire::index_path(name)),
        None => Ok(Index::empty(name)),
    }
}

fn parse_catalogue(bytes: Option<&[u8]>) -> Result<Catalogue> {
    match bytes {
        Some(bytes) => VERSION.json(bytes, &wire::CATALOGUE),
        None => Ok(Catalogue::empty()),
    }
}

/// Returns `new` as JSON, or `None` if the file has those bytes already.
fn json_if_changed(old: Option<&[u8]>, new: &impl Serialize) -> Option<Vec<u8>> {
    let new = format::to_json(new).into_bytes();
    if old == Some(&new) { None } else { Some(new) }
}
