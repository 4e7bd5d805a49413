//! Installed files that hold the text of an override, so that an edit belongs elsewhere.

use std::path::Path;

use crate::apply::EditAdvisor;
use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::base::text::shell_word;
use crate::host::{self, FileOrigin, HostOutput};
use crate::link::{Linked, report};
use crate::project::Project;

/// What a scope installs, and the link that it comes from.
pub(super) struct InstalledCopies<'a> {
    pub(super) project: &'a Project,
    pub(super) linked: &'a Linked,
    pub(super) output: &'a HostOutput,
}

impl InstalledCopies<'_> {
    fn origin(&self, path: &Path) -> Option<FileOrigin> {
        for (area, name) in self.output.folders.keys().chain(self.output.files.keys()) {
            if let Ok(inside) = RelPath::between(&self.project.area(*area).join(name), path) {
                return host::origin_of(self.linked, self.project.scope, *area, name, &inside);
            }
        }
        None
    }
}

impl EditAdvisor for InstalledCopies<'_> {
    fn where_to_edit(&self, path: &Path) -> Option<String> {
        let source = match self.origin(path)? {
            FileOrigin::Unpackaged(definition) if definition.scope == Scope::Builtin => {
                return None;
            }
            FileOrigin::Unpackaged(definition) => definition.shown.clone(),
            FileOrigin::Packaged(file) => {
                let member = self.linked.member(file.package.as_str())?;
                let replaced = report::replacement_of(self.linked, &member.package, &file.path)?;
                if let Some(baseline) = &replaced.baseline {
                    return Some(format!(
                        "its text is from the baseline `{baseline}`; put yours in a file, and run \
                         `skillpm override{} {} <FILE>`",
                        self.project.flag(),
                        shell_word(&replaced.qualified())
                    ));
                }
                replaced.read_from.clone()
            }
        };
        Some(format!(
            "make the edit in `{source}`, which it is a copy of"
        ))
    }
}
