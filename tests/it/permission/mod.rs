//! What a model may do in a run where nobody can be asked. The questions are in `terminal`.

mod managed;
mod modes;
mod paths;
mod shell;
mod subagents;
