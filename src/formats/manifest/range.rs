//! Version ranges, in Cargo's syntax (`skillpm.toml`) and in npm's (`plugin.json`, the command line).

use std::fmt;

use semver::{BuildMetadata, Version, VersionReq};
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};

/// A version requirement as Cargo writes it. `||` joins alternatives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Range {
    text: String,
    alternatives: Vec<VersionReq>,
}

impl Range {
    /// Reads a range in Cargo's syntax.
    pub(crate) fn new(text: &str) -> Result<Self> {
        match text.split("||").map(VersionReq::parse).collect() {
            Ok(alternatives) => Ok(Self {
                text: text.trim().to_owned(),
                alternatives,
            }),
            Err(error) => bail!(
                Code::InvalidArgument,
                "`{text}` is not a version range: {error}";
                "write it like `^1.2` or `=1.2.3`"
            ),
        }
    }

    /// Reads npm's syntax, where a bare `1.2.3` is exact, `1.2` is `1.2.x` and spaces mean "and".
    pub(crate) fn npm(text: &str) -> Result<Self> {
        let alternatives: Vec<_> = text.split("||").map(npm_to_cargo).collect();
        Self::new(&alternatives.join(" || "))
    }

    /// Whether `text` starts with a range's operator. That tells a range from a git ref.
    pub(crate) fn has_operator(text: &str) -> bool {
        text.starts_with(['^', '~', '=', '<', '>', '*'])
    }

    /// Returns the range of versions that are compatible with `version`, which `install NAME` records.
    pub(crate) fn compatible(version: &Version) -> Self {
        let text = if version.major > 0
            && version.minor == 0
            && version.patch == 0
            && version.pre.is_empty()
        {
            version.major.to_string()
        } else {
            let mut without_build = version.clone();
            without_build.build = BuildMetadata::EMPTY;
            without_build.to_string()
        };
        Self::new(&text).expect("a version is a range")
    }

    /// Returns a range that starts at `version`. An exact range stays exact, and a `~` stays one.
    pub(crate) fn moved_to(&self, version: &Version) -> Self {
        let Some(operator @ ('=' | '~' | '^')) = self.text.chars().next() else {
            return Self::compatible(version);
        };
        let mut without_build = version.clone();
        without_build.build = BuildMetadata::EMPTY;
        Self::new(&format!("{operator}{without_build}")).expect("a version is a range")
    }

    /// Whether `version` is in the range. A package with no version is only in `*`.
    pub(crate) fn admits(&self, version: Option<&Version>) -> bool {
        match version {
            Some(version) => self.alternatives.iter().any(|range| range.matches(version)),
            None => self.is_any(),
        }
    }

    /// Whether the range is `*`, or has that as an alternative.
    pub(crate) fn is_any(&self) -> bool {
        self.alternatives.contains(&VersionReq::STAR)
    }
}

/// Rewrites one alternative of an npm range in Cargo's syntax.
fn npm_to_cargo(text: &str) -> String {
    if let Some((low, high)) = text.split_once(" - ") {
        return format!(">={}, <={}", without_v(low), without_v(high));
    }

    let mut comparators = Vec::new();
    // npm allows a space after an operator, so one may be waiting for the next word.
    let mut operator = String::new();
    for word in text.split([' ', ',']) {
        let version = word.trim_start_matches(['<', '>', '=', '^', '~']);
        operator.push_str(&word[..word.len() - version.len()]);
        if version.is_empty() {
            continue;
        }
        if operator.is_empty() && !matches!(version, "*" | "x" | "X") {
            operator.push('=');
        }
        comparators.push(format!("{operator}{}", without_v(version)));
        operator.clear();
    }
    // An operator with no version is kept, for the parser to refuse.
    if !operator.is_empty() {
        comparators.push(operator);
    }

    if comparators.is_empty() {
        "*".to_owned()
    } else {
        comparators.join(", ")
    }
}

fn without_v(version: &str) -> &str {
    version.trim().trim_start_matches('v')
}

impl TryFrom<String> for Range {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::new(&text)
    }
}

impl From<Range> for String {
    fn from(range: Range) -> Self {
        range.text
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn npm_ranges_mean_what_they_mean_to_npm() {
        for (range, inside, outside) in [
            ("1.2.3", "1.2.3", "1.2.4"),
            ("v1.2", "1.2.9", "1.3.0"),
            ("1.x", "1.9.0", "2.0.0"),
            (">= 1.2 <2", "1.5.0", "2.0.0"),
            ("1.0.0 - 1.4", "1.4.7", "1.5.0"),
            ("^1 || ~3.1", "3.1.4", "2.0.0"),
            ("", "9.0.0", "9.0.0-rc.1"),
        ] {
            let parsed = Range::npm(range).unwrap();
            assert!(parsed.admits(Some(&inside.parse().unwrap())), "{range}");
            assert!(!parsed.admits(Some(&outside.parse().unwrap())), "{range}");
        }
    }
}
