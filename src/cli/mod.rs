//! The command line. It alone prints, prompts, exits and reads the environment.
//!
//! | Module | Job |
//! |---|---|
//! | `entry` | Parses the arguments, and turns a command's result into an exit code |
//! | `guess` | What to type in place of another tool's command |
//! | `commands` | A file for each command: its arguments, its call to `ops`, and its output |
//! | `change`, `run` | Show and confirm a change to a scope; show a session |
//! | `eval_table` | Shows an eval's scores and verdict |
//! | `args`, `call_tree`, `capabilities`, `report` | The flags and the output that several commands share |
//! | `shell` | What a command is given: the terminal, the settings and the working directory |
//! | `terminal`, `diagnostic` | The one owner of stdout and stderr; how a diagnostic looks |

mod args;
mod call_tree;
mod capabilities;
mod change;
mod commands;
mod diagnostic;
mod entry;
mod eval_hints;
mod eval_table;
mod exit;
mod guess;
mod offer;
#[cfg(test)]
mod reference;
mod report;
mod run;
mod shell;
mod terminal;

pub use self::entry::main;
