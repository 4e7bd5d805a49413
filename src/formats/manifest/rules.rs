//! The entries of `[overrides]` and `[slots]`.

use serde::{Deserialize, Serialize};

pub(crate) use super::condition::When;
use super::short::Short;

/// A definition's name, or a list of arms of which the first that matches wins.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "Short<Vec<Arm>>")]
pub(crate) struct Override(pub(crate) Vec<Arm>);

impl From<Short<Vec<Arm>>> for Override {
    fn from(written: Short<Vec<Arm>>) -> Self {
        match written {
            Short::Text(target) => Self::always(target),
            Short::Long(arms) => Self(arms),
        }
    }
}

impl Override {
    /// Makes an override that binds to `target` on no condition.
    pub(crate) fn always(target: String) -> Self {
        Self(vec![Arm {
            when: When::default(),
            target,
            also: false,
        }])
    }

    /// Puts `arm` in place of the one with the same conditions, or else ahead of any that would hide it.
    ///
    /// An `also` arm hides none and is hidden by none, so it is only added, and only once.
    pub(crate) fn set(&mut self, arm: Arm) {
        let Self(arms) = self;
        if arm.also {
            if !arms.contains(&arm) {
                arms.push(arm);
            }
            return;
        }
        if let Some(same) = arms
            .iter_mut()
            .find(|old| !old.also && old.when == arm.when)
        {
            *same = arm;
            return;
        }

        let first_broader = arms
            .iter()
            .position(|old| !old.also && old.when.is_implied_by(&arm.when));
        arms.insert(first_broader.unwrap_or(arms.len()), arm);
    }

    /// Returns the arms of which the first that matches wins.
    pub(crate) fn choices(&self) -> impl Iterator<Item = &Arm> {
        self.0.iter().filter(|arm| !arm.also)
    }

    /// Returns the `also` arms, of which each that matches runs beside the winner.
    pub(crate) fn additions(&self) -> impl Iterator<Item = &Arm> {
        self.0.iter().filter(|arm| arm.also)
    }
}

/// One choice of an override.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Arm {
    #[serde(default)]
    pub(crate) when: When,
    /// The definition to use.
    #[serde(rename = "use")]
    pub(crate) target: String,
    /// Run this agent beside the winner, and not in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) also: bool,
}

impl Arm {
    /// Returns the target, after the word `also` if it runs beside the winner.
    pub(crate) fn describe_target(&self) -> String {
        if self.also {
            format!("also {}", self.target)
        } else {
            self.target.clone()
        }
    }

    /// Returns `name -> target`, followed by its conditions if it has any.
    pub(crate) fn describe(&self, name: &str) -> String {
        if self.when.is_always() {
            format!("{name} -> {}", self.describe_target())
        } else {
            format!("{name} -> {} when {}", self.describe_target(), self.when)
        }
    }
}

/// An agent that a skill calls.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Slot {
    /// What the agent is to do.
    pub(crate) description: Option<String>,
    /// A skill's name: the project's agents that list it, or `ref-` and it, may fill the slot.
    pub(crate) discover: Option<String>,
    pub(crate) fallback: Option<Fallback>,
}

/// What happens when nothing fills a slot.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fallback {
    /// The main agent does the work itself.
    Main,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arm(conditions: &[(&str, &str)], target: &str) -> Arm {
        let pairs: Vec<_> = conditions
            .iter()
            .map(|(key, value)| (key.to_string(), value.to_string()))
            .collect();
        Arm {
            when: When::from_pairs(&pairs).unwrap(),
            target: target.to_owned(),
            also: false,
        }
    }

    fn targets(rule: &Override) -> Vec<&str> {
        rule.0.iter().map(|arm| arm.target.as_str()).collect()
    }

    #[test]
    fn a_narrower_arm_goes_before_one_that_would_hide_it() {
        let mut rule = Override::always("any".to_owned());
        rule.set(arm(&[("language", "python")], "python"));
        rule.set(arm(&[("language", "python"), ("changed", "*.sql")], "sql"));
        assert_eq!(targets(&rule), ["sql", "python", "any"]);
    }

    #[test]
    fn an_arm_replaces_the_one_with_the_same_conditions() {
        let mut rule = Override::always("old".to_owned());
        rule.set(arm(&[], "new"));
        assert_eq!(targets(&rule), ["new"]);
    }
}
