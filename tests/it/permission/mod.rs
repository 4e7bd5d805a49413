//! What a model may do in a run where nobody can be asked. The questions are in `terminal`.

mod denials;
#[cfg(unix)]
mod git_controls;
mod managed;
mod modes;
mod paths;
#[cfg(unix)]
mod read_only;
mod shell;
mod subagents;
