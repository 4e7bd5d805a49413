//! Reading back the plugins that were installed for Claude Code.

use std::path::Path;

use super::Project;
use crate::base::diagnostic::Result;
use crate::base::name::PackageName;
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::install_record::{self, InstallRecord};
use crate::host::Area;
use crate::sys::{fs, parallel};

/// The extensions of the files that can define a name.
const DEFINITION_EXTENSIONS: [&str; 3] = ["md", "json", "toml"];

/// A plugin that skillpm installed, as far as it is needed to resolve names.
pub(crate) struct InstalledPlugin {
    pub(crate) name: PackageName,
    /// The recorded files that can define a name. Nothing else in its directory is opened.
    pub(crate) tree: Tree,
}

/// Reads each plugin that has an install record.
pub(crate) fn plugins(project: &Project) -> Result<Vec<InstalledPlugin>> {
    let dirs = fs::children(&project.area(Area::Plugins));
    let mut plugins = Vec::new();
    for plugin in parallel::map(&dirs, |dir| read_plugin(project, dir)) {
        plugins.extend(plugin?);
    }
    Ok(plugins)
}

/// Reads the plugin in `dir`. `None` if skillpm did not install one there.
fn read_plugin(project: &Project, dir: &Path) -> Result<Option<InstalledPlugin>> {
    let Ok(name) = PackageName::new(&fs::file_name(dir)) else {
        return Ok(None);
    };
    let record_path = dir.join(install_record::FILE);
    let Some(bytes) = fs::read_bytes(&record_path)? else {
        return Ok(None);
    };
    let record = InstallRecord::parse(&bytes, &project.show(&record_path))?;

    let mut tree = Tree::default();
    for path in record.files.into_keys() {
        if may_define_a_name(&path)
            && let Some(bytes) = fs::read_bytes(&path.under(dir))?
        {
            tree.insert(path, File::plain(bytes));
        }
    }
    Ok(Some(InstalledPlugin { name, tree }))
}

fn may_define_a_name(path: &RelPath) -> bool {
    let extension = path.as_str().rsplit('.').next().unwrap_or_default();
    DEFINITION_EXTENSIONS.contains(&extension.to_lowercase().as_str())
}
