//! The `additionalDirectories` of Claude Code's settings.

use crate::base::name::Scope;
use crate::base::path::escapes;
use crate::formats::package::capability::Capability;
use crate::project::client::ClientSettings;
use crate::project::trust::Withheld;

/// Returns the directories, as they are written, that tools may use like the project's own. A
/// repository's count only once they are approved.
pub(crate) fn additional_directories(client: &ClientSettings, withheld: &Withheld) -> Vec<String> {
    let mut directories = Vec::new();
    for (scope, file) in &client.files {
        for directory in &file.permissions.additional_directories {
            // One inside the repository adds nothing, unless a commit has made it a link.
            let is_inside = !escapes(directory) && !directory.starts_with('~');
            let is_withheld = *scope == Scope::Project
                && withheld.has(None, &Capability::of_directory(directory));
            if !is_inside && !is_withheld {
                directories.push(directory.clone());
            }
        }
    }
    directories
}
