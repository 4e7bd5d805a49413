//! `policy.toml`: an administrator's limits, which no project or user can undo.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::format::FormatVersion;
use crate::base::name::{NameKey, PackageName, QualifiedName};
use crate::base::text::quoted;
use crate::formats::address::{Address, http_url, without_credentials};

pub(crate) const FILE: &str = "policy.toml";
pub(crate) const VERSION: FormatVersion = FormatVersion(1);

/// `policy.toml`: an administrator's limits, which no project or user can undo.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Policy {
    /// The version of this format. Left out, it is 1.
    #[serde(rename = "format-version")]
    _format_version: Option<u32>,
    /// The only sources that may be read: `builtin`, `path` for anything on this machine, or a URL,
    /// which covers all below it and may use `*` within one part.
    pub(crate) allowed_sources: Option<Vec<String>>,
    /// Packages that every project must have, by their names at their sources.
    pub(crate) required_packages: Vec<PackageName>,
    /// Whether a package is written or run only if a review accepts it, in every scope.
    pub(crate) require_review: bool,
    /// Review files that count in every scope, each an HTTP URL or a path from this file.
    pub(crate) reviews: Vec<String>,
    /// The path of an SSH allowed-signers file. With it, each of `reviews` must be signed, and no
    /// other file's approvals count.
    pub(crate) review_signers: Option<PathBuf>,
    /// The path of a file of public keys, or of a key revocation list, whose signatures are refused.
    pub(crate) revoked_signers: Option<PathBuf>,
    /// Names, as `NAME` or `PACKAGE:NAME`, that may not be overridden, replaced, patched or disabled.
    pub(crate) forbid_overrides: Vec<String>,
    /// Whether to refuse a package that fetches or calls code that the lock does not pin.
    pub(crate) forbid_escapes: bool,
    /// Whether to refuse a package that has a hook, or another program that starts by itself.
    pub(crate) forbid_hooks: bool,
    /// Whether to refuse a package that has an MCP server or a language server.
    pub(crate) forbid_servers: bool,
    /// Permission rules, such as `WebFetch` or `Bash(curl:*)`, that `skillpm run` always denies.
    pub(crate) denied_tools: Vec<String>,
}

impl Policy {
    /// Fails unless `address`, which is a URL, an absolute path or `builtin`, may be read.
    pub(crate) fn admit(&self, address: &str) -> Result<()> {
        let Some(allowed) = &self.allowed_sources else {
            return Ok(());
        };
        let address = without_credentials(address);
        if allowed.iter().any(|pattern| covers(pattern, &address)) {
            return Ok(());
        }

        let allowed = if allowed.is_empty() {
            "none".to_owned()
        } else {
            quoted(allowed)
        };
        bail!(
            Code::PolicyViolation,
            "the source `{address}` is not allowed by `{FILE}`";
            "ask your administrator, or use an allowed source: {allowed}"
        );
    }

    /// Makes its paths start from `dir`, where it was read. It fails if a key could have no effect.
    pub(crate) fn read_in(mut self, dir: &Path) -> Result<Self> {
        if self.revoked_signers.is_some() && self.review_signers.is_none() {
            bail!(
                Code::InvalidFile,
                "`{FILE}` has `revoked-signers` and no `review-signers`";
                "ask your administrator to name the allowed signers too"
            );
        }

        for address in &mut self.reviews {
            if http_url(address).is_some() {
                continue;
            }
            if address.contains("://") {
                bail!(
                    Code::InvalidFile,
                    "`reviews` in `{FILE}` has `{}`", without_credentials(address);
                    "ask your administrator to give a path or an HTTP URL"
                );
            }
            *address = dir.join(&address).display().to_string();
        }
        self.review_signers = self.review_signers.map(|path| dir.join(path));
        self.revoked_signers = self.revoked_signers.map(|path| dir.join(path));
        Ok(self)
    }

    /// Whether `name`, as `package` uses it, must keep its package's own definition.
    pub(crate) fn protects(&self, package: Option<&str>, name: &str) -> bool {
        let keys = [NameKey::new(name), QualifiedName::new(package, name).key()];
        self.forbid_overrides
            .iter()
            .any(|entry| keys.contains(&NameKey::new(entry)))
    }
}

/// Whether the entry `pattern` of `allowed-sources` allows `address`.
///
/// They are compared segment by segment, so `host/acme` covers neither `host/acme-evil` nor
/// `host/acme/../evil`.
fn covers(pattern: &str, address: &str) -> bool {
    if pattern == "path" {
        let is_file_url = matches!(Address::parse(address), Address::FileUrl(_));
        return is_file_url || Path::new(address).is_absolute();
    }

    let pattern = segments(pattern);
    let address = segments(address);
    let may_lead_elsewhere = address
        .iter()
        .any(|segment| segment == ".." || segment.contains(['?', '#']));
    if may_lead_elsewhere || address.len() < pattern.len() {
        return false;
    }
    pattern.iter().zip(&address).all(|(glob, segment)| {
        globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(segment))
    })
}

/// Splits an address at its slashes, however they and its dots are written, and drops a final `.git`.
fn segments(address: &str) -> Vec<String> {
    let plain = address
        .to_lowercase()
        .replace("%2e", ".")
        .replace("%2f", "/")
        .replace('\\', "/");
    let trimmed = plain.trim_end_matches('/').trim_end_matches(".git");
    trimmed.split('/').map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn an_allowed_source_covers_whole_parts_only() {
        assert!(covers(
            "https://git.example/acme",
            "https://git.example/acme/skills.git"
        ));
        assert!(covers(
            "https://*.example/acme/*",
            "https://git.example/acme/skills"
        ));
        for outside in [
            "https://git.example/acme-evil/x",
            "https://git.example.evil/acme",
            "https://git.example/acme/../evil",
            "https://git.example/acme/%2e%2e/evil",
            "https://evil#.example/acme",
        ] {
            assert!(!covers("https://*.example/acme", outside), "{outside}");
        }
    }
}
