//! `trust`, and the same question when `run` meets a capability that is not approved.

use serde_json::json;

use super::Shell;
use super::change::capability_lines;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::link::Linked;
use crate::ops::load::{self, LinkRequest};
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, TrustSubject};

fn lines(subject: &TrustSubject) -> Vec<String> {
    subject
        .capabilities
        .iter()
        .map(ToString::to_string)
        .collect()
}

impl Shell {
    pub(super) fn trust(
        &self,
        names: &[String],
        only_lists: bool,
        revokes: bool,
        yes: bool,
    ) -> Result<()> {
        let project = self.here()?;
        let linked = load::link(&project, &LinkRequest::default())?;
        self.warn_of_unreadable(&linked);

        let mut named = Vec::new();
        for name in names {
            let Some(member) = linked.member(name) else {
                let known = linked.members().map(|member| member.name());
                return Err(
                    Diagnostic::error(Code::Todo, format!("`{name}` is not installed"))
                        .suggest(name, known, "see what is with `skillpm list`")
                        .into(),
                );
            };
            named.push(Some(member.name()));
        }
        let mut subjects = trust::subjects(&project, &linked, &ClientSettings::read(&project)?);
        subjects.retain(|subject| named.is_empty() || named.contains(&subject.package.as_ref()));
        let is_due = |subject: &&TrustSubject| match revokes {
            true => subject.approved(&self.settings).is_some(),
            false => !subject.is_approved(&self.settings),
        };
        let due: Vec<_> = if only_lists {
            Vec::new()
        } else {
            subjects.iter().filter(is_due).collect()
        };
        if !revokes
            && !yes
            && !due.is_empty()
            && self.terminal.can_ask()
            && !self.is_approved_at_prompt(&due)
        {
            bail!(Code::Todo, "nothing was approved");
        }
        for subject in &due {
            if revokes {
                subject.revoke(&self.settings)
            } else {
                subject.approve(&self.settings)
            }?;
            self.terminal
                .status(if revokes { "Revoked" } else { "Approved" }, subject.name());
            capability_lines(&lines(subject))
                .iter()
                .for_each(|line| self.terminal.detail(line));
        }

        let is_approved = |subject: &TrustSubject| subject.is_approved(&self.settings);
        if self.json {
            let all: Vec<_> = subjects
                .iter()
                .map(|it| json!({"name": it.name(), "approved": is_approved(it), "capabilities": lines(it)}))
                .collect();
            return self.terminal.json(&json!({"subjects": all}));
        }
        for subject in subjects.iter().filter(|_| only_lists) {
            self.terminal.heading(&format!(
                "{}: {}",
                subject.name(),
                if is_approved(subject) {
                    "approved"
                } else {
                    "not approved"
                }
            ))?;
            capability_lines(&lines(subject))
                .iter()
                .try_for_each(|line| self.terminal.print(&format!("  {line}")))?;
        }
        if subjects.is_empty() || due.is_empty() && !only_lists {
            self.terminal.status(
                "Fresh",
                if revokes {
                    "nothing has your approval"
                } else {
                    "nothing needs your approval"
                },
            );
        }
        Ok(())
    }

    /// At a terminal, offers to approve whatever a run would refuse to start without.
    pub(super) fn offer_approval(&self, project: &Project, linked: &Linked) -> Result<()> {
        let subjects = trust::subjects(project, linked, &ClientSettings::read(project)?);
        let due: Vec<_> = subjects
            .iter()
            .filter(|subject| !subject.is_approved(&self.settings))
            .collect();
        // After a no, the run itself stops, or goes on without what it can leave out.
        if !due.is_empty() && self.is_approved_at_prompt(&due) {
            for subject in due {
                subject.approve(&self.settings)?;
            }
        }
        Ok(())
    }

    fn is_approved_at_prompt(&self, subjects: &[&TrustSubject]) -> bool {
        for subject in subjects {
            self.terminal.attention(
                &format!("{} asks to use:", subject.label()),
                &capability_lines(&lines(subject)).join("\n"),
            );
        }
        self.terminal.confirm("Approve?")
    }
}
