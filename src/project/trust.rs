//! Which capabilities this user has approved. An approval is one empty file, named after what it covers.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Project;
use super::client::ClientSettings;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::name::Scope;
use crate::base::settings::Settings;
use crate::base::{atomic, text};
use crate::bundle::Package;
use crate::bundle::capability::{self, Capability};
use crate::bundle::extension::Extensions;
use crate::link::Linked;
use crate::manifest::origin::Origin;

/// What the project's own files are called among the subjects.
pub(crate) const THIS_PROJECT: &str = "this project";

/// A package, or a repository's own files, and what it asks to be allowed.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) capabilities: BTreeSet<Capability>,
    digest: Digest,
}

impl Subject {
    /// `None` if it needs no approval: it is built in, or has no capability.
    pub(crate) fn of_package(package: &Package) -> Option<Self> {
        let capabilities = package.capabilities();
        let needs_approval = !capabilities.is_empty() && package.source != Origin::Builtin.to_string();
        needs_approval.then(|| Self {
            name: package.name.to_string(),
            capabilities,
            digest: package.fingerprint(),
        })
    }

    pub(crate) fn label(&self) -> String {
        if self.name == THIS_PROJECT { self.name.clone() } else { format!("`{}`", self.name) }
    }

    fn path(&self, settings: &Settings) -> PathBuf {
        settings.state_dir.join("approvals-v1").join(self.digest.hex())
    }

    pub(crate) fn is_approved(&self, settings: &Settings) -> bool {
        self.path(settings).exists()
    }

    pub(crate) fn approve(&self, settings: &Settings) -> Result<()> {
        atomic::put(&self.path(settings), b"")
    }

    pub(crate) fn revoke(&self, settings: &Settings) -> Result<()> {
        Ok(fs_err::remove_file(self.path(settings))?)
    }
}

impl Project {
    /// Everything in `linked` that needs this user's approval, whether or not it has it.
    pub(crate) fn subjects(&self, linked: &Linked, client: &ClientSettings) -> Vec<Subject> {
        let packages = linked.members().filter_map(|member| Subject::of_package(&member.package));
        packages.chain(self.own_subject(linked, client)).collect()
    }

    /// Fails unless the user has approved every capability that a run could use.
    pub(crate) fn require_approval(&self, linked: &Linked, client: &ClientSettings) -> Result<()> {
        let pending: Vec<_> = self
            .subjects(linked, client)
            .into_iter()
            .filter(|subject| !subject.is_approved(&self.settings))
            .collect();
        if pending.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = pending.iter().map(Subject::label).collect();
        let lines = pending.iter().flat_map(|subject| {
            subject.capabilities.iter().take(5).map(|capability| format!("{}: {capability}", subject.name))
        });
        Err(Diagnostic::error(format!("you have not approved the capabilities of {}", names.join(", ")))
            .detail(lines.take(20).map(|line| text::one_line(&line, 160)))
            .hint("review and approve them with `skillpm trust`, or pass `--trust` for this run")
            .into())
    }

    fn own_subject(&self, linked: &Linked, client: &ClientSettings) -> Option<Subject> {
        let layer = linked.layer(Scope::Project);
        let mut capabilities = capability::of_flows(&layer.manifest.flows);
        capabilities.extend(layer.own.iter().flat_map(|own| capability::of_definition(own)));
        for patch in layer.manifest.patches.values() {
            let blank = crate::bundle::document::Document::from_text(String::new());
            capabilities.extend(capability::of_skill(&layer.patched(&blank, patch)));
        }
        capabilities.extend(capability::of_extensions(&Extensions {
            servers: client.servers.clone(),
            ..Extensions::default()
        }));
        for permissions in client
            .files
            .iter()
            .filter(|(scope, _)| *scope == Scope::Project)
            .map(|(_, file)| &file.permissions)
        {
            let mode = permissions
                .default_mode
                .iter()
                .filter(|mode| !["default", "plan", "dontAsk"].contains(&mode.as_str()));
            capabilities
                .extend(permissions.allow.iter().map(|rule| Capability::Setting(format!("allow {rule}"))));
            capabilities.extend(mode.map(|mode| Capability::Setting(format!("defaultMode {mode}"))));
        }
        // The same words, such as `make test`, mean something else in another repository. A server's
        // variables are not shown, as they may be secrets, but they decide what it does.
        let variables = client
            .servers
            .values()
            .flat_map(|server| server.env.values().chain(server.headers.values()))
            .cloned();
        let covered = [self.root.display().to_string()]
            .into_iter()
            .chain(capabilities.iter().map(Capability::to_string))
            .chain(variables);
        let digest = Digest::of_parts(covered);
        (!capabilities.is_empty()).then(|| Subject { name: THIS_PROJECT.to_owned(), capabilities, digest })
    }
}
