//! Turning a skill or an agent into the text that a model is given.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::arguments::SkillArguments;
use super::placeholders::{Placeholders, TextKind, uses_arguments, uses_variables};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::text::lf;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::package::capability::{
    Capability, CapabilityKind, inline_shell, of_definition,
};
use crate::link::{self, Linked};
use crate::project::Project;
use crate::project::trust::Withheld;
use crate::runtime::approval::{ApprovalRequest, Approver};
use crate::runtime::committed_scripts::{Redirected, redirect_command};
use crate::runtime::hooks::HookDecision;
use crate::runtime::packages::{PackageFiles, PluginVariables, SKILL_DIR};
use crate::runtime::permission::{PermissionRule, PermissionRules, ToolAction};
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::truncate::{MAX_OUTPUT_BYTES, truncate_middle};
use crate::runtime::workspace::Workspace;

const INLINE_TIMEOUT: Duration = Duration::from_secs(120);

/// Whether the commands in a skill's text are run, and where.
pub(crate) enum InlineShell {
    Off,
    On {
        workspace: Arc<Workspace>,
        approver: Arc<Approver>,
    },
    /// Each is put to the rules, and none is run.
    Rehearsed {
        approver: Arc<Approver>,
    },
}

/// One agent's use of one skill.
#[derive(Clone, Copy)]
pub(crate) struct SkillUse<'a> {
    pub(crate) skill: &'a Definition,
    /// What was typed after the skill's name.
    pub(crate) arguments: &'a str,
    /// The name of the agent.
    pub(crate) agent: &'a str,
    /// The rules that bind that agent. Those that the skill grants are added to them.
    pub(crate) rules: &'a PermissionRules,
}

/// Renders the definitions of one session.
pub(crate) struct SkillRenderer {
    /// The project whose configuration the session uses.
    project: Project,
    linked: Arc<Linked>,
    files: Arc<PackageFiles>,
    withheld: Withheld,
    inline_shell: InlineShell,
}

impl SkillRenderer {
    /// Returns a renderer that uses no command or grant which is `withheld`.
    pub(crate) fn new(
        project: Project,
        linked: Arc<Linked>,
        files: Arc<PackageFiles>,
        withheld: Withheld,
        inline_shell: InlineShell,
    ) -> Self {
        Self {
            project,
            linked,
            files,
            withheld,
            inline_shell,
        }
    }

    /// Renders a whole skill under its heading. Arguments for which it has no placeholder follow
    /// it.
    pub(crate) async fn render(&self, skill_use: SkillUse<'_>) -> Result<String, Halt> {
        let skill = skill_use.skill;
        let body = skill.document.body().trim();
        let heading = self.heading(skill).await?;
        let text = self.render_part(skill_use, body).await?;

        let mut rendered = format!("{heading}\n\n{text}");
        let arguments = SkillArguments::new(skill_use.arguments, &skill.skill().arguments);
        if !skill_use.arguments.is_empty() && !uses_arguments(body, &arguments) {
            rendered += &format!("\n\nARGUMENTS: {}", skill_use.arguments);
        }
        Ok(rendered)
    }

    /// Renders `text`, a part of a skill's body, with each inline command replaced by its output.
    ///
    /// Commands are found before arguments go in, so an argument can never become one.
    pub(crate) async fn render_part(
        &self,
        skill_use: SkillUse<'_>,
        text: &str,
    ) -> Result<String, Halt> {
        let skill = skill_use.skill;
        let mut rules = skill_use.rules.clone();
        rules.grant(PermissionRule::grants(&self.grants(skill).await?));
        let with_grants = SkillUse {
            rules: &rules,
            ..skill_use
        };
        let arguments = SkillArguments::new(skill_use.arguments, &skill.skill().arguments);
        let placeholders = Placeholders {
            variables: &self.variables_for(skill, text).await?,
            arguments: Some(&arguments),
        };

        let mut rendered = String::new();
        let mut done = 0;
        for (span, written) in inline_shell(text) {
            let command = placeholders.fill(&lf(written), TextKind::Shell);
            let output = self.run_inline(with_grants, written, &command).await;
            rendered += &placeholders.fill(&text[done..span.start], TextKind::Prose);
            rendered += &output.map_err(|error| inline_failure(skill, &command, error))?;
            done = span.end;
        }
        Ok(rendered + &placeholders.fill(&text[done..], TextKind::Prose))
    }

    /// Returns what goes above a skill's text: its name, where its other files are, and the
    /// linker's notes on it.
    pub(crate) async fn heading(&self, skill: &Definition) -> Result<String> {
        let mut title = format!("Skill `{}`", skill.name);
        if self.may_have_other_files(skill)
            && let Some(directory) = self.directory_of(skill).await?
        {
            title += &format!(", whose files are in {}", directory.display());
        }

        let mut paragraphs = vec![title];
        paragraphs.extend(link::preface(&self.linked, skill));
        paragraphs.extend(link::discovery_note(&self.linked, skill));
        Ok(paragraphs.join("\n\n"))
    }

    /// Returns `text`, which is from `definition`, with its variables put in.
    pub(crate) async fn expand(&self, definition: &Definition, text: &str) -> Result<String> {
        let placeholders = Placeholders {
            variables: &self.variables_for(definition, text).await?,
            arguments: None,
        };
        Ok(placeholders.fill(text, TextKind::Prose))
    }

    /// Returns the rules of a skill's `allowed-tools` that the user has approved.
    pub(crate) async fn grants(&self, skill: &Definition) -> Result<Vec<String>> {
        let mut rules = Vec::new();
        for rule in &skill.skill().allowed_tools {
            if !self.is_withheld(skill, CapabilityKind::AllowedTool, rule) {
                rules.push(self.expand(skill, rule).await?);
            }
        }
        Ok(rules)
    }

