//! Noticing that the tag of a locked package no longer names the locked commit.

use super::fetcher::Fetcher;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::formats::lockfile::{Locked, PackageSource, Pin};
use crate::formats::manifest::range::Range;

/// Returns a warning if the tag of `locked` is at another commit. Only if it may have a tag is its
/// server asked. `range` is the one that the manifest has for it.
pub(super) fn find(
    locked: &Locked,
    range: Option<&Range>,
    fetcher: &Fetcher,
) -> Result<Option<Diagnostic>> {
    let Pin::Git { git, commit, .. } = &locked.pin else {
        return Ok(None);
    };
    for tag in possible_tags(locked, range) {
        let refs = fetcher.remote(git)?.refs()?;
        let Some(now) = refs.find(&format!("refs/tags/{tag}")) else {
            continue;
        };
        if now == commit {
            return Ok(None);
        }

        let name = &locked.name;
        let message =
            format!("the tag `{tag}` of `{name}` is now at {now:.8}, and the lock has {commit:.8}");
        let flag = fetcher.scope_flag;
        let hint = format!("read what it has now with `skillpm vet{flag} {name} --update`");
        return Ok(Some(
            Diagnostic::warning(Code::MovedTag, message).hint(hint),
        ));
    }
    Ok(None)
}

/// Returns the tags that `locked` may have been taken from, in the order in which they are tried.
fn possible_tags(locked: &Locked, range: Option<&Range>) -> Vec<String> {
    let (PackageSource::Git(asked), Pin::Git { git, subdir, .. }) = (&locked.source, &locked.pin)
    else {
        return Vec::new();
    };
    // A marketplace's tags say nothing of a plugin in another repository.
    let Some(after_url) = asked.strip_prefix(git.as_str()) else {
        return Vec::new();
    };
    if let Some((_, reference)) = after_url.rsplit_once('#') {
        return vec![reference.trim_start_matches("refs/tags/").to_owned()];
    }
    // With no range, it is from the default branch, which may be past the tag of its version.
    if range.is_none_or(Range::is_any) {
        return Vec::new();
    }
    let Some(version) = &locked.version else {
        return Vec::new();
    };

    let name = locked.upstream_name();
    let mut tags = vec![format!("{name}--v{version}"), format!("{name}--{version}")];
    // In a marketplace of many, a plain tag is the marketplace's version and not the plugin's.
    if subdir.is_root() || after_url.starts_with("?subdir=") {
        tags.extend([format!("v{version}"), version.to_string()]);
    }
    tags
}
