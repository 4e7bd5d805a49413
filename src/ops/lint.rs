//! What a package's author should mend before publishing it.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use super::load;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{PackageName, Scope, slug};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind, Namespace};
use crate::formats::package::{Package, PackageMetadata, Placement};
use crate::host::claude::listing;
use crate::link::report::UnresolvedUse;
use crate::link::{BindingOutcome, Layer, report};
use crate::source::flaws::{self, Extracted};

/// A package as it is in its author's folder.
pub(super) struct Draft {
    package: Arc<Package>,
    /// A warning for each file that was left out of it.
    omissions: Vec<Diagnostic>,
}

impl Deref for Draft {
    type Target = Package;

    fn deref(&self) -> &Package {
        &self.package
    }
}

/// The package whose source is in `root`.
pub(super) fn read_package(root: &Path, files: Extracted) -> Result<Draft> {
    let folder = slug(&root.file_name().unwrap_or_default().to_string_lossy());
    let name = PackageName::new(
        PackageMetadata::read(&files.tree, None)?
            .name()
            .unwrap_or(&folder),
    )?;
    let placement = Placement {
        name,
        scope: Scope::Project,
        entry: None,
        plain_markdown_is_commands: true,
        shown: String::new(),
    };
    Ok(Draft {
        package: Arc::new(Package::read(files.tree, placement, None)?),
        omissions: files.warnings,
    })
}

/// All that is wrong with a package. Its dependencies are not fetched, and its slots count as filled.
pub(super) fn lint(draft: &Draft) -> Vec<Diagnostic> {
    let package = &draft.package;
    let manifest = package.manifest();
    let is_empty = |slot: &&String| {
        package
            .of_kind(Kind::Agent)
            .all(|agent| agent.name != **slot)
    };
    let stand_in = |name: &String| {
        Arc::new(Definition {
            kind: Kind::Agent,
            name: name.clone(),
            scope: Scope::Project,
            home: Home::Builtin,
            shown: String::new(),
            document: Document::from_text(String::new()),
        })
    };
    let own = manifest
        .slots
        .keys()
        .filter(is_empty)
        .map(stand_in)
        .collect();
    let linked = load::link_without_project(
        Scope::Project,
        Layer {
            packages: vec![package.clone()],
            own,
            ..Layer::default()
        },
    );

    let mut found = [
        draft.omissions.clone(),
        flaws::of_tree(&package.name, &package.tree),
        package.warnings(),
    ]
    .concat();
    for definition in &package.definitions {
        found.extend(definition.flaws().into_iter().map(|flaw| flaw.warning));
        if definition.kind != Kind::Command && definition.document.description().is_none() {
            found.push(
                Diagnostic::warning(
                    Code::Todo,
                    format!(
                        "`{}` has no `description`, so no model will choose it",
                        definition.shown
                    ),
                )
                .hint("add one to its header"),
            );
        }
        for UnresolvedUse { outcome, problem } in
            report::unresolved_in_claude_code(&linked, definition)
        {
            match outcome {
                BindingOutcome::Unbound if !manifest.dependencies.is_empty() => {}
                BindingOutcome::Unbound => found.push(
                    Diagnostic {
                        hints: Vec::new(),
                        ..problem
                    }
                    .hint(
                        "add it to the package, or declare it under `[slots]` for projects to fill",
                    ),
                ),
                _ => found.push(problem),
            }
        }
        found.extend(report::flow_problems(&linked, definition));
    }
    let member = linked.member(package.name.as_str());
    let names = package
        .entry()
        .map(|name| ("entry", name))
        .into_iter()
        .chain(manifest.flows.keys().map(|name| ("flow", name.as_str())));
    for (what, name) in names.filter(|(_, name)| {
        !Namespace::BOTH
            .iter()
            .any(|space| member.is_some_and(|member| member.get(*space, name).is_some()))
    }) {
        let unknown = Diagnostic::error(
            Code::Todo,
            format!("the {what} `{name}` in `skillpm.toml` is not in the package"),
        );
        found.push(unknown.suggest(
            name,
            package.definitions.iter().map(|it| &it.name),
            "name one of its skills",
        ));
    }
    if package.definitions.is_empty()
        && package.capabilities().is_empty()
        && manifest.dependencies.is_empty()
    {
        found.push(
            Diagnostic::error(
                Code::Todo,
                format!("`{}` has no skill, agent or command", package.name),
            )
            .hint("add `skills/NAME/SKILL.md` or `agents/NAME.md`"),
        );
    }
    found
        .into_iter()
        .chain(report::advice(&linked, &package.definitions))
        .chain(listing::cut_descriptions(&package.definitions))
        .collect()
}
