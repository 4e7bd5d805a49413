//! Which capabilities this user has approved, of each package and of the project's own files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Project;
use super::client::ClientSettings;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::format::{self, FormatVersion};
use crate::base::name::{PackageName, Scope};
use crate::base::text;
use crate::formats::definition::document::Document;
use crate::formats::lockfile::PackageSource;
use crate::formats::package::Package;
use crate::formats::package::capability::{self, Capability, CapabilityKind};
use crate::formats::package::extension::{Hook, Server};
use crate::link::Linked;
use crate::sys::atomic;
use crate::sys::fs::{self, canonicalize_lenient};
use crate::sys::settings::Settings;

/// Version 1 is an empty file in `approvals-v1/`, which approves all that skillpm 0.1 saw.
const VERSION: FormatVersion = FormatVersion(2);

/// The endings of files that are code though they are not executable.
const SCRIPT_EXTENSIONS: [&str; 14] = [
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "ps1", "jar",
];

/// A package, or a repository's own files, and what it asks to be allowed.
#[derive(Clone, Debug)]
pub(crate) struct TrustSubject {
    /// `None` for the project's own files.
    pub(crate) package: Option<PackageName>,
    pub(crate) capabilities: BTreeSet<Capability>,
    /// The name of its approval. For a package it covers every file.
    key: Digest,
}

/// The file that holds a user's answer for one subject.
#[derive(Serialize, Deserialize)]
struct Approval {
    version: u32,
    /// The digest of each capability that has a yes. With none, the user has seen them and given no yes.
    capabilities: BTreeSet<Digest>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl TrustSubject {
    /// `None` if it needs no approval: it is built in, or has no capability.
    pub(crate) fn of_package(package: &Package) -> Option<Self> {
        let capabilities = package.capabilities();
        if capabilities.is_empty() || package.source == Some(PackageSource::Builtin) {
            return None;
        }
        Some(Self {
            package: Some(package.name.clone()),
            capabilities,
            key: package.fingerprint(),
        })
    }

    /// The package's name, or `this project`.
    pub(crate) fn name(&self) -> &str {
        self.package
            .as_ref()
            .map_or("this project", PackageName::as_str)
    }

    /// Its name as it stands in a sentence.
    pub(crate) fn label(&self) -> String {
        match &self.package {
            Some(package) => format!("`{package}`"),
            None => self.name().to_owned(),
        }
    }

    fn path(&self, settings: &Settings) -> PathBuf {
        settings.state_dir.join("approvals-v2").join(self.key.hex())
    }

    fn path_in_v1(&self, settings: &Settings) -> PathBuf {
        settings.state_dir.join("approvals-v1").join(self.key.hex())
    }

    /// A file that cannot be read approves nothing.
    fn approval(&self, settings: &Settings) -> Option<Approval> {
        let path = self.path(settings);
        VERSION
            .json(&std::fs::read(&path).ok()?, &path.display())
            .ok()
    }

    /// The capabilities that have the user's yes. `None` if the user has never been shown this subject.
    pub(crate) fn approved(&self, settings: &Settings) -> Option<BTreeSet<Capability>> {
        let all = self.capabilities.iter().cloned();
        if let Some(approval) = self.approval(settings) {
            return Some(
                all.filter(|it| approval.capabilities.contains(&it.digest()))
                    .collect(),
            );
        }
        if self.path_in_v1(settings).exists() {
            return Some(all.filter(Capability::is_in_v1).collect());
        }
        None
    }

    /// Whether every capability has the user's yes.
    pub(crate) fn is_approved(&self, settings: &Settings) -> bool {
        self.approved(settings)
            .is_some_and(|approved| approved.len() == self.capabilities.len())
    }

    /// Records that `approved`, and no other of its capabilities, has the user's yes.
    pub(crate) fn record(
        &self,
        approved: &BTreeSet<Capability>,
        settings: &Settings,
    ) -> Result<()> {
        let approval = Approval {
            version: VERSION.0,
            capabilities: approved.iter().map(Capability::digest).collect(),
            unknown: self
                .approval(settings)
                .map(|old| old.unknown)
                .unwrap_or_default(),
        };
        atomic::put(&self.path(settings), format::to_json(&approval).as_bytes())
    }

    /// Records a yes to every capability.
    pub(crate) fn approve(&self, settings: &Settings) -> Result<()> {
        self.record(&self.capabilities, settings)
    }

    /// Forgets the user's answer, in every version of the format.
    pub(crate) fn revoke(&self, settings: &Settings) -> Result<()> {
        for path in [self.path_in_v1(settings), self.path(settings)] {
            if path.exists() {
                fs_err::remove_file(path)?;
            }
        }
        Ok(())
    }
}

/// The capabilities that a run must leave out, because they have no yes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Withheld(Vec<TrustSubject>);

impl Withheld {
    /// Whether `capability` of `package`, or with `None` of the project, is left out.
    pub(crate) fn has(&self, package: Option<&PackageName>, capability: &Capability) -> bool {
        // The project's capabilities also cover its scripts, so they are compared by what they show.
        self.of(package)
            .any(|it| it.to_string() == capability.to_string())
    }

