//! `doctor`: why a client that is started in some folder does not see a package. It changes nothing.
//!
//! `check` judges what is committed, alike on every machine. This looks at the machine too.

mod claude;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::check::installed_files;
use super::load::{self, LinkRequest};
use super::{reviews, sync};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::PackageName;
use crate::base::text::quoted;
use crate::formats::manifest::Host;
use crate::host;
use crate::project::Project;

/// The result of `doctor`, and its JSON.
#[derive(Default, Serialize)]
pub(crate) struct DoctorReport {
    /// Whether none of the diagnostics is an error. Each error keeps a package from a client.
    pub(crate) ok: bool,
    project: PathBuf,
    /// Where the client is taken to start.
    folder: PathBuf,
    hosts: BTreeSet<Host>,
    pub(crate) packages: Vec<PackageName>,
    /// The most serious come last.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// Examines `project`, for a client that starts in the directory from which it was opened.
pub(crate) fn doctor(project: &Project) -> DoctorReport {
    let mut report = DoctorReport {
        project: project.root.clone(),
        folder: project.opened_in.clone(),
        ..DoctorReport::default()
    };
    if let Err(error) = examine(project, &mut report) {
        report.diagnostics.extend_from_slice(error.diagnostics());
    }

    report.diagnostics = Diagnostic::distinct(report.diagnostics);
    report.diagnostics.sort_by_key(|found| found.severity);
    report.ok = !report.diagnostics.iter().any(Diagnostic::is_error);
    report
}

fn examine(project: &Project, report: &mut DoctorReport) -> Result<()> {
    let manifest = project.manifest()?;
    if manifest.dependencies.is_empty() {
        bail!(
            Code::NotInstalled,
            "the project in `{}` has no packages", project.settings.show(&project.root, None);
            "add one with `skillpm install SPEC`; for those of your user scope, run `skillpm check -g`"
        );
    }
    let table = manifest.project;
    report.hosts.clone_from(&table.hosts);
    let found = &mut report.diagnostics;

    found.extend(host_notes(project, &table.hosts));
    if !table.disable.is_empty() {
        let message = format!("the manifest disables {}", quoted(&table.disable));
        let hint = "bring one back with `skillpm enable NAME`";
        found.push(Diagnostic::note(Code::NotInstalled, message).hint(hint));
    }
    match sync::check_lock(project) {
        Ok(plan) => found.extend(installed_files::obstacles(&plan)),
        Err(error) => found.extend_from_slice(error.diagnostics()),
    }

    let linked = load::link(project, &LinkRequest::default())?;
    if let Err(error) = reviews::require_all(project, &linked) {
        found.extend_from_slice(error.diagnostics());
    }
    for package in &linked.layer(project.scope).packages {
        report.packages.push(package.name.clone());
    }
    if table.hosts.contains(&Host::Claude) {
        found.extend(claude::examine(project, &linked, &report.packages)?);
    }
    Ok(())
}

/// Warns of each client on this machine that is no host, and says what `doctor` cannot see of hosts.
fn host_notes(project: &Project, hosts: &BTreeSet<Host>) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for host in Host::all() {
        if !hosts.contains(&host) {
            if project.settings.has_program(&host.to_string()) {
                let message =
                    format!("`{host}` is on this machine, but nothing is installed for it");
                let hint =
                    format!("add \"{host}\" to `hosts` in `[project]`, and run `skillpm install`");
                notes.push(Diagnostic::warning(Code::ClientSetup, message).hint(hint));
            }
        } else if host != Host::Claude
            && let Some(note) = host::profile(host).first_install_note
        {
            notes.push(Diagnostic::note(Code::ClientSetup, note));
        }
    }
    notes
}
