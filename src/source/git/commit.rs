//! The files of one fetched commit. They are read as committed, so no setting can change a digest.

use std::sync::Arc;

use super::cat_file::{CatFile, ReadFailure};
use super::remote::Remote;
use super::repository::BareRepository;
use super::server::Blobs;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::path::RelPath;
use crate::base::tree::Allowance;
use crate::source::listing::{ContentRequest, FileListing, ListedItem};
use crate::sys::git::{self, GitFailure};

// The modes that `git ls-tree` prints for what is not a plain file.
const EXECUTABLE: &str = "100755";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// A reader of one commit, which fetches it again if its repository is damaged or incomplete.
pub(in crate::source) struct CommitReader {
    /// Dropped first, since Windows cannot move a directory in which a process runs.
    cat_file: Option<CatFile>,
    remote: Arc<Remote>,
    repository: Arc<BareRepository>,
    /// The most that was fetched again so far.
    refetched: Option<Blobs>,
}

/// One line of `git ls-tree`: `MODE TYPE ID`, a tab, and the path.
struct LsTreeLine<'a> {
    mode: &'a str,
    id: &'a str,
    path: RelPath,
}

impl CommitReader {
    /// Returns a reader of the commit in `repository`, which came from `remote`.
    pub(in crate::source) fn new(remote: Arc<Remote>, repository: Arc<BareRepository>) -> Self {
        Self {
            cat_file: None,
            remote,
            repository,
            refetched: None,
        }
    }

    /// Lists every file, link and submodule of the commit.
    pub(in crate::source) fn list(&mut self) -> Result<FileListing> {
        let printed = self.with_repair(|reader| reader.ls_tree())?;
        let lines: Vec<_> = printed.split('\0').filter_map(LsTreeLine::parse).collect();

        let mut listing = FileListing::default();
        let mut links = Vec::new();
        for &LsTreeLine { mode, id, ref path } in &lines {
            if mode == LINK {
                links.push(ContentRequest { path, id });
            } else if mode == SUBMODULE {
                listing.insert(path.to_string(), ListedItem::Submodule);
            } else {
                let file = ListedItem::File {
                    id: id.to_owned(),
                    executable: mode == EXECUTABLE,
                };
                listing.insert(path.to_string(), file);
            }
        }

        // A link's blob holds its target.
        for (link, blob) in links.iter().zip(self.read(&links)?) {
            let target = String::from_utf8_lossy(&blob).into_owned();
            listing.insert(link.path.to_string(), ListedItem::Link(target));
        }
        Ok(listing)
    }

    /// Returns the content of each blob, within a package's limits.
    pub(in crate::source) fn read(
        &mut self,
        requests: &[ContentRequest],
    ) -> Result<Vec<Arc<[u8]>>> {
        self.with_repair(|reader| reader.read_or_fetch(requests))
    }

    /// Runs `work`, and again on a newly fetched repository for as long as that could help.
    fn with_repair<T>(&mut self, work: impl Fn(&mut Self) -> Result<T, ReadFailure>) -> Result<T> {
        loop {
            let (error, blobs) = match work(self) {
                Ok(done) => return Ok(done),
                Err(ReadFailure::Final(error)) => return Err(error),
                Err(ReadFailure::Damaged(error)) => (error, Blobs::Small),
                Err(ReadFailure::Incomplete(error)) => (error, Blobs::All),
            };
            if self.refetched.is_some_and(|tried| tried >= blobs) {
                return Err(error);
            }

            self.cat_file = None;
            self.repository = Arc::new(self.remote.refetch(&self.repository.commit, blobs)?);
            self.refetched = Some(blobs);
        }
    }

    fn ls_tree(&self) -> Result<String, ReadFailure> {
        let mut list = self.remote.git(&self.repository);
        list.args(["ls-tree", "-r", "-z", &self.repository.commit.to_string()]);
        git::run(&mut list, "").map_err(ReadFailure::Damaged)
    }

    /// Reads the blobs. Those that were left on the server are fetched now, together.
    fn read_or_fetch(
        &mut self,
        requests: &[ContentRequest],
    ) -> Result<Vec<Arc<[u8]>>, ReadFailure> {
        let mut allowance = Allowance::default();
        let local = self.read_local(requests, &mut allowance)?;

        let mut absent = Vec::new();
        for (request, blob) in requests.iter().zip(&local) {
            if blob.is_none() {
                absent.push(*request);
            }
        }
        if !absent.is_empty() {
            self.fetch_blobs(&absent)?;
        }
        let mut fetched = self.read_local(&absent, &mut allowance)?.into_iter();

        let mut blobs = Vec::with_capacity(requests.len());
        for (request, blob) in requests.iter().zip(local) {
            let Some(blob) = blob.or_else(|| fetched.next().flatten()) else {
                let message = format!("the server did not send `{}`", request.path);
                return Err(ReadFailure::Incomplete(Error::new(
                    Code::FetchFailed,
                    message,
                )));
            };
            blobs.push(blob);
        }
        Ok(blobs)
    }

    fn fetch_blobs(&self, absent: &[ContentRequest]) -> Result<(), ReadFailure> {
        let server = &self.remote.server;
        server.require_online().map_err(ReadFailure::Final)?;
        let ids: Vec<_> = absent.iter().map(|request| request.id).collect();
        let Err(failure) = server.fetch_blobs(self.repository.dir(), &ids) else {
            return Ok(());
        };

        match failure {
            GitFailure::Stalled | GitFailure::NeedsLogin(_) => {
                Err(ReadFailure::Final(server.explain(failure)))
            }
            GitFailure::NoSuchRef(_)
            | GitFailure::NoShallow(_)
            | GitFailure::OtherHash(_)
            | GitFailure::OldGit(_)
            | GitFailure::Other(_) => Err(ReadFailure::Incomplete(server.explain(failure))),
        }
    }

    /// Returns the content of each blob that the repository has.
    fn read_local(
        &mut self,
        requests: &[ContentRequest],
        allowance: &mut Allowance,
    ) -> Result<Vec<Option<Arc<[u8]>>>, ReadFailure> {
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        // The process is put back only on success, so an error never leaves one out of step.
        let mut cat_file = match self.cat_file.take() {
            Some(running) => running,
            None => CatFile::start(self.remote.git(&self.repository))?,
        };
        let blobs = cat_file.read(requests, allowance)?;
        self.cat_file = Some(cat_file);
        Ok(blobs)
    }
}

impl<'a> LsTreeLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (fields, path) = line.split_once('\t')?;
        Some(Self {
            mode: fields.split(' ').next()?,
            id: fields.rsplit(' ').next()?,
            // It is only a key and a label here. `FileSelection` checks it before a package has it.
            path: RelPath::trusted(path),
        })
    }
}
