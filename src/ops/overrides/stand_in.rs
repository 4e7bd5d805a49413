//! The definition that `override` creates for the user to edit, when its target does not exist.

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{Scope, is_same_name, slug};
use crate::base::path::RelPath;
use crate::base::spelling::closest_match;
use crate::base::text::fill;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Kind, Namespace};
use crate::formats::package::Package;
use crate::host::claude;
use crate::link::{BindingOutcome, Linked, Resolution, by_name};
use crate::ops::reviews;
use crate::ops::sync::{self, Edits, NewDefinition, ReportedEdit};
use crate::project::Project;

/// A new name that is this near to one of the scope's own is taken for a typing error.
const MAX_TYPO_EDITS: usize = 2;

/// Creates the definition `with`, as a copy of what `name` means without any override.
pub(super) fn create(
    project: &Project,
    edits: &mut Edits,
    linked: &Linked,
    namespace: Namespace,
    name: &str,
    with: &str,
) -> Result<()> {
    require_new_name(linked, project.scope, namespace, name, with)?;
    // The original may be in the user scope, which this scope's sync does not judge.
    reviews::require_all(project, linked)?;

    let resolution = linked.resolve(namespace, name, None);
    let original = original_of(&resolution);
    let document = match original {
        Some(original) => claude::to_project_file(linked, original),
        None => {
            let description = slot_description(linked, project.scope, &resolution.name);
            blank(description.unwrap_or_else(|| format!("Does the work of {name}")))
        }
    };

    let kind = match namespace {
        Namespace::Agents => Kind::Agent,
        Namespace::Skills => Kind::Skill,
    };
    let path = sync::own_path(project, kind, with);
    edits.reported.push(ReportedEdit::CreateStandIn {
        path: project.show(&path),
        original: original.map(Definition::qualified),
    });
    let definition = NewDefinition {
        kind,
        name: with.to_owned(),
        path,
        document: document.with(Field::Name, with),
    };
    sync::create_definition(project, edits, definition)?;

    if let Some(original) = original {
        sync::copy_flow(project, edits, linked, original, with);
    }
    Ok(())
}

/// Creates the agent `with`, whose body is that of the file at `path` in `package`.
pub(super) fn create_from_file(
    project: &Project,
    edits: &mut Edits,
    linked: &Linked,
    package: &Package,
    path: &RelPath,
    with: &str,
) -> Result<()> {
    let original = format!("{}:{path}", package.name);
    require_new_name(linked, project.scope, Namespace::Agents, &original, with)?;

    let file = package.tree.get(path.as_str()).expect("it was looked up");
    let body = Document::parse(&file.bytes, &original)?.body().to_owned();
    let document = Document::from_text(body)
        .with(Field::Name, with)
        .with(Field::Description, format!("Stands in for {original}"));

    let own_path = sync::own_path(project, Kind::Agent, with);
    edits.reported.push(ReportedEdit::CreateStandIn {
        path: project.show(&own_path),
        original: Some(original),
    });
    let definition = NewDefinition {
        kind: Kind::Agent,
        name: with.to_owned(),
        path: own_path,
        document,
    };
    sync::create_definition(project, edits, definition)
}

/// Fails if `with` looks like a mistake, and not like the name of a new stand-in for `name`.
fn require_new_name(
    linked: &Linked,
    scope: Scope,
    namespace: Namespace,
    name: &str,
    with: &str,
) -> Result<()> {
    let own = linked.layer(scope).own.iter();
    let own_names = own
        .filter(|own| own.kind.namespace() == namespace)
        .map(|own| &own.name);
    if let Some(closest) = closest_match(with, own_names)
        && closest.edits <= MAX_TYPO_EDITS
    {
        bail!(
            Code::UnknownName,
            "there is no {namespace} `{with}`";
            "did you mean `{}`? If not, create the file first", closest.name
        );
    }

    let in_any_namespace = Namespace::BOTH
        .into_iter()
        .find_map(|other| linked.find(other, with));
    if let Some(BindingOutcome::Bound(other)) = in_any_namespace {
        bail!(
            Code::BrokenOverride,
            "`{with}` is a {}, and cannot replace the {namespace} `{name}`", other.kind;
            "name another {namespace}, or a new one"
        );
    }

    if slug(with) != with.to_lowercase() {
        let known = linked
            .definitions()
            .filter(|definition| definition.kind.namespace() == namespace)
            .map(|definition| definition.qualified());
        let message =
            format!("there is no {namespace} `{with}`, and a new one cannot have that name");
        let hint = "use letters, digits, `-` and `_`";
        let error = Diagnostic::error(Code::InvalidName, message);
        return Err(error.suggest(with, known, hint).into());
    }
    Ok(())
}

/// Returns the strongest definition that has the resolved name itself, or else the strongest.
fn original_of(resolution: &Resolution) -> Option<&Definition> {
    let mut candidates = resolution.winner().into_iter().chain(&resolution.shadowed);
    let namesake = candidates
        .clone()
        .find(|candidate| is_same_name(&candidate.name, &resolution.name));
    namesake.or(candidates.next()).map(|original| &**original)
}

/// Returns what the first declaration of the slot `name` says that its agent is to do.
fn slot_description(linked: &Linked, scope: Scope, name: &str) -> Option<String> {
    let of_packages = linked.members().map(|member| &member.slots);
    let mut tables = of_packages.chain([&linked.layer(scope).manifest.slots]);
    let (_, slot) = tables.find_map(|slots| by_name(slots, name))?;
    slot.description.clone()
}

/// Returns a definition that has only its description to go by.
fn blank(description: String) -> Document {
    let sentence = description.trim_end_matches('.');
    let body = fill(include_str!("stand-in.md"), &[("description", sentence)]);
    Document::from_text(format!("{body}\n")).with(Field::Description, description)
}
