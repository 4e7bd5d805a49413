//! The files of a link's packages: which one a key means, and which overrides of them do nothing.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{Scope, is_same_name};
use crate::base::path::RelPath;
use crate::base::spelling::suggestion;
use crate::base::text::shell_word;
use crate::formats::definition::Definition;
use crate::formats::manifest::file_key::FileKey;
use crate::formats::package::{Package, renamed, supporting};
use crate::link::linked::Linked;
use crate::link::replaced_file::ReplacedFile;

/// How many files an error lists.
const MAX_CANDIDATES: usize = 12;

/// Returns the package and the path of the one file that the user means by `key`.
pub(crate) fn lookup_file<'a>(
    linked: &'a Linked,
    key: &FileKey,
) -> Result<(&'a Arc<Package>, &'a RelPath)> {
    let Some(member) = linked.member(&key.package) else {
        let message = format!("`{}` is not installed", key.package);
        let known = linked.members().map(|member| member.name());
        let hint = "see the packages with `skillpm list`";
        let error = Diagnostic::error(Code::NotInstalled, message);
        return Err(error.suggest(&key.package, known, hint).into());
    };
    Ok((&member.package, file_in(&member.package, key)?))
}

/// Returns the override that is in effect for the file at `path` in `package`, if one is.
pub(crate) fn replacement_of<'a>(
    linked: &'a Linked,
    package: &Package,
    path: &RelPath,
) -> Option<&'a ReplacedFile> {
    let mut replaced = linked.layer(package.scope).replaced_files.iter();
    replaced.find(|file| file.package == package.name && file.path == *path)
}

/// Returns the overrides that are in effect for the files that `definition` uses.
pub(crate) fn replaced_files_of(linked: &Linked, definition: &Definition) -> Vec<ReplacedFile> {
    let mut used = Vec::new();
    for file in &linked.layer(definition.scope).replaced_files {
        if definition.package() == Some(&file.package)
            && supporting::is_used_by(definition, &file.path)
        {
            used.push(file.clone());
        }
    }
    used
}

/// Returns a problem for each override of a file in `scope` that does nothing in its package.
pub(crate) fn lapsed_files(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let layer = linked.layer(scope);
    let mut problems = Vec::new();
    for key in layer.manifest.file_overrides.keys() {
        let mut packages = layer.packages.iter();
        let Some(package) = packages.find(|found| is_same_name(found.name.as_str(), &key.package))
        else {
            continue;
        };

        let problem = match file_in(package, key) {
            Ok(path) => unused_file(linked, package, path),
            Err(error) => Some(error.first().clone()),
        };
        if let Some(mut problem) = problem {
            problem.message = format!("the override of `{key}` does nothing: {}", problem.message);
            problem.code = Code::UnusedRule;
            problem.hints = vec![removal_hint(scope, key)];
            problems.push(
                problem
                    .tolerated()
                    .at(layer.source.key("overrides", &key.to_string())),
            );
        }
    }
    problems
}

/// Returns a warning for each override of a file whose package `scope` does not have.
pub(super) fn files_without_package(linked: &Linked, scope: Scope) -> Vec<Diagnostic> {
    let layer = linked.layer(scope);
    let mut warnings = Vec::new();
    for key in layer.manifest.file_overrides.keys() {
        let mut packages = layer.packages.iter();
        if !packages.any(|package| is_same_name(package.name.as_str(), &key.package)) {
            let message = format!(
                "the override of `{key}` does nothing: `{}` is not installed in the {scope} scope",
                key.package
            );
            let warning = Diagnostic::warning(Code::UnusedRule, message)
                .at(layer.source.key("overrides", &key.to_string()))
                .hint(removal_hint(scope, key));
            warnings.push(warning);
        }
    }
    warnings
}

fn removal_hint(scope: Scope, key: &FileKey) -> String {
    let flag = if scope == Scope::User { " -g" } else { "" };
    format!(
        "correct it, or run `skillpm override{flag} {} --remove`",
        shell_word(&key.to_string())
    )
}

/// Returns a warning if each definition that uses the file at `path` is replaced or disabled.
fn unused_file(linked: &Linked, package: &Package, path: &RelPath) -> Option<Diagnostic> {
    let member = linked.member(package.name.as_str())?;
    if member.package.scope != package.scope {
        return None;
    }

    let mut users: Vec<_> = package.definitions.iter().collect();
    users.retain(|definition| supporting::is_used_by(definition, path));
    for user in &users {
        let resolution = linked.resolve_in(member, user.kind.namespace(), &user.name);
        if resolution.is_won_by(user) || resolution.depends_on_branch {
            return None;
        }
    }

    let user = users.first()?;
    let message = format!("the {} `{}` is replaced or disabled", user.kind, user.name);
    Some(Diagnostic::warning(Code::UnusedRule, message))
}

/// Returns the path of the one file of `package` that `key` means.
fn file_in<'a>(package: &'a Package, key: &FileKey) -> Result<&'a RelPath> {
    let name = &package.name;
    let error = match renamed::files_named(package, key)[..] {
        [only] => return Ok(only),
        [] => {
            let message = format!("`{name}` has no file `{}`", key.path);
            let mut lines = Vec::new();
            for path in similar_files(package, key).iter().take(MAX_CANDIDATES) {
                lines.push(format!("it has {path}"));
            }
            Diagnostic::error(Code::NotFound, message)
                .detail(lines)
                .hint(format!("see its prompt files with `skillpm info {name}`"))
        }
        ref several => {
            let message = format!("{} files of `{name}` end in `{}`", several.len(), key.path);
            Diagnostic::error(Code::AmbiguousName, message)
                .detail(several.iter().take(MAX_CANDIDATES).map(ToString::to_string))
                .hint("give more of the path")
        }
    };
    Err(error.into())
}

/// Returns the files of `package` whose name is that in `key` or the nearest to it, or ends in it.
fn similar_files<'a>(package: &'a Package, key: &FileKey) -> Vec<&'a RelPath> {
    let typed = key.path.rsplit('/').next().unwrap_or_default();
    let nearest = suggestion(typed, package.tree.paths().map(RelPath::file_name));

    let mut similar = Vec::new();
    for path in package.tree.paths() {
        let name = path.file_name();
        if nearest.as_deref() == Some(name) || (!typed.is_empty() && name.ends_with(typed)) {
            similar.push(path);
        }
    }
    similar
}