    /// Whether a hook is left out. A key of it that `run` does not read is no reason for that.
    pub(crate) fn has_hook(&self, package: Option<&PackageName>, hook: &Hook) -> bool {
        capability::of_hook(hook)
            .iter()
            .any(|it| it.is_in_v1() && self.has(package, it))
    }

    /// The same for the MCP server `name`.
    pub(crate) fn has_server(
        &self,
        package: Option<&PackageName>,
        name: &str,
        server: &Server,
    ) -> bool {
        capability::of_server(CapabilityKind::McpServer, name, server)
            .iter()
            .any(|it| it.is_in_v1() && self.has(package, it))
    }

    /// Whether `package` has anything left out that a client would start by itself.
    pub(crate) fn has_program_of(&self, package: &PackageName) -> bool {
        self.of(Some(package)).any(Capability::runs_by_itself)
    }

    fn of(&self, package: Option<&PackageName>) -> impl Iterator<Item = &Capability> {
        let subjects = self
            .0
            .iter()
            .filter(move |subject| subject.package.as_ref() == package);
        subjects.flat_map(|subject| &subject.capabilities)
    }

    /// A warning for each subject that has something left out.
    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for subject in &self.0 {
            let message = format!(
                "the run leaves out what you have not approved of {}",
                subject.label()
            );
            let lines = subject
                .capabilities
                .iter()
                .map(|it| text::one_line(&it.to_string(), 160));
            warnings.push(
                Diagnostic::warning(Code::Todo, message)
                    .detail(lines)
                    .hint(APPROVE_HINT),
            );
        }
        warnings
    }
}

const APPROVE_HINT: &str =
    "review and approve them with `skillpm trust`, or pass `--trust` for this run";

/// Everything in `linked` that needs this user's approval, whether or not it has it.
pub(crate) fn subjects(
    project: &Project,
    linked: &Linked,
    client: &ClientSettings,
) -> Vec<TrustSubject> {
    let packages = linked
        .members()
        .filter_map(|member| TrustSubject::of_package(&member.package));
    packages
        .chain(own_subject(project, linked, client))
        .collect()
}

/// What a run must leave out. It fails if the user has never been shown a subject that a run would use.
pub(crate) fn require_approval(
    project: &Project,
    linked: &Linked,
    client: &ClientSettings,
) -> Result<Withheld> {
    let mut unseen = Vec::new();
    let mut withheld = Vec::new();
    for mut subject in subjects(project, linked, client) {
        let approved = subject.approved(&project.settings);
        if approved.is_none() && subject.capabilities.iter().any(Capability::is_in_v1) {
            unseen.push(subject);
            continue;
        }
        // Version 1 of a project's approval covers no script. From its first use here, it does.
        if let Some(approved) = &approved
            && subject.package.is_none()
            && !subject.path(&project.settings).exists()
        {
            subject.record(approved, &project.settings)?;
        }
        subject.capabilities = &subject.capabilities - &approved.unwrap_or_default();
        if !subject.capabilities.is_empty() {
            withheld.push(subject);
        }
    }
    if unseen.is_empty() {
        Ok(Withheld(withheld))
    } else {
        Err(not_approved(&unseen).into())
    }
}

