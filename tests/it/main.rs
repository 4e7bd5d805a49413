//! The product as its users meet it: the binary, in a scratch home, against servers on loopback.
//!
//! Each directory specifies one feature, and each test one behaviour, so
//! `cargo test --test it -- --list` reads as a specification. A test that needs another program
//! is `#[ignore]`d, and says which. CI runs them all.

#![allow(unreachable_pub, reason = "a test binary has no outside")]

mod architecture;
mod support;

mod cli;
mod compatibility;
mod eval;
mod facts;
mod flow;
#[cfg(unix)]
mod guides;
mod host;
mod install;
mod link;
mod ownership;
mod package;
mod permission;
mod real;
mod registry;
mod report;
mod repository;
mod reviews;
mod run;
mod source;
#[cfg(unix)]
mod terminal;
mod trust;
