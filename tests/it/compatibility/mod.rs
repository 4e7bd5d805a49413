//! What an earlier release stored still opens, and what a later one stores is left alone.

mod later_releases;
mod release_0_1;
mod saved_edits;
mod version_1;

use walkdir::WalkDir;

use crate::support::*;

/// A world that holds a copy of one directory of `tests/fixtures`.
fn from_fixtures(name: &str) -> World {
    let world = World::new();
    let fixtures = format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    for entry in WalkDir::new(&fixtures) {
        let source = entry.unwrap().into_path();
        let copy = world.root.join(source.strip_prefix(&fixtures).unwrap());
        if source.is_dir() {
            std::fs::create_dir_all(copy).unwrap();
        } else {
            std::fs::write(copy, std::fs::read(source).unwrap()).unwrap();
        }
    }
    world
}

/// A world with version 1 of every format.
fn with_version_1() -> World {
    from_fixtures("v1").managed()
}

/// Makes the stored session the newest. Returns a model to go on with it, which did not sign its
/// history.
fn adopt_session(world: &World) -> Model {
    let model = Model::lenient(|_| say("done"));
    world.using(&model).ok("run -p hello");

    let mut files = Files::from_iter(world.tree("../session"));
    files.retain(|(path, _)| world.path(&format!("../session/{path}")).is_file());
    world.write_all(world.transcript().trim_end_matches("main.jsonl"), &files);
    model
}
