//! Running a linked project: the agent loop, its tools and permissions, flows, and transcripts.
//!
//! It takes a [`Linked`](crate::Linked), and knows nothing of sources, solving or hosts. A turn is
//! cancelled by dropping its future; whatever that leaves open is mended from the transcript, exactly
//! as after a crash.

mod agent;
mod approve;
mod compact;
mod context;
mod dispatch;
mod event;
mod flow;
pub(crate) mod history;
mod hooks;
mod mcp;
mod options;
mod permission;
pub(crate) mod plan;
mod process;
mod protected;
mod record;
mod render;
mod repository;
mod restrictions;
mod sandbox;
mod server_policy;
mod session;
mod setup;
mod shared;
mod skill;
mod state;
mod subagent;
mod tools;
mod transcript;
mod turn;
mod unsupported;
mod variables;

pub use self::event::{Event, Outcome, Question, Speaker, Step, StepStatus, Stop};
pub use self::options::{Input, RunOptions};
pub(crate) use self::permission::Mode;
pub(crate) use self::sandbox::recover;
pub use self::session::Session;
