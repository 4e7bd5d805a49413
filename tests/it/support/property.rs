//! The settings of property tests.

use proptest::test_runner::{Config, RngSeed};

/// Gives the same cases on every run. `PROPTEST_CASES` asks for more of them.
pub fn seeded(default_cases: u32) -> Config {
    let cases = match std::env::var("PROPTEST_CASES") {
        Ok(cases) => cases.parse().unwrap(),
        Err(_) => default_cases,
    };
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    }
}
