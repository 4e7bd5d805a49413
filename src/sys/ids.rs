//! The source of new ids, which is passed in so that a run can be repeated exactly.

use std::sync::Arc;

use uuid::Uuid;

/// Makes ids that are unique among all that it makes.
#[derive(Clone)]
pub(crate) struct Ids(Arc<dyn Fn() -> Uuid + Send + Sync>);

impl Ids {
    /// Returns a source of random ids.
    pub(crate) fn random() -> Self {
        Self(Arc::new(Uuid::new_v4))
    }

    /// Returns a source of ids that count up from one, in their first eight digits.
    #[cfg(test)]
    pub(crate) fn sequential() -> Self {
        use std::sync::atomic::{AtomicU32, Ordering};

        let next = AtomicU32::new(1);
        Self(Arc::new(move || {
            Uuid::from_fields(next.fetch_add(1, Ordering::Relaxed), 0, 0, &[0; 8])
        }))
    }

    /// Returns an id for a session.
    pub(crate) fn session(&self) -> String {
        self.0().to_string()
    }

    /// Returns an id for a subagent.
    pub(crate) fn agent(&self) -> String {
        format!("agent_{:.16}", self.digits())
    }

    /// Returns an id for one run of a flow.
    pub(crate) fn flow(&self) -> String {
        format!("{:.8}", self.digits())
    }

    /// Returns an id for a tool call to which its server gave none.
    pub(crate) fn tool_call(&self) -> String {
        format!("call_{}", self.digits())
    }

    fn digits(&self) -> String {
        self.0().simple().to_string()
    }
}
