//! Making git keep an installed directory as it is, once that lies inside a project.

use ignore::gitignore::GitignoreBuilder;

use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::package::Package;

const ATTRIBUTES: &str = "\
# Written by skillpm, so that a clone has these very bytes.
* -text -filter -ident -working-tree-encoding
";

/// Removes the git files that would drop or convert parts of `tree`, and shields it from the
/// project's own attributes. `package` is the one that its files come from, if any.
pub(super) fn protect_from_git(package: Option<&Package>, tree: &mut Tree) {
    let mut unwanted = Vec::new();
    for (path, file) in tree.iter() {
        let is_unwanted = match path.file_name() {
            ".gitattributes" => true,
            ".gitignore" => path.parent().is_root() || hides_a_file(&path.parent(), file, tree),
            _ => false,
        };
        if is_unwanted {
            unwanted.push(path.clone());
        }
    }
    for path in &unwanted {
        tree.remove(path);
    }

    // git converts a live directory in each checkout, so its copy must be converted alike.
    if !package.is_some_and(Package::is_live) {
        tree.insert(RelPath::trusted(".gitattributes"), File::plain(ATTRIBUTES));
    }
}

/// Whether the `.gitignore` in `directory` matches any file of `tree`.
fn hides_a_file(directory: &RelPath, gitignore: &File, tree: &Tree) -> bool {
    let text = String::from_utf8_lossy(&gitignore.bytes);
    let mut builder = GitignoreBuilder::new("");
    for line in text.trim_start_matches('\u{feff}').lines() {
        // git also skips a line that is not a valid pattern.
        drop(builder.add_line(None, line));
    }
    let Ok(rules) = builder.build() else {
        return true;
    };

    for (path, _) in tree.within(directory) {
        if let Some(inside) = path.below(directory)
            && rules
                .matched_path_or_any_parents(inside.as_str(), false)
                .is_ignore()
        {
            return true;
        }
    }
    false
}
