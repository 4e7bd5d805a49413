//! `init`: giving a project its first manifest.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;

use serde::Serialize;

use super::import;
use crate::apply;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::text::fill;
use crate::formats::manifest::Host;
use crate::formats::manifest::folders::FolderPattern;
use crate::project::Project;
use crate::sys::atomic;
use crate::sys::lock::Access;

const TEMPLATE: &str = include_str!("manifest.toml");

/// What a new manifest says in `[project]`.
#[derive(Serialize)]
pub(crate) struct InitChoices {
    pub(crate) hosts: BTreeSet<Host>,
    pub(crate) vendor: bool,
    pub(crate) folders: Vec<FolderPattern>,
}

impl Default for InitChoices {
    fn default() -> Self {
        Self {
            hosts: [Host::Claude].into(),
            vendor: true,
            folders: Vec::new(),
        }
    }
}

/// The result of `init`, and its JSON.
#[derive(Serialize)]
pub(crate) struct InitReport {
    pub(crate) manifest: PathBuf,
    #[serde(flatten)]
    choices: InitChoices,
    /// The project's files in which `import` would find something.
    pub(crate) importable: Vec<String>,
}

/// Fails if the project has a manifest, or may not have one.
pub(crate) fn require_new(project: &Project) -> Result<()> {
    if project.overlaps_user_scope() {
        bail!(
            Code::InvalidPath,
            "this folder's `.claude` is your user scope, so it cannot be a project";
            "go to a project's folder"
        );
    }

    let path = project.manifest_path();
    if path.exists() {
        bail!(
            Code::AlreadyExists,
            "`{}` is there already", project.settings.show(&path, Some(&project.opened_in));
            "edit it, and run `skillpm install`"
        );
    }
    apply::require_inside(project, &path)
}

/// Writes the manifest, and nothing else.
pub(crate) fn init(project: &Project, choices: InitChoices) -> Result<InitReport> {
    let _guard = project.lock(Access::Exclusive)?;
    require_new(project)?;

    let text = fill(
        TEMPLATE,
        &[
            ("known_hosts", &Host::names().join(", ")),
            ("hosts", &toml_array(&choices.hosts)),
            ("vendor", &choices.vendor.to_string()),
            ("folders", &toml_array(&choices.folders)),
        ],
    );
    let manifest = project.manifest_path();
    atomic::replace(&manifest, format!("{text}\n").as_bytes())?;

    Ok(InitReport {
        manifest,
        choices,
        importable: import::importable_files(project),
    })
}

fn toml_array(items: impl IntoIterator<Item = impl Display>) -> String {
    let strings = items.into_iter().map(|item| item.to_string());
    toml_edit::Array::from_iter(strings).to_string()
}
