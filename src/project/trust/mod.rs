//! Which capabilities this user has approved, of each package and of the project's own files.

mod own_files;
mod scripts;
mod subject;
mod withheld;

pub(crate) use self::scripts::digest_with_scripts;
pub(crate) use self::subject::TrustSubject;
use self::withheld::APPROVE_HINT;
pub(crate) use self::withheld::Withheld;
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
) -> Result<Withheld> {
    let settings = &project.settings;
    let mut unseen = Vec::new();
    let mut withheld = Withheld::default();

    for subject in subjects(project, linked, client) {
        if let Some(approved) = subject.approved(settings) {
            subject.upgrade_record(&approved, settings)?;
            withheld.add(subject.without(&approved));
        } else if subject.capabilities.iter().any(Capability::is_in_v1) {
            unseen.push(subject);
        } else {
            withheld.add(subject);
        }
    }

    if !unseen.is_empty() {
        return Err(not_approved(&unseen).into());
    }
    Ok(withheld)
}

fn not_approved(subjects: &[TrustSubject]) -> Diagnostic {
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
        .hint(APPROVE_HINT)
}
