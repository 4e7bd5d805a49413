//! The rules of `docs/architecture.md`. Each function returns a line for each place that breaks its rule.

use std::collections::{BTreeMap, BTreeSet};

use super::modules::{Crate, ItemPath};

/// What reaches files, processes, the network, the environment or the clock.
const IMPURE_ITEMS: &[&str] = &[
    "dirs",
    "fs_err",
    "ignore::WalkBuilder",
    "jiff::Timestamp::now",
    "jiff::Zoned::now",
    "reqwest",
    "std::env",
    "std::fs",
    "std::io::stderr",
    "std::io::stdin",
    "std::io::stdout",
    "std::net::TcpStream",
    "std::process",
    "std::thread",
    "std::time::Instant",
    "std::time::SystemTime",
    "tempfile",
    "tokio",
    "uuid",
    "walkdir",
];

/// Methods of `Path` that ask the file system, and whose names no pure type shares.
const IMPURE_METHODS: &[&str] = &[
    "canonicalize",
    "exists",
    "read_dir",
    "read_link",
    "symlink_metadata",
    "try_exists",
];

/// The top-level modules of each layer, from the highest layer to the lowest.
pub struct Layers(Vec<Vec<String>>);

impl Layers {
    /// Reads the table in `page` whose first column is "Layer". A row with no layer goes on with the one above.
    pub fn parse(page: &str) -> Self {
        let from_table = page
            .lines()
            .skip_while(|line| !line.starts_with("| Layer |"));
        let rows = from_table.skip(2).take_while(|line| line.starts_with('|'));

        let mut layers = Vec::<Vec<String>>::new();
        for row in rows {
            let cells: Vec<_> = row.split('|').collect();
            if !cells[1].trim().is_empty() {
                layers.push(Vec::new());
            }
            let in_backticks = cells[2].split('`').skip(1).step_by(2);
            let layer = layers.last_mut().unwrap();
            layer.extend(in_backticks.map(str::to_owned));
        }
        Self(layers)
    }

    /// Every module that the table names.
    pub fn modules(&self) -> BTreeSet<&String> {
        self.0.iter().flatten().collect()
    }

    /// How many layers are above that of `module`.
    fn depth(&self, module: &str) -> usize {
        let mut layers = self.0.iter();
        layers
            .position(|layer| layer.iter().any(|name| name == module))
            .unwrap_or_else(|| panic!("`{module}` is not in the table of layers"))
    }
}

/// Uses of a module in a higher layer.
pub fn upward_imports(sources: &Crate, layers: &Layers) -> Vec<String> {
    let mut faults = Vec::new();
    for path in sources.modules.keys().filter(|path| !path.is_empty()) {
        for used in sources.modules_used_by(path) {
            if layers.depth(&used[0]) < layers.depth(&path[0]) {
                faults.push(format!("{} uses {}", path.join("::"), used.join("::")));
            }
        }
    }
    faults
}

/// Input and output in the layers below `sys`.
pub fn impurities(sources: &Crate, layers: &Layers) -> Vec<String> {
    let mut faults = Vec::new();
    for (path, module) in &sources.modules {
        if path.is_empty() || layers.depth(&path[0]) <= layers.depth("sys") {
            continue;
        }

        let name = path.join("::");
        for item in sources.items_used_by(path) {
            let item = item.join("::");
            let is_within = |impure: &&str| format!("{item}::").starts_with(&format!("{impure}::"));
            if IMPURE_ITEMS.iter().any(is_within) {
                faults.push(format!("{name} uses {item}"));
            }
        }
        for method in IMPURE_METHODS {
            if module.methods.contains(*method) {
                faults.push(format!("{name} calls {method}"));
            }
        }
    }
    faults
}

/// Imports that are part of a circle among the files and subfolders of one folder.
pub fn circles(sources: &Crate) -> Vec<String> {
    // An import joins the two siblings that hold its ends. A folder's `mod.rs` is a sibling of its other files.
    let mut edges = BTreeMap::new();
    for path in sources.modules.keys() {
        for used in sources.modules_used_by(path) {
            let shared = path.iter().zip(&used).take_while(|(a, b)| a == b).count();
            let edge = (sibling(path, shared), sibling(&used, shared));
            edges.insert(
                edge,
                format!("{} uses {}", path.join("::"), used.join("::")),
            );
        }
    }

    let mut faults = Vec::new();
    for ((from, to), import) in &edges {
        if reachable_from(to, &edges).contains(from) {
            faults.push(import.clone());
        }
    }
    faults
}

/// Types whose methods are in more than `limit` files.
pub fn scattered_types(sources: &Crate, limit: usize) -> Vec<String> {
    let mut faults = Vec::new();
    for (item, modules) in sources.implementations() {
        if modules.len() > limit {
            let names: Vec<_> = modules.iter().map(|path| path.join("::")).collect();
            faults.push(format!("{} in {}", item.join("::"), names.join(", ")));
        }
    }
    faults
}

/// The entry that holds the module at `path`, in the folder that is `depth` levels down.
fn sibling(path: &ItemPath, depth: usize) -> String {
    let entry = path.get(depth).map_or("mod.rs", String::as_str);
    format!("{}/{entry}", path[..depth].join("/"))
}

fn reachable_from<'a>(
    start: &'a String,
    edges: &'a BTreeMap<(String, String), String>,
) -> BTreeSet<&'a String> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        for (from, to) in edges.keys() {
            if from == node && reached.insert(to) {
                pending.push(to);
            }
        }
    }
    reached
}
