//! Adding a release to a registry, and yanking one.
//!
//! The archive is written first and the index after it, so a reader never sees a release that it cannot
//! download, and the same command finishes a publication that was cut short.

use std::io::Write;

use semver::Version;

use super::storage::RegistryStorage;
use super::wire::{self, Catalogue, Config, Index, Release, Unknown, VERSION};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::format;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::archive;
use crate::sys::settings::Settings;

/// `NAME-VERSION.tar.gz`: the same bytes whenever and wherever it is built.
pub(crate) fn pack(name: &PackageName, version: &Version, tree: &Tree) -> Result<Vec<u8>> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(&archive::pack(
        tree,
        &RelPath::new(&format!("{name}-{version}"))?,
    )?)?;
    Ok(gzip.finish()?)
}

pub(crate) struct Publisher(RegistryStorage);

impl Publisher {
    pub(crate) fn open(address: &str, settings: &Settings) -> Result<Self> {
        RegistryStorage::open(address, settings).map(Self)
    }

    /// Returns whether the release is new. Publishing the very same files again changes nothing.
    pub(crate) fn publish(
        &self,
        name: &PackageName,
        release: &Release,
        archive: &[u8],
    ) -> Result<bool> {
        let version = &release.version;
        let taken = || {
            Diagnostic::error(
                Code::Todo,
                format!("`{name}` {version} is already published, with other files"),
            )
            .hint("a published version is never replaced: raise the version")
        };
        let is_listed = |index: &Index| match index
            .releases
            .iter()
            .find(|old| old.version.cmp_precedence(version).is_eq())
        {
            Some(old) if old.digest != release.digest => Err(crate::Error::from(taken())),
            found => Ok(found.is_some()),
        };
        self.0.change(wire::CONFIG, &|old| match old {
            Some(old) => VERSION.json::<Config>(old, &wire::CONFIG).map(|_| None),
            None => Ok(Some(format::to_json(&Config { version: VERSION.0 }).into())),
        })?;
        self.require_readable()?;

        let is_new = !is_listed(&self.index(name)?)?;
        if is_new {
            self.0
                .change(&wire::archive_path(name, version), &|old| match old {
                    Some(old) if old != archive => Err(taken().into()),
                    _ => Ok(old.is_none().then(|| archive.to_vec())),
                })?;
        }
        self.edit(name, &|index| {
            if !is_listed(index)? {
                index.releases.push(release.clone());
                index.releases.sort_by(|a, b| a.version.cmp(&b.version));
            }
            Ok(())
        })?;
        Ok(is_new)
    }

    pub(crate) fn yank(&self, name: &PackageName, version: &Version, yanked: bool) -> Result<()> {
        self.require_readable()?;
        self.edit(name, &|index| match index
            .releases
            .iter_mut()
            .find(|release| release.version == *version)
        {
            Some(release) => {
                release.yanked = yanked;
                Ok(())
            }
            None => bail!(Code::Todo,
                "the registry has no `{name}` {version}";
                "check the name, the version and `--registry`"
            ),
        })
    }

    /// Fails unless we can read the registry. Only then does a file that a bucket forbids count as missing.
    fn require_readable(&self) -> Result<()> {
        let Some(config) = self.0.read(wire::CONFIG)? else {
            bail!(Code::Todo,
                "the registry's `{}` is missing, or may not be read", wire::CONFIG;
                "check `--registry`; a bucket's key needs `s3:GetObject` and `s3:PutObject`"
            );
        };
        VERSION.json::<Config>(&config, &wire::CONFIG).map(drop)
    }

    fn index(&self, name: &PackageName) -> Result<Index> {
        parse_index(name, self.0.read(&wire::index_path(name))?.as_deref())
    }

    /// Changes a package's index, and then brings the catalogue into line with it.
    fn edit(
        &self,
        name: &PackageName,
        edit: &(dyn Fn(&mut Index) -> Result<()> + Sync),
    ) -> Result<()> {
        self.0.change(&wire::index_path(name), &|old| {
            let mut index = parse_index(name, old)?;
            edit(&mut index)?;
            Ok(changed(old, &index))
        })?;
        // Another publisher may change the index between our read of it and our write of the catalogue,
        // so we are done only once the index is still what we listed.
        let mut listed = None;
        loop {
            let index = self.index(name)?;
            let newest = index.offered().first().copied();
            let version = newest.map(|release| release.version.clone());
            if listed.as_ref() == Some(&version) {
                return Ok(());
            }
            self.0.change(wire::CATALOGUE, &|old| {
                let mut catalogue = parse_catalogue(old)?;
                catalogue.set(name, newest);
                Ok(changed(old, &catalogue))
            })?;
            listed = Some(version);
        }
    }
}

fn parse_index(name: &PackageName, bytes: Option<&[u8]>) -> Result<Index> {
    match bytes {
        Some(bytes) => VERSION.json(bytes, &wire::index_path(name)),
        None => Ok(Index {
            version: VERSION.0,
            name: name.clone(),
            releases: Vec::new(),
            unknown: Unknown::new(),
        }),
    }
}

fn parse_catalogue(bytes: Option<&[u8]>) -> Result<Catalogue> {
    match bytes {
        Some(bytes) => VERSION.json(bytes, &wire::CATALOGUE),
        None => Ok(Catalogue {
            version: VERSION.0,
            packages: Vec::new(),
            unknown: Unknown::new(),
        }),
    }
}

fn changed(old: Option<&[u8]>, new: &impl serde::Serialize) -> Option<Vec<u8>> {
    Some(format::to_json(new).into_bytes()).filter(|new| old != Some(new))
}
