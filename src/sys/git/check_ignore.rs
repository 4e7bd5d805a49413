//! Asking git which ignore rule decides each of some paths.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::base::path::RelPath;

/// A `git check-ignore` that is running, and waits for its paths.
///
/// Git takes longer to start than to answer, so a caller can start it early and ask later. It
/// reads its config and `info/exclude` at the start, and each `.gitignore` when it is asked.
pub(crate) struct CheckIgnore {
    git: Child,
    /// Git's stdout. It answers as it reads, so with a pipe each side could wait for the other.
    answers: File,
}

impl CheckIgnore {
    /// Starts `git`, which is a [`command`](super::command) with no arguments yet.
    pub(crate) fn start(mut git: Command, temp_dir: &Path) -> io::Result<Self> {
        let answers = tempfile::tempfile_in(temp_dir)?;
        git.args(["check-ignore", "--no-index", "--verbose", "-z", "--stdin"])
            .stdin(Stdio::piped())
            .stdout(answers.try_clone()?)
            .stderr(Stdio::null());
        Ok(Self {
            git: git.spawn()?,
            answers,
        })
    }

    /// Returns what git prints about `paths`, which start from its working directory.
    pub(crate) fn ask(mut self, paths: &[RelPath]) -> io::Result<String> {
        let listing: String = paths.iter().map(|path| format!("{path}\0")).collect();
        if let Some(mut stdin) = self.git.stdin.take() {
            // If git gives up at one path, its answers for the earlier ones still count.
            drop(stdin.write_all(listing.as_bytes()));
        }
        // The status says nothing, since git fails if no rule matches.
        self.git.wait()?;

        let mut printed = Vec::new();
        self.answers.rewind()?;
        self.answers.read_to_end(&mut printed)?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }
}

impl Drop for CheckIgnore {
    /// Ends a git that was never asked: waiting closes its input.
    fn drop(&mut self) {
        drop(self.git.wait());
    }
}
