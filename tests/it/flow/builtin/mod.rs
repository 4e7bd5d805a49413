//! The flows of the built-in packages, from start to end.

mod build_loop;
mod full_review;
mod pr_review;
mod readmes;

use crate::support::*;

const GUARDED: &str = "def mean(xs):\n    return sum(xs) / len(xs) if xs else 0\n";
const FLAWED: &str = "def mean(xs):\n    return sum(xs) / len(xs)\n";

/// Returns the directory in which a step is told to leave files for later steps.
fn hand_over_directory(request: &Request) -> String {
    let text = request.text();
    let (_, rest) = text.split_once("Files for other steps go in ").unwrap();
    rest.split(", where").next().unwrap().to_owned()
}

/// Returns a CI job's checkout of a pull request that makes `app.py` read `source`. It is detached,
/// and has no branch but `origin/main`.
fn in_ci(package: &str, source: &str) -> World {
    let upstream = World::with_builtin(package);
    upstream.write("app.py", GUARDED).write("old.py", "OLD\n");
    let job = upstream.cloned("job", "");
    job.git(".", "checkout -q --detach");
    job.git(".", "branch -qD main");
    job.git(".", "remote set-head origin --delete");
    job.commit(".", &[file("app.py", source)]);
    job.ok("install --locked --yes");
    job
}
