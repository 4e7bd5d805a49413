//! `check`: everything that CI should stop on, in a project or in a package. It changes nothing.

mod baseline;
mod draft;
mod hooks;
pub(super) mod installed_files;
mod lint;
mod report;
mod scope;
mod skills_spec;
mod yanked;

use std::path::Path;

pub(super) use self::draft::DraftPackage;
pub(super) use self::lint::lint;
pub(crate) use self::report::CheckReport;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, Severity};
use crate::base::name::Scope;
use crate::ops::load;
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
    for mut problem in lint(&draft) {
        if problem.code == Code::HiddenCharacters {
            problem.severity = Severity::Error;
        }
        report.diagnostics.push(problem);
    }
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
    // What is in `.claude` is installed, or is the project's own.
    let is_skill =
        directory.join("SKILL.md").exists() && !directory.starts_with(project.claude_dir());
    is_skill || load::is_package_root(directory, project)
}
