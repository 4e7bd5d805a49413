//! The cost of several requests, of which some may have no price.

use std::fmt;
use std::ops::AddAssign;

use serde::{Serialize, Serializer};

use crate::base::money::Usd;

/// What some requests cost together.
///
/// If the cost of one is unknown, so is the total, and in JSON it is null. A sum that left some out
/// would be taken for the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cost {
    /// The sum of the costs that are known.
    pub(crate) known: Usd,
    has_unknown: bool,
}

impl Cost {
    /// Returns the total, if all of it is known.
    pub(crate) fn total(self) -> Option<Usd> {
        if self.has_unknown {
            return None;
        }
        Some(self.known)
    }

    /// Returns whether nothing is known of it.
    pub(crate) fn is_unknown(self) -> bool {
        self.has_unknown && self.known == Usd::ZERO
    }

    /// Adds up `parts`.
    pub(crate) fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum += part;
        }
        sum
    }
}

impl From<Option<Usd>> for Cost {
    fn from(amount: Option<Usd>) -> Self {
        Self {
            known: amount.unwrap_or_default(),
            has_unknown: amount.is_none(),
        }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.known = self.known + other.known;
        self.has_unknown |= other.has_unknown;
    }
}

impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.total().serialize(serializer)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.total() {
            Some(total) => total.fmt(f),
            None if self.is_unknown() => f.write_str("unknown"),
            None => write!(f, "at least {}", self.known),
        }
    }
}
