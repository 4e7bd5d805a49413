//! Noticing that git has moved to a commit whose protected files it could not write.

use std::path::Path;

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::quoted;
use crate::runtime::workspace::sandbox::context::SandboxContext;
use crate::sys::git;

/// The commit that the workspace's repository had checked out before some commands.
pub(crate) struct Checkout(String);

impl Checkout {
    /// Returns the commit that is checked out now, if there is one.
    pub(crate) fn current(context: &SandboxContext) -> Option<Self> {
        let commit = run_git(&["rev-parse", "--verify", "HEAD"], context)?;
        Some(Self(commit.trim().to_owned()))
    }

    /// Returns a warning if another commit is checked out now, and protected files have not
    /// followed it.
    pub(crate) fn left_behind(&self, context: &SandboxContext) -> Option<Diagnostic> {
        // Only these plumbing commands are safe: `status` and `diff` run the project's filters.
        let arguments = ["diff-tree", "-r", "-z", "--relative", &self.0, "HEAD"];
        let changes = run_git(&arguments, context)?;
        let fields: Vec<_> = changes.split_terminator('\0').collect();

        let mut stale = Vec::new();
        for [change, name] in fields.as_chunks().0 {
            let path = context.directory.root().join(name);
            // A change is the two modes, the two hashes and a letter.
            let wanted = change.split(' ').nth(3)?;
            if context.paths.is_protected(&path) && !has_content(&path, wanted, context) {
                stale.push(name);
            }
        }

        if stale.is_empty() {
            return None;
        }
        let message = format!(
            "git is on another commit now, but the sandbox keeps protected files as they were, so \
             {} will show as changed; do not commit that",
            quoted(stale)
        );
        let hint = "to finish the checkout, see `git status` and run `git restore` yourself";
        Some(Diagnostic::warning(Code::Sandbox, message).hint(hint))
    }
}

/// Returns whether the file at `path` has the hash `wanted`, which is all zeros for no file.
fn has_content(path: &Path, wanted: &str, context: &SandboxContext) -> bool {
    if !path.is_file() {
        return wanted.bytes().all(|digit| digit == b'0');
    }
    let path = path.to_string_lossy();
    let hash = run_git(&["hash-object", "--no-filters", "--", &path], context);
    hash.is_some_and(|hash| hash.trim() == wanted)
}

fn run_git(arguments: &[&str], context: &SandboxContext) -> Option<String> {
    let mut command = context.launcher.git(context.directory.root());
    command
        .env("GIT_NO_LAZY_FETCH", "1")
        .args(["-c", "core.fsmonitor=false"])
        .args(arguments);
    git::run(&mut command, "").ok()
}
