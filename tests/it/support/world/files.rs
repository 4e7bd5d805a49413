//! Reading and writing the files of a world.

use std::collections::BTreeMap;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::Value;
use walkdir::WalkDir;

use super::World;
use crate::support::files::{File, agent, skill};

impl World {
    /// Resolves a path that starts at the project, at `~/` or at `../`.
    pub fn path(&self, path: &str) -> PathBuf {
        let joined = if let Some(rest) = path.strip_prefix("~/") {
            self.home.join(rest)
        } else if let Some(rest) = path.strip_prefix("..") {
            self.root.join(rest.trim_start_matches('/'))
        } else {
            self.project.join(path)
        };
        joined.components().collect()
    }

    /// Returns the `file:` URL of a path.
    pub fn url(&self, path: &str) -> String {
        url::Url::from_file_path(self.path(path)).unwrap().into()
    }

    /// Writes a file, and makes the directories above it.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    /// Writes a JSON file.
    pub fn write_json(&self, path: &str, value: &Value) -> &Self {
        self.write(path, value.to_string())
    }

    /// Writes `files` below `directory`.
    pub fn write_all(&self, directory: &str, files: &[File]) -> &Self {
        for (path, text) in files {
            self.write(&format!("{directory}/{path}"), text);
        }
        self
    }

    /// Adds `text` to the end of a file, which need not exist.
    pub fn append(&self, path: &str, text: &str) -> &Self {
        let old = fs::read_to_string(self.path(path)).unwrap_or_default();
        self.write(path, old + text)
    }

    /// Replaces the first `old` in a file, which must contain it.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "`{old}` is not in {path}:\n{text}");
        self.write(path, text.replacen(old, new, 1))
    }

    /// Gives the project an agent of its own.
    pub fn own_agent(&self, name: &str, frontmatter: &str, body: &str) -> &Self {
        self.write_all(".claude", &[agent(name, frontmatter, body)])
    }

    /// Gives the project a skill of its own.
    pub fn own_skill(&self, name: &str, frontmatter: &str, body: &str) -> &Self {
        self.write_all(".claude", &[skill(name, frontmatter, body)])
    }

    /// Has the user's git take `https://github.com/OWNER/REPO` from `../OWNER/REPO`.
    pub fn mirror_github(&self) -> &Self {
        let root = self.url("..");
        self.append(
            "~/.gitconfig",
            &format!("[url \"{root}/\"]\ninsteadOf = https://github.com/\n"),
        )
    }

    /// Deletes a file, or a directory with all that it holds.
    #[track_caller]
    pub fn delete(&self, path: &str) -> &Self {
        let path = self.path(path);
        if path.is_dir() {
            fs::remove_dir_all(path).unwrap();
        } else {
            fs::remove_file(path).unwrap();
        }
        self
    }

    /// Returns the bytes of a file.
    #[track_caller]
    pub fn read_bytes(&self, path: &str) -> Vec<u8> {
        match fs::read(self.path(path)) {
            Ok(bytes) => bytes,
            Err(error) => panic!("{path}: {error}"),
        }
    }

    /// Returns the text of a file.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        String::from_utf8(self.read_bytes(path)).unwrap()
    }

    /// Parses a JSON file.
    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.read_bytes(path)).unwrap()
    }

    /// Tells whether a file or directory exists. A link counts if its target does.
    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Returns each path below `directory` but git's own, with its text. A directory's is empty.
    pub fn tree(&self, directory: &str) -> BTreeMap<String, String> {
        let root = self.path(directory);
        let entries = WalkDir::new(&root)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");

        let mut tree = BTreeMap::new();
        for entry in entries.flatten() {
            let path = entry.path().strip_prefix(&root).unwrap();
            let bytes = fs::read(entry.path()).unwrap_or_default();
            tree.insert(
                path.display().to_string(),
                String::from_utf8_lossy(&bytes).into_owned(),
            );
        }
        tree
    }

    /// Returns each path of [`tree`](Self::tree), in order.
    pub fn paths(&self, directory: &str) -> Vec<String> {
        self.tree(directory).into_keys().collect()
    }

    /// Returns the text of all files below `directory`, joined.
    pub fn all_text(&self, directory: &str) -> String {
        self.tree(directory).into_values().collect()
    }

    /// Returns the permission bits of a file or directory.
    #[cfg(unix)]
    #[track_caller]
    pub fn mode(&self, path: &str) -> u32 {
        self.path(path).metadata().unwrap().permissions().mode() & 0o777
    }

    /// Sets the permission bits of a file or directory.
    #[cfg(unix)]
    #[track_caller]
    pub fn chmod(&self, path: &str, mode: u32) -> &Self {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
        self
    }

    /// Makes `path` a symbolic link to `target`, which is taken as it is written.
    #[cfg(unix)]
    #[track_caller]
    pub fn link(&self, path: &str, target: impl AsRef<std::path::Path>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
        self
    }
}
