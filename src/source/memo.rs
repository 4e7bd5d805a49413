//! Doing each fetch once in a command, however many threads ask for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::base::diagnostic::Result;

/// The result for one key. Threads wait on this, so that the map is never locked during a fetch.
type MemoCell<V> = Arc<OnceLock<Result<Arc<V>>>>;

/// A map whose values are computed when they are first asked for.
pub(super) struct Memo<K, V>(Mutex<BTreeMap<K, MemoCell<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V> Memo<K, V> {
    /// Returns the value for `key`, from `compute` if this is the first time.
    ///
    /// A failure is remembered too, so that an unreachable source is tried once.
    pub(super) fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let cell = self.cell(key);
        cell.get_or_init(|| compute().map(Arc::new)).clone()
    }

    fn cell(&self, key: K) -> MemoCell<V> {
        let mut cells = self.0.lock().expect("no holder panics");
        cells.entry(key).or_default().clone()
    }
}
