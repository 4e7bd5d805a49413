//! Reading blobs from a running `git cat-file --batch`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::base::path::RelPath;
use crate::base::tree::Allowance;
use crate::source::listing::ContentRequest;

/// Few enough requests to fit any pipe, so that we never block writing while git blocks answering.
const BATCH: usize = 60;

/// Why a commit could not be read, which says whether another fetch could help.
pub(super) enum ReadFailure {
    /// The repository in the cache is damaged.
    Damaged(Error),
    /// The server left out large blobs, and would not send them by their ids.
    Incomplete(Error),
    /// No fetch would help.
    Final(Error),
}

impl From<std::io::Error> for ReadFailure {
    fn from(error: std::io::Error) -> Self {
        Self::Damaged(Error::caused(
            Code::Cache,
            "git could not read the commit",
            &error,
        ))
    }
}

/// A `git cat-file --batch` process, which ends when this is dropped.
pub(super) struct CatFile {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl CatFile {
    /// Starts the process from `git`, which is set up for a repository.
    pub(super) fn start(mut git: Command) -> Result<Self, ReadFailure> {
        git.args(["cat-file", "--batch"]).stderr(Stdio::null());
        let mut child = git.spawn()?;
        let stdout = child.stdout.take().expect("it was piped");
        let answers = BufReader::with_capacity(1 << 16, stdout);
        Ok(Self { child, answers })
    }

    /// Returns the content of each blob, or `None` for one that the repository lacks.
    ///
    /// After an error, answers may be left unread, so the process must not be used again.
    pub(super) fn read(
        &mut self,
        requests: &[ContentRequest],
        allowance: &mut Allowance,
    ) -> Result<Vec<Option<Arc<[u8]>>>, ReadFailure> {
        let mut blobs = Vec::with_capacity(requests.len());
        for batch in requests.chunks(BATCH) {
            let ids: String = batch
                .iter()
                .map(|request| format!("{}\n", request.id))
                .collect();
            let stdin = self.child.stdin.as_mut().expect("it was piped");
            stdin.write_all(ids.as_bytes())?;

            for request in batch {
                blobs.push(self.read_answer(request.path, allowance)?);
            }
        }
        Ok(blobs)
    }

    /// Reads `ID missing`, or else `ID blob SIZE` and then the content and a newline.
    fn read_answer(
        &mut self,
        path: &RelPath,
        allowance: &mut Allowance,
    ) -> Result<Option<Arc<[u8]>>, ReadFailure> {
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let last_word = header.trim_end().rsplit(' ').next().unwrap_or_default();
        if last_word == "missing" {
            return Ok(None);
        }
        let Ok(size) = last_word.parse::<u64>() else {
            let error = Error::new(Code::Cache, format!("git could not read `{path}`"));
            return Err(ReadFailure::Damaged(error));
        };

        allowance.spend(path, size).map_err(ReadFailure::Final)?;
        let mut bytes = vec![0; size as usize + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes.into()))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
