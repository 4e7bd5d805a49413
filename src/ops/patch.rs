//! `patch`, `disable` and `enable`: changing a part of a definition, or leaving it out.

use std::path::{Path, PathBuf};

use super::sync::Transaction;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{QualifiedName, is_same_name};
use crate::base::path::RelPath;
use crate::formats::definition::{Field, ValueType};
use crate::formats::manifest::patch::PatchKey;
use crate::formats::tool::split_list;
use crate::link::report::KnownName;
use crate::link::{by_name, report};
use crate::sys::fs::canonicalize_lenient;

#[derive(Default)]
pub(crate) struct Edits {
    pub(crate) set: Vec<(String, String)>,
    pub(crate) unset: Vec<String>,
    pub(crate) append: Option<PathBuf>,
    pub(crate) prepend: Option<PathBuf>,
}

impl Transaction<'_> {
    pub(crate) fn patch(&mut self, typed: &str, edits: &Edits, cwd: &Path) -> Result<()> {
        let linked = self.preview()?;
        let KnownName {
            name,
            namespaces: spaces,
        } = report::lookup_typed_name(&linked, typed)?;
        // A client reads the scope's own file as it is, so it would never see the patch.
        if let Some(own) = linked.own(self.project.scope, spaces[0], &name)
            && edits.unset.is_empty()
            && linked
                .members()
                .all(|member| !member.provides(spaces[0], &name))
        {
            bail!(Code::Todo, "`{name}` is your own {}, and a patch is for a package's", own.kind; "edit `{}`", own.shown);
        }
        let name = by_name(&self.editor.manifest()?.patches, &name)
            .map_or(name.clone(), |(key, _)| key.clone());
        let table = ["patches", &name];
        let set = edits
            .set
            .iter()
            .map(|(key, value)| Ok((PatchKey::parse(key)?, value.clone())))
            .collect::<Result<Vec<_>>>()?;
        let files = [
            (PatchKey::Append, &edits.append),
            (PatchKey::Prepend, &edits.prepend),
        ]
        .into_iter()
        .filter_map(|(key, path)| Some((key, path.as_ref()?.display().to_string())));
        for (key, value) in set.into_iter().chain(files) {
            let value = match key {
                PatchKey::Append | PatchKey::Prepend => {
                    self.inside(&cwd.join(&value))?.as_str().into()
                }
                PatchKey::Field(field) => field_value(field, &value)?,
            };
            self.report
                .edits
                .push(("Patching", format!("{name}: {key} = {value}")));
            self.editor.set(&table, key.as_str(), value);
        }
        for typed in &edits.unset {
            let key = PatchKey::parse(typed)?;
            self.report
                .edits
                .push(("Unpatching", format!("{name}: {key}")));
            self.editor.remove(&table, key.as_str());
        }
        Ok(())
    }

    fn inside(&self, file: &Path) -> Result<RelPath> {
        if !file.is_file() {
            bail!(Code::Todo, "there is no file `{}`", self.project.show(&canonicalize_lenient(file)); "write the text in it first");
        }
        match RelPath::between(
            &canonicalize_lenient(&self.project.root),
            &canonicalize_lenient(file),
        ) {
            Ok(path) => Ok(path),
            Err(_) => {
                bail!(Code::Todo,
                    "`{}` is not beside the manifest", file.display();
                    "move it into `{}`", self.project.root.display()
                )
            }
        }
    }

    pub(crate) fn unpatch(&mut self, typed: &str) -> Result<()> {
        let patches = self.editor.manifest()?.patches;
        let Some((key, _)) = by_name(&patches, typed) else {
            return Err(
                Diagnostic::error(Code::Todo, format!("`{typed}` has no patch"))
                    .suggest(typed, patches.keys(), "see `[patches]` in `skillpm.toml`")
                    .into(),
            );
        };
        self.report.edits.push(("Unpatching", key.clone()));
        self.editor.remove(&["patches"], key);
        Ok(())
    }

    pub(crate) fn disable(&mut self, typed: &str) -> Result<()> {
        let linked = self.preview()?;
        let all = linked
            .members()
            .flat_map(|member| {
                member
                    .package
                    .definitions
                    .iter()
                    .chain(&member.package.unreadable)
            })
            .flat_map(|it| [it.name.clone(), it.qualified()]);
        let all: Vec<_> = all.collect();
        let Some(name) = all.iter().find(|name| is_same_name(name, typed)) else {
            if linked.member(typed).is_some() {
                bail!(Code::Todo,
                    "`{typed}` is a package, and `disable` leaves out a part of one";
                    "run `skillpm remove {typed}`"
                );
            }
            return Err(Diagnostic::error(
                Code::Todo,
                format!("no package has a skill, agent or command named `{typed}`"),
            )
            .suggest(typed, &all, "`skillpm list` shows the names")
            .into());
        };
        self.report.edits.push(("Disabling", name.clone()));
        self.editor.disable(name);
        Ok(())
    }

    pub(crate) fn enable(&mut self, typed: &str) -> Result<()> {
        let disabled = self.editor.manifest()?.project.disable;
        let means = |entry: &&String| {
            is_same_name(entry, typed) || is_same_name(QualifiedName::parse(entry).name, typed)
        };
        if !disabled.iter().any(|entry| means(&entry)) {
            return Err(
                Diagnostic::error(Code::Todo, format!("`{typed}` is not disabled"))
                    .suggest(typed, &disabled, "see `disable` in `skillpm.toml`")
                    .into(),
            );
        }
        for entry in disabled.iter().filter(means) {
            self.report.edits.push(("Enabling", entry.clone()));
            self.editor.enable(entry);
        }
        Ok(())
    }
}

/// Reads `typed` as the type of value that `field` holds.
fn field_value(field: Field, typed: &str) -> Result<toml_edit::Value> {
    Ok(match field.value_type() {
        ValueType::Word | ValueType::Prose | ValueType::Nested => typed.into(),
        ValueType::List => split_list(typed).into_iter().collect(),
        ValueType::Count => match typed.parse::<u32>() {
            Ok(count @ 1..) => i64::from(count).into(),
            _ => bail!(
                Code::InvalidArgument,
                "`{field}` takes a number above zero, not `{typed}`"
            ),
        },
        ValueType::Flag => match typed.to_lowercase().parse::<bool>() {
            Ok(flag) => flag.into(),
            Err(_) => bail!(
                Code::InvalidArgument,
                "`{field}` takes `true` or `false`, not `{typed}`"
            ),
        },
    })
}
