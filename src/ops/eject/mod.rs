//! `eject`: making an installed definition, hand edits and all, the scope's own file.
//!
//! What is installed is either a file in a package's directory, or an agent that skillpm generated
//! under a bare name. The second is looked for first.

mod adopt;
mod generated;
mod installed;
mod packaged;

use std::path::{Path, PathBuf};

use super::sync::{self, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::expand_user_path;
use crate::base::text::quoted;
use crate::link::{Binding, Linked, report};
use crate::project::Project;
use crate::sys::fs::canonicalize_lenient;

/// Plans to eject `typed`, which is a name or the path of an installed file.
pub(crate) fn eject<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    cwd: &Path,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    let linked = transaction.preview(&edits)?;
    let wanted = EjectTarget::of(typed, project, &linked, cwd)?;

    let agent = match &wanted {
        EjectTarget::File(path) => generated::at_path(project, path)?,
        EjectTarget::Name(name) => generated::edited_with_name(project, name)?,
    };
    match agent {
        Some(agent) => generated::eject(project, &mut edits, &linked, agent)?,
        None => {
            let binding = find_binding(project, &linked, &wanted, typed)?;
            packaged::eject(project, &mut edits, &linked, &binding)?;
        }
    }
    sync::plan(transaction, edits)
}

/// What the user asked to eject.
enum EjectTarget {
    /// A file, by its real path.
    File(PathBuf),
    /// A name that the link knows.
    Name(String),
}

impl EjectTarget {
    /// Reads `typed` as a path from `cwd` or from the scope's root, and failing that as a name.
    fn of(typed: &str, project: &Project, linked: &Linked, cwd: &Path) -> Result<Self> {
        for base in [cwd, &project.root] {
            let path = expand_user_path(typed, base, &project.settings.home);
            if path.is_file() {
                return Ok(Self::File(canonicalize_lenient(&path)));
            }
        }
        Ok(Self::Name(report::lookup_typed_name(linked, typed)?.name))
    }

    fn matches(&self, binding: &Binding, project: &Project) -> bool {
        let resolution = &binding.resolution;
        match self {
            Self::File(path) => installed::belongs_to(path, binding, project),
            Self::Name(name) => resolution.name == *name || resolution.qualified() == *name,
        }
    }
}

/// Returns the one binding of the scope's packages that is `wanted`.
fn find_binding<'a>(
    project: &Project,
    linked: &'a Linked,
    wanted: &EjectTarget,
    typed: &str,
) -> Result<Binding<'a>> {
    let mut found = Vec::new();
    for binding in linked.bindings() {
        if binding.member.package.scope == project.scope && wanted.matches(&binding, project) {
            found.push(binding);
        }
    }

    if found.len() > 1 {
        let names = found.iter().map(|binding| binding.resolution.qualified());
        bail!(
            Code::AmbiguousName,
            "`{typed}` could be any of {}", quoted(names);
            "give its path, or `PACKAGE:NAME`"
        );
    }
    let Some(binding) = found.pop() else {
        bail!(
            Code::NotInstalled,
            "`{typed}` is not a skill, agent or command that skillpm installed for Claude Code \
             in this scope";
            "copy what you need from it, then run `skillpm install{} --force`", project.flag()
        );
    };
    Ok(binding)
}
