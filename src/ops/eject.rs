//! `eject`: making an installed definition, hand edits and all, the scope's own file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::bind::known;
use super::sync::Transaction;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::resolved;
use crate::base::text::{self, quoted};
use crate::base::tree::{self, File};
use crate::bundle::definition::{Definition, Kind};
use crate::bundle::document::Document;
use crate::host::{Area, claude};
use crate::link::{Binding, Linked, by_name};
use crate::manifest::rules::Override;
use crate::record;

impl Transaction<'_> {
    /// `typed` is a name, or the path of an installed file.
    pub(crate) fn eject(&mut self, typed: &str, cwd: &Path) -> Result<()> {
        let linked = self.preview()?;
        let path = [cwd, &self.project.root]
            .into_iter()
            .map(|folder| folder.join(typed))
            .chain(typed.strip_prefix("~/").map(|rest| self.project.settings.home.join(rest)));
        let path = path.into_iter().find(|path| path.is_file()).map(|path| resolved(&path));
        let name = if path.is_none() { known(&linked, typed)?.0 } else { String::new() };

        let bare = path.clone().unwrap_or_else(|| resolved(&self.own_path(Kind::Agent, &name)));
        if let Some(source) = text::read(&bare)?.filter(|source| {
            record::is_marked(source.as_bytes())
                && bare.parent() == resolved(&self.own_path(Kind::Agent, "x")).parent()
        }) {
            let is_edited = !record::is_intact(
                &bare.file_name().unwrap_or_default().to_string_lossy(),
                &text::lf(&source),
                &bare.display(),
            )?;
            if path.is_some() || is_edited {
                let document = Document::from_text(record::unmark(&text::lf(&source)));
                let name = document.string("name").unwrap_or(name);
                self.released.insert(bare.clone());
                return self.adopt(Kind::Agent, &name, std::slice::from_ref(&name), bare, document);
            }
        }

        let is_meant = |binding: &Binding| match &path {
            Some(path) => self.installed(binding).is_some_and(|file| {
                *path == file
                    || binding.resolution.space == Kind::Skill.space()
                        && file.ends_with("SKILL.md")
                        && file.parent().is_some_and(|folder| path.starts_with(folder))
            }),
            None => binding.resolution.name == name || binding.resolution.qualified() == name,
        };
        let meant: Vec<_> = linked
            .bindings()
            .filter(|binding| binding.member.package.scope == self.project.scope && is_meant(binding))
            .collect();
        match &meant[..] {
            [binding] => self.eject_binding(&linked, binding),
            [] => bail!(
                "`{typed}` is not a skill, agent or command that skillpm installed for Claude Code in this scope";
                "copy what you need from it, then run `skillpm install{} --force`", self.project.flag()
            ),
            several => {
                bail!("`{typed}` could be any of {}", quoted(several.iter().map(|it| it.resolution.qualified())); "give its path, or `PACKAGE:NAME`")
            }
        }
    }

    /// The file that holds a binding for Claude Code.
    fn installed(&self, Binding { member, original, resolution }: &Binding) -> Option<PathBuf> {
        let kind = original.map_or(Kind::Agent, |original| original.kind);
        let path = claude::place(
            kind,
            &resolution.name,
            original.and_then(|original| original.path()),
            &member.package.tree,
        );
        Some(resolved(&path.under(&self.project.area(Area::Plugins).join(member.name().as_str()))))
            .filter(|file| file.is_file())
    }

    fn eject_binding(&mut self, linked: &Linked, binding: &Binding) -> Result<()> {
        let Binding { original, resolution, .. } = binding;
        let Some(winner): Option<&Arc<Definition>> = resolution.winner().or(*original) else {
            return Err(linked
                .explain(resolution, &format!("there is the slot `{}`", resolution.name))
                .into());
        };
        let (kind, file) = (original.map_or(Kind::Agent, |original| original.kind), self.installed(binding));
        let on_disk = file
            .as_ref()
            .map(|file| Document::parse(&fs_err::read(file)?, &self.project.show(file)))
            .transpose()?;
        let document = on_disk.map_or_else(
            || claude::adopted(linked, winner),
            |document| claude::detached(claude::without_additions(linked, document, winner), winner),
        );

        // A skill cannot have the folder of the package that it is named after, nor an agent a nested name.
        let wanted = self.own_path(kind, &resolution.name);
        let is_usable = !wanted.with_file_name(record::FILE).exists()
            && (kind == Kind::Command || !resolution.name.contains(':'));
        let name = if is_usable {
            resolution.name.clone()
        } else {
            format!("custom-{}", resolution.name.replace(':', "-"))
        };
        let path = self.own_path(kind, &name);
        self.released.extend(file.clone());
        if let Some((from, to)) =
            file.as_ref().and_then(|file| file.parent()).zip(path.parent()).filter(|_| kind == Kind::Skill)
        {
            self.carry_folder(from, to)?;
        }
        let document = if kind == Kind::Command { document } else { document.with("name", name.as_str()) };
        self.adopt(kind, &name, &[resolution.qualified(), resolution.name.clone()], path, document)?;
        if !is_usable {
            self.editor.set_override(&resolution.qualified(), &Override::always(name));
        }
        Ok(())
    }

    /// Copies a skill's supporting files.
    fn carry_folder(&mut self, from: &Path, to: &Path) -> Result<()> {
        let is_the_packages = |name: &std::ffi::OsStr| {
            name == record::FILE || name == ".claude-plugin" || name == crate::manifest::FILE
        };
        for entry in WalkDir::new(from).into_iter().filter_entry(|entry| !is_the_packages(entry.file_name()))
        {
            let entry = entry.map_err(|error| Error::new(error.to_string()))?;
            let copy = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
            if !entry.file_type().is_file() || copy == to.join("SKILL.md") {
                continue;
            }
            let file = File {
                bytes: fs_err::read(entry.path())?.into(),
                executable: tree::executable_bit(&fs_err::metadata(entry.path())?).unwrap_or_default(),
            };
            if text::read_bytes(&copy)?.is_some_and(|other| *other != *file.bytes) {
                bail!("`{}` is already taken", self.project.show(&copy); "move that file");
            }
            self.released.insert(entry.into_path());
            self.created.insert(copy, file);
        }
        Ok(())
    }

    /// The text already holds what the overrides and patches of `keys` made of it, so those go.
    fn adopt(
        &mut self,
        kind: Kind,
        name: &str,
        keys: &[String],
        path: PathBuf,
        document: Document,
    ) -> Result<()> {
        self.report.edits.push(("Ejecting", format!("{} to {}", keys[0], self.project.show(&path))));
        let manifest = self.editor.manifest()?;
        for key in keys {
            for (table, key) in [
                ("overrides", by_name(&manifest.overrides, key).map(|(key, _)| key)),
                ("patches", by_name(&manifest.patches, key).map(|(key, _)| key)),
            ] {
                key.into_iter().for_each(|key| self.editor.remove(&[table], key));
                self.report.edits.extend(key.map(|key| ("Removing", format!("`{key}` from `[{table}]`"))));
            }
        }
        self.create(kind, name, path, document).map_err(|error| error.context("cannot eject"))
    }
}
