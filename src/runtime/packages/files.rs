//! Unpacking a package for its scripts, when one is first needed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::variables::PluginVariables;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::name::PackageName;
use crate::formats::package::Package;
use crate::store::{Lease, Store};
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
    /// Each package has a cell of its own, so that waiting for one holds up no other.
    leases: Mutex<BTreeMap<PackageName, Arc<OnceCell<Lease>>>>,
}

impl PackageFiles {
    /// Returns the files of the session `session_id`, whose tools work in `workspace_root`.
    pub(crate) fn new(settings: &Settings, session_id: &str, workspace_root: PathBuf) -> Self {
        Self {
            settings: settings.clone(),
            session_id: session_id.to_owned(),
            workspace_root,
            leases: Mutex::default(),
        }
    }

    /// Returns a directory with the files that `package` had when the run was linked.
    pub(crate) async fn root_of(&self, package: &Arc<Package>) -> Result<PathBuf> {
        let cell = self.cell_of(package);
        let lease = cell.get_or_try_init(|| self.unpack(package)).await?;
        Ok(lease.folder.clone())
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
            let data = data_root(&self.settings).join(package.name.as_str());
            fs_err::create_dir_all(&data)?;
            variables.set("CLAUDE_PLUGIN_ROOT", self.root_of(package).await?.display());
            variables.set("CLAUDE_PLUGIN_DATA", data.display());
        }
        Ok(variables)
    }

    fn cell_of(&self, package: &Package) -> Arc<OnceCell<Lease>> {
        let mut leases = self.leases.lock().expect("no holder panics");
        leases.entry(package.name.clone()).or_default().clone()
    }

    /// This may wait for another process's lock on the cache, so it is done on another thread.
    async fn unpack(&self, package: &Arc<Package>) -> Result<Lease> {
        let settings = self.settings.clone();
        let package = package.clone();
        tokio::task::spawn_blocking(move || Store::new(&settings).lease(&package.tree))
            .await
            .map_err(|error| Error::caused(Code::Cache, "cannot unpack a package", &error))?
    }
}
