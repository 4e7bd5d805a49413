//! The source of the time, which is passed in so that a run can be repeated exactly.

use std::sync::Arc;

use jiff::Timestamp;

/// Tells the time.
#[derive(Clone)]
pub(crate) struct Clock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl Clock {
    /// Returns the machine's own clock.
    pub(crate) fn system() -> Self {
        Self(Arc::new(Timestamp::now))
    }

    /// Returns a clock that always says `time`.
    #[cfg(test)]
    pub(crate) fn stopped_at(time: Timestamp) -> Self {
        Self(Arc::new(move || time))
    }

    /// Returns the time.
    pub(crate) fn now(&self) -> Timestamp {
        self.0()
    }
}
