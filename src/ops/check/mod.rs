//! `check`: everything that CI should stop on, in a project or in a package. It changes nothing.

mod baseline;
mod draft;
mod hooks;
pub(super) mod installed_files;
mod lint;
mod report;
mod scope;
mod skills_spec;

use std::path::Path;

pub(super) use self::draft::DraftPackage;
pub(super) use self::lint::lint;
pub(crate) use self::report::CheckReport;
use crate::base::diagnostic::Result;
use crate::base::name::Scope;
use crate::formats::package::{agent_plugin, plugin};
use crate::project::Project;
use crate::source::folder;

/// Checks the package whose source `cwd` is in, or else the scope. A package's own repository that
/// also installs packages gets both checks.
pub(crate) fn check(project: &Project, cwd: &Path) -> CheckReport {
    let mut report = CheckReport::default();
    let package_root = enclosing_package(project, cwd);
    if let Some(root) = package_root
        && let Err(error) = check_package(project, root, &mut report)
    {
        report.add_error(&error);
    }

    let is_scope = match package_root {
        Some(root) => root == project.root && project.lock_path().exists(),
        None => true,
    };
    if is_scope && let Err(error) = scope::check(project, &mut report) {
        report.add_error(&error);
    }
    report.finish()
}

fn check_package(project: &Project, root: &Path, report: &mut CheckReport) -> Result<()> {
    let draft = DraftPackage::read(root, folder::read(root)?)?;
    report.packages = 1;
    for definition in &draft.package.definitions {
        report.tokens += definition.listed_tokens();
    }
    report.diagnostics.extend(lint(&draft));
    report
        .diagnostics
        .extend(baseline::problems(project, &draft.package));
    Ok(())
}

/// Returns the nearest directory of the project, from `cwd` upwards, that is a package's source.
fn enclosing_package<'a>(project: &Project, cwd: &'a Path) -> Option<&'a Path> {
    if project.scope != Scope::Project {
        return None;
    }
    cwd.ancestors()
        .take_while(|directory| directory.starts_with(&project.root))
        .find(|directory| is_package_source(directory, project))
}

fn is_package_source(directory: &Path, project: &Project) -> bool {
    let has_marker = directory.join(plugin::FILE).exists()
        || directory.join("SKILL.md").exists()
        || std::fs::read(directory.join(agent_plugin::FILE))
            .is_ok_and(|bytes| agent_plugin::is_manifest(&bytes));
    // What is in `.claude` is installed, or is the project's own.
    if has_marker && !directory.starts_with(project.claude_dir()) {
        return true;
    }

    if directory != project.root {
        return false;
    }
    let manifest = project.editor().and_then(|editor| editor.manifest());
    manifest.is_ok_and(|manifest| manifest.package.is_some())
}
