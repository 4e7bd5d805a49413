//! The pattern of a rule about files. It is as in `.gitignore`, from the project's root; `//` starts at the
//! file system's, and `~/` at home.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

/// What a rule is for. One that takes something away reaches further, as it does in Claude Code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    Approve,
    /// To deny, or to insist on asking. Letter case is ignored, and `./NAME` and `NAME/**` hold at any depth.
    Restrict,
}

#[derive(Debug)]
enum Base {
    FileSystem,
    Home,
    /// The project's root, or this many folders above it.
    Root(usize),
    /// One slash: the project's root, or an absolute path into the project.
    Either,
}

#[derive(Debug)]
pub(super) struct PathPattern {
    base: Base,
    glob: Option<GlobMatcher>,
}

impl PathPattern {
    pub(super) fn new(pattern: &str, purpose: Purpose) -> Self {
        let relative = pattern.trim_start_matches("./");
        let name = relative.trim_end_matches('/').trim_end_matches("/**");
        let is_one_name = !name.contains('/') && !matches!(name, "" | "." | "..");

        let (base, glob) = if let Some(glob) = pattern.strip_prefix("//") {
            (Base::FileSystem, glob.to_owned())
        } else if let Some(glob) = pattern.strip_prefix("~/") {
            (Base::Home, glob.to_owned())
        } else if let Some(glob) = pattern.strip_prefix('/') {
            (Base::Either, glob.to_owned())
        } else if purpose == Purpose::Restrict && is_one_name {
            (Base::Root(0), format!("**/{relative}"))
        } else if pattern.trim_end_matches('/').contains('/') {
            let glob = relative.trim_start_matches("../");
            (
                Base::Root((relative.len() - glob.len()) / "../".len()),
                glob.to_owned(),
            )
        } else {
            (Base::Root(0), format!("**/{pattern}"))
        };
        let compile = |glob: &str| {
            GlobBuilder::new(glob.trim_end_matches('/'))
                .literal_separator(true)
                .case_insensitive(purpose == Purpose::Restrict || !cfg!(target_os = "linux"))
                .build()
        };
        // What is no glob, such as a name with one bracket, means itself.
        let glob = compile(&glob).or_else(|_| match glob.strip_prefix("**/") {
            Some(name) => compile(&format!("**/{}", globset::escape(name))),
            None => compile(&globset::escape(&glob)),
        });
        Self {
            base,
            glob: glob.ok().map(|glob| glob.compile_matcher()),
        }
    }

    pub(super) fn matches(&self, path: &Path, root: &Path, home: &Path) -> bool {
        let below = |base: &Path| match (path.strip_prefix(base), &self.glob) {
            (Ok(inside), Some(glob)) => inside.ancestors().any(|part| glob.is_match(part)),
            _ => false,
        };
        match self.base {
            Base::FileSystem => below(Path::new("/")),
            Base::Home => below(home),
            Base::Root(ups) => root.ancestors().nth(ups).is_some_and(below),
            Base::Either => below(root) || path.starts_with(root) && below(Path::new("/")),
        }
    }
}
