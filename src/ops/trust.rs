//! `trust`: showing, giving and taking back the user's approval of what a run would use.
//!
//! A *subject* is a package, or the project's own files, with the capabilities that it asks for.

use super::load::{self, LinkRequest};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::link::Linked;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, OwnFiles, TrustSubject};

/// What `trust` is to do with each subject.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TrustAction {
    List,
    Approve,
    Revoke,
}

/// One subject as the command leaves it.
pub(crate) struct TrustStatus {
    pub(crate) subject: TrustSubject,
    /// Whether every one of its capabilities has a yes.
    pub(crate) is_approved: bool,
    /// Whether this command approved or revoked it.
    pub(crate) is_changed: bool,
}

/// Does `action` to the packages `names`, or with none to every subject.
///
/// `confirm` is shown what is about to be approved. If it returns false, nothing is.
pub(crate) fn trust(
    project: &Project,
    names: &[String],
    action: TrustAction,
    warn: impl Fn(&[Diagnostic]),
    confirm: impl Fn(&[TrustSubject]) -> bool,
) -> Result<Vec<TrustStatus>> {
    let linked = load::link_with_authored(project, &LinkRequest::default(), &warn)?;
    warn(&load::unreadable_files(&linked));
    let mut subjects = select(project, &linked, names)?;

    let mut with_cases = subjects.clone();
    if action != TrustAction::List {
        with_cases.extend(subjects_of_cases(&linked, names));
    }

    let changed = match action {
        TrustAction::List => Vec::new(),
        TrustAction::Approve => {
            let unapproved = unapproved(project, with_cases);
            if !approve_if_confirmed(project, &unapproved, confirm)? {
                bail!(Code::Interrupted, "nothing was approved");
            }
            unapproved
        }
        TrustAction::Revoke => revoke(project, &with_cases)?,
    };

    // A package whose only capabilities are those of its cases is told of when they change.
    for subject in &changed {
        if !subjects
            .iter()
            .any(|other| other.package == subject.package)
        {
            subjects.push(subject.clone());
        }
    }

    let mut statuses = Vec::new();
    for subject in subjects {
        statuses.push(TrustStatus {
            is_approved: subject.is_approved(&project.settings),
            is_changed: changed.iter().any(|other| other.package == subject.package),
            subject,
        });
    }
    Ok(statuses)
}

/// Offers to approve all that a run of `linked` would use and has no yes for.
///
/// After a no, the run itself stops, or goes on without what it can leave out.
pub(super) fn offer_approval(
    project: &Project,
    linked: &Linked,
    own_files: OwnFiles,
    confirm: impl Fn(&[TrustSubject]) -> bool,
) -> Result<()> {
    let mut unapproved = unapproved(project, select(project, linked, &[])?);
    if own_files == OwnFiles::Optional {
        unapproved.retain(|subject| subject.package.is_some());
    }
    approve_if_confirmed(project, &unapproved, confirm)?;
    Ok(())
}

/// Returns the subjects of the packages `names`, or with none, every subject.
fn select(project: &Project, linked: &Linked, names: &[String]) -> Result<Vec<TrustSubject>> {
    let mut packages = Vec::new();
    for name in names {
        let Some(member) = linked.member(name) else {
            let error = Diagnostic::error(Code::NotInstalled, format!("`{name}` is not installed"));
            let known = linked.members().map(|member| member.name());
            let hint = "list the packages with `skillpm list`";
            return Err(error.suggest(name, known, hint).into());
        };
        packages.push(member.name());
    }

    let mut subjects = trust::subjects(project, linked, &ClientSettings::read(project)?);
    if !packages.is_empty() {
        subjects.retain(|subject| {
            let package = subject.package.as_ref();
            package.is_some_and(|package| packages.contains(&package))
        });
    }
    Ok(subjects)
}

/// Returns the subjects for the eval cases of the packages `names`, or with none, of every package.
fn subjects_of_cases(linked: &Linked, names: &[String]) -> Vec<TrustSubject> {
    let mut members: Vec<_> = names
        .iter()
        .filter_map(|name| linked.member(name))
        .collect();
    if names.is_empty() {
        members.extend(linked.members());
    }
    members
        .iter()
        .filter_map(|member| trust::cases::subject(&member.package))
        .collect()
}

fn unapproved(project: &Project, mut subjects: Vec<TrustSubject>) -> Vec<TrustSubject> {
    subjects.retain(|subject| !subject.is_approved(&project.settings));
    subjects
}

/// Approves `subjects` unless `confirm` says no, and returns whether it did. With none, nobody is asked.
fn approve_if_confirmed(
    project: &Project,
    subjects: &[TrustSubject],
    confirm: impl Fn(&[TrustSubject]) -> bool,
) -> Result<bool> {
    if !subjects.is_empty() && !confirm(subjects) {
        return Ok(false);
    }
    for subject in subjects {
        subject.approve(&project.settings)?;
    }
    Ok(true)
}

/// Forgets the user's answer for each of `subjects`, and returns those that had one.
fn revoke(project: &Project, subjects: &[TrustSubject]) -> Result<Vec<TrustSubject>> {
    let mut answered = subjects.to_vec();
    answered.retain(|subject| subject.approved(&project.settings).is_some());
    for subject in &answered {
        subject.revoke(&project.settings)?;
    }
    Ok(answered)
}
