//! Which capabilities this user has approved, of each package and of the project's own files.

pub(crate) mod cases;
mod own_files;
mod scripts;
mod subject;
mod withheld;

pub(crate) use self::scripts::{changed_script, digest_with_scripts, has_script_extension};
pub(crate) use self::subject::TrustSubject;
pub(crate) use self::withheld::Withheld;
use self::withheld::approve_hint;
use super::Project;
use super::client::ClientSettings;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text;
use crate::formats::package::capability::Capability;
use crate::link::Linked;

/// How many capabilities an error lists, for one subject and in all.
const MAX_LINES_PER_SUBJECT: usize = 5;
const MAX_LINES: usize = 20;

/// Whether a run needs the user to have been shown the capabilities of the project's own files.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OwnFiles {
    Required,
    /// It goes on without those that are not approved.
    Optional,
}

/// Returns everything in `linked` that needs this user's approval, whether or not it has it.
pub(crate) fn subjects(
    project: &Project,
    linked: &Linked,
    client: &ClientSettings,
) -> Vec<TrustSubject> {
    let mut subjects: Vec<_> = linked
        .members()
        .filter_map(|member| TrustSubject::of_package(&member.package))
        .collect();
    subjects.extend(own_files::subject(project, linked, client));
    subjects
}

/// Returns what a run must leave out. It fails if the user has never been shown a subject.
///
/// A subject with only capabilities that skillpm 0.1 did not see never fails a run, since that run
/// used to work. Those capabilities are left out instead.
pub(crate) fn require_approval(
    project: &Project,
    linked: &Linked,
    client: &ClientSettings,
    own_files: OwnFiles,
) -> Result<Withheld> {
    let settings = &project.settings;
    let mut unseen = Vec::new();
    let mut withheld = Withheld::default();

    for subject in subjects(project, linked, client) {
        let is_optional = subject.package.is_none() && own_files == OwnFiles::Optional;
        if let Some(approved) = subject.approved(settings) {
            subject.upgrade_record(&approved, settings)?;
            withheld.add(subject.without(&approved));
        } else if !is_optional && subject.capabilities.iter().any(Capability::is_in_v1) {
            unseen.push(subject);
        } else {
            withheld.add(subject);
        }
    }

    if !unseen.is_empty() {
        return Err(not_approved(project, &unseen).into());
    }
    Ok(withheld)
}

/// Returns the error for `subjects`, which the user has not approved.
pub(crate) fn not_approved(project: &Project, subjects: &[TrustSubject]) -> Diagnostic {
    let mut lines = Vec::new();
    for subject in subjects {
        for capability in subject.capabilities.iter().take(MAX_LINES_PER_SUBJECT) {
            lines.push(text::one_line(
                &format!("{}: {capability}", subject.name()),
                160,
            ));
        }
    }
    lines.truncate(MAX_LINES);

    let labels: Vec<_> = subjects.iter().map(TrustSubject::label).collect();
    let message = format!(
        "you have not approved the capabilities of {}",
        labels.join(", ")
    );
    Diagnostic::error(Code::NotApproved, message)
        .detail(lines)
        .hint(approve_hint(project))
}
