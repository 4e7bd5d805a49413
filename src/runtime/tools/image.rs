//! `Read` of an image.

use std::path::Path;

use super::files::read_regular_file;
use super::output::ToolOutput;
use crate::base::diagnostic::Result;
use crate::model::Image;
use crate::runtime::workspace::Workspace;

const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

/// Returns whether the file at `path` is an image, by its name.
pub(crate) fn is_image_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Returns the image at `path`, for the model to see.
pub(crate) fn read_image(path: &Path, workspace: &Workspace) -> Result<ToolOutput> {
    let shown = workspace.show(path);
    let image = Image::new(&read_regular_file(path)?)
        .map_err(|error| error.context(format!("cannot show `{shown}`")))?;

    let caption = workspace
        .redactor()
        .redact_text(format!("[image: {shown}]"));
    Ok(ToolOutput::success(&caption).with_images(vec![image]))
}
