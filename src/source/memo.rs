//! Doing each fetch once in a command, however many threads ask for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::base::diagnostic::Result;

type Cell<V> = Arc<OnceLock<Result<Arc<V>>>>;

pub(super) struct Memo<K, V>(Mutex<BTreeMap<K, Cell<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V> Memo<K, V> {
    /// A failure is remembered too, so that an unreachable source is tried once.
    pub(super) fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let cell = self
            .0
            .lock()
            .expect("no holder panics")
            .entry(key)
            .or_default()
            .clone();
        cell.get_or_init(|| make().map(Arc::new)).clone()
    }
}
