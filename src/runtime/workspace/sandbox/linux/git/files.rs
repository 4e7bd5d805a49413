//! The files of a git directory that a sandboxed command may change. Git takes no hook or setting
//! from any of them, and whatever is not listed here stays in the sandbox.

use std::path::Path;

/// The directories that a command shares with the real repository. What is in them is named by its
/// hash.
pub(crate) const SHARED_DIRS: [&str; 2] = ["objects", "lfs"];

/// The directories of which a command gets a copy, as it does of the files beside them. The rest is
/// read-only.
pub(crate) const COPIED_DIRS: [&str; 8] = [
    "info",
    "logs",
    "rebase-apply",
    "rebase-merge",
    "refs",
    "reftable",
    "rr-cache",
    "sequencer",
];

/// The one part of `objects` that is copied. `alternates` in it would have git run commands in
/// another repository, under that one's settings.
pub(crate) const OBJECTS_INFO: &str = "objects/info";

/// Where git keeps the git directories of linked work trees.
pub(crate) const WORKTREES: &str = "worktrees";

/// Where git keeps those of submodules.
pub(crate) const MODULES: &str = "modules";

/// The file that keeps git from removing or moving a linked work tree, and says why.
pub(crate) const LOCK_REASON: &str = "locked";

/// Where git keeps an operation that is under way. It is over when its directory is gone.
const OPERATION_DIRS: [&str; 3] = ["rebase-apply", "rebase-merge", "sequencer"];

const WRITABLE_DIRS: [&str; 6] = [
    "lfs/objects",
    "logs",
    "objects/info/commit-graphs",
    "refs",
    "reftable",
    "rr-cache",
];

const WRITABLE_FILES: [&str; 30] = [
    "AUTO_MERGE",
    "BISECT_ANCESTORS_OK",
    "BISECT_EXPECTED_REV",
    "BISECT_HEAD",
    "BISECT_LOG",
    "BISECT_START",
    "BISECT_TERMS",
    "CHERRY_PICK_HEAD",
    "COMMIT_EDITMSG",
    "FETCH_HEAD",
    "HEAD",
    "MERGE_AUTOSTASH",
    "MERGE_HEAD",
    "MERGE_MODE",
    "MERGE_MSG",
    "MERGE_RR",
    "ORIG_HEAD",
    "REBASE_HEAD",
    "REVERT_HEAD",
    "SQUASH_MSG",
    "index",
    "info/refs",
    "info/sparse-checkout",
    LOCK_REASON,
    "objects/info/commit-graph",
    "objects/info/packs",
    "packed-refs",
    "sequencer/abort-safety",
    "sequencer/head",
    "shallow",
];

/// The same in `rebase-merge`. `strategy` is not among them, as it names a program.
const REBASE_FILES: [&str; 23] = [
    "amend",
    "author-script",
    "autostash",
    "current-fixups",
    "done",
    "drop_redundant_commits",
    "end",
    "head-name",
    "interactive",
    "keep_redundant_commits",
    "message",
    "message-fixup",
    "message-squash",
    "msgnum",
    "no-reschedule-failed-exec",
    "onto",
    "orig-head",
    "patch",
    "quiet",
    "rewritten-list",
    "rewritten-pending",
    "stopped-sha",
    "update-refs",
];

const TODO_LISTS: [&str; 3] = [
    "rebase-merge/git-rebase-todo",
    "rebase-merge/git-rebase-todo.backup",
    "sequencer/todo",
];

/// What a todo list may say. `exec` is not among them.
const TODO_COMMANDS: [&str; 13] = [
    "break",
    "drop",
    "edit",
    "fixup",
    "label",
    "merge",
    "noop",
    "pick",
    "reset",
    "revert",
    "reword",
    "squash",
    "update-ref",
];

/// Returns whether the file `name` of a git directory may get the content of `file`. An index needs
/// a check of its own.
pub(crate) fn may_write(name: &Path, file: &Path) -> bool {
    if is_among(name, &TODO_LISTS) {
        return std::fs::read(file)
            .is_ok_and(|bytes| runs_nothing(&String::from_utf8_lossy(&bytes)));
    }
    is_state(name) || is_shared_index(name)
}

/// Returns whether the file `name` may be deleted.
pub(crate) fn may_delete(name: &Path) -> bool {
    (is_state(name) && name != "HEAD")
        || OPERATION_DIRS
            .iter()
            .any(|directory| name.starts_with(directory))
}

/// Returns whether `name` is a part of a split index. One may be added, and never changed: the
/// index is checked when it changes, and its parts with it.
pub(crate) fn is_shared_index(name: &Path) -> bool {
    let hash = name
        .to_str()
        .and_then(|name| name.strip_prefix("sharedindex."));
    hash.is_some_and(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_state(name: &Path) -> bool {
    is_among(name, &WRITABLE_FILES)
        || WRITABLE_DIRS
            .iter()
            .any(|directory| name.starts_with(directory) && name != *directory)
        || name
            .strip_prefix("rebase-merge")
            .is_ok_and(|inside| is_among(inside, &REBASE_FILES))
}

fn is_among(name: &Path, names: &[&str]) -> bool {
    name.to_str().is_some_and(|name| names.contains(&name))
}

fn runs_nothing(todo: &str) -> bool {
    let mut commands = todo
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    commands.all(|command| command.starts_with('#') || TODO_COMMANDS.contains(&command))
}
