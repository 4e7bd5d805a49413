//! What `vet` shows of a package, and what else is done with the same facts.

mod command;
mod escapes;
mod hidden_text;
mod reading;
mod tags;

use crate::support::*;

/// The package `kit` at `version`, with `more` files.
fn kit_at(version: &str, more: &[File]) -> Files {
    let mut files = vec![plugin("kit", version), skill("a", "", "Be kind.")];
    files.extend_from_slice(more);
    files
}

/// Installs `kit` with `more` files from the repository `../kit`.
fn installed(more: &[File]) -> World {
    let world = World::new();
    let url = world.commit("../kit", &kit_at("1.0.0", more));
    world.ok(&format!("install {url} --yes"));
    world
}

/// Returns the JSON of the one package that `vet` shows for `arguments`.
fn vetted(world: &World, arguments: &str) -> Value {
    let report = world.ok(&format!("vet {arguments} --json")).json();
    only(&report["packages"]).clone()
}

fn unpinned_server() -> File {
    mcp_servers(json!({"s": {
        "command": "npx",
        "args": ["-y", "tool@latest"],
        "env": {"NODE_OPTIONS": "--require ./x.js"},
    }}))
}
