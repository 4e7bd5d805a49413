//! What a change does to the user's approvals. Only a yes adds one.

use std::collections::BTreeSet;

use super::difference::{ChangeAction, PackageChange};
use crate::base::diagnostic::Result;
use crate::formats::package::capability::Capability;
use crate::formats::package::{Package, custom};
use crate::project::trust::TrustSubject;
use crate::sys::settings::Settings;

/// The user's answer to what a change asks of them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Consent {
    /// They said yes, at a prompt or with `--yes`.
    Given,
    /// They said no, or nobody asked them.
    NotGiven,
}

/// The approval that one package is to have once a change is made.
pub(crate) struct PendingApproval {
    pub(crate) subject: TrustSubject,
    /// What the user is shown, and a yes would add.
    pub(crate) offered: BTreeSet<Capability>,
    /// Whether the package is new to the scope.
    pub(crate) is_new: bool,
    /// What is recorded without a yes. With `None` nothing is, and a run will ask.
    kept: Option<BTreeSet<Capability>>,
}

impl PendingApproval {
    /// Returns the approval of `package` after `change`, or `None` if it needs none.
    pub(super) fn new(
        package: &Package,
        change: Option<&PackageChange>,
        settings: &Settings,
    ) -> Option<Self> {
        let subject = TrustSubject::of_package(package)?;
        let mut kept = subject.approved(settings);
        // A yes to the package's code says nothing of the scope's own.
        if kept.is_none()
            && custom::own_code(package).is_none()
            && let Some(change) = change
        {
            kept = carried_over(&subject, change, settings);
        }
        let offered = &subject.capabilities - &kept.clone().unwrap_or_default();

        // Whoever installs a package has been shown it, so a run goes on without what has no yes.
        let is_new = change.is_some_and(|change| change.action == ChangeAction::Add);
        if is_new || !offered.iter().any(Capability::runs_by_itself) {
            kept.get_or_insert_default();
        }
        Some(Self {
            subject,
            offered,
            is_new,
            kept,
        })
    }

    /// Stores the approval, with what was offered if the user said yes.
    pub(super) fn record(&self, consent: Consent, settings: &Settings) -> Result<()> {
        match (consent, &self.kept) {
            (Consent::Given, _) => self.subject.approve(settings),
            (Consent::NotGiven, Some(kept)) => self.subject.record(kept, settings),
            (Consent::NotGiven, None) => Ok(()),
        }
    }
}

/// Returns the capabilities of `subject` that had a yes before an update that changes no code.
fn carried_over(
    subject: &TrustSubject,
    change: &PackageChange,
    settings: &Settings,
) -> Option<BTreeSet<Capability>> {
    if !change.changed_code.is_empty() {
        return None;
    }
    let before = change.from.as_ref()?.package.as_ref()?;
    let approved = TrustSubject::of_package(before)?.approved(settings)?;
    Some(&approved & &subject.capabilities)
}
