//! Finding the cases of a project or a package, and writing a new one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::base::text::wildcard;
use crate::base::tree::Tree;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::eval::{self, EVALS, Suite, read_suite};
use crate::formats::package::{Package, custom};
use crate::link::Linked;
use crate::ops::load;
use crate::project::Project;
use crate::source::folder;
use crate::sys::atomic;

/// Returns the package `name`.
pub(super) fn find_package(linked: &Linked, name: &str) -> Result<Arc<Package>> {
    let Some(member) = linked.member(name) else {
        let error = Diagnostic::error(Code::NotInstalled, format!("`{name}` is not installed"));
        let known = linked.members().map(|member| member.name());
        let hint = "see the packages with `skillpm list`";
        return Err(error.suggest(name, known, hint).into());
    };
    Ok(member.package.clone())
}

/// Reads the cases of `package` as it was fetched, with the files that an install leaves out.
pub(super) fn of_package(package: &Package) -> Suite {
    read_suite(custom::shipped_files(package))
}

/// Reads the cases in the project's `evals/`, and those of its own skills.
pub(super) fn of_project(
    project: &Project,
    linked: &Linked,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Suite> {
    let authored = load::authored_root(project);
    let root = authored.unwrap_or(&project.root);
    let mut directories = vec![authored.map_or_else(|| root.join(EVALS), Path::to_owned)];
    for skill in linked.own_definitions(Scope::Project) {
        directories.extend(directory_of(skill).filter(|dir| dir.join(EVALS).is_dir()));
    }
    directories.retain(|directory| directory.starts_with(root) && directory.is_dir());

    let mut tree = Tree::default();
    for directory in directories {
        let found = folder::read(&directory)?;
        warn(&found.warnings);
        let prefix = RelPath::between(root, &directory)?;
        for (path, file) in found.tree.iter() {
            tree.insert(prefix.join(path), file.clone());
        }
    }
    Ok(read_suite(&tree))
}

/// Returns the directory of `definition`, if it is a skill in no package.
pub(super) fn directory_of(definition: &Definition) -> Option<PathBuf> {
    match &definition.home {
        Home::File(path) if definition.kind == Kind::Skill => path.parent().map(Path::to_owned),
        Home::File(_) | Home::Package { .. } | Home::Builtin => None,
    }
}

/// Keeps the cases of `suite` that one of `patterns` names, or all if there is none. Fails for a
/// pattern that names nothing.
pub(super) fn select(suite: &mut Suite, patterns: &[String]) -> Result<()> {
    let mut names: Vec<_> = suite.cases.iter().map(|case| &case.name).collect();
    names.extend(suite.unreadable.iter().map(|case| &case.name));
    for pattern in patterns {
        if !names.iter().any(|name| wildcard(pattern, name)) {
            let error = Diagnostic::error(Code::NotFound, format!("no case matches `{pattern}`"));
            let hint = "see the cases with `--dry-run` and no `--case`";
            return Err(error.suggest(pattern, names, hint).into());
        }
    }

    suite.cases.retain(|case| is_selected(&case.name, patterns));
    suite
        .unreadable
        .retain(|case| is_selected(&case.name, patterns));
    Ok(())
}

fn is_selected(name: &str, patterns: &[String]) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| wildcard(pattern, name))
}

/// Returns the files and directories of `tree` that hold cases, or may hold their answers.
pub(super) fn places_in(tree: &Tree) -> BTreeSet<RelPath> {
    let suite = read_suite(tree);
    let mut places: BTreeSet<_> = suite.cases.into_iter().map(|case| case.path).collect();
    places.extend(suite.unreadable.into_iter().map(|case| case.path));

    for path in tree.paths() {
        let mut directory = path.parent();
        while !directory.is_root() {
            if directory.file_name().eq_ignore_ascii_case(EVALS)
                && tree.get(&format!("{directory}/SKILL.md")).is_none()
            {
                places.insert(directory.clone());
            }
            directory = directory.parent();
        }
    }
    places
}

/// Returns `tree` without what is at its [`places_in`].
pub(super) fn without_cases(tree: &Tree) -> Tree {
    let mut rest = tree.clone();
    for place in places_in(tree) {
        rest.remove(&place);
        for (path, _) in tree.within(&place) {
            rest.remove(path);
        }
    }
    rest
}

/// Writes the case `name` from a template, and returns its file.
pub(crate) fn create_case(project: &Project, name: &str) -> Result<PathBuf> {
    if PackageName::new(name).is_err() {
        bail!(
            Code::InvalidName,
            "`{name}` cannot be the name of a new case";
            "use lower-case letters, digits and `-`"
        );
    }
    let root = load::authored_root(project).unwrap_or(&project.root);
    let directory = root.join(EVALS).join(name);
    if directory.symlink_metadata().is_ok() {
        bail!(
            Code::AlreadyExists,
            "`{}` exists already", project.show(&directory);
            "choose another name"
        );
    }

    fs_err::create_dir_all(&directory)?;
    let path = directory.join("case.yaml");
    atomic::replace(&path, eval::template(name).as_bytes())?;
    Ok(path)
}
