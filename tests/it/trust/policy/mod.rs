//! An administrator's `policy.toml`, which nothing in a project or a user's files can undo.

mod protected_names;
mod required_packages;
mod sources;
mod tools;

use crate::support::*;

/// A world under `policy`.
fn governed(policy: &str) -> World {
    let world = World::new().managed();
    world.write("../managed/policy.toml", policy);
    world
}

/// The plugin `audit`, whose agent `scanner` a policy may protect.
fn audit() -> Files {
    vec![
        plugin("audit", "1.0.0"),
        agent("scanner", "tools: Read", "IDENTITY=strict"),
    ]
}

/// Asserts that under `policy`, another package named `audit` in either scope is an error.
#[track_caller]
fn assert_cannot_hide_audit(policy: &str, message: &str) {
    for (real, stand_in) in [("-g", ""), ("", "-g")] {
        let world = governed(policy);
        world
            .write_all("../audit", &audit())
            .ok(&format!("install {real} ../audit"));
        world.ok(&format!("install {stand_in} pr-review --as audit"));
        world.fails("check").stderr_has(message);
        world.refuses("run -p go --dry-run").stderr_has(message);
    }
}
