//! What a run leaves out because the user has not approved it.

use super::own_files::{of_allow_rule, of_mode};
use super::subject::TrustSubject;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::{PackageName, Scope};
use crate::base::text;
use crate::formats::package::capability::{self, Capability, CapabilityKind};
use crate::formats::package::extension::{Hook, Server};
use crate::project::Project;
use crate::project::client::ClientSettings;

/// Returns the way out, for every message about a missing approval in `project`.
pub(super) fn approve_hint(project: &Project) -> String {
    // `trust` approves the checkout's files, which may be those of the change under review.
    let place = match project.commit() {
        Some(commit) => format!(" while `{commit:.8}` is checked out"),
        None => String::new(),
    };
    format!("review and approve them with `skillpm trust`{place}, or pass `--trust` for this run")
}

/// The capabilities that a run must leave out, by subject.
///
/// Each method takes a package's name, or `None` for the project's own files.
#[derive(Clone, Debug, Default)]
pub(crate) struct Withheld(Vec<TrustSubject>);

impl Withheld {
    /// Leaves out every capability of `subject`.
    pub(super) fn add(&mut self, subject: TrustSubject) {
        if !subject.capabilities.is_empty() {
            self.0.push(subject);
        }
    }

    /// Returns whether `capability` is left out.
    pub(crate) fn has(&self, package: Option<&PackageName>, capability: &Capability) -> bool {
        // The project's capabilities also cover its scripts, so they are compared
        // by what they show.
        let shown = capability.to_string();
        self.of(package)
            .any(|withheld| withheld.to_string() == shown)
    }

    /// Returns whether `hook` is left out.
    pub(crate) fn has_hook(&self, package: Option<&PackageName>, hook: &Hook) -> bool {
        self.has_any_in_effect(package, &capability::of_hook(hook))
    }

    /// Returns whether the MCP server `name` is left out.
    pub(crate) fn has_server(
        &self,
        package: Option<&PackageName>,
        name: &str,
        server: &Server,
    ) -> bool {
        let capability = capability::of_starting(CapabilityKind::McpServer, name, server);
        self.has(package, &capability)
    }

    /// Returns whether `package` has anything left out that a client would start by itself.
    pub(crate) fn has_program_of(&self, package: &PackageName) -> bool {
        self.of(Some(package)).any(Capability::runs_by_itself)
    }

    /// Takes out of the project's settings each allow rule and mode that is left out.
    pub(crate) fn remove_grants(&self, client: &mut ClientSettings) {
        for (scope, file) in &mut client.files {
            if *scope != Scope::Project {
                continue;
            }
            let permissions = &mut file.permissions;
            permissions
                .allow
                .retain(|rule| !self.has(None, &of_allow_rule(rule)));
            if let Some(mode) = &mut permissions.default_mode
                && self.has(None, &of_mode(mode))
            {
                "default".clone_into(mode);
            }
        }
    }

    /// Forgets the project's servers, for a run that would not start them even if it might.
    pub(crate) fn forget_project_servers(&mut self) {
        for subject in &mut self.0 {
            if subject.package.is_none() {
                let capabilities = &mut subject.capabilities;
                capabilities.retain(|capability| capability.kind != CapabilityKind::McpServer);
            }
        }
        self.0.retain(|subject| !subject.capabilities.is_empty());
    }

    /// Returns a warning for each subject of `project` that has something left out.
    pub(crate) fn warnings(&self, project: &Project) -> Vec<Diagnostic> {
        let subjects = self.0.iter();
        subjects.map(|subject| warning(project, subject)).collect()
    }

    /// Returns whether one of a hook's `capabilities` that `run` acts on is left out.
    ///
    /// Those that are not in version 1 stand for keys that `run` does not read.
    fn has_any_in_effect(
        &self,
        package: Option<&PackageName>,
        capabilities: &[Capability],
    ) -> bool {
        capabilities
            .iter()
            .any(|capability| capability.is_in_v1() && self.has(package, capability))
    }

    fn of(&self, package: Option<&PackageName>) -> impl Iterator<Item = &Capability> {
        self.0
            .iter()
            .filter(move |subject| subject.package.as_ref() == package)
            .flat_map(|subject| &subject.capabilities)
    }
}

fn warning(project: &Project, subject: &TrustSubject) -> Diagnostic {
    let message = format!(
        "the run leaves out the unapproved capabilities of {}",
        subject.label()
    );
    let lines = subject
        .capabilities
        .iter()
        .map(|capability| text::one_line(&capability.to_string(), 160));
    Diagnostic::warning(Code::NotApproved, message)
        .detail(lines)
        .hint(approve_hint(project))
}
