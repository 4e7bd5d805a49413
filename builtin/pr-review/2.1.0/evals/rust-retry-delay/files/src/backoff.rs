//! How long to wait before a request is tried again.

use std::time::Duration;

const FIRST_MS: u64 = 100;
const LONGEST_MS: u64 = 30_000;

/// Returns the wait after `failures` earlier failures.
pub fn delay(failures: u32) -> Duration {
    let mut millis = FIRST_MS;
    for _ in 0..failures {
        millis = (millis * 2).min(LONGEST_MS);
    }
    Duration::from_millis(millis)
}

#[test]
fn doubles_up_to_the_limit() {
    assert_eq!(delay(0).as_millis(), 100);
    assert_eq!(delay(3).as_millis(), 800);
    assert_eq!(delay(9).as_millis(), 30_000);
}
