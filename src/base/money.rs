//! Amounts of US dollars.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

const NANOS_IN_A_DOLLAR: f64 = 1e9;
const NANOS_IN_A_CENT: u64 = 10_000_000;

/// An amount of US dollars, which is never negative.
///
/// It counts whole billionths, so that sums are exact. In a file it is a number of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(try_from = "f64", into = "f64")]
pub(crate) struct Usd(u64);

impl Usd {
    pub(crate) const ZERO: Self = Self(0);

    /// Returns the cost of `count` things, where a million of them cost this much. It is rounded up.
    pub(crate) fn per_million(self, count: u64) -> Self {
        let nanos = (u128::from(self.0) * u128::from(count)).div_ceil(1_000_000);
        Self(nanos.try_into().unwrap_or(u64::MAX))
    }

    /// Returns what is left once `other` is taken from it, which may be nothing.
    pub(crate) fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl TryFrom<f64> for Usd {
    type Error = String;

    fn try_from(dollars: f64) -> Result<Self, String> {
        if !dollars.is_finite() || dollars < 0.0 {
            return Err(format!("`{dollars}` is not an amount of dollars"));
        }
        Ok(Self((dollars * NANOS_IN_A_DOLLAR).round() as u64))
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / NANOS_IN_A_DOLLAR
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Self::add)
    }
}

/// Shows cents. An amount below a dollar gets two more places, unless it is whole cents.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollars = f64::from(*self);
        if dollars >= 1.0 || self.0.is_multiple_of(NANOS_IN_A_CENT) {
            write!(f, "${dollars:.2}")
        } else if dollars >= 0.0001 {
            write!(f, "${dollars:.4}")
        } else {
            write!(f, "${dollars}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usd(dollars: f64) -> Usd {
        Usd::try_from(dollars).unwrap()
    }

    #[test]
    fn a_sum_has_no_error_of_rounding() {
        assert_eq!(f64::from(usd(0.1) + usd(0.2)), 0.3);
    }

    #[test]
    fn a_small_amount_is_never_shown_as_nothing() {
        for (dollars, shown) in [
            (0.0, "$0.00"),
            (0.000015, "$0.000015"),
            (0.0312, "$0.0312"),
            (0.5, "$0.50"),
            (12.346, "$12.35"),
        ] {
            assert_eq!(usd(dollars).to_string(), shown);
        }
    }

    #[test]
    fn an_absurd_count_does_not_wrap_round() {
        let most = usd(50.0).per_million(u64::MAX);
        assert_eq!(most + usd(1.0), Usd(u64::MAX));
    }
}
