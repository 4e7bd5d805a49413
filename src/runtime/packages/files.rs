//! Unpacking a package for its scripts, when one is first needed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::variables::PluginVariables;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::name::PackageName;
use crate::formats::package::capability::{Capability, CapabilityKind};
use crate::formats::package::{Package, lean};
use crate::link::Linked;
use crate::project::trust::Withheld;
use crate::store::{Lease, Store};
use crate::sys::fs;
use crate::sys::settings::Settings;

/// Returns the directories below which packages' files and data are, for tools to read.
pub(crate) fn directories(settings: &Settings) -> [PathBuf; 2] {
    [Store::new(settings).unpacked_root(), data_root(settings)]
}

/// A hook may run what is there, outside the sandbox, so tools must not be able to write it.
fn data_root(settings: &Settings) -> PathBuf {
    settings.state_dir.join("plugin-data")
}

/// The packages that one session has unpacked. No update or prune touches them while it lasts.
pub(crate) struct PackageFiles {
    settings: Settings,
    session_id: String,
    workspace_root: PathBuf,
    /// Where the data is of the packages that start no program outside the sandbox.
    writable_data: PathBuf,
    /// Each package has a cell of its own, so that waiting for one holds up no other.
    leases: Mutex<BTreeMap<PackageName, Arc<OnceCell<Lease>>>>,
}

impl PackageFiles {
    /// Returns the files of the session `session_id`, whose tools work in `workspace_root`.
    pub(crate) fn new(
        settings: &Settings,
        session_id: &str,
        workspace_root: PathBuf,
        writable_data: PathBuf,
    ) -> Self {
        Self {
            settings: settings.clone(),
            session_id: session_id.to_owned(),
            workspace_root,
            writable_data,
            leases: Mutex::default(),
        }
    }

    /// Returns a directory with the files that `package` had when the run was linked.
    pub(crate) async fn root_of(&self, package: &Arc<Package>) -> Result<PathBuf> {
        let cell = self.cell_of(package);
        let lease = cell.get_or_try_init(|| self.unpack(package)).await?;
        Ok(lease.folder.clone())
    }

    /// Returns the `bin/` of each package in `linked` that has programs there, all approved.
    pub(crate) async fn program_dirs(
        &self,
        linked: &Linked,
        withheld: &Withheld,
    ) -> Result<Vec<PathBuf>> {
        let mut directories = Vec::new();
        for package in linked.members().map(|member| &member.package) {
            let mut programs = package.capabilities();
            programs.retain(|capability| capability.kind == CapabilityKind::OnPath);
            let is_withheld = programs
                .iter()
                .any(|program| withheld.has(Some(&package.name), program));
            if !programs.is_empty() && !is_withheld {
                directories.push(self.root_of(package).await?.join("bin"));
            }
        }
        Ok(directories)
    }

    /// Returns the variables for the text, hooks and servers of `package`, or of the project.
    pub(crate) async fn variables(
        &self,
        package: Option<&Arc<Package>>,
    ) -> Result<PluginVariables> {
        let mut variables = PluginVariables::default();
        variables.set("CLAUDE_PROJECT_DIR", self.workspace_root.display());
        variables.set("CLAUDE_SESSION_ID", &self.session_id);

        if let Some(package) = package {
            let data = self.data_of(package);
            fs_err::create_dir_all(&data)?;
            variables.set("CLAUDE_PLUGIN_ROOT", self.root_of(package).await?.display());
            variables.set("CLAUDE_PLUGIN_DATA", data.display());
        }
        Ok(variables)
    }

    /// The two kinds of data are kept apart, so that a hook that an update adds finds nothing that
    /// a tool has written. A package that has protected data already keeps it.
    fn data_of(&self, package: &Package) -> PathBuf {
        let protected = data_root(&self.settings).join(package.name.as_str());
        let has_programs = package
            .capabilities()
            .iter()
            .any(Capability::runs_by_itself);
        if has_programs || !fs::children(&protected).is_empty() {
            return protected;
        }
        self.writable_data.join(package.name.as_str())
    }

    fn cell_of(&self, package: &Package) -> Arc<OnceCell<Lease>> {
        let mut leases = self.leases.lock().expect("no holder panics");
        leases.entry(package.name.clone()).or_default().clone()
    }

    /// This may wait for another process's lock on the cache, so it is done on another thread.
    async fn unpack(&self, package: &Arc<Package>) -> Result<Lease> {
        let settings = self.settings.clone();
        let package = package.clone();
        tokio::task::spawn_blocking(move || Store::new(&settings).lease(lean::files(&package)))
            .await
            .map_err(|error| Error::caused(Code::Cache, "cannot unpack a package", &error))?
    }
}
