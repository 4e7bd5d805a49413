//! `graph`: who calls whom.

use super::load::{self, LinkRequest};
use super::why::resolve_typed;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::Scope;
use crate::formats::definition::Namespace;
use crate::link::report::{self, CallNode};
use crate::link::{Linked, Resolution};
use crate::project::Project;

/// Returns the calls in the package or below the name `typed`, or with `None`, every call.
pub(crate) fn graph(
    project: &Project,
    typed: Option<&str>,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Vec<CallNode>> {
    let linked = load::link_with_authored(project, &LinkRequest::on_branch(), &warn)?;
    warn(&load::unreadable_files(&linked));

    let Some(typed) = typed else {
        return Ok(trees(&linked, every_name(&linked), Leaves::Hide));
    };
    if let Some(member) = linked.member(typed) {
        let bindings = linked.bindings_of(member).into_iter();
        let names = bindings.map(|binding| binding.resolution.clone()).collect();
        return Ok(trees(&linked, names, Leaves::Show));
    }
    let resolution = resolve_typed(&linked, typed)?;
    let mut trees = vec![report::graph(&linked, typed, &resolution)];
    trees.extend(report::graphs_beside(&linked, typed, &resolution));
    Ok(trees)
}

/// Returns the trees that lead to the name `typed`, without their other branches.
pub(crate) fn callers(
    project: &Project,
    typed: &str,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Vec<CallNode>> {
    let linked = load::link_with_authored(project, &LinkRequest::on_branch(), &warn)?;
    warn(&load::unreadable_files(&linked));

    let callee = report::graph(&linked, typed, &resolve_typed(&linked, typed)?);
    let mut roots = trees(&linked, every_name(&linked), Leaves::Hide);
    for root in &mut roots {
        keep_calls_to(&callee, root);
    }
    roots.retain(|root| !root.calls.is_empty());
    Ok(roots)
}

/// Drops every call below `caller` that does not lead to `callee`.
fn keep_calls_to(callee: &CallNode, caller: &mut CallNode) {
    caller.calls.retain_mut(|call| {
        keep_calls_to(callee, call);
        let is_callee = call.kind == callee.kind
            && call.bound_to == callee.bound_to
            && (call.bound_to.is_some() || call.name == callee.name);
        is_callee || !call.calls.is_empty()
    });
}

/// Whether a name that calls nothing gets a tree of its own.
#[derive(Clone, Copy, PartialEq)]
enum Leaves {
    Show,
    Hide,
}

/// Resolves the names of every package, and those of the definitions that are in none.
fn every_name(linked: &Linked) -> Vec<Resolution> {
    let bindings = linked.bindings();
    let mut names: Vec<_> = bindings.map(|binding| binding.resolution.clone()).collect();
    for own in linked.unpackaged() {
        if own.scope != Scope::Builtin {
            names.push(linked.resolve(own.kind.namespace(), &own.name, None));
        }
    }
    names
}

/// Returns a tree for each of `roots` that an earlier one does not show already.
fn trees(linked: &Linked, mut roots: Vec<Resolution>, leaves: Leaves) -> Vec<CallNode> {
    // Skills come first, so that an agent is shown below its caller.
    roots.sort_by_key(|root| root.namespace == Namespace::Agents);

    let mut trees = Vec::new();
    for root in &roots {
        let tree = report::graph(linked, &root.qualified(), root);
        let is_hidden = leaves == Leaves::Hide && tree.calls.is_empty() && root.beside.is_empty();
        if !is_hidden && !is_shown_in(&trees, &tree, root.namespace) {
            trees.push(tree);
            trees.extend(report::graphs_beside(linked, &root.qualified(), root));
        }
    }
    trees
}

/// An agent is shown if any tree reaches it, and a skill only if it is the root of one.
fn is_shown_in(trees: &[CallNode], node: &CallNode, namespace: Namespace) -> bool {
    let Some(definition) = &node.bound_to else {
        return false;
    };
    trees.iter().any(|tree| match namespace {
        Namespace::Agents => tree.reaches(definition),
        Namespace::Skills => tree.bound_to == node.bound_to,
    })
}
