//! The cases of `skillpm eval`. Start at [`read_suite`], which finds them in a tree of files.
//!
//! `folder` reads the format of `claude plugin eval`, with `written_grader` for its graders, and
//! `list` reads a skill's JSON files. Both give the one `case`. `keys` and `misnamed` find what is misspelt.

mod case;
mod files;
mod folder;
mod grader;
mod keys;
mod list;
mod misnamed;
mod pattern;
#[cfg(test)]
mod tests;
mod written_grader;

use std::collections::BTreeSet;

pub(crate) use self::case::{Case, Setup, Suite, Task};
pub(crate) use self::files::EVALS;
pub(crate) use self::grader::{CallPattern, Check, Grader, Occurs, Subject};
use crate::base::tree::Tree;
use crate::formats::yaml;

/// Reads all the cases in `tree`, which starts at the root of a package or a project.
pub(crate) fn read_suite(tree: &Tree) -> Suite {
    let mut suite = Suite::default();
    let dirs = folder::find(tree);
    for dir in &dirs {
        suite.add(dir.file_name(), dir, folder::read(tree, dir));
    }
    suite.warnings = misnamed::find(tree, &dirs);
    for path in tree.paths() {
        if list::is_list(tree, path) {
            list::read_into(&mut suite, tree, path);
        }
    }

    let mut taken = BTreeSet::new();
    for case in &mut suite.cases {
        let written = case.name.clone();
        let mut number = 1;
        while !taken.insert(case.name.clone()) {
            number += 1;
            case.name = format!("{written}-{number}");
        }
    }
    suite
}

/// Returns the `case.yaml` of a new case.
pub(crate) fn template(name: &str) -> String {
    yaml::line("name", &name.into()) + include_str!("template.yaml")
}
