//! `yank`: stopping a published version from being chosen anew, or offering it again.

use std::path::Path;

use semver::Version;
use serde::Serialize;

use super::registry::address_for_writing;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::PackageName;
use crate::registry::publish::Publisher;
use crate::sys::settings::Settings;

/// The release to yank or restore, and where it is.
pub(crate) struct YankRequest {
    /// The release as `NAME@VERSION`.
    pub(crate) release: String,
    /// A URL, a directory, or the name under which a directory was added.
    pub(crate) registry: String,
    /// Whether to offer the release again.
    pub(crate) undo: bool,
    /// What `check` tells those who have the release.
    pub(crate) reason: Option<String>,
}

/// A release as the command leaves it. It is the JSON of `yank`.
#[derive(Serialize)]
pub(crate) struct YankReport {
    pub(crate) name: PackageName,
    pub(crate) version: Version,
    pub(crate) yanked: bool,
}

/// Yanks or restores a release. A path in `request` starts from `cwd`.
pub(crate) fn yank(request: &YankRequest, cwd: &Path, settings: &Settings) -> Result<YankReport> {
    let registry = address_for_writing(&request.registry, cwd, settings)?;
    let Some((name, version)) = split_release(&request.release) else {
        bail!(
            Code::InvalidArgument,
            "`{}` is not one release", request.release;
            "write it like `my-package@1.2.3`"
        );
    };
    if !registry.contains("://") && !Path::new(&registry).is_dir() {
        bail!(
            Code::UnknownRegistry,
            "there is no registry in `{registry}`";
            "give the folder that it was published to"
        );
    }

    let name = PackageName::new(name)?;
    let yanked = !request.undo;
    let reason = request.reason.as_deref();
    Publisher::open(&registry, settings)?.set_yanked(&name, &version, yanked, reason)?;
    Ok(YankReport {
        name,
        version,
        yanked,
    })
}

fn split_release(release: &str) -> Option<(&str, Version)> {
    let (name, version) = release.split_once('@')?;
    let version = Version::parse(version.trim_start_matches('v')).ok()?;
    Some((name, version))
}
