//! The systems on which there is no sandbox.

use std::path::Path;
use std::sync::Arc;

use super::context::SandboxContext;
use super::tmp::PrivateTmp;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::runtime::workspace::directory::WorkDir;
use crate::runtime::workspace::launcher::Launcher;
use crate::runtime::workspace::process::ProcessGroup;

const ONLY_LINUX: &str = "bubblewrap is only for Linux";

/// A sandbox that cannot be made.
pub(super) enum Bubblewrap {}

impl Bubblewrap {
    /// Says why there is no sandbox.
    pub(super) async fn probe(_: &Launcher) -> Result<String, String> {
        Err(ONLY_LINUX.to_owned())
    }

    /// Always fails.
    pub(super) fn new(_: String, _: SandboxContext, _: Arc<PrivateTmp>) -> Result<Self> {
        Err(Error::new(Code::Sandbox, ONLY_LINUX))
    }

    /// Cannot be called, since there is no value of this type.
    pub(super) fn replace_file(&self, _: &Path, _: &[u8]) -> Result<()> {
        match *self {}
    }

    /// Cannot be called, since there is no value of this type.
    pub(super) async fn start(
        self: Arc<Self>,
        _: &str,
        _: &Path,
    ) -> Result<(ProcessGroup, Confinement)> {
        match *self {}
    }
}

/// A command's stay in a sandbox that cannot be made.
pub(crate) enum Confinement {}

impl Confinement {
    /// Cannot be called, since there is no value of this type.
    pub(crate) async fn end(self, _: &str, _: bool) -> Vec<Diagnostic> {
        match self {}
    }
}

/// Does nothing: with no sandbox, a killed run leaves nothing to finish.
pub(crate) fn recover(_: &WorkDir) -> Vec<Diagnostic> {
    Vec::new()
}
