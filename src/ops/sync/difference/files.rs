//! The files that differ between two versions of a package.

use similar::TextDiff;

use crate::base::path::RelPath;
use crate::base::tree::Tree;
use crate::formats::package::Package;

/// Returns a unified diff of every file that differs.
pub(super) fn unified_diff(before: &Package, after: &Package) -> String {
    let mut diff = String::new();
    for path in before.tree.differing(&after.tree) {
        let from = format!("a/{}/{path}", after.name);
        let to = format!("b/{}/{path}", after.name);
        if let Some(old) = text_of(&before.tree, path)
            && let Some(new) = text_of(&after.tree, path)
        {
            let lines = TextDiff::from_lines(old, new);
            diff += &lines.unified_diff().header(&from, &to).to_string();
        } else {
            diff += &format!("Binary files {from} and {to} differ\n");
        }
    }
    diff
}

/// Returns the text at `path`, or `None` if the file is not text. An absent file is empty.
fn text_of<'a>(tree: &'a Tree, path: &RelPath) -> Option<&'a str> {
    match tree.get(path.as_str()) {
        Some(file) => std::str::from_utf8(&file.bytes).ok(),
        None => Some(""),
    }
}
