//! Reading back the plugins that were installed for Claude Code.

use rayon::prelude::*;

use super::Project;
use crate::base::diagnostic::Result;
use crate::base::name::PackageName;
use crate::base::tree::{File, Tree};
use crate::formats::install_record::{self, Record};
use crate::host::Area;
use crate::sys::fs;

impl Project {
    /// Of each, the recorded files that can define a name. Whatever else is in its folder is not opened.
    pub(crate) fn installed_plugins(&self) -> Result<Vec<(PackageName, Tree)>> {
        let entries = std::fs::read_dir(self.area(Area::Plugins))
            .into_iter()
            .flatten()
            .flatten();
        let named: Vec<_> = entries
            .filter_map(|entry| {
                Some((
                    PackageName::new(entry.file_name().to_str()?).ok()?,
                    entry.path(),
                ))
            })
            .collect();
        let read = named.into_par_iter().map(|(name, folder)| {
            let path = folder.join(install_record::FILE);
            let Some(record) = fs::read_bytes(&path)? else {
                return Ok(None);
            };
            let mut tree = Tree::default();
            for file in Record::parse(&record, &self.show(&path))?.files.into_keys() {
                let extension = file
                    .as_str()
                    .rsplit('.')
                    .next()
                    .unwrap_or_default()
                    .to_lowercase();
                if ["md", "json", "toml"].contains(&extension.as_str())
                    && let Some(bytes) = fs::read_bytes(&file.under(&folder))?
                {
                    tree.insert(file, File::plain(bytes));
                }
            }
            Ok(Some((name, tree)))
        });
        read.filter_map(Result::transpose).collect()
    }
}
