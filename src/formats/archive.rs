//! Tar archives of trees, and gzip. The same tree always packs to the same bytes.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::sync::Arc;

use flate2::bufread::GzDecoder;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::{self, RelPath};
use crate::base::tree::{self, Allowance, File, Tree};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// What one entry of an archive is.
pub(crate) enum ArchiveEntry {
    File(File),
    /// A symbolic link, with its target relative to the link's own directory.
    Link(String),
    /// A hard link, with its target relative to the archive's root.
    HardLink(String),
    /// A device or a pipe.
    Special,
}

/// Packs `tree` below the directory `top`, with no times or owners.
pub(crate) fn pack(tree: &Tree, top: &RelPath) -> Result<Vec<u8>> {
    // An estimate, which saves copying the archive each time that it doubles.
    let size = tree
        .iter()
        .map(|(_, file)| file.bytes.len() + 1024)
        .sum::<usize>();
    let mut builder = tar::Builder::new(Vec::with_capacity(size + 1024));
    for (path, file) in tree.iter() {
        let mut header = tar::Header::new_gnu();
        header.set_size(file.bytes.len() as u64);
        header.set_mode(if file.executable { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        builder.append_data(&mut header, top.join(path).as_str(), &*file.bytes)?;
    }
    Ok(builder.into_inner()?)
}

/// Reads an uncompressed archive, within a package's limits.
///
/// No path leaves the archive's root, but one may have a flaw that [`path::flaw`] finds.
pub(crate) fn unpack(reader: impl Read) -> Result<BTreeMap<String, ArchiveEntry>> {
    // The tar crate reads long names and extended headers whole, so they need a bound as well.
    let mut archive = tar::Archive::new(reader.take(tree::MAX_BYTES + tree::MAX_FILE_BYTES));
    let mut entries = BTreeMap::new();
    let mut allowance = Allowance::default();
    for entry in archive.entries().map_err(broken)? {
        let entry = entry.map_err(broken)?;
        let kind = entry.header().entry_type();
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if kind.is_dir() || kind.is_pax_global_extensions() || is_packed_by_accident(&name) {
            continue;
        }

        let path = confined(&name)?;
        allowance.spend(&path, entry.size())?;
        entries.insert(path, read_entry(entry).map_err(broken)?);
    }

    // Reading on to the end is what checks a gzip stream's checksum.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(broken)?;
    Ok(entries)
}

/// Whether `name` is one of git's own files, or macOS's metadata.
fn is_packed_by_accident(name: &str) -> bool {
    name.split('/').any(|part| part == ".git") || tree::is_metadata(name)
}

fn read_entry(mut entry: tar::Entry<impl Read>) -> io::Result<ArchiveEntry> {
    let kind = entry.header().entry_type();
    if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
        // Read in place, since making an `Arc` of a `Vec` would copy it.
        let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, entry.size() as usize).collect();
        entry.read_exact(Arc::make_mut(&mut bytes))?;
        return Ok(ArchiveEntry::File(File {
            bytes,
            executable: entry.header().mode()? & 0o100 != 0,
        }));
    }

    let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
    if kind.is_symlink() {
        Ok(ArchiveEntry::Link(target))
    } else if kind.is_hard_link() {
        Ok(ArchiveEntry::HardLink(target))
    } else {
        Ok(ArchiveEntry::Special)
    }
}

fn broken(error: io::Error) -> Error {
    Error::caused(
        Code::InvalidFile,
        "the archive is broken, or over the limit of 256 MiB unpacked",
        &error,
    )
}

/// Returns `name` in its plain form. It fails if on some system it would leave the archive's root.
fn confined(name: &str) -> Result<String> {
    let is_only_flawed = path::flaw(name).is_some() && !path::escapes(&name.replace('\\', "/"));
    if is_only_flawed {
        path::check_limits(name)?;
        return Ok(path::parts(name).collect::<Vec<_>>().join("/"));
    }
    Ok(RelPath::new(name)?.to_string())
}

/// A reader of every member of a gzip stream. Like `gzip`, it passes over padding after the last.
pub(crate) struct Gunzip<R> {
    /// The member that is being read, or `None` after the last.
    member: Option<GzDecoder<R>>,
}

impl<R: BufRead> Gunzip<R> {
    /// Starts at the first member.
    pub(crate) fn new(gzip: R) -> Self {
        Self {
            member: Some(GzDecoder::new(gzip)),
        }
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }

            let has_next = member.get_mut().fill_buf()?.starts_with(&GZIP_MAGIC[..1]);
            self.member = match self.member.take() {
                Some(ended) if has_next => Some(GzDecoder::new(ended.into_inner())),
                Some(_) | None => None,
            };
        }
        Ok(0)
    }
}

/// Decompresses `gzip`, and fails if the result is longer than `limit` bytes.
pub(crate) fn gunzip(gzip: &[u8], limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Gunzip::new(gzip)
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::caused(Code::InvalidFile, "its gzip encoding is broken", &error))?;

    if bytes.len() as u64 > limit {
        bail!(
            Code::OverLimit,
            "it is over the limit of {} MiB",
            limit >> 20
        );
    }
    Ok(bytes)
}

/// Whether the content of `gzip` is gzip in its turn.
pub(crate) fn is_gzipped_twice(gzip: &[u8]) -> bool {
    let mut start = [0; 2];
    Gunzip::new(gzip).read_exact(&mut start).is_ok() && start == GZIP_MAGIC
}
