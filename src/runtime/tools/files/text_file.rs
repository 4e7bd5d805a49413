//! A file that a tool is about to change, and the encoding that it must keep.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::tree;
use crate::runtime::workspace::Workspace;
use crate::sys::fs::canonicalize_lenient;

/// A text file as it is before a change. One that does not exist is empty.
pub(super) struct TextFile {
    path: PathBuf,
    pub(super) bytes: Vec<u8>,
    pub(super) text: String,
    encoding: &'static Encoding,
}

impl TextFile {
    /// Reads the file at `path`, which the model calls `name`.
    ///
    /// Refuses a link, whose target the model may not know of, and a file that is not text.
    pub(super) fn open(path: &Path, name: &str, workspace: &Workspace) -> Result<Self> {
        if path.is_symlink() {
            let target = canonicalize_lenient(path);
            let target = target.display();
            bail!(
                Code::PermissionDenied,
                "`{name}` is a link. To change its target, name `{target}`."
            );
        }

        let mut bytes = Vec::new();
        let source = workspace.file_to_read(path);
        if source.exists() {
            bytes = read_regular_file(&source)?;
        }
        let (text, encoding, has_undecoded_bytes) = UTF_8.decode(&bytes);
        if has_undecoded_bytes || text.contains('\0') {
            bail!(Code::NotText, "`{name}` is not {} text.", encoding.name());
        }
        Ok(Self {
            path: path.to_owned(),
            text: text.into_owned(),
            bytes,
            encoding,
        })
    }

    /// Makes `text` the content. The file keeps its encoding and its byte-order mark.
    pub(super) fn replace(self, mut text: &str, workspace: &Workspace) -> Result<()> {
        let mut bytes = Vec::new();
        if let Some((_, mark_length)) = Encoding::for_bom(&self.bytes) {
            bytes.extend(&self.bytes[..mark_length]);
            text = text.strip_prefix('\u{feff}').unwrap_or(text);
        }
        bytes.extend(encode(text, self.encoding));
        workspace.write_file(&self.path, &bytes)
    }
}

/// Refuses anything but a regular file, since a device or a pipe might never end.
pub(in crate::runtime::tools) fn read_regular_file(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        let path = path.display();
        bail!(
            Code::ToolFailed,
            "`{path}` is not a file. To list a folder, use Glob."
        );
    }
    tree::Allowance::default().spend(&path.display(), metadata.len())?;
    Ok(fs_err::read(path)?)
}

/// `encoding_rs` reads UTF-16, and does not write it.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.as_bytes().to_vec()
    }
}
