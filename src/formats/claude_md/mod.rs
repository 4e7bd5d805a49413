//! CLAUDE.md: our block at its top, and the `a -> b` rules that people write there by hand.

mod block;
mod hand_rule;
mod lines;

pub(crate) use self::block::Instructions;
pub(crate) use self::hand_rule::{HandRule, hand_rules};

pub(crate) const FILE: &str = "CLAUDE.md";
