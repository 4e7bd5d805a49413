//! Reviews: what they let be written and run, how their file merges, and shared, signed files.

mod file;
#[cfg(unix)]
mod guide;
mod rejections;
mod required;
#[cfg(unix)]
mod shared;
mod updating;

use crate::support::*;

const REVIEWS: &str = "skillpm-reviews.toml";
const UNREVIEWED: &str = "has no review, and one is required";
const REJECTED: &str = "is rejected by";

/// Records `verdict`, which is `approve` or `reject`, on what `spec` gives now.
#[track_caller]
fn review(world: &World, spec: &str, verdict: &str) {
    world.ok(&format!("vet {spec} --update --{verdict}"));
}

/// Commits a version of the plugin `name` to the repository `../NAME`, and returns its URL.
fn commit_version(world: &World, name: &str, version: &str) -> String {
    let body = format!("IDENTITY={name}-{version}");
    let files = [
        plugin(name, version),
        agent(&format!("{name}-agent"), "", &body),
    ];
    world.commit(&format!("../{name}"), &files)
}

/// Publishes a package whose `[dependencies]` are `needs`.
fn publish(world: &World, name: &str, version: &str, needs: &str) {
    let needs = format!("[dependencies]\n{needs}");
    world.publish(&[package(name, version, &needs), skill(name, "", version)]);
}

/// Makes the project's manifest require reviews.
fn require_review(world: &World) {
    world.append("skillpm.toml", "\n[project]\nrequire-review = true\n");
}

/// Returns `world` under `policy`.
fn under(world: &World, policy: &str) -> World {
    world.write("../managed/policy.toml", policy).managed()
}

/// Asserts that `arguments` fails with `message`, changes no file, and asks no model.
#[track_caller]
fn assert_stopped(world: &World, arguments: &str, message: &str) {
    let model = Model::saying("done");
    world.using(&model).refuses(arguments).stderr_has(message);
    assert_eq!(model.requests().len(), 0);
}

/// Returns an eval case that any reply passes.
fn eval_case() -> File {
    let text = "schema_version: \"1.1\"\nname: a\nexecution:\n  prompt: a\n\
                graders:\n  - { name: any, type: regex, pattern: . }\n";
    file("evals/a/case.yaml", text)
}
