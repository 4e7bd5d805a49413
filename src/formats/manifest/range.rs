//! Version ranges, in Cargo's syntax (`skillpm.toml`) and in npm's (`plugin.json`, the command line).

use std::fmt;

use schemars::JsonSchema;
use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};

/// A version requirement as Cargo writes it. `||` joins alternatives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Range {
    text: String,
    alternatives: Vec<VersionReq>,
}

impl Range {
    pub(crate) fn new(text: &str) -> Result<Self> {
        match text.split("||").map(VersionReq::parse).collect() {
            Ok(alternatives) => Ok(Self {
                text: text.trim().to_owned(),
                alternatives,
            }),
            Err(error) => {
                bail!(Code::Todo, "`{text}` is not a version range: {error}"; "write it like `^1.2` or `=1.2.3`")
            }
        }
    }

    /// Whether `text` is a range, where a git ref could stand as well.
    pub(crate) fn is_one(text: &str) -> bool {
        text.starts_with(['^', '~', '=', '<', '>', '*'])
    }

    /// Reads npm's syntax, where a bare `1.2.3` is exact, `1.2` is `1.2.x` and spaces mean "and".
    pub(crate) fn npm(text: &str) -> Result<Self> {
        let alternatives: Vec<_> = text.split("||").map(npm_alternative).collect();
        Self::new(&alternatives.join(" || "))
    }

    /// What `install NAME` records: the versions compatible with the one that it found.
    pub(crate) fn compatible(version: &Version) -> Self {
        let text = match version {
            Version {
                major: 1..,
                minor: 0,
                patch: 0,
                pre,
                ..
            } if pre.is_empty() => version.major.to_string(),
            _ => Version {
                build: semver::BuildMetadata::EMPTY,
                ..version.clone()
            }
            .to_string(),
        };
        Self::new(&text).expect("a version is a range")
    }

    /// A package with no version is in `*` alone.
    pub(crate) fn admits(&self, version: Option<&Version>) -> bool {
        match version {
            Some(version) => self.alternatives.iter().any(|range| range.matches(version)),
            None => self.is_any(),
        }
    }

    pub(crate) fn is_any(&self) -> bool {
        self.alternatives.contains(&VersionReq::STAR)
    }
}

fn npm_alternative(text: &str) -> String {
    let bare = |version: &str| version.trim().trim_start_matches('v').to_owned();
    if let Some((low, high)) = text.split_once(" - ") {
        return format!(">={}, <={}", bare(low), bare(high));
    }
    let mut comparators = Vec::new();
    let mut operator = String::new();
    for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
        let version = word.trim_start_matches(['<', '>', '=', '^', '~']);
        operator.push_str(&word[..word.len() - version.len()]);
        if !version.is_empty() {
            let implied = if operator.is_empty() && !matches!(version, "*" | "x" | "X") {
                "="
            } else {
                ""
            };
            comparators.push(format!(
                "{implied}{}{}",
                std::mem::take(&mut operator),
                bare(version)
            ));
        }
    }
    comparators.extend((!operator.is_empty()).then_some(operator));
    if comparators.is_empty() {
        "*".to_owned()
    } else {
        comparators.join(", ")
    }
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
