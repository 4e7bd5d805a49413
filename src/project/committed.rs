//! A project as one commit has it. Nothing in the working tree has a say in what that is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::formats::{install_record, lockfile, manifest, reviews, saved_edit};
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git::{self, CommitCopy};
use crate::sys::view::FileView;

/// What is read from a project's root in every run. All else is asked of the view when it is needed.
const ALWAYS_READ: [&str; 9] = [
    lockfile::FILE,
    reviews::FILE,
    saved_edit::DIRECTORY,
    ".mcp.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".claude/agents",
    ".claude/commands",
];

/// Returns the project that the commit `reference` has in the directory where `here` was opened.
pub(crate) fn open(here: &Project, reference: &str) -> Result<Project> {
    let settings = &here.settings;
    let top = repository_of(here)?;
    let files = FileView::Commit(Arc::new(CommitCopy::new(settings, top, reference)?));

    let root = find_root(here, top, &files)?;
    for name in ALWAYS_READ {
        files.tree(&root.join(name))?;
    }
    fs_err::create_dir_all(files.locate(&root))?;

    // The checkout's `.claude` may be a link that the change has made, so it is not followed.
    let users_dir = canonicalize_lenient(&settings.claude_dir);
    let is_home = root == canonicalize_lenient(&settings.home);
    Ok(Project {
        overlaps_user_scope: is_home
            || root == settings.config_dir
            || root.join(".claude") == users_dir,
        root: files.locate(&root),
        opened_in: files.locate(&here.opened_in),
        files,
        ..here.clone()
    })
}

fn repository_of(project: &Project) -> Result<&Path> {
    let Some(top) = git::working_tree(&project.opened_in) else {
        bail!(
            Code::NotFound,
            "this folder is in no git repository, so there is no commit to read";
            "run it in a checkout, or leave out `--config-from`"
        );
    };
    Ok(top)
}

/// Returns the nearest directory of the checkout in which the commit has a manifest, else `top`.
fn find_root(here: &Project, top: &Path, files: &FileView) -> Result<PathBuf> {
    let ancestors = here.opened_in.ancestors();
    for dir in ancestors.take_while(|dir| dir.starts_with(top)) {
        if files.file(&dir.join(manifest::FILE))?.is_file()
            && !files.file(&dir.join(install_record::FILE))?.exists()
        {
            return Ok(dir.to_owned());
        }
    }

    // A home directory that is kept in git does not make one project of everything in it.
    if top == canonicalize_lenient(&here.settings.home) {
        return Ok(here.opened_in.clone());
    }
    Ok(top.to_owned())
}
