//! A hook's `matcher`: which tools or agents it is for.

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::QualifiedName;

/// A compiled matcher.
pub(super) enum Matcher {
    Everything,
    /// Written as `Edit|Write` or `Edit, Write`.
    Names(Vec<String>),
    /// A regular expression in JavaScript's syntax, which is what Claude Code reads.
    Pattern(regress::Regex),
}

impl Matcher {
    /// Compiles a matcher. Fails on a regular expression that is not valid.
    pub(super) fn new(written: &str) -> Result<Self> {
        if matches!(written, "" | "*") {
            return Ok(Self::Everything);
        }

        let mut characters = written.chars();
        if characters.all(|c| c.is_alphanumeric() || "_-|, ".contains(c)) {
            let names = written.split(['|', ',']).map(|name| name.trim().to_owned());
            return Ok(Self::Names(names.collect()));
        }

        match regress::Regex::new(written) {
            Ok(pattern) => Ok(Self::Pattern(pattern)),
            Err(error) => bail!(
                Code::InvalidDefinition,
                "its matcher `{written}` is not a regular expression ({error})"
            ),
        }
    }

    /// Returns whether it takes `subject`, by any name that the subject goes by.
    pub(super) fn matches(&self, subject: &str) -> bool {
        let other_name = match subject {
            "Agent" => "Task",
            _ => QualifiedName::parse(subject).name,
        };
        self.matches_name(subject) || self.matches_name(other_name)
    }

    fn matches_name(&self, name: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Names(names) => names.iter().any(|listed| listed == name),
            Self::Pattern(pattern) => pattern.find(name).is_some(),
        }
    }
}
