//! Doing several slow things at once.

use rayon::prelude::*;

/// Maps `items` on more threads than there are cores, since most of the work is waiting for a server.
pub(crate) fn fetch_each<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> U + Sync + Send,
) -> Vec<U> {
    let pool = (items.len() > 1).then(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(items.len().min(8))
            .build()
            .ok()
    });
    match pool.flatten() {
        Some(pool) => pool.install(|| items.par_iter().map(work).collect()),
        None => items.iter().map(work).collect(),
    }
}
