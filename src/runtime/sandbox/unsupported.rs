//! The systems on which there is no sandbox.

use std::convert::Infallible;
use std::time::Duration;

use super::Context;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::project::Project;
use crate::runtime::process::{Finished, Launcher};

/// A sandbox that cannot be made.
pub(super) enum Bubblewrap {}

impl Bubblewrap {
    pub(super) async fn probe(_: &Launcher) -> Result<Infallible, String> {
        Err("bubblewrap is only for Linux".to_owned())
    }

    pub(super) fn new(options: Infallible, _: Context) -> Result<Self> {
        match options {}
    }

    pub(super) async fn run(&self, _: &str, _: Duration) -> Result<Finished> {
        match *self {}
    }
}

/// With no sandbox, a killed run leaves nothing to finish.
pub(crate) fn recover(_: &Project) -> Vec<Diagnostic> {
    Vec::new()
}
