//! Tar archives of trees. The same tree always packs to the same bytes.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::RelPath;
use crate::base::tree::{self, Allowance, File, Tree};

/// What one entry of an archive is.
pub(crate) enum Entry {
    File(File),
    /// Its target, from the link's own folder.
    Link(String),
}

/// Packs `tree` below the folder `top`.
pub(crate) fn pack(tree: &Tree, top: &RelPath) -> Result<Vec<u8>> {
    let mut builder = tar::Builder::new(Vec::new());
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
pub(crate) fn unpack(reader: impl Read) -> Result<BTreeMap<RelPath, Entry>> {
    // The tar crate reads long names and extended headers whole, so they need a bound as well.
    let mut archive = tar::Archive::new(reader.take(tree::MAX_BYTES + tree::MAX_FILE_BYTES));
    let mut entries = BTreeMap::new();
    let mut allowance = Allowance::default();
    let broken = |error: std::io::Error| {
        Error::caused("the archive is broken, or over the limit of 256 MiB unpacked", &error)
    };
    for entry in archive.entries().map_err(broken)? {
        let mut entry = entry.map_err(broken)?;
        let kind = entry.header().entry_type();
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        // Git's own files and macOS's metadata are often packed by accident.
        let is_litter = name.split('/').any(|part| part == ".git") || tree::is_metadata(&name);
        if kind.is_dir() || kind.is_pax_global_extensions() || is_litter {
            continue;
        }
        let path = RelPath::new(&name)?;
        allowance.spend(&path, entry.size())?;
        let target = entry
            .link_name_bytes()
            .map(|target| String::from_utf8_lossy(&target).into_owned())
            .unwrap_or_default();
        let read = if kind.is_symlink() {
            Entry::Link(target)
        } else if kind.is_hard_link() {
            Entry::Link(format!("{}{}", "../".repeat(path.parent().parts().count()), RelPath::new(&target)?))
        } else if kind.is_file() {
            let mut bytes = Vec::with_capacity(entry.size() as usize);
            entry.read_to_end(&mut bytes).map_err(broken)?;
            Entry::File(File {
                bytes: Arc::from(bytes),
                executable: entry.header().mode().map_err(broken)? & 0o100 != 0,
            })
        } else {
            bail!("`{path}` is neither a file nor a link");
        };
        entries.insert(path, read);
    }
    // Reading on to the end is what checks a gzip stream's checksum.
    std::io::copy(&mut archive.into_inner(), &mut std::io::sink()).map_err(broken)?;
    Ok(entries)
}
