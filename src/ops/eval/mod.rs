//! `eval`: running cases on this project, and perhaps on a baseline beside it.
//!
//! A *side* is one way to link the project, and a *trial* is one session of one case on one side.
//!
//! | Module | Job |
//! |---|---|
//! | `plan` | Settles all that needs no model. Start here |
//! | `cases`, `side`, `consent` | Finds the cases; links each side; checks the user's approvals |
//! | `order`, `schedule` | Puts the trials in order; runs them, tries again, and gathers the scores |
//! | `trial`, `recorder` | Runs one trial as a session; takes its evidence from the events |
//! | `claude` | Has Claude Code run a trial, or vote |
//! | `grading` | Runs the graders' commands, and asks the judge |
//! | `eval_dir`, `workspace`, `repository` | Where trials work, and what they may see; the files that one starts with; its commits |
//! | `kept`, `fingerprint` | Finished trials; what one must have in common with a new one to stand for it |
//! | `spending`, `failure` | The budget; the reasons for which a trial has no score |

mod cases;
mod claude;
mod consent;
mod eval_dir;
mod failure;
mod fingerprint;
mod grading;
mod kept;
mod order;
mod plan;
mod recorder;
mod repository;
mod request;
mod schedule;
mod side;
mod spending;
mod trial;
mod workspace;

pub(crate) use self::cases::create_case;
pub(crate) use self::kept::prune_trials;
pub(crate) use self::plan::{EvalPlan, plan_eval};
pub(crate) use self::request::{EvalBaseline, EvalRequest};
pub(crate) use self::schedule::{EvalProgress, run_eval};
