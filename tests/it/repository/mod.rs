//! A team's repository: what git holds, where clients start, its formatters, `init` and `doctor`.

#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod folders;
mod formatters;
mod init;
mod vendoring;

use crate::support::*;

/// Returns a world whose manifest has `keys` in `[project]`, with the kit installed.
#[track_caller]
fn with_project_keys(keys: &str) -> World {
    let world = World::new();
    for folder in ["backend", "packages/a", "packages/b"] {
        world.write(&format!("{folder}/main.py"), "");
    }
    world.write("skillpm.toml", format!("[project]\n{keys}\n"));
    let url = world.commit("../kit", &kit_with(&[file("skills/flow/notes.log", "x")]));
    world.ok(&format!("install {url}"));
    world
}
