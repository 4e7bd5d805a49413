//! A process that outlives a killed skillpm, to remove its placeholders and put back what it
//! watched.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use super::protection::Protection;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::runtime::workspace::sandbox::context::SandboxContext;

/// A janitor that is waiting. Dropping it ends it before it has done anything.
pub(crate) struct Janitor(Child);

impl Janitor {
    /// Starts one for `protection`. If skillpm is killed, it creates the file `killed`.
    pub(crate) fn start(
        protection: &Protection,
        killed: &Path,
        context: &SandboxContext,
    ) -> Result<Self> {
        let mut shell = context.launcher.system_command("sh");
        shell.args(["-c", include_str!("janitor.sh"), "skillpm-janitor"]);
        shell.arg(killed).arg(&context.set_aside);
        for placeholder in &protection.placeholders {
            shell.arg(placeholder.path());
        }
        shell.arg("--");
        for watch in &protection.watched {
            shell.arg(&watch.path);
            shell.arg(watch.target.clone().unwrap_or_default());
        }

        // A group of its own, so that a signal to skillpm's does not reach it.
        shell
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        shell
            .spawn()
            .map(Self)
            .map_err(|error| Error::caused(Code::Sandbox, "cannot run `sh`", &error))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}
