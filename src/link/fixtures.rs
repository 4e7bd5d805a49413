//! Small definitions, packages and links, for the tests of the linker and of the hosts.

use std::fmt;
use std::sync::Arc;

use proptest::prelude::*;

use super::facts::Facts;
use super::inputs::{Layer, LinkInputs};
use super::linked::Linked;
use super::resolution::Resolution;
use super::symbols::SymbolTable;
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::manifest::Manifest;
use crate::formats::package::{Package, Placement};

/// The names that the agents of [`projects`] have.
pub(crate) const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// The text of an agent whose body is `AUTHOR:NAME`.
fn agent_text(name: &str, author: &str, frontmatter: &str) -> String {
    format!("---\nname: {name}\ndescription: d\n{frontmatter}---\n{author}:{name}\n")
}

/// An agent of `scope`'s own, with more lines of `frontmatter`.
pub(crate) fn own_agent(scope: Scope, name: &str, frontmatter: &str) -> Arc<Definition> {
    Arc::new(Definition {
        kind: Kind::Agent,
        name: name.to_owned(),
        scope,
        home: Home::File(name.into()),
        shown: format!("{scope}/{name}.md"),
        document: Document::from_text(agent_text(name, &scope.to_string(), frontmatter)),
    })
}

/// A package of `agents`, whose manifest has `declared` after `[package]`.
pub(crate) fn package(scope: Scope, name: &str, agents: &[&str], declared: &str) -> Arc<Package> {
    let mut tree = Tree::default();
    for agent in agents {
        let path = RelPath::trusted(format!("agents/{agent}.md"));
        tree.insert(path, File::plain(agent_text(agent, name, "")));
    }
    let manifest = File::plain(format!("[package]\n{declared}"));
    tree.insert(RelPath::trusted("skillpm.toml"), manifest);

    let placement = Placement {
        name: PackageName::new(name).unwrap(),
        scope,
        entry: None,
        plain_markdown_is_commands: true,
        shown: format!("{name}/"),
    };
    Arc::new(Package::read(tree, placement, None).unwrap())
}

/// The manifest that has the text `source`.
pub(crate) fn manifest(source: &str) -> Manifest {
    Manifest::parse(source, &"skillpm.toml").unwrap()
}

/// `inputs`, linked with no facts known.
pub(crate) fn link(inputs: LinkInputs) -> Linked {
    Linked::new(SymbolTable::new(inputs), Facts::default())
}

/// A project, linked with no other scope.
pub(crate) fn link_project(project: Layer) -> Linked {
    link(LinkInputs {
        project,
        ..LinkInputs::default()
    })
}

/// `AUTHOR:NAME` of the agent that wins `resolution`, or `nobody`.
pub(crate) fn author(resolution: &Resolution) -> &str {
    let winner = resolution.winner();
    winner.map_or("nobody", |winner| winner.document.body().trim())
}

/// Projects with three packages, agents of their own, and overrides whose targets all exist.
pub(crate) fn projects() -> impl Strategy<Value = Layer> {
    // A package has some agents, some slots, and the number of a dependency that may be missing.
    let packages = proptest::collection::vec((some_names(), some_names(), 0..4), 3);
    let overrides = proptest::collection::btree_map("(|p0:|p1:)[a-d]", "x|y", 0..4);

    (packages, some_names(), overrides).prop_map(|(packages, own_names, overrides)| {
        let mut layer = Layer::default();
        for (number, (agents, slots, dependency)) in packages.into_iter().enumerate() {
            let mut declared = format!("[dependencies]\np{dependency} = '*'\n");
            for slot in slots {
                declared += &format!("[slots.{slot}]\n");
            }
            let package = package(Scope::Project, &format!("p{number}"), &agents, &declared);
            layer.packages.push(package);
        }

        for name in own_names.into_iter().chain(["x", "y"]) {
            layer.own.push(own_agent(Scope::Project, name, ""));
        }

        let mut source = String::new();
        for (key, target) in overrides {
            source += &format!("overrides.'{key}' = '{target}'\n");
        }
        layer.manifest = manifest(&source);
        layer
    })
}

/// Each of [`projects`], beside itself with its packages and its own agents in another order.
pub(crate) fn shuffled_projects() -> impl Strategy<Value = (Layer, Layer)> {
    projects().prop_flat_map(|layer| {
        let orders = (any_order(layer.packages.len()), any_order(layer.own.len()));
        orders.prop_map(move |(packages, own)| {
            let shuffled = Layer {
                packages: reordered(&layer.packages, &packages),
                own: reordered(&layer.own, &own),
                ..layer.clone()
            };
            (layer.clone(), shuffled)
        })
    })
}

fn any_order(length: usize) -> impl Strategy<Value = Vec<usize>> {
    Just(Vec::from_iter(0..length)).prop_shuffle()
}

fn reordered<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&index| items[index].clone()).collect()
}

fn some_names() -> impl Strategy<Value = Vec<&'static str>> {
    proptest::sample::subsequence(&NAMES[..], 0..=NAMES.len())
}

/// A failing case is shown as its names and its overrides, and not as every file.
impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let packaged = self
            .packages
            .iter()
            .flat_map(|package| &package.definitions);
        let definitions = self.own.iter().chain(packaged);
        f.debug_list()
            .entries(definitions.map(|definition| definition.qualified()))
            .entry(&self.manifest.overrides)
            .finish()
    }
}
