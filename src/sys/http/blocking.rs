//! Waiting for a network call from the installer, which is not asynchronous.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_current_thread().enable_all().build());

/// Runs `future` to its end. `future` must not call this itself, or both would wait for ever.
///
/// It runs on the calling thread, unless that is inside a Tokio runtime, as an embedder's may be.
/// Tokio would panic there, so it gets a thread of its own.
pub(crate) fn block_on<T: Send>(future: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let runtime = RUNTIME
        .as_ref()
        .map_err(|error| Error::caused(Code::Io, "cannot start the network runtime", error))?;
    if Handle::try_current().is_err() {
        return runtime.block_on(future);
    }

    let joined = std::thread::scope(|scope| scope.spawn(|| runtime.block_on(future)).join());
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn answer_later() -> Result<u8> {
        tokio::task::yield_now().await;
        Ok(7)
    }

    #[test]
    fn it_waits_outside_any_runtime() {
        assert_eq!(block_on(answer_later()).unwrap(), 7);
    }

    #[tokio::test]
    async fn it_waits_inside_a_task() {
        assert_eq!(block_on(answer_later()).unwrap(), 7);
    }
}
