//! Waiting for a network call from the installer, which is not asynchronous.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_current_thread().enable_all().build());

/// Runs `future` to its end.
///
/// It runs on a thread and a runtime of its own, since Tokio panics if a thread that is inside one
/// runtime blocks on another, and an embedder may call the installer from a task.
pub(crate) fn block_on<T: Send>(future: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let runtime = RUNTIME
        .as_ref()
        .map_err(|error| Error::caused(Code::Io, "cannot start the network runtime", error))?;
    let joined = std::thread::scope(|scope| scope.spawn(|| runtime.block_on(future)).join());
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
