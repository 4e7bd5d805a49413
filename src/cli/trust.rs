//! `trust`, and the same question when `run` meets a capability that is not approved.

use serde_json::json;

use super::Shell;
use super::change::capability_lines;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::link::Linked;
use crate::ops::load::{self, Branch};
use crate::project::Project;
use crate::project::trust::Subject;

fn lines(subject: &Subject) -> Vec<String> {
    subject.capabilities.iter().map(ToString::to_string).collect()
}

impl Shell {
    pub(super) fn trust(&self, names: &[String], only_lists: bool, revokes: bool, yes: bool) -> Result<()> {
        let project = self.here()?;
        let linked = load::link(&project, Default::default(), Branch::Ignore)?;
        if let Some(unknown) = names.iter().find(|name| linked.member(name).is_none()) {
            let known = linked.members().map(|member| member.name());
            return Err(Diagnostic::error(format!("`{unknown}` is not installed"))
                .suggest(unknown, known, "see what is with `skillpm list`")
                .into());
        }
        let mut subjects = project.subjects(&linked, &project.client_settings()?);
        subjects.retain(|subject| names.is_empty() || names.contains(&subject.name));
        let due: Vec<_> = subjects
            .iter()
            .filter(|subject| !only_lists && subject.is_approved(&self.settings) == revokes)
            .collect();
        if !revokes && !yes && !due.is_empty() && self.terminal.can_ask() {
            self.get_approval(&due)?;
        }
        for subject in &due {
            if revokes { subject.revoke(&self.settings) } else { subject.approve(&self.settings) }?;
            self.terminal.status(if revokes { "Revoked" } else { "Approved" }, &subject.name);
            capability_lines(&lines(subject)).iter().for_each(|line| self.terminal.detail(line));
        }

        let is_approved = |subject: &Subject| subject.is_approved(&self.settings);
        if self.json {
            let all: Vec<_> = subjects
                .iter()
                .map(|it| json!({"name": it.name, "approved": is_approved(it), "capabilities": lines(it)}))
                .collect();
            return self.terminal.json(&json!({"subjects": all}));
        }
        for subject in subjects.iter().filter(|_| only_lists) {
            self.terminal.heading(&format!(
                "{}: {}",
                subject.name,
                if is_approved(subject) { "approved" } else { "not approved" }
            ))?;
            capability_lines(&lines(subject))
                .iter()
                .try_for_each(|line| self.terminal.print(&format!("  {line}")))?;
        }
        if subjects.is_empty() || due.is_empty() && !only_lists {
            self.terminal.status(
                "Fresh",
                if revokes { "nothing has your approval" } else { "nothing needs your approval" },
            );
        }
        Ok(())
    }

    /// At a terminal, offers to approve whatever a run would refuse to start without.
    pub(super) fn offer_approval(&self, project: &Project, linked: &Linked) -> Result<()> {
        let subjects = project.subjects(linked, &project.client_settings()?);
        let due: Vec<_> = subjects.iter().filter(|subject| !subject.is_approved(&self.settings)).collect();
        if !due.is_empty() {
            self.get_approval(&due)?;
        }
        due.iter().try_for_each(|subject| subject.approve(&self.settings))
    }

    fn get_approval(&self, subjects: &[&Subject]) -> Result<()> {
        for subject in subjects {
            self.terminal.attention(
                &format!("{} asks to use:", subject.label()),
                &capability_lines(&lines(subject)).join("\n"),
            );
        }
        if !self.terminal.confirm("Approve?") {
            bail!("nothing was approved");
        }
        Ok(())
    }
}
