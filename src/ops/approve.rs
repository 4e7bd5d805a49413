//! What a change does to the user's approvals. Only a yes adds one.

use std::collections::BTreeSet;

use super::difference::{Action, Change};
use crate::base::diagnostic::Result;
use crate::formats::package::Package;
use crate::formats::package::capability::Capability;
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
    /// What has a yes already, and keeps it. `None` if the user has no answer on record.
    kept: Option<BTreeSet<Capability>>,
    /// What the user is shown, and a yes would add.
    pub(crate) offered: BTreeSet<Capability>,
}

impl PendingApproval {
    /// For a package that the user asked for or moved. `before` is the package as the old lock has it.
    pub(super) fn new(
        package: &Package,
        before: Option<&Package>,
        change: Option<&Change>,
        settings: &Settings,
    ) -> Option<Self> {
        let subject = TrustSubject::of_package(package)?;
        let mut kept = subject.approved(settings);
        if kept.is_none()
            && let Some(earlier) = before.and_then(TrustSubject::of_package)
            && change.is_some_and(|change| change.changed_code.is_empty())
        {
            kept = earlier
                .approved(settings)
                .map(|approved| &approved & &subject.capabilities);
        }
        let offered = &subject.capabilities - &kept.clone().unwrap_or_default();

        // Whoever installs a package has been shown it, so a run goes on without what has no yes.
        let is_arrival = change.is_some_and(|change| change.action == Action::Add);
        if is_arrival || !offered.iter().any(Capability::runs_by_itself) {
            kept.get_or_insert_default();
        }
        Some(Self {
            subject,
            kept,
            offered,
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
