//! The systems on which there is no sandbox.

use std::sync::Arc;
use std::time::Duration;

use super::context::SandboxContext;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::process::ProcessOutput;

const ONLY_LINUX: &str = "bubblewrap is only for Linux";

/// A sandbox that cannot be made.
pub(super) enum Bubblewrap {}

impl Bubblewrap {
    /// Says why there is no sandbox.
    pub(super) async fn probe(_: &Launcher) -> Result<String, String> {
        Err(ONLY_LINUX.to_owned())
    }

    /// Always fails.
    pub(super) fn new(_: String, _: SandboxContext) -> Result<Self> {
        Err(Error::new(Code::Sandbox, ONLY_LINUX))
    }

    /// Cannot be called, since there is no value of this type.
    pub(super) async fn run(self: Arc<Self>, _: &str, _: Duration) -> Result<ProcessOutput> {
        match *self {}
    }
}

/// Does nothing: with no sandbox, a killed run leaves nothing to finish.
pub(crate) fn recover(_: &WorkDir) -> Vec<Diagnostic> {
    Vec::new()
}