fn not_approved(subjects: &[TrustSubject]) -> Diagnostic {
    let names: Vec<_> = subjects.iter().map(TrustSubject::label).collect();
    let mut lines = Vec::new();
    for subject in subjects {
        for capability in subject.capabilities.iter().take(5) {
            lines.push(text::one_line(
                &format!("{}: {capability}", subject.name()),
                160,
            ));
        }
    }
    lines.truncate(20);
    Diagnostic::error(
        Code::Todo,
        format!(
            "you have not approved the capabilities of {}",
            names.join(", ")
        ),
    )
    .detail(lines)
    .hint(APPROVE_HINT)
}

/// The project's own skills, flows, patches, servers and settings, if any has a capability.
fn own_subject(
    project: &Project,
    linked: &Linked,
    client: &ClientSettings,
) -> Option<TrustSubject> {
    let layer = linked.layer(Scope::Project);
    let mut capabilities = capability::of_flows(&layer.manifest.flows);
    for own in &layer.own {
        capabilities.extend(capability::of_definition(own));
    }
    for patch in layer.manifest.patches.values() {
        let blank = Document::from_text(String::new());
        capabilities.extend(capability::of_skill(&layer.patched(&blank, patch)));
    }
    for (name, server) in &client.servers {
        capabilities.extend(capability::of_server(
            CapabilityKind::McpServer,
            name,
            server,
        ));
    }
    capabilities.extend(of_settings(client));
    if capabilities.is_empty() {
        return None;
    }

    // The same words, such as `make test`, mean something else in another repository. A server's
    // variables are not shown, as they may be secrets, but they decide what it does.
    let mut covered = vec![project.root.display().to_string()];
    covered.extend(capability::lines_in_v1(&capabilities));
    for server in client.servers.values() {
        covered.extend(server.env.values().chain(server.headers.values()).cloned());
    }
    let capabilities = capabilities
        .into_iter()
        .map(|it| with_scripts(it, &project.root))
        .collect();
    Some(TrustSubject {
        package: None,
        capabilities,
        key: Digest::of_parts(covered),
    })
}

/// What the repository's settings for Claude Code would allow.
fn of_settings(client: &ClientSettings) -> Vec<Capability> {
    let mut capabilities = Vec::new();
    for (_, file) in client
        .files
        .iter()
        .filter(|(scope, _)| *scope == Scope::Project)
    {
        for rule in &file.permissions.allow {
            capabilities.push(Capability::plain(
                CapabilityKind::Setting,
                format!("allow {rule}"),
            ));
        }
        if let Some(mode) = &file.permissions.default_mode
            && !["default", "plan", "dontAsk"].contains(&mode.as_str())
        {
            capabilities.push(Capability::plain(
                CapabilityKind::Setting,
                format!("defaultMode {mode}"),
            ));
        }
    }
    capabilities
}

/// A hook or a server of the project, with the scripts of the project that its settings name.
fn with_scripts(capability: Capability, root: &Path) -> Capability {
    if !capability.runs_by_itself() {
        return capability;
    }
    // A variable at the start stands for the project's root, and so does a slash after one in quotes.
    let mut names = Vec::new();
    for word in capability.words() {
        let word = if word.starts_with('$') {
            word.split_once('/').map_or("", |(_, rest)| rest)
        } else {
            word
        };
        let python_module = format!("{}.py", word.replace('.', "/"));
        names.extend([
            word.to_owned(),
            word.trim_start_matches('/').to_owned(),
            python_module,
        ]);
    }

    // Any folder that it names may be where it starts, as after `cd`.
    let mut folders: BTreeSet<_> = names
        .iter()
        .map(|name| root.join(name))
        .filter(|path| path.is_dir())
        .collect();
    folders.insert(root.to_owned());
    let mut scripts = Vec::new();
    for folder in &folders {
        scripts.extend(
            names
                .iter()
                .filter_map(|name| script(&folder.join(name), root)),
        );
    }
    capability.covering(&Digest::of_parts(scripts))
}

/// The content of the file at `path`, if it is a script of the project in `root`.
fn script(path: &Path, root: &Path) -> Option<Vec<u8>> {
    if !path.is_file() || !canonicalize_lenient(path).starts_with(root) {
        return None;
    }
    let has_extension = path
        .extension()
        .is_some_and(|it| SCRIPT_EXTENSIONS.iter().any(|known| it == *known));
    let is_executable = fs::executable_bit(&path.metadata().ok()?) == Some(true);
    if has_extension || is_executable {
        std::fs::read(path).ok()
    } else {
        None
    }
}
