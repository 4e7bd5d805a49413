//! What a run tells its caller.

mod event;
mod flow_log;
mod outcome;
mod question;
mod sink;
mod step;

pub use self::event::{Event, Speaker};
pub(crate) use self::flow_log::{FlowLog, FlowSummary};
pub(crate) use self::outcome::Denial;
pub use self::outcome::Outcome;
pub(crate) use self::question::Answer;
pub use self::question::Question;
pub(crate) use self::sink::{EventReceiver, EventSink};
pub use self::step::{Step, StepStatus};
