//! Reading git's stderr. Git has no error codes, so this is the one place that matches its words.

use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::formats::address::without_credentials;

/// The starts of lines that are not the cause of a failure. The last is our own `SSH_ASKPASS`.
const NOISE: [&str; 3] = [
    "warning:",
    "hint:",
    "error: unable to read askpass response from 'false'",
];

// What git, curl and ssh print for each kind of failure.
const STALLED: &[&str] = &["Operation too slow", "timed out"];
const NEEDS_LOGIN: &[&str] = &[
    "could not read Username",
    "could not read Password",
    "Authentication failed",
    "Permission denied (",
    "Permission denied,",
];
const OTHER_HASH: &[&str] = &["mismatched algorithms", "object format"];
const NO_SUCH_REF: &[&str] = &["couldn't find remote ref"];
const NO_SHALLOW: &[&str] = &["support shallow"];
const OLD_GIT: &[&str] = &["unknown option", "usage: git fetch"];

/// Why a git command that contacts a server failed. The case decides what to try next.
#[derive(Debug)]
pub(crate) enum GitFailure {
    /// The server did not answer in time.
    Stalled,
    /// The server wants credentials, or refused those that it got.
    NeedsLogin(Error),
    /// One side names objects by SHA-1, and the other by SHA-256.
    OtherHash(Error),
    /// The server has no branch or tag of that name.
    NoSuchRef(Error),
    /// The server cannot leave out the history.
    NoShallow(Error),
    /// This git lacks an option that we use.
    OldGit(Error),
    Other(Error),
}

impl GitFailure {
    /// Tells the kind of failure from what git printed.
    pub(super) fn from_stderr(stderr: &str) -> Self {
        let cause = cause_in(stderr);
        if mentions(stderr, STALLED) {
            Self::Stalled
        } else if mentions(stderr, NEEDS_LOGIN) {
            Self::NeedsLogin(Error::new(Code::NotAuthorized, cause))
        } else if mentions(stderr, OTHER_HASH) {
            Self::OtherHash(Error::new(Code::FetchFailed, cause))
        } else if mentions(stderr, NO_SUCH_REF) {
            Self::NoSuchRef(Error::new(Code::NotFound, cause))
        } else if mentions(stderr, NO_SHALLOW) {
            Self::NoShallow(Error::new(Code::FetchFailed, cause))
        } else if mentions(stderr, OLD_GIT) {
            Self::OldGit(Error::new(Code::MissingProgram, cause))
        } else {
            Self::Other(Error::new(Code::FetchFailed, cause))
        }
    }

    /// Returns what to tell the user.
    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Stalled => Error::new(Code::FetchFailed, "the server did not answer in time"),
            Self::NeedsLogin(error)
            | Self::OtherHash(error)
            | Self::NoSuchRef(error)
            | Self::NoShallow(error)
            | Self::OldGit(error)
            | Self::Other(error) => error,
        }
    }
}

impl From<Error> for GitFailure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

fn mentions(stderr: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| stderr.contains(phrase))
}

/// Returns the line of `stderr` that says why git failed, without any password.
pub(super) fn cause_in(stderr: &str) -> String {
    let line = stderr.lines().map(str::trim).find(|line| !is_noise(line));
    line.unwrap_or("git failed")
        .trim_start_matches("fatal: ")
        .trim_start_matches("error: ")
        .split_inclusive([' ', '\''])
        .map(without_credentials)
        .collect()
}

fn is_noise(line: &str) -> bool {
    line.is_empty() || NOISE.iter().any(|noise| line.starts_with(noise))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_failure_is_told_by_gits_words() {
        for (stderr, kind) in [
            (
                "ssh: connect to host h port 22: Connection timed out",
                "Stalled",
            ),
            ("git@h: Permission denied (publickey).", "NeedsLogin"),
            (
                "fatal: could not read Username for 'https://h'",
                "NeedsLogin",
            ),
            (
                "fatal: mismatched algorithms: client sha1; server sha256",
                "OtherHash",
            ),
            ("fatal: couldn't find remote ref v9", "NoSuchRef"),
            (
                "fatal: dumb http transport does not support shallow capabilities",
                "NoShallow",
            ),
            ("error: unknown option `stdin'", "OldGit"),
            ("fatal: cannot open 'x': Permission denied", "Other("),
        ] {
            let failure = format!("{:?}", GitFailure::from_stderr(stderr));
            assert!(failure.starts_with(kind), "{stderr}: {failure}");
        }
    }

    #[test]
    fn the_cause_is_the_first_line_that_is_not_advice() {
        let stderr = "hint: try this\n\nfatal: bad object\nfatal: the remote end hung up\n";
        assert_eq!(cause_in(stderr), "bad object");
    }

    #[test]
    fn the_cause_holds_no_password() {
        let stderr = "fatal: unable to access 'https://me:secret@h/r': 500";
        assert_eq!(cause_in(stderr), "unable to access 'https://h/r': 500");
    }
}
