//! Flows as `Workflow` scripts, for a scope that has `enforce-flows`.
//!
//! A script is one fixed interpreter, and the flow's table and text as JSON. The skill keeps its
//! text, below a launcher that has the model start the script. A script can read no file and run no
//! command, so the hook chooses its agents as it starts, and checks its steps as they end.
//!
//! Start reading at [`EnforcedFlow`].

mod call;
mod enforced;
mod install;
mod launcher;
mod names;
mod obstacle;
mod script;
mod team;

pub(crate) use self::call::{Checked, ScriptStart, StepEnding};
pub(crate) use self::enforced::EnforcedFlow;
pub(super) use self::install::{compile, warnings};
pub(super) use self::launcher::without_launcher;
pub(crate) use self::names::{RUNS_DIR, ScriptName};
pub(crate) use self::script::HEADER;
