//! Ejecting a definition from a package's directory. It is copied among the scope's own.

use std::ffi::OsStr;
use std::path::Path;

use walkdir::WalkDir;

use super::{adopt, installed};
use crate::apply::{FileOwner, owner_of_file};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::name::QualifiedName;
use crate::base::text::shell_word;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::manifest::rules::{Arm, When};
use crate::formats::package::renamed;
use crate::formats::saved_edit::EditedFile;
use crate::formats::{install_record, manifest};
use crate::host::claude;
use crate::link::{Binding, Linked, Resolution, report};
use crate::ops::sync::{self, Edits, NewDefinition, NewFile};
use crate::project::Project;
use crate::sys::fs::{self, canonicalize_lenient};

/// Makes what is installed for `binding` the user's own.
pub(super) fn eject(
    project: &Project,
    edits: &mut Edits,
    linked: &Linked,
    binding: &Binding,
) -> Result<()> {
    let resolution = &binding.resolution;
    let Some(winner) = resolution.winner().or(binding.original) else {
        let need = format!("there is the slot `{}`", resolution.name);
        return Err(report::explain(linked, resolution, &need).into());
    };
    let file = installed::file_of(binding, project);
    let mut document = text_to_eject(project, linked, binding, winner, file.as_deref())?;

    // An empty slot is an agent's.
    let kind = binding
        .original
        .map_or(Kind::Agent, |original| original.kind);
    let is_shared = is_in_several_packages(linked, resolution);
    let name = if !is_shared && can_be_own(project, kind, &resolution.name) {
        resolution.name.clone()
    } else {
        format!("custom-{}", resolution.name.replace(':', "-"))
    };
    if kind != Kind::Command {
        document = document.with(Field::Name, name.as_str());
    }

    let path = sync::own_path(project, kind, &name);
    edits.released.extend(file.clone());
    release_generated_agent(project, edits, &path)?;
    if kind == Kind::Skill
        && let Some(from) = file.as_deref().and_then(Path::parent)
        && let Some(to) = path.parent()
    {
        copy_skill_files(project, edits, from, to)?;
    }

    // The rules of a bare name that another package has too must stay, for that package.
    let qualified = resolution.qualified();
    let mut ruled_names = vec![qualified.clone()];
    if !is_shared {
        ruled_names.push(resolution.name.clone());
    }
    let package = &binding.member.package;
    for key in renamed::former_keys(package, resolution.namespace, &resolution.name) {
        if !QualifiedName::parse(&key).is_bare()
            || linked
                .members()
                .all(|other| !other.provides(resolution.namespace, &key))
        {
            ruled_names.push(key);
        }
    }
    adopt::remove_rules(edits, linked, &ruled_names)?;
    // The copy holds the saved edit, which could only stop an update now.
    if winner.package() == Some(binding.member.name())
        && let Some(path) = winner.path()
    {
        edits.remove_saved_edit(&EditedFile {
            package: binding.member.name().clone(),
            path: path.clone(),
        });
    }

    let definition = NewDefinition {
        kind,
        name: name.clone(),
        path: path.clone(),
        document,
    };
    adopt::create(project, edits, &qualified, definition)?;
    if let Some(file) = &file
        && let Some(copy) = edits.new_files.get_mut(&path)
    {
        copy.mode = Some(fs_err::metadata(file)?.permissions());
    }

    sync::copy_flow(project, edits, linked, winner, &name);
    if name != resolution.name {
        bind_to_copy(edits, &qualified, name)?;
    }
    Ok(())
}

