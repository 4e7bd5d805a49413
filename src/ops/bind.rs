//! `override`: binding a name to another definition, which is created if need be.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::load::LanguagePin;
use super::sync::{NewFile, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{QualifiedName, Scope, is_same_name, slug};
use crate::base::spelling::{ClosestMatch, closest_match};
use crate::base::text::{fill, quoted};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Home, Kind, Namespace};
use crate::formats::manifest::Host;
use crate::formats::manifest::rules::{Arm, Override, When};
use crate::host::{Area, claude};
use crate::link::report::KnownName;
use crate::link::{BindingOutcome, Linked, by_name, report};
use crate::project::Project;
use crate::sys::fs;

/// One arm of one override, for listing.
#[derive(Serialize)]
pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) scope: Scope,
    #[serde(flatten)]
    pub(crate) arm: Arm,
}

pub(crate) fn list(project: &Project) -> Result<Vec<Listed>> {
    let arms = |(name, rule): (String, Override)| {
        rule.0.into_iter().map(move |arm| Listed {
            name: name.clone(),
            scope: project.scope,
            arm,
        })
    };
    Ok(project
        .manifest()?
        .overrides
        .into_iter()
        .flat_map(arms)
        .collect())
}

impl Transaction<'_> {
    pub(crate) fn bind(&mut self, typed: &str, with: &str, when: When) -> Result<()> {
        let linked = self.preview()?;
        let KnownName {
            name,
            namespaces: spaces,
        } = report::lookup_typed_name(&linked, typed)?;
        let target = match spaces.iter().find_map(|space| linked.find(*space, with)) {
            Some(BindingOutcome::Ambiguous(rivals)) => {
                bail!(Code::Todo,
                    "`{with}` could be any of {}", quoted(rivals.iter().map(|it| it.qualified()));
                    "write it as `PACKAGE:NAME`"
                )
            }
            Some(BindingOutcome::Bound(found)) => {
                if !QualifiedName::parse(with).is_bare() {
                    found.qualified()
                } else {
                    found.name.clone()
                }
            }
            _ => self.create_stand_in(&linked, spaces[0], &name, with)?,
        };
        let overrides = self.editor.manifest()?.overrides;
        let (key, mut rule) = by_name(&overrides, &name)
            .map_or((name, Override::default()), |(key, rule)| {
                (key.clone(), rule.clone())
            });
        let arm = Arm { when, target };
        self.report.edits.push(("Binding", arm.describe(&key)));
        rule.set(arm);
        self.editor.set_override(&key, &rule);
        self.language_pin = LanguagePin::Refresh;
        Ok(())
    }

    /// Removes the arm with these conditions, or with none the whole override.
    pub(crate) fn unbind(&mut self, typed: &str, when: &When) -> Result<()> {
        let overrides = self.editor.manifest()?.overrides;
        let Some((key, rule)) = by_name(&overrides, typed) else {
            let none = Diagnostic::error(
                Code::Todo,
                format!(
                    "`{typed}` has no override in the {} scope",
                    self.project.scope
                ),
            );
            return Err(none
                .suggest(typed, overrides.keys(), "list them with `skillpm override`")
                .into());
        };
        let kept: Vec<_> = rule
            .0
            .iter()
            .filter(|arm| !when.is_always() && arm.when != *when)
            .cloned()
            .collect();
        if kept.len() == rule.0.len() {
            bail!(Code::Todo, "the override of `{key}` has no arm for {when}"; "list its arms with `skillpm override`");
        }
        self.report.edits.push(("Unbinding", key.clone()));
        self.editor.set_override(key, &Override(kept));
        self.language_pin = LanguagePin::Refresh;
        Ok(())
    }

    /// Makes the definition `with` for the user to edit, from what `name` means without any override.
    fn create_stand_in(
        &mut self,
        linked: &Linked,
        space: Namespace,
        name: &str,
        with: &str,
    ) -> Result<String> {
        let scope = self.project.scope;
        let own = linked
            .layer(scope)
            .own
            .iter()
            .filter(|own| own.kind.namespace() == space);
        if let Some(ClosestMatch { name: near, .. }) =
            closest_match(with, own.map(|own| &own.name)).filter(|closest| closest.edits <= 2)
        {
            bail!(Code::Todo, "there is no {space} `{with}`"; "did you mean `{near}`? If not, create the file first");
        }
        if let Some(BindingOutcome::Bound(other)) = Namespace::BOTH
            .into_iter()
            .find_map(|other| linked.find(other, with))
        {
            bail!(Code::Todo,
                "`{with}` is a {}, and cannot stand in for the {space} `{name}`", other.kind;
                "name another {space}, or a new one"
            );
        }
        if slug(with) != with.to_lowercase() {
            let known = linked
                .definitions()
                .filter(|it| it.kind.namespace() == space)
                .map(|it| it.qualified());
            let odd = Diagnostic::error(
                Code::Todo,
                format!("there is no {space} `{with}`, and a new one cannot have that name"),
            );
            return Err(odd
                .suggest(with, known, "use letters, digits, `-` and `_`")
                .into());
        }

        let resolution = linked.resolve(space, name, None);
        let mut candidates = resolution.winner().into_iter().chain(&resolution.shadowed);
        let original = candidates
            .clone()
            .find(|it| is_same_name(&it.name, &resolution.name))
            .or_else(|| candidates.next());
        let document = match original {
            Some(original) => claude::to_project_file(linked, original),
            None => {
                let slot = linked
                    .members()
                    .map(|member| &member.slots)
                    .chain([&linked.layer(scope).manifest.slots])
                    .find_map(|slots| by_name(slots, &resolution.name));
                let description = slot
                    .and_then(|(_, slot)| slot.description.clone())
                    .unwrap_or_else(|| format!("Does the work of {name}"));
                let body = fill(
                    include_str!("templates/stand-in.md"),
                    &[("description", description.trim_end_matches('.'))],
                );
                Document::from_text(format!("{body}\n")).with(Field::Description, description)
            }
        };
        let kind = if space == Namespace::Agents {
            Kind::Agent
        } else {
            Kind::Skill
        };
        let path = self.own_path(kind, with);
        let from = original.map_or("its description".to_owned(), |original| {
            format!("`{}`", original.qualified())
        });
        self.report.edits.push((
            "Creating",
            format!(
                "{} from {from}; edit it to make it yours",
                self.project.show(&path)
            ),
        ));
        self.create(kind, with, path, document.with(Field::Name, with))?;
        if let Some(original) = original {
            self.carry_flow(linked, original, with);
        }
        Ok(with.to_owned())
    }

    /// Declares for `copy` the flow that `original` has, so that its steps are still kept by code.
    pub(super) fn carry_flow(&mut self, linked: &Linked, original: &Definition, copy: &str) {
        if let Some(flow) = linked.flow_of(original)
            && by_name(&linked.layer(self.project.scope).manifest.flows, copy).is_none()
        {
            self.report.edits.push((
                "Declaring",
                format!("the flow {copy}, as `{}` has it", original.qualified()),
            ));
            self.editor.set_flow(copy, flow);
        }
    }

    /// Where the scope's own definition of `name` belongs.
    pub(super) fn own_path(&self, kind: Kind, name: &str) -> PathBuf {
        let parts = name
            .split(':')
            .map(|part| {
                if slug(part) == part.to_lowercase() {
                    part.to_owned()
                } else {
                    slug(part)
                }
            })
            .collect::<Vec<_>>();
        match kind {
            Kind::Agent => self
                .project
                .area(Area::Agents(Host::Claude))
                .join(format!("{}.md", parts.join("-"))),
            Kind::Skill => self
                .project
                .area(Area::Plugins)
                .join(parts.join("-"))
                .join("SKILL.md"),
            Kind::Command => self
                .project
                .claude_dir()
                .join("commands")
                .join(format!("{}.md", parts.join("/"))),
        }
    }

    /// Adds a definition to the scope's own. It never replaces a file of the user's.
    pub(super) fn create(
        &mut self,
        kind: Kind,
        name: &str,
        path: PathBuf,
        document: Document,
    ) -> Result<()> {
        let shown = self.project.show(&path);
        let in_package = path
            .with_file_name(crate::formats::install_record::FILE)
            .exists();
        let is_free = match fs::read_bytes(&path)? {
            Some(bytes) => {
                bytes == document.text().as_bytes()
                    || self
                        .released
                        .contains(&crate::sys::fs::canonicalize_lenient(&path))
            }
            None => !path.is_symlink(),
        };
        if in_package || !is_free {
            bail!(Code::Todo, "`{shown}` is already taken"; "choose another name, or move that file");
        }
        self.created.insert(
            path.clone(),
            NewFile {
                bytes: document.text().into(),
                mode: None,
            },
        );
        self.definitions.push(Arc::new(Definition {
            kind,
            name: name.to_owned(),
            scope: self.project.scope,
            home: Home::File(path),
            shown,
            document,
        }));
        Ok(())
    }
}
