//! The capabilities of a package's eval cases.
//!
//! They are approved apart from the package's own, and are in no lock, since only `eval` uses them.

use std::collections::BTreeSet;

use super::subject::TrustSubject;
use crate::base::digest::Digest;
use crate::formats::eval::{Case, Grader, read_suite};
use crate::formats::lockfile::PackageSource;
use crate::formats::package::capability::{Capability, CapabilityKind};
use crate::formats::package::{Package, custom};

/// The tools that cannot reach beyond a trial's own files, and so are a case's to allow.
const CONFINED_TOOLS: [&str; 9] = [
    "Agent",
    "Edit",
    "Glob",
    "Grep",
    "Read",
    "Skill",
    "Task",
    "TodoWrite",
    "Write",
];

/// Returns the subject for the cases of `package`, unless it is built in or they only give text.
pub(crate) fn subject(package: &Package) -> Option<TrustSubject> {
    if package.source == Some(PackageSource::Builtin) {
        return None;
    }
    let suite = read_suite(custom::shipped_files(package));
    let capabilities: BTreeSet<_> = suite.cases.iter().flat_map(capabilities).collect();
    if capabilities.is_empty() {
        return None;
    }

    // A command may run any file that a case puts in its workspace.
    let mut parts = vec!["cases".to_owned(), package.name.to_string()];
    parts.extend(capabilities.iter().map(|found| found.digest().to_string()));
    for case in &suite.cases {
        parts.push(case.setup.files.digest().to_string());
        parts.extend(case.setup.change.clone());
    }
    Some(TrustSubject {
        package: Some(package.name.clone()),
        capabilities,
        key: Digest::of_parts(parts),
    })
}

/// Returns what `case` may do besides give a model text.
pub(crate) fn capabilities(case: &Case) -> Vec<Capability> {
    let mut found = Vec::new();
    if let Some(script) = &case.setup.scaffold {
        let summary = format!("that sets up the case `{}`: {script}", case.name);
        found.push(Capability::plain(CapabilityKind::Program, summary));
    }
    for command in case.graders.iter().filter_map(Grader::command) {
        let summary = format!("that grades a case: {command}");
        found.push(Capability::plain(CapabilityKind::Program, summary));
    }
    for rule in &case.task.allowed_tools {
        let tool = rule.split('(').next().unwrap_or(rule);
        if !CONFINED_TOOLS.contains(&tool) {
            let summary = format!("{rule} in a case");
            found.push(Capability::plain(CapabilityKind::AllowedTool, summary));
        }
    }
    found
}
