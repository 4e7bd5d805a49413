//! Which symbolic links skillpm writes through.
//!
//! The user's own link is followed. One that git tracks is the repository's, and a repository does
//! not get to choose what is written outside it.

use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::Scope;
use crate::host::Area;
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;

/// The mode that git lists for a symbolic link.
const LINK_MODE: &str = "120000";

/// Fails if a link that git tracks would take a write to `path` out of the working tree.
pub(crate) fn require_inside(project: &Project, path: &Path) -> Result<()> {
    if project.scope != Scope::Project {
        return Ok(());
    }
    let Some(top) = git::working_tree(&project.root) else {
        return Ok(());
    };
    if is_in_working_tree(&canonicalize_lenient(path), top) {
        return Ok(());
    }

    for link in links_on_the_way(path) {
        let leads_out = is_in_working_tree(&link, top)
            && !is_in_working_tree(&canonicalize_lenient(&link), top);
        if leads_out && is_tracked(project, &link) {
            bail!(
                Code::UnsafeLink,
                "`{}` is a link that the repository tracks, and it leads out of the repository",
                project.show(&link);
                "remove the link; if it is your own, keep it out of git with `git rm --cached`"
            );
        }
    }
    Ok(())
}

/// Fails unless the scope may install in `area`.
pub(super) fn require_own_area(project: &Project, area: Area) -> Result<()> {
    let dir = project.area(area);
    require_inside(project, &dir)?;

    let real = canonicalize_lenient(&dir);
    if project.scope == Scope::Project && real != dir && is_area_of(&project.user_scope(), &real) {
        bail!(
            Code::UnsafeLink,
            "`{}` is a link to a folder of your user scope", project.show(&dir);
            "remove the link, or install there with `-g`"
        );
    }
    Ok(())
}

fn is_area_of(scope: &Project, real_dir: &Path) -> bool {
    Area::all().any(|area| canonicalize_lenient(&scope.area(area)) == real_dir)
}

/// Returns each link that the system follows to reach `path`, those in the targets of others too.
fn links_on_the_way(path: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        for step in path.ancestors().filter(|step| step.is_symlink()) {
            let dir = canonicalize_lenient(step.parent().unwrap_or(step));
            let link = dir.join(step.file_name().unwrap_or_default());
            if links.contains(&link) {
                continue;
            }
            if let Ok(target) = link.read_link() {
                pending.push(dir.join(target));
            }
            links.push(link);
        }
    }
    links
}

/// Returns whether `path` is below `top`, and not in a `.git` there.
fn is_in_working_tree(path: &Path, top: &Path) -> bool {
    let Ok(relative) = path.strip_prefix(top) else {
        return false;
    };
    !relative
        .iter()
        .any(|part| part.eq_ignore_ascii_case(".git"))
}

/// Returns whether git tracks `link`. It counts as tracked unless git says that it is not.
fn is_tracked(project: &Project, link: &Path) -> bool {
    let mut list = git::command(&project.settings, link.parent().unwrap_or(link));
    list.args(["-c", "core.fsmonitor=false", "--literal-pathspecs"])
        .args(["ls-files", "--stage", "--"])
        .arg(link.file_name().unwrap_or_default());
    match git::run(&mut list, "") {
        Ok(entries) => entries.starts_with(LINK_MODE),
        Err(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_git_directory_is_no_part_of_the_working_tree() {
        for (path, expected) in [
            ("/repo/.claude/skills", true),
            ("/repo/.git/hooks", false),
            ("/repo/sub/.GIT/config", false),
            ("/repo-two/file", false),
        ] {
            assert_eq!(
                is_in_working_tree(Path::new(path), Path::new("/repo")),
                expected,
                "{path}"
            );
        }
    }
}
