//! The edits by which a command gives the scope a definition of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::edits::{Edits, NewFile, ReportedEdit};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::slug;
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::install_record;
use crate::formats::manifest::Host;
use crate::host::Area;
use crate::link::{Linked, by_name};
use crate::project::Project;
use crate::sys::fs::{self, canonicalize_lenient};

/// A definition that is to become a file of the user's.
pub(crate) struct NewDefinition {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) document: Document,
}

/// Returns where the scope's own definition of `name` belongs.
pub(crate) fn own_path(project: &Project, kind: Kind, name: &str) -> PathBuf {
    let parts: Vec<_> = name.split(':').map(file_name_of).collect();
    match kind {
        Kind::Agent => {
            let directory = project.area(Area::Agents(Host::Claude));
            directory.join(format!("{}.md", parts.join("-")))
        }
        Kind::Skill => {
            let directory = project.area(Area::Plugins).join(parts.join("-"));
            directory.join("SKILL.md")
        }
        Kind::Command => {
            let directory = project.claude_dir().join("commands");
            directory.join(format!("{}.md", parts.join("/")))
        }
    }
}

/// Returns one part of a name as it can stand in a path. A plain one keeps its letter case.
fn file_name_of(part: &str) -> String {
    let slug = slug(part);
    if slug == part.to_lowercase() {
        part.to_owned()
    } else {
        slug
    }
}

/// Adds `new` to the scope's own definitions. It fails rather than replace a file of the user's.
pub(crate) fn create_definition(
    project: &Project,
    edits: &mut Edits,
    new: NewDefinition,
) -> Result<()> {
    let shown = project.show(&new.path);
    let bytes = new.document.text().as_bytes().to_vec();
    if !is_free(&new.path, &bytes, edits)? {
        bail!(
            Code::AlreadyExists,
            "`{shown}` is already taken";
            "choose another name, or move that file"
        );
    }

    let file = NewFile { bytes, mode: None };
    edits.new_files.insert(new.path.clone(), file);
    edits.new_definitions.push(Arc::new(Definition {
        kind: new.kind,
        name: new.name,
        scope: project.scope,
        home: Home::File(new.path),
        shown,
        document: new.document,
    }));
    Ok(())
}

/// Returns whether writing `bytes` to `path` would lose nothing, and be outside every package.
fn is_free(path: &Path, bytes: &[u8], edits: &Edits) -> Result<bool> {
    let is_in_package = path.with_file_name(install_record::FILE).exists();
    let loses_nothing = match fs::read_bytes(path)? {
        Some(old) => old == bytes || edits.released.contains(&canonicalize_lenient(path)),
        None => !path.is_symlink(),
    };
    Ok(loses_nothing && !is_in_package)
}

/// Declares the flow of `original` for the skill `copy`, so that code still enforces its steps.
pub(crate) fn copy_flow(
    project: &Project,
    edits: &mut Edits,
    linked: &Linked,
    original: &Definition,
    copy: &str,
) {
    let declared = &linked.layer(project.scope).manifest.flows;
    if let Some(flow) = linked.flow_of(original)
        && by_name(declared, copy).is_none()
    {
        edits.editor.set_flow(copy, flow);
        edits.reported.push(ReportedEdit::DeclareFlow {
            name: copy.to_owned(),
            original: original.qualified(),
        });
    }
}
