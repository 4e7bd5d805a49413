//! When a request that failed is sent again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use super::protocol::{Cause, FailedAttempt};

const RETRIES: usize = 4;

/// A rate limit is counted by the minute, and the waits of this many retries outlast one.
const RATE_LIMIT_RETRIES: usize = 10;

/// The retries of one request.
pub(super) struct Retries {
    backoff: ExponentialBackoff,
    made: usize,
}

impl Retries {
    /// Returns the retries of a request that has not failed yet.
    pub(super) fn new() -> Self {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(500))
            .with_max_delay(Duration::from_secs(16))
            .with_max_times(RATE_LIMIT_RETRIES)
            .with_jitter();
        Self {
            backoff: backoff.build(),
            made: 0,
        }
    }

    /// Returns how long to wait after `attempt`, or `None` to give up.
    pub(super) fn wait_after(&mut self, attempt: &FailedAttempt) -> Option<Duration> {
        if !attempt.failure.transient {
            return None;
        }
        let backoff = self.backoff.next()?;
        let wait = attempt.failure.delay(Some(backoff))?;

        self.made += 1;
        if self.made <= RETRIES {
            Some(wait)
        } else if attempt.cause == Cause::RateLimited {
            // The server's own estimates have been too short so far.
            Some(wait.max(backoff))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::code::Code;
    use crate::base::diagnostic::Error;
    use crate::sys::http::Failure;

    fn waits(cause: Cause, retry_after: Option<u64>) -> Vec<Duration> {
        let mut failure = Failure::passing(Error::new(Code::ModelFailed, "no"));
        failure.wait = retry_after.map(Duration::from_secs);
        let attempt = FailedAttempt { failure, cause };
        let mut retries = Retries::new();
        std::iter::from_fn(|| retries.wait_after(&attempt)).collect()
    }

    #[test]
    fn a_rate_limit_is_waited_out_for_over_a_minute_whatever_the_server_suggests() {
        for retry_after in [None, Some(0), Some(1), Some(30)] {
            let waits = waits(Cause::RateLimited, retry_after);
            assert_eq!(waits.len(), 10);
            assert!(waits.iter().sum::<Duration>() > Duration::from_secs(60));
        }
    }

    #[test]
    fn any_other_passing_failure_is_retried_four_times() {
        assert_eq!(waits(Cause::Other, Some(2)), [Duration::from_secs(2); 4]);
    }

    #[test]
    fn a_wait_of_an_hour_is_not_begun() {
        assert_eq!(waits(Cause::RateLimited, Some(3600)), []);
    }
}
