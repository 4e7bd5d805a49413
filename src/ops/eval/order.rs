//! The order in which the trials of an eval run.

use super::plan::EvalPlan;

/// Which trial is meant: the indexes of its case and its side, and which repeat it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TrialId {
    pub(super) run: u32,
    pub(super) case: usize,
    pub(super) side: usize,
}

/// Returns every trial in the order of running: round by round, with the two sides of a case next
/// to each other and taking turns to go first. So neither a server's bad hour nor an early end
/// falls on one side.
pub(super) fn trial_order(plan: &EvalPlan) -> Vec<TrialId> {
    let rounds = plan.cases.iter().map(|case| plan.runs_of(case)).max();
    let mut ids = Vec::new();
    for run in 0..rounds.unwrap_or(0) {
        for (index, case) in plan.cases.iter().enumerate() {
            if run >= plan.runs_of(case) {
                continue;
            }
            for turn in 0..plan.sides.len() {
                let side = (turn + run as usize) % plan.sides.len();
                ids.push(TrialId {
                    run,
                    case: index,
                    side,
                });
            }
        }
    }
    ids
}
