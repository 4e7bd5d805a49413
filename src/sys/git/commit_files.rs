//! The files of one commit of the user's own repository.
//!
//! They are read as committed, so no attribute, filter or replacement ref changes or hides one.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::local::{command, query, run, spawn};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::{self, RelPath};
use crate::base::text::quoted;
use crate::sys::settings::Settings;

/// As many links as Linux follows in one path.
const MAX_LINK_HOPS: usize = 40;

/// Where git looks for a name that is not given in full.
const REF_PREFIXES: [&str; 4] = ["refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];

/// What a commit has at a path. A directory is only implied by what is in it.
#[derive(Debug)]
pub(super) enum Entry {
    File(Blob),
    /// A symbolic link, with its target as it is written.
    Link(String),
    Submodule,
}

/// A file's content, by its id.
#[derive(Debug)]
pub(super) struct Blob {
    id: String,
    pub(super) is_executable: bool,
}

/// A list of all that one commit has, from which any file can be read.
#[derive(Debug)]
pub(super) struct CommitFiles {
    settings: Settings,
    /// The top of the working tree. Below it, a commit could lay out a repository of its own.
    top: PathBuf,
    pub(super) commit: String,
    entries: BTreeMap<String, Entry>,
}

impl CommitFiles {
    /// Lists the commit that `reference` names in the repository at `top`.
    pub(super) fn list(settings: &Settings, top: &Path, reference: &str) -> Result<Self> {
        let mut files = Self {
            settings: settings.clone(),
            top: top.to_owned(),
            commit: find_commit(settings, top, reference)?,
            entries: BTreeMap::new(),
        };

        let mut links = Vec::new();
        for (fields, path) in files.ls_tree(&[])?.split('\0').filter_map(split_line) {
            let [mode, _kind, id] = fields[..] else {
                continue;
            };
            let blob = Blob {
                id: id.to_owned(),
                is_executable: mode == "100755",
            };
            let entry = match mode {
                "120000" => {
                    links.push((path.to_owned(), blob));
                    continue;
                }
                "160000" => Entry::Submodule,
                _ => Entry::File(blob),
            };
            files.entries.insert(path.to_owned(), entry);
        }

        let blobs: Vec<_> = links.iter().map(|(_, blob)| blob).collect();
        let mut targets = Vec::new();
        files.read(&blobs, |_, bytes| {
            targets.push(String::from_utf8_lossy(bytes).into_owned());
            Ok(())
        })?;
        for ((path, _), target) in links.into_iter().zip(targets) {
            files.entries.insert(path, Entry::Link(target));
        }
        Ok(files)
    }

    /// Returns what is at `path`, with no link followed.
    pub(super) fn get(&self, path: &RelPath) -> Option<&Entry> {
        self.entries.get(path.as_str())
    }

    /// Returns the path of every entry anywhere below `dir`.
    pub(super) fn below(&self, dir: &RelPath) -> impl Iterator<Item = RelPath> {
        let mut prefix = dir.as_str().to_owned();
        if !dir.is_root() {
            prefix.push('/');
        }
        self.entries
            .range(prefix.clone()..)
            .take_while(move |(path, _)| path.starts_with(&prefix))
            .map(|(path, _)| RelPath::trusted(path))
    }

    /// Returns `path` with its links followed. `None` if one leads out of the commit, or in a circle.
    pub(super) fn resolve(&self, path: &RelPath) -> Option<RelPath> {
        let mut pending: Vec<_> = path::parts(path.as_str()).rev().collect();
        let mut real = RelPath::default();
        let mut hops = 0;

        while let Some(part) = pending.pop() {
            let next = real.follow(part)?;
            let Some(Entry::Link(target)) = self.get(&next) else {
                real = next;
                continue;
            };
            hops += 1;
            if hops > MAX_LINK_HOPS || target.starts_with('/') {
                return None;
            }
            pending.extend(path::parts(target).rev());
        }
        Some(real)
    }

    /// Returns the size of each file below `dir`, by its path from there.
    pub(super) fn sizes(&self, dir: &RelPath) -> Result<Vec<(RelPath, u64)>> {
        let mut sizes = Vec::new();
        let printed = self.ls_tree(&["--long"])?;
        for (fields, path) in printed.split('\0').filter_map(split_line) {
            if let Some(Ok(size)) = fields.last().map(|size| size.parse())
                && let Some(inside) = RelPath::trusted(path).below(dir)
            {
                sizes.push((inside, size));
            }
        }
        Ok(sizes)
    }

    /// Gives `take` the position and the content of each of `blobs`, in order.
    pub(super) fn read(
        &self,
        blobs: &[&Blob],
        take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let mut git = self.git();
        git.args(["cat-file", "--batch"]).stderr(Stdio::null());
        let mut child = spawn(&mut git)?;
        let result = self.ask_for_each(&mut child, blobs, take);
        child.wait()?;
        result
    }

    /// Closes the pipes of `cat_file` when it returns, which ends that process.
    fn ask_for_each(
        &self,
        cat_file: &mut Child,
        blobs: &[&Blob],
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut requests = cat_file.stdin.take().expect("it was piped");
        let mut answers = BufReader::new(cat_file.stdout.take().expect("it was piped"));
        for (position, blob) in blobs.iter().enumerate() {
            requests.write_all(format!("{}\n", blob.id).as_bytes())?;
            take(position, &self.read_answer(&mut answers)?)?;
        }
        Ok(())
    }

    /// Reads `ID blob SIZE`, and then the content and a newline.
    fn read_answer(&self, answers: &mut impl BufRead) -> Result<Vec<u8>> {
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let last_word = header.trim_end().rsplit(' ').next().unwrap_or_default();
        let Ok(size) = last_word.parse::<usize>() else {
            bail!(
                Code::NotFound,
                "this clone lacks a file of the commit `{:.8}`", self.commit;
                "fetch it whole, with `git fetch --refetch --no-filter origin`"
            );
        };

        let mut bytes = vec![0; size + 1];
        answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    fn ls_tree(&self, options: &[&str]) -> Result<String> {
        let mut git = self.git();
        git.args(["ls-tree", "-r", "-z"]).args(options);
        run(git.arg(&self.commit), "")
    }

    fn git(&self) -> Command {
        let mut git = command(&self.settings, &self.top);
        git.args(["--no-replace-objects", "-c", "core.fsmonitor=false"]);
        git
    }
}

/// Returns the fields and the path in a line of `git ls-tree`, unless no file may have that path.
fn split_line(line: &str) -> Option<(Vec<&str>, &str)> {
    let (fields, path) = line.split_once('\t')?;
    if path::escapes(path) || path::flaw(path).is_some() {
        return None;
    }
    Some((fields.split_whitespace().collect(), path))
}

/// Returns the id of the commit that `reference` names.
fn find_commit(settings: &Settings, top: &Path, reference: &str) -> Result<String> {
    if reference.is_empty() || reference.starts_with('-') {
        bail!(
            Code::InvalidArgument,
            "`{reference}` cannot name a commit";
            "give a branch, a tag or a commit's id, such as `origin/main`"
        );
    }
    require_one_meaning(settings, top, reference)?;

    let revision = format!("{reference}^{{commit}}");
    if let Ok(id) = query(settings, top, &["rev-parse", "--verify", &revision])
        && id.trim().bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        return Ok(id.trim().to_owned());
    }

    if query(settings, top, &["rev-parse", "--is-shallow-repository"])?.trim() == "true" {
        bail!(
            Code::NotFound,
            "this shallow clone has no commit `{reference}`";
            "fetch it, as with `git fetch --depth=1 origin main:refs/remotes/origin/main`, or \
             `fetch-depth: 0` in CI"
        );
    }
    bail!(
        Code::NotFound,
        "this repository has no commit `{reference}`";
        "see what it has with `git branch --all`, or run `git fetch`"
    )
}

/// Git prefers a local branch that is called `origin/main`, and a pull request names its own branch.
fn require_one_meaning(settings: &Settings, top: &Path, reference: &str) -> Result<()> {
    let name = reference.split(['~', '^']).next().unwrap_or(reference);
    let candidates = REF_PREFIXES.map(|prefix| format!("{prefix}{name}"));
    let mut arguments = vec!["for-each-ref", "--format=%(refname)"];
    arguments.extend(candidates.iter().map(String::as_str));

    let listed = query(settings, top, &arguments)?;
    let mut meanings: Vec<_> = listed.lines().collect();
    meanings.retain(|found| candidates.iter().any(|candidate| candidate == found));
    if meanings.len() > 1 {
        bail!(
            Code::InvalidArgument,
            "`{name}` could mean any of {}", quoted(meanings);
            "give the name in full"
        );
    }
    Ok(())
}
