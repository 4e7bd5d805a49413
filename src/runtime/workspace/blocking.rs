//! Doing blocking work without holding up the other agents, which may all share one thread.

use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

/// Runs `work` on a thread of its own, and returns its result.
///
/// Unlike `spawn_blocking`, dropping the future waits for the work to end. So an interrupted run
/// cannot exit while the work has left files half changed.
pub(super) async fn run_to_completion<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (sender, receiver) = oneshot::channel();
    let _worker = JoinOnDrop(Some(thread::spawn(move || drop(sender.send(work())))));
    receiver.await.expect("the work does not panic")
}

/// A thread that is waited for when this is dropped.
struct JoinOnDrop(Option<JoinHandle<()>>);

impl Drop for JoinOnDrop {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            drop(thread.join());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn other_futures_go_on_while_the_work_blocks() {
        let (sender, receiver) = mpsc::channel();
        let blocked = run_to_completion(move || receiver.recv().unwrap());
        let (received, ()) = tokio::join!(blocked, async { sender.send(7).unwrap() });
        assert_eq!(received, 7);
    }

    #[test]
    fn dropping_the_future_waits_for_the_work() {
        let (sender, receiver) = mpsc::channel();
        run_to_completion(move || sender.send(7).unwrap()).now_or_never();
        assert_eq!(receiver.try_recv(), Ok(7));
    }
}
