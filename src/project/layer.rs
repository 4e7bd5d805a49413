//! Reading what a scope itself brings to a link: its manifest, own definitions and patch files.
//!
//! The layer's packages are left for the caller to add, since they come from the sources. So are the
//! edits of their files.

use std::collections::BTreeMap;

use super::{Project, own_definitions};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::base::text;
use crate::formats::definition::{Namespace, document};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::edit::Editor;
use crate::formats::manifest::source::ManifestSource;
use crate::link::Layer;
use crate::sys::fs::{self, canonicalize_lenient};

/// Reads the scope under the manifest on disk, with its own definitions of `namespaces` alone.
pub(crate) fn read(project: &Project, namespaces: &[Namespace]) -> Result<Layer> {
    if project.overlaps_user_scope() {
        return Ok(Layer::default());
    }
    read_under(project, project.manifest_text()?, namespaces)
}

/// Reads the scope under the manifest as `editor` has it.
pub(crate) fn read_edited(project: &Project, editor: &Editor) -> Result<Layer> {
    read_under(project, editor.text(), &Namespace::BOTH)
}

fn read_under(project: &Project, manifest_text: String, namespaces: &[Namespace]) -> Result<Layer> {
    let source = ManifestSource {
        path: project.show(&project.manifest_path()),
        text: manifest_text,
    };
    let manifest = Manifest::parse(&source.text, &source.path)?;

    let claude_dir = project.claude_dir();
    let own = own_definitions::read(&claude_dir, project.scope, namespaces, &|path| {
        project.show(path)
    });
    Ok(Layer {
        source,
        claude_dir: project.show(&claude_dir),
        own,
        packages: Vec::new(),
        patch_texts: read_patch_files(project, &manifest)?,
        replaced_files: Vec::new(),
        saved_edits: BTreeMap::new(),
        unwritten: BTreeMap::new(),
        baseline_problems: Vec::new(),
        manifest,
    })
}

/// Returns the text of each file that a patch prepends or appends.
fn read_patch_files(project: &Project, manifest: &Manifest) -> Result<BTreeMap<RelPath, String>> {
    let mut texts = BTreeMap::new();
    for (name, patch) in &manifest.patches {
        for path in patch.files() {
            texts.insert(path.clone(), read_patch_file(project, name, path)?);
        }
    }
    Ok(texts)
}

fn read_patch_file(project: &Project, name: &str, path: &RelPath) -> Result<String> {
    let file = canonicalize_lenient(&project.files.file(&path.under(&project.root))?);
    // A repository must not get a file from elsewhere on this machine into a prompt.
    if project.scope == Scope::Project && !file.starts_with(&project.root) {
        bail!(
            Code::UnsafeLink,
            "the patch of `{name}` names `{path}`, which is a link out of the project";
            "replace the link with a copy"
        );
    }
    if fs_err::metadata(&file).is_ok_and(|metadata| metadata.len() > document::MAX_BYTES as u64) {
        bail!(
            Code::OverLimit,
            "`{path}` is over the limit of 2 MiB for one definition"
        );
    }

    let Some(found) = fs::read_text(&file)? else {
        bail!(
            Code::BrokenOverride,
            "the patch of `{name}` names `{path}`, which does not exist";
            "create it, or run `skillpm patch {name} --remove`"
        );
    };
    Ok(text::lf(&found).into_owned())
}
