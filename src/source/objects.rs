//! The blobs of one fetched commit. They are read as committed, so no checkout setting can change a digest.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};
use std::sync::Arc;

use super::remote::{Blobs, Remote};
use super::repository::Repository;
use super::selection::Node;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::path::RelPath;
use crate::base::tree::Allowance;
use crate::sys::git;
use crate::sys::git::network::Cause;

/// Few enough requests to fit any pipe, so that we never block writing while git blocks answering.
const BATCH: usize = 60;

/// A file's path, for messages, and the id of its content.
pub(super) type Wanted<'a> = (&'a RelPath, &'a str);

/// A reader of one commit, which fetches the commit again if its repository is damaged or incomplete.
pub(super) struct Objects {
    /// Ended first, since Windows cannot move a folder in which a process runs.
    reader: Option<Reader>,
    remote: Arc<Remote>,
    repository: Arc<Repository>,
    /// The most that was fetched again so far.
    refetched: Option<Blobs>,
}

/// Why a read failed, which says whether another fetch could help.
enum Fault {
    Damaged(Error),
    /// The server left out large blobs, and would not send them by their ids.
    Withheld(Error),
    Final(Error),
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Damaged(Error::caused(
            Code::Todo,
            "git could not read the commit",
            &error,
        ))
    }
}

impl Objects {
    pub(super) fn new(remote: Arc<Remote>, repository: Arc<Repository>) -> Self {
        Self {
            reader: None,
            remote,
            repository,
            refetched: None,
        }
    }

    /// Every file, link and submodule of the commit, by its path.
    pub(super) fn list(&mut self) -> Result<BTreeMap<String, Node>> {
        let listing = self.with_repair(|objects| {
            let mut list = objects.remote.git(objects.repository.folder());
            list.args([
                "ls-tree",
                "-r",
                "-z",
                &objects.repository.commit.to_string(),
            ]);
            git::run(&mut list, "").map_err(Fault::Damaged)
        })?;

        let mut nodes = BTreeMap::new();
        let mut links = Vec::new();
        for (about, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
            let id = about.rsplit(' ').next().unwrap_or_default();
            let node = match about.split(' ').next() {
                Some("120000") => {
                    links.push((RelPath::trusted(path), id));
                    continue;
                }
                Some("160000") => Node::Submodule,
                mode => Node::File {
                    id: id.to_owned(),
                    executable: mode == Some("100755"),
                },
            };
            nodes.insert(path.to_owned(), node);
        }

        let wanted: Vec<_> = links.iter().map(|(path, id)| (path, *id)).collect();
        for ((path, _), target) in links.iter().zip(self.read(&wanted)?) {
            nodes.insert(
                path.to_string(),
                Node::Link(String::from_utf8_lossy(&target).into_owned()),
            );
        }
        Ok(nodes)
    }

    /// The content of each blob, within a package's limits.
    pub(super) fn read(&mut self, wanted: &[Wanted]) -> Result<Vec<Arc<[u8]>>> {
        self.with_repair(|objects| objects.read_or_fetch(wanted))
    }

    /// Runs `work`, and again on a new repository if that could mend its fault.
    fn with_repair<T>(&mut self, work: impl Fn(&mut Self) -> Result<T, Fault>) -> Result<T> {
        loop {
            let (error, blobs) = match work(self) {
                Ok(done) => return Ok(done),
                Err(Fault::Final(error)) => return Err(error),
                Err(Fault::Damaged(error)) => (error, Blobs::Small),
                Err(Fault::Withheld(error)) => (error, Blobs::All),
            };
            if self.refetched >= Some(blobs) {
                return Err(error);
            }
            self.reader = None;
            self.repository = Arc::new(self.remote.refetch(&self.repository.commit, blobs)?);
            self.refetched = Some(blobs);
        }
    }

    /// Large blobs were left on the server, and are fetched now, together.
    fn read_or_fetch(&mut self, wanted: &[Wanted]) -> Result<Vec<Arc<[u8]>>, Fault> {
        let mut allowance = Allowance::default();
        let present = self.ask(wanted, &mut allowance)?;
        let absent: Vec<_> = wanted
            .iter()
            .zip(&present)
            .filter(|(_, blob)| blob.is_none())
            .map(|(wanted, _)| *wanted)
            .collect();
        if !absent.is_empty() {
            self.fetch_blobs(&absent)?;
        }

        let mut fetched = self.ask(&absent, &mut allowance)?.into_iter();
        let mut blobs = Vec::with_capacity(wanted.len());
        for (blob, (path, _)) in present.into_iter().zip(wanted) {
            match blob.or_else(|| fetched.next().flatten()) {
                Some(blob) => blobs.push(blob),
                None => {
                    return Err(Fault::Withheld(Error::new(
                        Code::Todo,
                        format!("the server did not send `{path}`"),
                    )));
                }
            }
        }
        Ok(blobs)
    }

    fn fetch_blobs(&self, absent: &[Wanted]) -> Result<(), Fault> {
        self.remote.require_online().map_err(Fault::Final)?;
        let ids: Vec<_> = absent.iter().map(|(_, id)| *id).collect();
        let Err(failure) = self.remote.fetch_blobs(self.repository.folder(), &ids) else {
            return Ok(());
        };
        let fault = match failure.cause {
            Cause::Stalled | Cause::NeedsLogin => Fault::Final,
            Cause::NoSuchRef
            | Cause::NoShallow
            | Cause::OtherHash
            | Cause::OldGit
            | Cause::Other => Fault::Withheld,
        };
        Err(fault(self.remote.explain(failure)))
    }

    /// The content of each blob that the repository has.
    fn ask(
        &mut self,
        wanted: &[Wanted],
        allowance: &mut Allowance,
    ) -> Result<Vec<Option<Arc<[u8]>>>, Fault> {
        let mut found = Vec::with_capacity(wanted.len());
        for batch in wanted.chunks(BATCH) {
            // It is put back only after a whole batch, so an error never leaves one out of step.
            let mut reader = self.reader.take().map_or_else(|| self.start(), Ok)?;
            let requests: String = batch.iter().map(|(_, id)| format!("{id}\n")).collect();
            reader
                .child
                .stdin
                .as_mut()
                .expect("it was piped")
                .write_all(requests.as_bytes())?;
            for (path, _) in batch {
                found.push(reader.answer(path, allowance)?);
            }
            self.reader = Some(reader);
        }
        Ok(found)
    }

    fn start(&self) -> Result<Reader, Fault> {
        let mut command = self.remote.git(self.repository.folder());
        let mut child = command
            .args(["cat-file", "--batch"])
            .stderr(std::process::Stdio::null())
            .spawn()?;
        let answers = BufReader::with_capacity(1 << 16, child.stdout.take().expect("it was piped"));
        Ok(Reader { child, answers })
    }
}

/// A running `git cat-file --batch`.
struct Reader {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Reader {
    fn answer(
        &mut self,
        path: &RelPath,
        allowance: &mut Allowance,
    ) -> Result<Option<Arc<[u8]>>, Fault> {
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let last_word = line.trim_end().rsplit(' ').next().unwrap_or_default();
        if last_word == "missing" {
            return Ok(None);
        }
        let Ok(size) = last_word.parse::<u64>() else {
            return Err(Fault::Damaged(Error::new(
                Code::Todo,
                format!("git could not read `{path}`"),
            )));
        };

        allowance.spend(path, size).map_err(Fault::Final)?;
        let mut bytes = vec![0; size as usize + 1];
        self.answers.read_exact(&mut bytes)?;
        Ok(Some(bytes[..size as usize].into()))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
