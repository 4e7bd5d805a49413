//! `eject`: making an installed definition, hand edits and all, the scope's own file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::sync::{NewFile, Transaction};
use crate::apply::{FileOwner, owner_of_file};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::name::QualifiedName;
use crate::base::path::{RelPath, expand_user_path};
use crate::base::text::{self, quoted};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::install_record::{self, InstallRecord};
use crate::formats::manifest::Host;
use crate::formats::manifest::rules::{Arm, Override, When};
use crate::host::{Area, claude};
use crate::link::{Binding, Linked, by_name, report};
use crate::sys::fs::{self, canonicalize_lenient};

impl Transaction<'_> {
    /// `typed` is a name, or the path of an installed file.
    pub(crate) fn eject(&mut self, typed: &str, cwd: &Path) -> Result<()> {
        let linked = self.preview()?;
        let path = [cwd, &self.project.root]
            .map(|base| expand_user_path(typed, base, &self.project.settings.home));
        let path = path
            .into_iter()
            .find(|path| path.is_file())
            .map(|path| canonicalize_lenient(&path));
        let name = if path.is_none() {
            report::lookup_typed_name(&linked, typed)?.name
        } else {
            String::new()
        };

        let bare = path
            .clone()
            .unwrap_or_else(|| canonicalize_lenient(&self.own_path(Kind::Agent, &name)));
        let agents = canonicalize_lenient(&self.project.area(Area::Agents(Host::Claude)));
        let generated = match owner_of_file(&bare, self.project)? {
            FileOwner::Edited(source) => Some(source),
            FileOwner::Skillpm(source) if path.is_some() => Some(source),
            FileOwner::Skillpm(_) | FileOwner::Nobody | FileOwner::User => None,
        };
        if let Some(source) = generated.filter(|_| bare.parent() == Some(&agents)) {
            let document = Document::from_text(install_record::unmark(&source));
            let name = document.name().map_or(name, str::to_owned);
            self.released.insert(bare.clone());
            self.undo_rules(&linked, std::slice::from_ref(&name))?;
            return self.adopt(Kind::Agent, &name, &name, bare, document);
        }

        let is_meant = |binding: &Binding| match &path {
            Some(path) => self.installed(binding).is_some_and(|file| {
                *path == file
                    || binding.resolution.namespace == Kind::Skill.namespace()
                        && file.ends_with("SKILL.md")
                        && file.parent().is_some_and(|folder| path.starts_with(folder))
            }),
            None => binding.resolution.name == name || binding.resolution.qualified() == name,
        };
        let meant: Vec<_> = linked
            .bindings()
            .filter(|binding| {
                binding.member.package.scope == self.project.scope && is_meant(binding)
            })
            .collect();
        match &meant[..] {
            [binding] => self.eject_binding(&linked, binding),
            [] => bail!(Code::Todo,
                "`{typed}` is not a skill, agent or command that skillpm installed for Claude Code in this scope";
                "copy what you need from it, then run `skillpm install{} --force`", self.project.flag()
            ),
            several => {
                bail!(Code::Todo,
                    "`{typed}` could be any of {}", quoted(several.iter().map(|it| it.resolution.qualified()));
                    "give its path, or `PACKAGE:NAME`"
                )
            }
        }
    }

    /// The file that holds a binding for Claude Code.
    fn installed(&self, binding: &Binding) -> Option<PathBuf> {
        let member = binding.member;
        let path = claude::path_in_plugin(binding, &member.package.tree);
        Some(canonicalize_lenient(
            &path.under(
                &self
                    .project
                    .area(Area::Plugins)
                    .join(member.name().as_str()),
            ),
        ))
        .filter(|file| file.is_file())
    }

    /// Whether an installed file differs from its record.
    fn is_edited(&self, file: &Path, binding: &Binding) -> bool {
        let folder = canonicalize_lenient(
            &self
                .project
                .area(Area::Plugins)
                .join(binding.member.name().as_str()),
        );
        let recorded = || {
            let record = InstallRecord::parse(
                &fs_err::read(folder.join(install_record::FILE)).ok()?,
                &install_record::FILE,
            )
            .ok()?;
            record
                .files
                .get(&RelPath::between(&folder, file).ok()?)
                .cloned()
        };
        recorded()
            != fs_err::read(file)
                .ok()
                .map(|bytes| install_record::digest(&bytes))
    }

    fn eject_binding(&mut self, linked: &Linked, binding: &Binding) -> Result<()> {
        let Binding {
            original,
            resolution,
            ..
        } = binding;
        let Some(winner): Option<&Arc<Definition>> = resolution.winner().or(*original) else {
            return Err(report::explain(
                linked,
                resolution,
                &format!("there is the slot `{}`", resolution.name),
            )
            .into());
        };
        let (kind, file) = (
            original.map_or(Kind::Agent, |original| original.kind),
            self.installed(binding),
        );
        let on_disk = file
            .as_ref()
            .map(|file| Document::parse(&fs_err::read(file)?, &self.project.show(file)))
            .transpose()?;
        let is_edited = file
            .as_ref()
            .is_some_and(|file| self.is_edited(file, binding));
        if winner.package().is_none() && winner.scope == self.project.scope && !is_edited {
            bail!(Code::Todo, "`{}` already means your own {}", resolution.name, winner.kind; "edit `{}`", winner.shown);
        }
        let document = on_disk.map_or_else(
            || claude::to_project_file(linked, winner),
            |document| claude::edited_to_project_file(linked, &document, winner),
        );

        // A skill cannot have the folder of the package that it is named after, nor an agent a nested name.
        let wanted = self.own_path(kind, &resolution.name);
        // Under its own name it would also replace another package's.
        let is_shared = linked
            .members()
            .filter(|member| member.provides(resolution.namespace, &resolution.name))
            .count()
            > 1;
        let is_usable = !is_shared
            && !wanted.with_file_name(install_record::FILE).exists()
            && (kind == Kind::Command || QualifiedName::parse(&resolution.name).is_bare());
        let name = if is_usable {
            resolution.name.clone()
        } else {
            format!("custom-{}", resolution.name.replace(':', "-"))
        };
        let path = self.own_path(kind, &name);
        self.released.extend(file.clone());
        // An override's generated agent may be in that place.
        match owner_of_file(&path, self.project)? {
            FileOwner::Skillpm(_) => drop(self.released.insert(canonicalize_lenient(&path))),
            FileOwner::Edited(_) => {
                let shown = self.project.show(&path);
                bail!(Code::Todo,
                    "`{shown}` was edited by hand too, and `eject` would replace it";
                    "put both edits in that file, and run `skillpm eject{} {} --force`, which keeps a backup of the other",
                    self.project.flag(), text::shell_word(&shown)
                );
            }
            FileOwner::Nobody | FileOwner::User => {}
        }
        if let Some((from, to)) = file
            .as_ref()
            .and_then(|file| file.parent())
            .zip(path.parent())
            .filter(|_| kind == Kind::Skill)
        {
            self.carry_folder(from, to)?;
        }
        let document = if kind == Kind::Command {
            document
        } else {
            document.with(Field::Name, name.as_str())
        };
        let keys = [resolution.qualified(), resolution.name.clone()];
        self.undo_rules(linked, &keys[..if is_shared { 1 } else { 2 }])?;
        self.adopt(kind, &name, &keys[0], path.clone(), document)?;
        if let (Some(copy), Some(file)) = (self.created.get_mut(&path), &file) {
            copy.mode = Some(fs_err::metadata(file)?.permissions());
        }
        self.carry_flow(linked, winner, &name);
        if !is_usable {
            let mut rule = self
                .editor
                .manifest()?
                .overrides
                .remove(&keys[0])
                .unwrap_or_default();
            rule.set(Arm {
                when: When::default(),
                target: name,
            });
            self.editor.set_override(&keys[0], &rule);
        }
        Ok(())
    }

    /// Copies a skill's supporting files.
    fn carry_folder(&mut self, from: &Path, to: &Path) -> Result<()> {
        let is_the_packages = |name: &std::ffi::OsStr| {
            name == install_record::FILE
                || name == ".claude-plugin"
                || name == crate::formats::manifest::FILE
        };
        for entry in WalkDir::new(from)
            .into_iter()
            .filter_entry(|entry| !is_the_packages(entry.file_name()))
        {
            let entry = entry.map_err(|error| Error::new(Code::Todo, error.to_string()))?;
            let copy = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
            if !entry.file_type().is_file() || copy == to.join("SKILL.md") {
                continue;
            }
            let mode = fs_err::metadata(entry.path())?.permissions();
            let file = NewFile {
                bytes: fs_err::read(entry.path())?,
                mode: Some(mode),
            };
            if fs::read_bytes(&copy)?.is_some_and(|other| *other != *file.bytes) {
                bail!(Code::Todo, "`{}` is already taken", self.project.show(&copy); "move that file");
            }
            self.released.insert(entry.into_path());
            self.created.insert(copy, file);
        }
        Ok(())
    }

    /// The text already holds what the patches of `keys`, and the arms that apply, made of it, so those go.
    fn undo_rules(&mut self, linked: &Linked, keys: &[String]) -> Result<()> {
        let manifest = self.editor.manifest()?;
        for (key, rule) in keys
            .iter()
            .filter_map(|key| by_name(&manifest.overrides, key))
        {
            let (applied, kept): (Vec<_>, _) = rule
                .0
                .iter()
                .cloned()
                .partition(|arm| linked.facts().satisfy(&arm.when));
            self.report
                .edits
                .extend(applied.iter().map(|arm| ("Unbinding", arm.describe(key))));
            self.editor.set_override(key, &Override(kept));
        }
        for (key, _) in keys
            .iter()
            .filter_map(|key| by_name(&manifest.patches, key))
        {
            self.report.edits.push(("Unpatching", key.clone()));
            self.editor.remove(&["patches"], key);
        }
        Ok(())
    }

    fn adopt(
        &mut self,
        kind: Kind,
        name: &str,
        was: &str,
        path: PathBuf,
        document: Document,
    ) -> Result<()> {
        self.report
            .edits
            .push(("Ejecting", format!("{was} to {}", self.project.show(&path))));
        self.create(kind, name, path, document)
            .map_err(|error| error.context("cannot eject"))
    }
}
