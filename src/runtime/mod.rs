//! Running a linked project: the agent loop, its tools and permissions, flows, and transcripts.
//!
//! It takes a [`Linked`](crate::Linked), and knows nothing of sources, solving or hosts. A turn is
//! cancelled by dropping its future. Whatever that leaves open is repaired from the transcript,
//! exactly as after a crash.
//!
//! A module imports only from the rows below its own, and each part can be built by itself.
//!
//! | Modules | Job |
//! |---|---|
//! | `session` | Puts the parts together, and runs the main agent's turns |
//! | `delegation`, `config` | Starts subagents, forks and flows; reads the project's settings |
//! | `flow` | Runs the steps of a flow |
//! | `agent` | One agent: its setup, its loop, and the path of each tool call |
//! | `unsupported`, `target` | What is checked before a definition starts |
//! | `tools`, `skill`, `instructions` | The tools; a skill's text, and CLAUDE.md, as the model gets them |
//! | `change` | The change under review, as the model gets it |
//! | `approval` | Settles a call by the rules, a hook or the user |
//! | `hooks` | Runs the hooks of settings, packages, skills and agents |
//! | `workspace` | Where tools work: the directory, its processes and the sandbox |
//! | `packages`, `transcript` | The real files of packages; the stored state of agents |
//! | `committed_scripts` | Points commands at the scripts of the commit that the configuration is from |
//! | `events`, `options` | What a caller is told, and what it can ask for |
//! | `budget`, `permission` | What may be spent, and what may be done |
//! | `stop`, `truncate`, `result_schema` | The ways in which work ends; the bound on output; the shape of a result |
//!
//! An agent's tool call may start another agent. That is the only call that goes upwards, and it
//! goes through `agent::Delegator`.

mod agent;
mod approval;
mod budget;
mod change;
mod committed_scripts;
mod config;
mod delegation;
mod events;
mod flow;
mod hooks;
mod instructions;
mod options;
mod packages;
mod permission;
mod result_schema;
mod session;
mod skill;
mod stop;
mod target;
#[cfg(test)]
mod testing;
mod tools;
mod transcript;
mod truncate;
mod unsupported;
mod workspace;

pub(crate) use self::budget::{AgentTotal, Cost};
pub(crate) use self::config::check_tool_rules;
pub(crate) use self::events::{Denial, FlowSummary};
pub use self::events::{Event, Outcome, Question, Speaker, Step, StepStatus};
pub(crate) use self::flow::CompiledRun;
pub use self::options::{Input, RunOptions};
pub(crate) use self::permission::{Isolation, PermissionMode};
pub(crate) use self::result_schema::ResultSchema;
pub use self::session::Session;
pub(crate) use self::session::{SessionInfo, SessionSetup, rehearse};
pub use self::stop::Stop;
pub(crate) use self::target::{Target, default_entry};
pub(crate) use self::transcript::{
    AgentAudit, Audit, SessionDir, SessionStore, SessionSummary, StepAudit,
};
pub(crate) use self::workspace::{ProcessGroup, WorkDir, recover};
