//! The approvals that an eval needs: those of a run for each side, and one for a package's cases.

use super::side::{Role, Side};
use crate::base::diagnostic::{Error, Result};
use crate::formats::eval::Case;
use crate::formats::package::Package;
use crate::ops::trust::offer_approval;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, OwnFiles, TrustSubject};

/// Checks that each side's capabilities are approved. `confirm` asks the user, if one is there.
pub(super) fn require_for_sides(
    sides: &[Side],
    confirm: impl Fn(&[TrustSubject]) -> bool,
) -> Result<()> {
    for side in sides.iter().filter(|side| !side.is_trusted) {
        let project = &side.project;
        if side.role == Role::Baseline {
            extend_own_approval(&sides[0], side)?;
        }
        if project.settings.interactive {
            offer_approval(project, &side.linked, OwnFiles::Required, &confirm)?;
        }

        let client = ClientSettings::read(project)?;
        if let Err(error) =
            trust::require_approval(project, &side.linked, &client, OwnFiles::Required)
        {
            let error = error.first().clone().hint(TRUST_HINT);
            return Err(Error::from(error).context(format!("in the {}", side.role)));
        }
    }
    Ok(())
}

const TRUST_HINT: &str = "or run the eval at a terminal, which asks, or pass `--trust`";

/// Approves the own files of `baseline` if they ask for no more than is approved of `candidate`.
fn extend_own_approval(candidate: &Side, baseline: &Side) -> Result<()> {
    let settings = &candidate.project.settings;
    if let Some(whole) = own_subject(candidate)?
        && let Some(part) = own_subject(baseline)?
        && part.approved(settings).is_none()
        && let Some(approved) = whole.approved(settings)
    {
        // Where the baseline asks for nothing new, the user's answer stands, be it yes or no.
        if part.capabilities.is_subset(&whole.capabilities) {
            part.record(&(&part.capabilities & &approved), settings)?;
        }
    }
    Ok(())
}

fn own_subject(side: &Side) -> Result<Option<TrustSubject>> {
    let client = ClientSettings::read(&side.project)?;
    let subjects = trust::subjects(&side.project, &side.linked, &client);
    Ok(subjects
        .into_iter()
        .find(|subject| subject.package.is_none()))
}

/// Fails if one of `cases`, which are of `package`, runs a program that the user has not approved.
pub(super) fn require_for_cases<'a>(
    project: &Project,
    package: &Package,
    mut cases: impl Iterator<Item = &'a Case>,
    confirm: impl Fn(&[TrustSubject]) -> bool,
) -> Result<()> {
    if cases.all(|case| trust::cases::capabilities(case).is_empty()) {
        return Ok(());
    }
    let Some(subject) = trust::cases::subject(package) else {
        return Ok(());
    };
    let settings = &project.settings;
    if subject.is_approved(settings) {
        return Ok(());
    }

    let subjects = [subject];
    if settings.interactive && confirm(&subjects) {
        return subjects[0].approve(settings);
    }
    Err(trust::not_approved(project, &subjects)
        .hint(TRUST_HINT)
        .into())
}
