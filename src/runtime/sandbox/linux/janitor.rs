//! A process that outlives a killed skillpm, to remove its placeholders and put back what it watched.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use super::journal;
use super::protection::Protection;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::runtime::sandbox::Context;

/// A janitor that is waiting. Dropping it ends it before it has done anything.
pub(super) struct Janitor(Child);

impl Janitor {
    /// Starts one for `protection`. `folder` is the sandbox's own.
    pub(super) fn start(protection: &Protection, folder: &Path, context: &Context) -> Result<Self> {
        let mut shell = context.launcher.system_command("sh");
        shell.args(["-c", include_str!("janitor.sh"), "skillpm-janitor"]);
        shell
            .arg(folder.join(journal::KILLED))
            .arg(&context.set_aside);
        shell
            .args(
                protection
                    .placeholders
                    .iter()
                    .map(|placeholder| placeholder.path()),
            )
            .arg("--");
        for watch in &protection.watched {
            shell
                .arg(&watch.path)
                .arg(watch.target.clone().unwrap_or_default());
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
            .map_err(|error| Error::caused(Code::Todo, "cannot run `sh`", &error))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}
