//! Doing several things at once, such as fetching packages or comparing installed directories.

use std::sync::LazyLock;
use std::{panic, thread};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The number does not follow the cores, since most of the work is waiting for a server or a disk.
const THREADS: usize = 8;

/// The pool, started when first needed. It is `None` if the system allows no more threads.
static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(THREADS).build().ok());

/// Applies `work` to several items at once, and returns the results in the order of `items`.
///
/// Do not call this with a mutex held: a thread that waits here runs other jobs in the meantime,
/// and one of those may need the mutex.
pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    // One thread starts sooner than the pool. A pool's thread must not block on another, though.
    if let [first, second] = items
        && rayon::current_thread_index().is_none()
    {
        let (of_first, of_second) = join(|| work(first), || work(second));
        return vec![of_first, of_second];
    }
    if items.len() > 1
        && let Some(pool) = &*POOL
    {
        return pool.install(|| items.par_iter().map(work).collect());
    }
    items.iter().map(work).collect()
}

/// Does two things at once, and returns both results. `second` gets a thread outside the pool.
pub(crate) fn join<A, B: Send>(first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let Ok(other) = thread::Builder::new().spawn_scoped(scope, &second) else {
            return (first(), second());
        };
        let of_first = first();
        match other.join() {
            Ok(of_second) => (of_first, of_second),
            Err(cause) => panic::resume_unwind(cause),
        }
    })
}
