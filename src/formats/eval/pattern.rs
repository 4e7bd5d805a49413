//! Regular expressions as JavaScript reads them, which is how cases are written.

use std::fmt;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};

const FLAGS: &str = "dgimsuvy";

/// A JavaScript regular expression with its flags.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    source: String,
    flags: String,
    regex: regress::Regex,
}

impl Pattern {
    /// Compiles `source`, and fails where JavaScript would.
    pub(super) fn new(source: &str, flags: &str) -> Result<Self> {
        if !flags.chars().all(|flag| FLAGS.contains(flag)) {
            bail!(
                Code::InvalidFile,
                "the flags `{flags}` are not all among `{FLAGS}`"
            );
        }
        match regress::Regex::with_flags(source, flags) {
            Ok(regex) => Ok(Self {
                source: source.to_owned(),
                flags: flags.to_owned(),
                regex,
            }),
            Err(error) => bail!(
                Code::InvalidFile,
                "`{source}` is not a JavaScript pattern: {error}"
            ),
        }
    }

    /// Returns how many times it matches in `text`, with no overlap.
    pub(crate) fn count(&self, text: &str) -> usize {
        let is_sticky = self.flags.contains('y');
        let mut count = 0;
        let mut end = 0;
        for found in self.regex.find_iter(text) {
            if is_sticky && found.start() != end {
                break;
            }
            count += 1;
            end = found.end();
        }
        count
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source && self.flags == other.flags
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}/{}", self.source, self.flags)
    }
}
