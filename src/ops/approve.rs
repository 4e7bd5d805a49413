//! Which capabilities a change approves: only those that the user asked for and has seen.

use std::sync::Arc;

use super::difference::Action;
use super::sync::{Moving, Report, Transaction};
use crate::base::text::quoted;
use crate::bundle::Package;
use crate::project::trust::Subject;

impl Transaction<'_> {
    /// Adds a line to `report` for each approval that its changes do not already show.
    pub(super) fn approvals(&self, packages: &[Arc<Package>], report: &mut Report) -> Vec<Subject> {
        let is_approved = |subject: &Subject| subject.is_approved(&self.project.settings);
        let mut approvals = Vec::new();
        for package in packages {
            let change = report.packages.iter().find(|change| change.name == package.name);
            // What comes in with a package that was asked for is shown with it.
            let is_asked = self.named.contains(&package.name)
                || change.is_some_and(|change| {
                    change.needs_consent || !self.named.is_empty() || self.moving == Moving::All
                });
            let Some(subject) = is_asked.then(|| Subject::of_package(package)).flatten() else { continue };
            let is_shown = change.is_some_and(|change| change.action == Action::Add || change.needs_consent);
            let was_approved = || {
                self.as_locked(&package.name)
                    .and_then(|old| Subject::of_package(&old))
                    .is_some_and(|old| is_approved(&old))
            };
            if is_shown || is_approved(&subject) || was_approved() {
                approvals.push(subject);
            } else if self.options.yes || !subject.capabilities.iter().any(|it| it.runs_by_itself()) {
                report
                    .edits
                    .push(("Approving", format!("{}: {}", subject.name, quoted(&subject.capabilities))));
                approvals.push(subject);
            }
        }
        approvals
    }
}
