//! The blobs of one fetched commit. They are read as committed, so no checkout setting can change a digest.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout};
use std::sync::Arc;

use super::remote::Remote;
use super::snapshot::Node;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::RelPath;
use crate::base::tree::Allowance;
use crate::git;
use crate::lockfile::Commit;

/// Few enough requests to fit any pipe, so that we never block writing while git blocks answering.
const BATCH: usize = 60;

pub(super) struct Objects {
    remote: Remote,
    repository: PathBuf,
    commit: Commit,
    reader: Option<Reader>,
}

/// A running `git cat-file --batch`.
struct Reader {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

impl Objects {
    pub(super) fn new(remote: Remote, repository: PathBuf, commit: Commit) -> Self {
        Self { remote, repository, commit, reader: None }
    }

    pub(super) fn list(&mut self) -> Result<BTreeMap<String, Node>> {
        let listing = git::run(
            self.remote.git(&self.repository).args(["ls-tree", "-r", "-z", &self.commit.to_string()]),
            "",
        )?;
        let (mut nodes, mut links) = (BTreeMap::new(), Vec::new());
        for (about, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
            let id = about.rsplit(' ').next().unwrap_or_default().to_owned();
            match about.split(' ').next() {
                Some("120000") => links.push((RelPath::trusted(path), id)),
                Some("160000") => drop(nodes.insert(path.to_owned(), Node::Submodule)),
                mode => {
                    drop(nodes.insert(path.to_owned(), Node::File { id, executable: mode == Some("100755") }))
                }
            }
        }
        let targets = self.read(
            &links.iter().map(|(path, id)| (path, id)).collect::<Vec<_>>(),
            &mut Allowance::default(),
        )?;
        nodes.extend(links.iter().zip(targets).map(|((path, _), target)| {
            (path.to_string(), Node::Link(String::from_utf8_lossy(&target).into_owned()))
        }));
        Ok(nodes)
    }

    /// The content of each blob. Large ones were left on the server, and are fetched now, together.
    pub(super) fn read(
        &mut self,
        wanted: &[(&RelPath, &String)],
        allowance: &mut Allowance,
    ) -> Result<Vec<Arc<[u8]>>> {
        let mut found = self.ask(wanted, allowance)?;
        let absent: Vec<_> = wanted
            .iter()
            .zip(&found)
            .filter(|(_, found)| found.is_none())
            .map(|(wanted, _)| *wanted)
            .collect();
        if !absent.is_empty() {
            self.remote.fetch_blobs(&self.repository, absent.iter().map(|(_, id)| id.as_str()))?;
            let mut late = self.ask(&absent, allowance)?.into_iter();
            found.iter_mut().filter(|found| found.is_none()).for_each(|found| *found = late.next().flatten());
        }
        found
            .into_iter()
            .zip(wanted)
            .map(|(bytes, (path, _))| {
                bytes.ok_or_else(|| Error::new(format!("the server did not send `{path}`")))
            })
            .collect()
    }

    fn ask(
        &mut self,
        wanted: &[(&RelPath, &String)],
        allowance: &mut Allowance,
    ) -> Result<Vec<Option<Arc<[u8]>>>> {
        let mut found = Vec::with_capacity(wanted.len());
        for batch in wanted.chunks(BATCH) {
            // It is put back only after a whole batch, so an error never leaves one out of step.
            let mut reader = self.reader.take().map_or_else(|| self.start(), Ok)?;
            let requests: String = batch.iter().map(|(_, id)| format!("{id}\n")).collect();
            reader.child.stdin.as_mut().map(|stdin| stdin.write_all(requests.as_bytes())).transpose()?;
            for (path, _) in batch {
                found.push(reader.answer(path, allowance)?);
            }
            self.reader = Some(reader);
        }
        Ok(found)
    }

    fn start(&self) -> Result<Reader> {
        let mut command = self.remote.git(&self.repository);
        let mut child = command
            .args(["cat-file", "--batch"])
            .stderr(std::process::Stdio::null())
            .spawn()
            .map_err(|error| git::missing(&error))?;
        Ok(Reader {
            answers: BufReader::with_capacity(1 << 16, child.stdout.take().expect("it was piped")),
            child,
        })
    }
}

impl Reader {
    fn answer(&mut self, path: &RelPath, allowance: &mut Allowance) -> Result<Option<Arc<[u8]>>> {
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let size = match line.trim_end().rsplit(' ').next().map(|last| (last, last.parse::<u64>())) {
            Some(("missing", _)) => return Ok(None),
            Some((_, Ok(size))) => size,
            _ => bail!("git could not read `{path}`"; "run `skillpm cache prune`, then try again"),
        };
        allowance.spend(path, size)?;
        let mut bytes = vec![0; size as usize + 1];
        self.answers.read_exact(&mut bytes)?;
        Ok(Some(bytes[..size as usize].into()))
    }
}
