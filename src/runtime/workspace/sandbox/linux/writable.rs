//! Which of the folders in the user's `sandbox-writable` a command may really write.

use std::path::{Path, PathBuf};

use super::layout::SandboxLayout;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::runtime::workspace::sandbox::context::SandboxContext;

/// Returns the folders to mount, which it makes if they are absent. The user is warned of each that
/// is left out.
pub(super) fn folders(context: &SandboxContext, layout: &SandboxLayout) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in &context.writable {
        match prepare(folder, context, layout) {
            Ok(()) => folders.push(folder.clone()),
            Err(reason) => {
                let name = context.directory.show(folder);
                let message = format!("`sandbox-writable` leaves out `{name}`: {reason}");
                let warning = Diagnostic::warning(Code::Sandbox, message)
                    .hint("in `config.toml`, name only the folder that the tool needs");
                context.events.notify_once([warning]);
            }
        }
    }
    folders
}

/// Outside the workspace nothing keeps a protected path's parents from being renamed, so a folder
/// must be clear of them all.
fn prepare(folder: &Path, context: &SandboxContext, layout: &SandboxLayout) -> Result<(), String> {
    for path in &layout.protection.named {
        if path.starts_with(folder) || folder.starts_with(path) {
            return Err(format!("`{}` is protected", context.directory.show(path)));
        }
    }
    fs_err::create_dir_all(folder).map_err(|error| error.to_string())
}
