//! What a command can fetch, and whether the spec that it gives pins that.

use serde::Serialize;

/// The options of npm's and Python's launchers that take a value which is no package.
pub(super) const OPTIONS_WITH_VALUES: [&str; 14] = [
    "--registry",
    "--cache",
    "--prefix",
    "--loglevel",
    "--python",
    "--index",
    "--index-url",
    "--default-index",
    "--extra-index-url",
    "--directory",
    "--project",
    "--env-file",
    "--with-requirements",
    "--pip-args",
];

/// A way in which code that the lock does not pin comes to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum EscapeKind {
    #[strum(to_string = "unpinned package")]
    UnpinnedPackage,
    #[strum(to_string = "git URL with no commit")]
    UnpinnedGit,
    #[strum(to_string = "image with no digest")]
    UnpinnedImage,
    #[strum(to_string = "remote server")]
    Remote,
    #[strum(to_string = "download piped to a shell")]
    PipedDownload,
}

/// One thing that a command fetches or calls.
pub(super) struct Fetch {
    pub(super) kind: EscapeKind,
    /// The package, image or URL, or for a piped download the line.
    pub(super) target: String,
    /// Whether its launcher begins a command. In prose, one that does not is only a word.
    pub(super) begins_command: bool,
}

impl Fetch {
    /// Returns a fetch whose launcher begins a command.
    pub(super) fn new(kind: EscapeKind, target: &str) -> Self {
        Self {
            kind,
            target: target.to_owned(),
            begins_command: true,
        }
    }
}

/// The registry that a launcher takes packages from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ecosystem {
    Npm,
    Python,
    Cargo,
    Gem,
    Go,
}

/// Returns the fetch of `spec`, unless that is a path, an exact version or a commit.
pub(super) fn unpinned(spec: &str, ecosystem: Ecosystem) -> Option<Fetch> {
    let local_starts = [".", "/", "file:", "${CLAUDE_", "$CLAUDE_"];
    if spec.is_empty() || local_starts.iter().any(|start| spec.starts_with(start)) {
        return None;
    }
    if is_git_url(spec) {
        let mut pieces = spec.split(['@', '#']).skip(1);
        if pieces.any(is_commit) {
            return None;
        }
        return Some(Fetch::new(EscapeKind::UnpinnedGit, spec));
    }

    let exact = spec.split_once("==").or_else(|| spec.rsplit_once('@'));
    let version = exact.map_or("", |(_, version)| version);
    let is_exact = match ecosystem {
        Ecosystem::Npm => semver::Version::parse(version).is_ok(),
        Ecosystem::Cargo => semver::Version::parse(version.trim_start_matches('=')).is_ok(),
        Ecosystem::Go => {
            is_commit(version) || semver::Version::parse(version.trim_start_matches('v')).is_ok()
        }
        Ecosystem::Gem => {
            let version = spec.split_once(':').map_or(version, |(_, version)| version);
            version
                .trim_start_matches(['=', ' '])
                .starts_with(|c: char| c.is_ascii_digit())
        }
        Ecosystem::Python => {
            version.starts_with(|c: char| c.is_ascii_digit()) && !version.contains('*')
        }
    };
    if is_exact {
        return None;
    }
    Some(Fetch::new(EscapeKind::UnpinnedPackage, spec))
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.chars().all(|c| c.is_ascii_hexdigit())
}

pub(super) fn is_git_url(spec: &str) -> bool {
    spec.contains("git+")
        || ["git:", "git@", "github:"]
            .iter()
            .any(|start| spec.starts_with(start))
}
