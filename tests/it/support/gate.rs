//! Holding a server in the middle of a request, so that no test sleeps.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use super::PATIENCE;

/// A point at which a server's script waits until the test has acted.
#[derive(Clone, Default)]
pub struct Gate {
    state: Arc<Mutex<State>>,
    changed: Arc<Condvar>,
}

/// How far a gate has come. It only moves forward.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unreached,
    Holding,
    Open,
}

impl Gate {
    /// Waits, in a script, until the test opens the gate. Once open, it holds nothing.
    pub fn hold(&self) {
        let mut state = self.state.lock().unwrap();
        if *state == State::Unreached {
            *state = State::Holding;
            self.changed.notify_all();
        }
        drop(
            self.changed
                .wait_while(state, |state| *state != State::Open),
        );
    }

    /// Waits until a script is held, calls `act`, and opens the gate.
    #[track_caller]
    pub fn meanwhile(&self, act: impl FnOnce()) {
        let state = self.state.lock().unwrap();
        let (state, wait) = self
            .changed
            .wait_timeout_while(state, PATIENCE, |state| *state == State::Unreached)
            .unwrap();
        drop(state);
        assert!(!wait.timed_out(), "no request reached the gate");

        act();

        *self.state.lock().unwrap() = State::Open;
        self.changed.notify_all();
    }
}

/// Asks `has_come` again and again, until it says yes.
#[track_caller]
pub fn wait_until(has_come: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !has_come() {
        assert!(Instant::now() < deadline, "it never came");
    }
}
