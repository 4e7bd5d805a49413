//! Files among the cases that are not read, since their names are slightly wrong.

use std::collections::BTreeSet;

use super::files::is_case_file;
use super::folder::{self, CASE, PROMPT};
use super::list;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::path::RelPath;
use crate::base::spelling::suggestion;
use crate::base::tree::Tree;

/// Returns a warning for each such file or folder. `dirs` are the folders of the cases.
pub(super) fn find(tree: &Tree, dirs: &BTreeSet<RelPath>) -> Vec<Diagnostic> {
    let root = folder::root(tree);
    let mut warnings = Vec::new();
    for path in tree.paths() {
        let dir = path.parent();
        if dirs.contains(&dir.parent()) && !dirs.contains(&dir) {
            warnings.extend(near_miss(tree, &dir, &["graders"]));
        }

        let is_data = !dirs.contains(&dir) && dirs.iter().any(|case| dir.below(case).is_some());
        if path.below(&root).is_some() && !is_data {
            warnings.extend(near_miss(tree, path, &[CASE, PROMPT]));
        }
        if is_case_file(path) && !is_case_file(&dir) && !list::is_list(tree, path) {
            warnings.extend(near_miss(tree, path, &["evals.json"]));
        }
    }
    Diagnostic::distinct(warnings)
}

/// Returns a warning if `path` has nearly one of `names`, and nothing beside it has that name.
fn near_miss(tree: &Tree, path: &RelPath, names: &[&str]) -> Option<Diagnostic> {
    let name = suggestion(path.file_name(), names)?;
    let meant = format!("{}/{name}", path.parent());
    if name.eq_ignore_ascii_case(path.file_name()) || tree.find(&meant).is_some() {
        return None;
    }
    let warning = Diagnostic::warning(Code::InvalidFile, format!("`{path}` is not read"));
    Some(warning.hint(format!("did you mean `{name}`?")))
}