    /// Returns the `verify` command of one of a skill's steps, ready to run.
    ///
    /// Fails if the user has not approved it, since without it the step would pass unchecked.
    pub(crate) async fn verify_command(&self, skill: &Definition, command: &str) -> Result<String> {
        if self.is_withheld(skill, CapabilityKind::Verify, command) {
            let flow = skill.qualified();
            bail!(
                Code::NotApproved,
                "the flow `{flow}` checks a step with `{command}`, which you have not approved";
                "approve it with `skillpm trust`"
            );
        }
        self.expand(skill, command).await
    }

    /// Returns the line to run for the `verify` command `command`, once the rules have judged it.
    pub(crate) fn verify_line(&self, command: &str) -> Result<String> {
        redirect_command(&self.project, command, Redirected::ClientFiles)
    }

    /// Runs `command`, which the skill has as `written`, and returns the text to put in its place.
    async fn run_inline(
        &self,
        skill_use: SkillUse<'_>,
        written: &str,
        command: &str,
    ) -> Result<String> {
        let request = ApprovalRequest {
            asker: skill_use.agent,
            rules: skill_use.rules,
            tool: "Bash",
            action: &ToolAction::Shell(command.to_owned()),
            input: &Value::Null,
            details: "",
            hook_decision: &HookDecision::Undecided,
        };
        let is_withheld = self.is_withheld(skill_use.skill, CapabilityKind::InlineShell, written);

        match &self.inline_shell {
            InlineShell::Off => Ok("[inline shell is turned off]".to_owned()),
            InlineShell::On { .. } | InlineShell::Rehearsed { .. } if is_withheld => {
                let note = "[this inline command was not run, since the user has not approved it]";
                Ok(note.to_owned())
            }
            InlineShell::Rehearsed { approver } => {
                if let Some(Err(reason)) = approver.decide_unasked(&request) {
                    return Err(Error::new(Code::PermissionDenied, reason));
                }
                Ok(String::new())
            }
            InlineShell::On {
                workspace,
                approver,
            } => {
                if let Err(reason) = approver.approve(request).await {
                    return Err(Error::new(Code::PermissionDenied, reason));
                }
                let command = redirect_command(&self.project, command, Redirected::AllCode)?;
                let output = workspace.run_shell(&command, INLINE_TIMEOUT).await?;
                let output = workspace.redactor().redact_text(output.trim_end());
                Ok(truncate_middle(&output, MAX_OUTPUT_BYTES))
            }
        }
    }

    /// Returns the variables of `definition`, or none if `text` uses none.
    async fn variables_for(&self, definition: &Definition, text: &str) -> Result<PluginVariables> {
        if !uses_variables(text) {
            return Ok(PluginVariables::default());
        }
        let package = self.linked.home_of(definition).map(|home| &home.package);
        let mut variables = self.files.variables(package).await?;
        if let Some(directory) = self.directory_of(definition).await? {
            variables.set(SKILL_DIR, directory.display());
        }
        Ok(variables)
    }

    /// Returns the directory that `definition` is in, if it is a file.
    async fn directory_of(&self, definition: &Definition) -> Result<Option<PathBuf>> {
        if let Home::File(path) = &definition.home {
            return Ok(path.parent().map(PathBuf::from));
        }
        if let Some(home) = self.linked.home_of(definition)
            && let Some(path) = definition.path()
        {
            let root = self.files.root_of(&home.package).await?;
            return Ok(Some(path.parent().under(&root)));
        }
        Ok(None)
    }

    fn may_have_other_files(&self, skill: &Definition) -> bool {
        if skill.kind != Kind::Skill {
            return false;
        }
        match (self.linked.home_of(skill), skill.path()) {
            (Some(home), Some(path)) => home.package.tree.within(&path.parent()).count() != 1,
            _ => true,
        }
    }

    fn is_withheld(&self, skill: &Definition, kind: CapabilityKind, text: &str) -> bool {
        let capability = Capability::plain(kind, text);
        if self.withheld.has(skill.package(), &capability) {
            return true;
        }

        // A project's patch or flow can give a package's skill what the package does not have.
        let Some(home) = self.linked.home_of(skill) else {
            return false;
        };
        if self.withheld.has(None, &capability)
            && !home.package.capabilities().contains(&capability)
        {
            return true;
        }

        // So can a baseline's patch.
        let mut originals = home.package.definitions.iter();
        let original = originals.find(|original| original.is(skill));
        original.is_some_and(|original| !of_definition(original).contains(&capability))
            && self.is_withheld_from_a_baseline(&capability)
    }

    /// A patch's command may run on into the text of the original, and so differ from the one that
    /// the user is shown. So no added command runs while any is not approved.
    fn is_withheld_from_a_baseline(&self, capability: &Capability) -> bool {
        for member in self.linked.members() {
            let package = &member.package;
            for (_, added) in package.baseline.capabilities(package.manifest()) {
                let is_command = added.kind == CapabilityKind::InlineShell;
                let is_match = added.digest() == capability.digest()
                    || (is_command && added.kind == capability.kind);
                if is_match && self.withheld.has(Some(&package.name), &added) {
                    return true;
                }
            }
        }
        false
    }
}

fn inline_failure(skill: &Definition, command: &str, error: Error) -> Halt {
    let what = format!(
        "`{}` could not run its inline command `{command}`",
        skill.name
    );
    Halt::local(Stop::Error, error.context(what))
}
