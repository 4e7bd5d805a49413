//! Comparing the two plays of a scenario.

use std::collections::BTreeSet;

use super::difference::{Difference, Kind};
use super::fact::{self, Fact, Pattern};
use super::play::Play;
use super::scenario::Scenario;

/// How a scenario came out.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Verdict {
    Agrees,
    DiffersAsListed,
    Fails,
}

/// Returns the verdict on two plays of `scenario`, and a paragraph on each problem.
pub fn compare(
    scenario: &Scenario,
    client: &Play,
    ours: &Play,
    differences: &[Difference],
) -> (Verdict, Vec<String>) {
    let client_facts = fact::gather(scenario, client);
    let our_facts = fact::gather(scenario, ours);
    let our_stderr = ours.stderr();

    let mut problems = Vec::new();
    if !scenario.fails && !client_facts.values().any(|fact| fact.is_evidence) {
        problems.push("- the scenario observes nothing".to_owned());
    }

    let mut names: BTreeSet<_> = client_facts.keys().chain(our_facts.keys()).collect();
    names.extend(scenario.differs.keys());
    let absent = Fact::default();
    for name in names {
        let pair = Pair {
            client: client_facts.get(name).unwrap_or(&absent),
            ours: our_facts.get(name).unwrap_or(&absent),
        };
        let id = scenario.differs.get(name).or(pair.client.differs.as_ref());
        let listed = differences.iter().find(|listed| Some(&listed.id) == id);
        if let Some(problem) = pair.problem(listed, &our_stderr) {
            problems.push(format!("- `{name}` {problem}\n{}", pair.both_sides()));
        }
    }

    if !problems.is_empty() {
        problems.push(format!("  claude's stderr: {:.600}", client.stderr()));
        problems.push(format!("  skillpm's stderr: {our_stderr:.600}"));
        (Verdict::Fails, problems)
    } else if scenario.differences().is_empty() {
        (Verdict::Agrees, problems)
    } else {
        (Verdict::DiffersAsListed, problems)
    }
}

/// One fact, as each program showed it.
struct Pair<'a> {
    client: &'a Fact,
    ours: &'a Fact,
}

impl Pair<'_> {
    /// Returns what is wrong, given the difference that the scenario says this fact shows.
    fn problem(&self, listed: Option<&Difference>, our_stderr: &str) -> Option<String> {
        if !self.client.unmet.is_empty() {
            let unmet = self.client.unmet.join(" and ");
            return Some(format!("is expected {unmet} in the client"));
        }

        let is_same = self.client.value == self.ours.value;
        let difference = match listed {
            None if is_same => return None,
            None => return Some("differs".to_owned()),
            Some(difference) => difference,
        };

        let id = &difference.id;
        if is_same {
            return Some(format!("no longer shows `{id}`"));
        }
        let is_laxer = self.client.value.starts_with("denied") && self.ours.value.starts_with("ok");
        if is_laxer && difference.kind == Kind::Stricter {
            return Some(format!(
                "is allowed only by skillpm, so `{id}` is not stricter"
            ));
        }
        if let Some(Pattern(warning)) = &difference.warning
            && !warning.is_match(our_stderr)
        {
            return Some(format!("shows `{id}` without the warning `{warning}`"));
        }
        None
    }

    fn both_sides(&self) -> String {
        let mut lines = Vec::new();
        if !self.client.label.is_empty() {
            lines.push(format!("    {:.300}", self.client.label));
        }
        for (program, fact) in [("claude: ", self.client), ("skillpm:", self.ours)] {
            lines.push(format!("    {program} {:.1000}", fact.value));
            if fact.text.len() > 1000 {
                lines.push("        from a long text; see it with SHOW=1".to_owned());
            } else if !fact.text.is_empty() {
                lines.push(format!("        from {:?}", fact.text));
            }
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the problem with a fact that has these values, and is listed as `kind`.
    fn problem(client: &str, ours: &str, kind: Option<&str>, stderr: &str) -> String {
        let [client, ours] = [client, ours].map(|value| Fact {
            value: value.to_owned(),
            ..Fact::default()
        });
        let fields = "id = 'x'\ntopic = ''\nclaude = ''\nskillpm = ''\nreason = ''\nwarning = 'W'";
        let listed: Option<Difference> =
            kind.map(|kind| toml::from_str(&format!("{fields}\nkind = '{kind}'")).unwrap());
        let pair = Pair {
            client: &client,
            ours: &ours,
        };
        pair.problem(listed.as_ref(), stderr).unwrap_or_default()
    }

    #[test]
    fn a_fact_passes_only_if_it_agrees_or_differs_as_listed() {
        let laxer = "is allowed only by skillpm, so `x` is not stricter";
        let silent = "shows `x` without the warning `W`";
        for (client, ours, kind, stderr, expected) in [
            ("ok", "ok", None, "", ""),
            ("ok", "denied", None, "", "differs"),
            ("ok", "denied", Some("stricter"), "W", ""),
            ("ok", "ok", Some("stricter"), "W", "no longer shows `x`"),
            ("denied", "ok", Some("stricter"), "W", laxer),
            ("denied", "ok", Some("weaker"), "W", ""),
            ("denied", "ok", Some("weaker"), "", silent),
        ] {
            assert_eq!(problem(client, ours, kind, stderr), expected);
        }
    }
}
