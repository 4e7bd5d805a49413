//! One package as a plugin, with the winner of each name in the file for that name.

use std::collections::BTreeSet;

use super::address::address;
use super::metadata::PlacedDefinition;
use super::{plugin_json, workflow};
use crate::base::name::{QualifiedName, Scope, slug};
use crate::base::path::RelPath;
use crate::base::text::fill;
use crate::base::tree::{File, Tree};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::package::{layout, lean, marketplace};
use crate::host::file_name::free_name;
use crate::host::git_files::protect_from_git;
use crate::host::rewrite::{
    PLUGIN_ROOT, add_files_note, render_for_client, replace_in_body, with_description,
};
use crate::link::{Binding, BindingOutcome, BindingRule, DefinitionId, Linked, Member, Resolution};

/// The files of the plugin that `scope` installs for `member`.
pub(in crate::host) fn files(linked: &Linked, scope: Scope, member: &Member) -> Tree {
    let mut tree = kept_files(member);

    let mut placed = Vec::new();
    for binding in linked.bindings_of(member) {
        let Some(document) = document_for(linked, scope, &binding) else {
            continue;
        };
        let document = workflow::compile(linked, scope, &binding, document, &mut tree);
        let path = path_in_plugin(&binding, &tree);
        if let Some(old_path) = original_path(&binding) {
            tree.remove(old_path);
        }
        let file = untouched_file(&binding, &document);
        let file = file.unwrap_or_else(|| File::plain(document.text()));
        tree.insert(path.clone(), file);
        placed.push(PlacedDefinition {
            kind: kind_of(&binding),
            path,
        });
    }

    plugin_json::write(&member.package, &placed, &mut tree);
    protect_from_git(Some(&member.package), &mut tree);
    tree
}

/// The package's files, less those that the client must not load.
fn kept_files(member: &Member) -> Tree {
    let package = &member.package;
    let mut tree = lean::files(package).clone();
    for path in &package.unselected {
        tree.remove(path);
    }
    tree.remove(&RelPath::trusted(marketplace::FILE));

    let enabled: BTreeSet<_> = member
        .definitions()
        .map(|it| DefinitionId::of(it))
        .collect();
    for definition in &package.definitions {
        let is_enabled = enabled.contains(&DefinitionId::of(definition));
        if !is_enabled && let Some(path) = definition.path() {
            tree.remove(path);
        }
    }
    tree
}

/// The kind of file that the name of `binding` needs. A slot with no original is an agent's.
fn kind_of(binding: &Binding) -> Kind {
    let original = binding.original;
    original.map_or(Kind::Agent, |original| original.kind)
}

fn original_path<'a>(binding: &Binding<'a>) -> Option<&'a RelPath> {
    binding.original?.path()
}

/// The author's own file, with its bytes and its mode, if `document` changes nothing in it.
fn untouched_file(binding: &Binding, document: &Document) -> Option<File> {
    let original = binding.original?;
    if original.document.text() != document.text() || original.document.is_misread() {
        return None;
    }
    let tree = &binding.member.package.tree;
    tree.get(original.path()?.as_str()).cloned()
}

/// Where the file for the name of `binding` goes, in a plugin that has the files `tree`.
///
/// That is where the author put it, if the client finds it there under that name.
pub(crate) fn path_in_plugin(binding: &Binding, tree: &Tree) -> RelPath {
    let name = &binding.resolution.name;
    let old_path = original_path(binding);
    if let Some(old_path) = old_path {
        match kind_of(binding) {
            Kind::Skill if layout::is_skill_file(old_path) => {
                return old_path.parent().join(&RelPath::trusted("SKILL.md"));
            }
            Kind::Agent if old_path.as_str().ends_with(".md") => return old_path.clone(),
            Kind::Command => {
                let path = format!("commands/{}.md", name.replace(':', "/"));
                return RelPath::new(&path).unwrap_or_else(|_| old_path.clone());
            }
            Kind::Skill | Kind::Agent => {}
        }
    }

    let stem = free_name(&slug(name), |stem| {
        let found = tree.find(&format!("agents/{stem}.md"));
        found.is_some_and(|(path, _)| Some(path) != old_path)
    });
    RelPath::trusted(format!("agents/{stem}.md"))
}

/// What the file for the name of `binding` must hold. A slot that stays empty has no file.
fn document_for(linked: &Linked, scope: Scope, binding: &Binding) -> Option<Document> {
    let resolution = &binding.resolution;
    let held = match &resolution.outcome {
        // A command that loses to its own package's skill keeps its text. It loses in the client
        // too.
        BindingOutcome::Bound(winner) if resolution.rule == BindingRule::Package => {
            match binding.original {
                Some(original) if !winner.is(original) => original,
                Some(_) | None => winner,
            }
        }
        BindingOutcome::Bound(winner) => winner,
        BindingOutcome::Broken(target) => {
            return Some(refusal(binding.original?, resolution, target));
        }
        BindingOutcome::Main | BindingOutcome::Ambiguous(_) | BindingOutcome::Unbound => {
            binding.original?
        }
    };

    let mut document = render_for_client(linked, held, |used| address(linked, scope, used));
    let is_replacement = binding.original.is_none_or(|original| !original.is(held));
    if is_replacement {
        document = with_paths_to_home(linked, document, held, binding.member);
    }
    if is_replacement || needs_name_field(binding) {
        document = document.with(Field::Name, name_field(binding));
    }
    if kind_of(binding) == Kind::Skill {
        document = with_description(document, held);
    }
    Some(document)
}

/// `original` with a body that tells the model to stop, because the name cannot have its `target`.
fn refusal(original: &Definition, resolution: &Resolution, target: &str) -> Document {
    let prompt = if resolution.rule == BindingRule::Disputed {
        include_str!("prompts/disputed.md")
    } else {
        include_str!("prompts/unbound.md")
    };
    let body = fill(prompt, &[("name", &resolution.name), ("target", target)]);
    original.document.with_body(&format!("{body}\n")).repaired()
}

/// `document`, which is `winner` in the plugin of `member`, with paths that lead to its own files.
fn with_paths_to_home(
    linked: &Linked,
    mut document: Document,
    winner: &Definition,
    member: &Member,
) -> Document {
    if let Some(home) = winner.package()
        && home != member.name()
    {
        let home_root = format!("{PLUGIN_ROOT}/../{home}");
        document = replace_in_body(document, PLUGIN_ROOT, &home_root);
    }
    add_files_note(linked, document, winner)
}

/// Whether the original is an agent that gets its name from neither a `name` field nor its file.
fn needs_name_field(binding: &Binding) -> bool {
    let Some(original) = binding.original else {
        return false;
    };
    let stem = original.path().and_then(RelPath::markdown_stem);
    let is_named_by_file = stem.is_some_and(|stem| binding.resolution.name.ends_with(stem));
    original.kind == Kind::Agent && original.document.name().is_none() && !is_named_by_file
}

/// The `name` field that makes the client load a file under the name of `binding`.
fn name_field<'a>(binding: &'a Binding) -> &'a str {
    if let Some(original) = binding.original
        && let Some(written) = original.document.name()
    {
        return written;
    }
    // The client puts the names of subdirectories before it.
    QualifiedName::parse(&binding.resolution.name).last_segment()
}
