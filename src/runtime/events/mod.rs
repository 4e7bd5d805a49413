//! What a run tells its caller.

mod event;
mod outcome;
mod question;
mod sink;

pub use self::event::{Event, Speaker, Step, StepStatus};
pub(crate) use self::outcome::Denial;
pub use self::outcome::Outcome;
pub(crate) use self::question::Answer;
pub use self::question::Question;
pub(crate) use self::sink::{EventReceiver, EventSink};
