//! Random flows, with the replies that their agents give.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::flow::finding;
use crate::support::*;

/// Everyone who may come to do a step.
const IDENTITIES: [&str; 5] = ["main", "a", "b", "mine", "extra"];

/// How a step says what follows it. Its first way on is always to the next step.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exits {
    InOrder,
    Next,
    One,
    /// Two outcomes, with these names.
    Two(&'static str, &'static str),
}

#[derive(Clone, Debug)]
pub(super) struct RandomStep {
    agents: &'static [&'static str],
    exits: Exits,
    /// Where a second outcome leads. Past the last step is the end.
    other_target: usize,
    max_visits: Option<usize>,
    /// `produces`, `verify` or nothing.
    check: &'static str,
    /// What decides the replies of its agents.
    dice: Vec<u8>,
}

/// Half of them have only what makes for long courses: going back, jumping, and agents who differ.
pub(super) fn random_flow() -> impl Strategy<Value = Vec<RandomStep>> {
    let plain = random_step(
        &[None, None, Some(1), Some(2), Some(4)],
        &["", "", "produces", "produces", "verify"],
    );
    prop_oneof![vec(plain, 2..=3), vec(random_step(&[None], &[""]), 3..=4)]
}

fn random_step(
    bounds: &'static [Option<usize>],
    checks: &'static [&'static str],
) -> impl Strategy<Value = RandomStep> {
    let agents: Vec<&[&str]> = vec![
        &[],
        &["a"],
        &["b"],
        &["b"],
        &["b"],
        &["nobody"],
        &["a", "b"],
    ];
    let exits = vec![
        Exits::InOrder,
        Exits::InOrder,
        Exits::InOrder,
        Exits::InOrder,
        Exits::Next,
        Exits::One,
        Exits::Two("go", "__proto__"),
        Exits::Two("go", "failed"),
        Exits::Two("go", "failed"),
        Exits::Two("clean", "findings"),
    ];
    let dice = vec(any::<u8>(), 4 * IDENTITIES.len());
    (
        select(agents),
        select(exits),
        1..=5_usize,
        select(bounds),
        select(checks),
        dice,
    )
        .prop_map(
            |(agents, exits, other_target, max_visits, check, dice)| RandomStep {
                agents,
                // A step that declares several agents may not choose.
                exits: if agents.len() > 1 {
                    Exits::InOrder
                } else {
                    exits
                },
                other_target,
                max_visits,
                check,
                dice,
            },
        )
}

impl RandomStep {
    /// Its line under `[flows]`, as the step `number` of `count`.
    fn declaration(&self, number: usize, count: usize) -> String {
        let next = target(number + 1, count);
        let mut keys = Vec::new();
        let mut max_visits = self.max_visits;
        match self.agents {
            [] => {}
            [only] => keys.push(format!("agent = '{only}'")),
            several => keys.push(format!("agents = {several:?}")),
        }
        match self.exits {
            Exits::InOrder => {}
            Exits::Next => keys.push(format!("next = '{next}'")),
            Exits::One => keys.push(format!("outcomes.go = '{next}'")),
            Exits::Two(first, second) => {
                let other = target(self.other_target, count);
                keys.push(format!(
                    "outcomes = {{ {first} = '{next}', {second} = '{other}' }}"
                ));
                if self.other_target <= number {
                    max_visits = max_visits.or(Some(3));
                }
            }
        }

        if self.is_review() {
            keys.push("reports = 'findings'".to_owned());
        }
        keys.extend(max_visits.map(|bound| format!("max-visits = {bound}")));
        match self.check {
            "produces" => keys.push(format!("produces = 'made/{number}'")),
            "verify" => keys.push(format!("verify = 'test -f made/{number}'")),
            _ => {}
        }
        format!("{number} = {{ {} }}\n", keys.join(", "))
    }

    fn is_review(&self) -> bool {
        self.exits == Exits::Two("clean", "findings")
    }

    /// One way to end it, as the step `number`. `makes` is a file that the agent writes first.
    fn reply(&self, number: usize, die: u8) -> Value {
        let may_go_back = number > 1 && self.agents.len() < 2;
        let outcome = match self.exits {
            _ if die < 4 => "failed",
            Exits::InOrder if may_go_back && die < 128 => "back",
            Exits::InOrder | Exits::Next => "done",
            Exits::One => "go",
            Exits::Two(_, second) if die < 128 => second,
            Exits::Two(first, _) => first,
        };

        let mut reply = json!({"outcome": outcome, "summary": "SUMMARY"});
        // Any step but a later one may be asked for, whether or not it is done.
        if outcome == "back" && !die.is_multiple_of(3) {
            reply["step"] = (usize::from(die) % number + 1).to_string().into();
        }
        if self.is_review() {
            let severity = ["low", "low", "medium"][usize::from(die % 3)];
            reply["findings"] = json!([finding("app.py", 1, severity)]);
        }
        if die % 7 < 4 {
            reply["makes"] = format!("made/{number}").into();
        }
        reply
    }
}

fn target(number: usize, count: usize) -> String {
    if number > count {
        "end".to_owned()
    } else {
        number.to_string()
    }
}

/// The lines of `flow` under `[flows]`.
pub(super) fn declaration(flow: &[RandomStep]) -> String {
    let mut lines = String::new();
    for (number, step) in (1..).zip(flow) {
        lines += &step.declaration(number, flow.len());
    }
    lines
}

/// The replies of each `STEP AGENT`, which it gives in turn.
pub(super) fn replies(flow: &[RandomStep]) -> Value {
    let mut replies = json!({});
    for (number, step) in (1..).zip(flow) {
        for (who, dice) in IDENTITIES.iter().zip(step.dice.chunks(4)) {
            let turns = dice.iter().map(|die| step.reply(number, *die));
            replies[format!("{number} {who}")] = turns.collect();
        }
    }
    replies
}
