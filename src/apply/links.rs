//! Whose a link is. The user's own is written through; one that git tracks is the repository's, and a
//! repository does not choose what is written outside it.

use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::name::Scope;
use crate::host::Area;
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git;

/// Fails if a link that git tracks would take a write to `path` out of the repository's work tree.
pub(crate) fn require_inside(project: &Project, path: &Path) -> Result<()> {
    let work_tree = project
        .root
        .ancestors()
        .find(|folder| folder.join(".git").exists());
    let (Scope::Project, Some(work_tree)) = (project.scope, work_tree) else {
        return Ok(());
    };
    if is_in_work_tree(&canonicalize_lenient(path), work_tree) {
        return Ok(());
    }
    for link in links_on_the_way(path) {
        if is_in_work_tree(&link, work_tree)
            && !is_in_work_tree(&canonicalize_lenient(&link), work_tree)
            && is_tracked(project, &link)
        {
            bail!(Code::Todo,
                "`{}` is a link that the repository tracks, and it leads out of the repository", project.show(&link);
                "remove the link; if it is your own, keep it out of git with `git rm --cached`"
            );
        }
    }
    Ok(())
}

/// Each link that the system follows to reach `path`, those in the targets of others too.
fn links_on_the_way(path: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        for step in path.ancestors().filter(|step| step.is_symlink()) {
            let folder = canonicalize_lenient(step.parent().unwrap_or(step));
            let link = folder.join(step.file_name().unwrap_or_default());
            if !links.contains(&link) {
                pending.extend(link.read_link().map(|target| folder.join(target)));
                links.push(link);
            }
        }
    }
    links
}

/// Fails unless the scope may install in `area`.
pub(super) fn require_own_area(project: &Project, area: Area) -> Result<()> {
    let folder = project.area(area);
    require_inside(project, &folder)?;

    let real = canonicalize_lenient(&folder);
    let user = project.user_scope();
    if project.scope == Scope::Project
        && real != folder
        && Area::all().any(|area| canonicalize_lenient(&user.area(area)) == real)
    {
        bail!(Code::Todo,
            "`{}` is a link to a folder of your user scope", project.show(&folder);
            "remove the link, or install there with `-g`"
        );
    }
    Ok(())
}

fn is_in_work_tree(path: &Path, work_tree: &Path) -> bool {
    path.strip_prefix(work_tree)
        .is_ok_and(|inside| !inside.iter().any(|part| part.eq_ignore_ascii_case(".git")))
}

/// A link counts as tracked unless git says that it is not.
fn is_tracked(project: &Project, link: &Path) -> bool {
    let mut list = git::command(&project.settings, link.parent().unwrap_or(link));
    list.args([
        "-c",
        "core.fsmonitor=false",
        "--literal-pathspecs",
        "ls-files",
        "--stage",
        "--",
    ]);
    list.arg(link.file_name().unwrap_or_default());
    git::run(&mut list, "").map_or(true, |entries| entries.starts_with("120000"))
}
