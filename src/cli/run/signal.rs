//! Waiting for a signal to stop.

/// What a signal asks to be ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StopRequest {
    /// Ctrl-C ends the turn.
    Turn,
    /// `SIGTERM` and `SIGHUP` end the process.
    Process,
}

/// Waits for the next signal to stop.
pub(super) fn stop_requested() -> impl Future<Output = StopRequest> {
    let terminated = terminated();
    async {
        tokio::select! {
            Ok(()) = tokio::signal::ctrl_c() => StopRequest::Turn,
            () = terminated => StopRequest::Process,
        }
    }
}

/// The handlers are installed at once, and not when the future is first polled.
#[cfg(unix)]
fn terminated() -> impl Future<Output = ()> {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};

    let kinds = [SignalKind::terminate(), SignalKind::hangup()];
    let mut signals: Vec<_> = kinds.into_iter().flat_map(signal).collect();
    std::future::poll_fn(move |context| {
        for signal in &mut signals {
            if signal.poll_recv(context).is_ready() {
                return Poll::Ready(());
            }
        }
        Poll::Pending
    })
}

#[cfg(not(unix))]
fn terminated() -> impl Future<Output = ()> {
    std::future::pending()
}
