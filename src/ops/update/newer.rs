//! The releases that a manifest's ranges and tags keep out of reach, and rewriting it to take them.

use semver::Version;

use crate::base::diagnostic::Result;
use crate::base::name::PackageName;
use crate::formats::manifest::Manifest;
use crate::formats::manifest::dependency::Dependency;
use crate::formats::manifest::origin::Origin;
use crate::ops::resolve::ResolvedPackages;
use crate::ops::sync::{Edits, Transaction};
use crate::source::Sources;
use crate::sys::parallel;

/// The newest release of one of the manifest's dependencies, which the manifest does not allow.
pub(crate) struct NewerRelease {
    pub(crate) name: PackageName,
    pub(crate) version: Version,
    /// Its tag, if the manifest pins an older one.
    tag: Option<String>,
}

impl NewerRelease {
    /// Returns the package's name, and its tag or version.
    pub(crate) fn label(&self) -> String {
        match &self.tag {
            Some(tag) => format!("{} {tag}", self.name),
            None => format!("{} v{}", self.name, self.version),
        }
    }

    /// Rewrites the manifest in `edits` to ask for this release.
    fn ask_for(&self, edits: &mut Edits) -> Result<()> {
        let dependency = edits.editor.manifest()?.dependencies[&self.name].clone();
        if let Some(tag) = &self.tag {
            match &dependency.registry {
                Some(registry) => edits.editor.set_tag("registries", registry, tag),
                None => edits
                    .editor
                    .set_tag("dependencies", self.name.as_str(), tag),
            }
        } else if let Some(range) = &dependency.version {
            edits
                .editor
                .set_range(&self.name, &range.moved_to(&self.version));
        }
        Ok(())
    }
}

/// Returns the newer release of each dependency that is being updated and has one.
pub(super) fn find(
    transaction: &Transaction,
    edits: &Edits,
    resolved: &ResolvedPackages,
) -> Result<Vec<NewerRelease>> {
    let manifest = edits.editor.manifest()?;
    let mut dependencies = Vec::from_iter(&manifest.dependencies);
    dependencies.retain(|(name, _)| edits.upgrade.upgrades(name));

    let sources = &transaction.sources;
    let found = parallel::map(&dependencies, |(name, dependency)| {
        beyond_tag(name, dependency, &manifest, sources)
            .or_else(|| beyond_range(name, dependency, resolved))
    });
    Ok(found.into_iter().flatten().collect())
}

/// Returns the highest tag above the one that pins `dependency`, or that pins its marketplace.
fn beyond_tag(
    name: &PackageName,
    dependency: &Dependency,
    manifest: &Manifest,
    sources: &Sources,
) -> Option<NewerRelease> {
    let Origin::Repo(repo) = dependency.request(&manifest.registries).ok()?.origin? else {
        return None;
    };
    // Resolving has asked the same server, and has told of any failure.
    let (tag, version) = sources.newer_tag(&repo.place).ok()??;
    Some(NewerRelease {
        name: name.clone(),
        version,
        tag: Some(tag),
    })
}

/// Returns the highest version of `name`, if the range of `dependency` leaves it out.
fn beyond_range(
    name: &PackageName,
    dependency: &Dependency,
    resolved: &ResolvedPackages,
) -> Option<NewerRelease> {
    let version = resolved.newer.get(name)?;
    if dependency.version.as_ref()?.admits(Some(version)) {
        return None;
    }
    Some(NewerRelease {
        name: name.clone(),
        version: version.clone(),
        tag: None,
    })
}

/// Rewrites the manifest to ask for `releases`. Returns those that cannot be had, and warns of each.
pub(super) fn take(
    transaction: &Transaction,
    edits: &mut Edits,
    releases: Vec<NewerRelease>,
) -> Result<Vec<NewerRelease>> {
    // All are tried at once first, since one may need another.
    let mut attempt = edits.clone();
    for release in &releases {
        release.ask_for(&mut attempt)?;
    }
    if transaction.resolve(&attempt).is_ok() {
        *edits = attempt;
        return Ok(Vec::new());
    }

    let mut left = Vec::new();
    for release in releases {
        let mut attempt = edits.clone();
        release.ask_for(&mut attempt)?;
        match transaction.resolve(&attempt) {
            Ok(_) => *edits = attempt,
            Err(error) => {
                let error = error.context(format!("cannot take {}", release.label()));
                edits.diagnostics.extend(error.into_warnings());
                left.push(release);
            }
        }
    }
    Ok(left)
}
