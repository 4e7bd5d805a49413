//! What is compared of a play: a list of named facts.

use std::collections::BTreeMap;

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::model::ASIDE;
use super::play::Play;
use super::scenario::Scenario;
use super::turn::{Turn, call_id};

/// The facts of one play, by name.
pub type Facts = BTreeMap<String, Fact>;

/// A regular expression, in which `^` and `$` match at each line.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        RegexBuilder::new(&text).multi_line(true).build().map(Self)
    }
}

/// One thing that a play showed.
#[derive(Clone, Default)]
pub struct Fact {
    /// What must be the same in both programs.
    pub value: String,
    /// What the fact is about, for a report.
    pub label: String,
    /// The text that the value was taken from, for a report.
    pub text: String,
    /// What the scenario expects of the client, and this play did not do.
    pub unmet: Vec<String>,
    /// Whether it shows that something happened, as opposed to nothing.
    pub is_evidence: bool,
    /// The id of the listed difference that the fact shows.
    pub differs: Option<String>,
}

impl Fact {
    fn new(value: impl ToString) -> Self {
        Self {
            value: value.to_string(),
            ..Self::default()
        }
    }

    /// Returns a fact whose value the scenario expects to be `expected`.
    fn expecting(value: impl ToString, expected: impl ToString) -> Self {
        let mut fact = Self::new(value);
        if fact.value != expected.to_string() {
            fact.unmet.push(format!("to be {}", expected.to_string()));
        }
        fact
    }

    /// Adds to the value what each pattern matches in the text, without repeats.
    fn search(&mut self, has: &[Pattern], lacks: &[Pattern]) {
        for (patterns, is_wanted) in [(has, true), (lacks, false)] {
            for Pattern(pattern) in patterns {
                let mut matches = Vec::new();
                for found in pattern.find_iter(&self.text) {
                    if !matches.contains(&found.as_str()) {
                        matches.push(found.as_str());
                    }
                }

                self.value += &format!(" {matches:?}");
                if is_wanted && matches.is_empty() {
                    self.unmet.push(format!("to have `{pattern}`"));
                } else if !is_wanted && !matches.is_empty() {
                    self.unmet.push(format!("to lack `{pattern}`"));
                }
            }
        }
    }
}

/// Returns the facts of `play`.
pub fn gather(scenario: &Scenario, play: &Play) -> Facts {
    let mut facts = Facts::new();
    add_ending(&mut facts, scenario, play);
    add_requests(&mut facts, scenario, play);
    add_calls(&mut facts, scenario, play);
    add_observations(&mut facts, scenario, play);
    for (path, content) in &play.changes {
        // In quotes, so that an empty file differs from one that did not change, which has no value.
        let mut fact = Fact::new(format!("\"{content}\""));
        fact.is_evidence = true;
        facts.insert(format!("file {path}"), fact);
    }
    facts
}

fn add_ending(facts: &mut Facts, scenario: &Scenario, play: &Play) {
    let expected = if scenario.fails { "failure" } else { "success" };
    let mut fact = Fact::expecting("failure", expected);
    if play.has_succeeded() {
        let result = play.results().pop().unwrap_or_default();
        fact = Fact::expecting("success", expected);
        fact.value += &format!(" {}", result["result"]);
    }
    facts.insert("ending".to_owned(), fact);
}

fn add_requests(facts: &mut Facts, scenario: &Scenario, play: &Play) {
    let scripts = scenario.scripts();
    for agent in scripts.keys().chain(play.requests.keys()) {
        if agent == ASIDE {
            continue;
        }
        let count = play.requests_of(agent).len();
        let scripted = scripts.get(agent).map_or(0, Vec::len);

        let mut fact = Fact::new(count);
        fact.is_evidence = scripted > 0;
        if count < scripted {
            fact.unmet.push(format!("to be at least {scripted}"));
        } else if scenario.racing.contains(agent) {
            fact.value = format!("at least {scripted}");
        }
        facts.insert(format!("requests {agent}"), fact);
    }
}

fn add_calls(facts: &mut Facts, scenario: &Scenario, play: &Play) {
    for (agent, script) in scenario.scripts() {
        for (number, scripted) in (1..).zip(script.iter().flat_map(Turn::calls)) {
            let (outcome, text) = play.answer_to(&agent, &call_id(&agent, number));
            let call = scripted.call();
            let mut fact = Fact {
                label: format!("{} {}", call.tool, call.input),
                text,
                differs: scripted.differs.clone(),
                ..Fact::expecting(outcome, scripted.is)
            };
            fact.search(&scripted.has, &scripted.lacks);
            facts.insert(format!("call {agent} {number}"), fact);
        }
    }
}

fn add_observations(facts: &mut Facts, scenario: &Scenario, play: &Play) {
    for (number, observation) in (1..).zip(&scenario.observe) {
        let mut fact = Fact {
            label: observation.label(),
            text: observation.text(play),
            differs: observation.differs.clone(),
            ..Fact::default()
        };
        fact.is_evidence = !fact.text.is_empty();

        if observation.has.is_empty() && observation.lacks.is_empty() {
            fact.value = format!("{:?}", std::mem::take(&mut fact.text));
            if !fact.is_evidence {
                fact.unmet.push("not to be empty".to_owned());
            }
        }
        fact.search(&observation.has, &observation.lacks);
        facts.insert(format!("observation {number}"), fact);
    }
}