/// Returns the text of the installed `file`, or with none that of `winner`, as a project's file.
///
/// It fails if that would only repeat a file that the user has already.
fn text_to_eject(
    project: &Project,
    linked: &Linked,
    binding: &Binding,
    winner: &Definition,
    file: Option<&Path>,
) -> Result<Document> {
    let on_disk = match file {
        Some(file) => Some(Document::parse(&fs_err::read(file)?, &project.show(file))?),
        None => None,
    };

    let is_own = winner.package().is_none() && winner.scope == project.scope;
    let is_edited = file.is_some_and(|file| installed::is_edited(file, binding, project));
    if is_own && !is_edited {
        bail!(
            Code::AlreadyExists,
            "`{}` already means your own {}", binding.resolution.name, winner.kind;
            "edit `{}`", winner.shown
        );
    }

    match on_disk {
        Some(document) => Ok(claude::edited_to_project_file(linked, &document, winner)),
        None => Ok(claude::to_project_file(linked, winner)),
    }
}

/// Returns whether a copy under the same name would also replace another package's definition.
fn is_in_several_packages(linked: &Linked, resolution: &Resolution) -> bool {
    let providers = linked
        .members()
        .filter(|member| member.provides(resolution.namespace, &resolution.name));
    providers.count() > 1
}

/// Returns whether the scope can have a definition of its own that is called `name`.
///
/// A skill cannot have the directory of a package, and only a command can have a nested name.
fn can_be_own(project: &Project, kind: Kind, name: &str) -> bool {
    let path = sync::own_path(project, kind, name);
    let is_in_package = path.with_file_name(install_record::FILE).exists();
    let is_nested = !QualifiedName::parse(name).is_bare();
    !is_in_package && (kind == Kind::Command || !is_nested)
}

/// Lets the copy replace the agent that an override may have generated at `path`, if it is intact.
fn release_generated_agent(project: &Project, edits: &mut Edits, path: &Path) -> Result<()> {
    match owner_of_file(path, project)? {
        FileOwner::Skillpm(_) => {
            edits.released.insert(canonicalize_lenient(path));
        }
        FileOwner::Edited(_) => {
            let shown = project.show(path);
            bail!(
                Code::HandEdit,
                "`{shown}` was edited by hand too, and `eject` would replace it";
                "put both edits in that file, and run `skillpm eject{} {} --force`, \
                 which keeps a backup of the other",
                project.flag(), shell_word(&shown)
            );
        }
        FileOwner::Nobody | FileOwner::User => {}
    }
    Ok(())
}

/// Copies the files that support the skill in the directory `from`.
fn copy_skill_files(project: &Project, edits: &mut Edits, from: &Path, to: &Path) -> Result<()> {
    let entries = WalkDir::new(from)
        .into_iter()
        .filter_entry(|entry| !describes_package(entry.file_name()));
    for entry in entries {
        let entry = entry.map_err(|error| Error::new(Code::Io, error.to_string()))?;
        let original = entry.path();
        let copy = to.join(original.strip_prefix(from).unwrap_or(original));
        if !entry.file_type().is_file() || copy == to.join("SKILL.md") {
            continue;
        }

        let mode = Some(fs_err::metadata(original)?.permissions());
        let bytes = fs_err::read(original)?;
        if fs::read_bytes(&copy)?.is_some_and(|other| other != bytes) {
            bail!(
                Code::AlreadyExists,
                "`{}` is already taken", project.show(&copy);
                "move that file"
            );
        }
        edits.released.insert(original.to_owned());
        edits.new_files.insert(copy, NewFile { bytes, mode });
    }
    Ok(())
}

/// Returns whether a file or directory of this name is the package's, and no part of a skill.
fn describes_package(name: &OsStr) -> bool {
    name == install_record::FILE || name == manifest::FILE || name == ".claude-plugin"
}

/// Sends the package's calls of `qualified` to a copy that had to take another name.
fn bind_to_copy(edits: &mut Edits, qualified: &str, copy: String) -> Result<()> {
    let mut overrides = edits.editor.manifest()?.overrides.into_map();
    let mut rule = overrides.remove(qualified).unwrap_or_default();
    rule.set(Arm {
        when: When::default(),
        target: copy,
        also: false,
    });
    edits.editor.set_override(qualified, &rule);
    Ok(())
}
