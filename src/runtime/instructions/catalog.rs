//! Where a session's instruction files are, and which of them an agent is given when.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};

use super::file::InstructionFile;
use super::loader::{Access, Loader, PackageRule, Place};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::Scope;
use crate::formats::package::rules;
use crate::host::Area;
use crate::link::Linked;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::runtime::events::EventSink;
use crate::runtime::permission::PermissionRules;
use crate::runtime::workspace::Workspace;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::git::CommitCopy;
use crate::sys::view::FileView;

const SHARED_NAMES: [&str; 2] = ["CLAUDE.md", ".claude/CLAUDE.md"];
const LOCAL_NAME: &str = "CLAUDE.local.md";
const AGENTS_NAMES: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];
const RULES_DIR: &str = ".claude/rules";

/// The override map that skillpm writes for Claude Code. In a run, the linker does what it asks.
const OWN_RULE: &str = "rules/skillpm.md";

/// The instruction files of one session.
pub(crate) struct Instructions {
    /// The root of the project whose configuration the session uses.
    root: PathBuf,
    /// The version of that project's files that is read.
    files: FileView,
    /// Where the user started. Its files, and those above it, hold from the start.
    opened_in: PathBuf,
    excludes: GlobSet,
    workspace: Arc<Workspace>,
    events: EventSink,
    package_rules: Vec<PackageRule>,
    /// Where the rules are installed that the link leaves out.
    disabled_rules: Vec<PathBuf>,
    /// The files that hold from the start, weakest first.
    standing: Vec<InstructionFile>,
    /// Whether AGENTS.md counts, which it does if the project and its parents have no CLAUDE.md.
    uses_agents_md: bool,
}

impl Instructions {
    /// Reads the files that hold from the start. Any that is cut or left out is named in a warning.
    pub(crate) fn read(
        project: &Project,
        linked: &Linked,
        client: &ClientSettings,
        rules: &PermissionRules,
        workspace: Arc<Workspace>,
        events: EventSink,
    ) -> Self {
        let (package_rules, disabled_rules) = rules_of_packages(project, linked);
        let mut instructions = Self {
            root: project.root().to_owned(),
            files: project.files.clone(),
            opened_in: project.files.in_checkout(&project.opened_in),
            excludes: excludes(client, &events),
            workspace,
            events,
            package_rules,
            disabled_rules,
            standing: Vec::new(),
            uses_agents_md: false,
        };

        let mut loader = instructions.loader(rules);
        instructions.load_package_rules(&mut loader, None);
        instructions.load_personal(&mut loader, None);
        let mut has_claude_md = false;
        let directories = instructions.outermost_first(&instructions.opened_in);
        for directory in &directories {
            has_claude_md |= load_directory(&mut loader, directory, None);
        }
        if has_claude_md {
            warn_of_displaced_agents_md(&loader, &instructions.root);
        } else {
            for directory in &directories {
                loader.load_named(in_project(directory), &AGENTS_NAMES);
            }
        }

        instructions.standing = loader.into_files();
        instructions.uses_agents_md = !has_claude_md;
        instructions
    }

    /// Returns the sections of a system prompt, for an agent that has `rules`.
    pub(crate) fn sections(&self, rules: &PermissionRules) -> Vec<String> {
        let access = self.access(rules);
        let mut sections = Vec::new();
        for file in &self.standing {
            if file.scope == Scope::Managed || !access.is_hidden(&file.path) {
                sections.push(file.section());
            }
        }
        sections
    }

    /// Returns only the administrator's sections, which no agent can do without.
    pub(crate) fn managed_sections(&self) -> Vec<String> {
        let files = self.standing.iter();
        let managed = files.filter(|file| file.scope == Scope::Managed);
        managed.map(InstructionFile::section).collect()
    }

    /// Returns the further files that hold for work on the workspace's files at `paths`.
    pub(crate) fn for_files(
        &self,
        paths: &[PathBuf],
        rules: &PermissionRules,
    ) -> Vec<InstructionFile> {
        let mut loader = self.loader(rules);
        for path in paths {
            let real = self.files.in_checkout(&canonicalize_lenient(path));
            if let Ok(relative) = real.strip_prefix(self.workspace.root()) {
                self.load_about(&mut loader, relative);
            }
        }
        loader.into_files()
    }

    /// Returns the commit that the project's files are read from, if they are not the checkout's.
    pub(crate) fn commit(&self) -> Option<&str> {
        self.files.copy().map(CommitCopy::commit)
    }

    /// Returns where to read the commit's version of the file `path`, which a skill includes.
    ///
    /// `None` if there is no such commit, or if `path` is a directory or is outside the project.
    pub(crate) fn committed_file(
        &self,
        path: &Path,
        rules: &PermissionRules,
    ) -> Result<Option<PathBuf>> {
        let is_in_project = self.files.locate(path).starts_with(&self.root);
        if self.commit().is_none() || !is_in_project || self.files.is_dir(path) {
            return Ok(None);
        }

        let copy = self.files.file(path)?;
        let real = canonicalize_lenient(&copy);
        if real.is_file() {
            if !real.starts_with(&self.root) {
                bail!(Code::PermissionDenied, "it leads outside the project");
            }
            self.access(rules).check_import(&copy, &real)?;
        }
        Ok(Some(copy))
    }

    /// Loads what holds for the file at the path `from_root`.
    fn load_about(&self, loader: &mut Loader, from_root: &Path) {
        self.load_package_rules(loader, Some(from_root));
        self.load_personal(loader, Some(from_root));

        let file = self.files.in_checkout(&self.root.join(from_root));
        for directory in &self.outermost_first(file.parent().unwrap_or(&file)) {
            let place = in_project(directory);
            let in_checkout = self.files.in_checkout(directory);
            let relative = file.strip_prefix(&in_checkout).ok();
            if self.opened_in.starts_with(&in_checkout) {
                loader.load_rules(place, &directory.join(RULES_DIR), relative);
            } else if !load_directory(loader, directory, relative) && self.uses_agents_md {
                loader.load_named(place, &AGENTS_NAMES);
            }
        }
    }

    /// These come first, so that their installed copies count as loaded and the scopes' own are stronger.
    fn load_package_rules(&self, loader: &mut Loader, relative: Option<&Path>) {
        for rule in &self.package_rules {
            loader.load_package_rule(rule, relative);
        }
    }

    /// Loads the administrator's files and the user's, with their rules about the `relative` path.
    fn load_personal(&self, loader: &mut Loader, relative: Option<&Path>) {
        let settings = self.workspace.settings();
        for directory in settings.managed_dirs.iter().rev() {
            let scope = Scope::Managed;
            let place = Place { directory, scope };
            loader.load_named(place, &["CLAUDE.md"]);
            loader.load_rules(place, &directory.join(RULES_DIR), relative);
        }

        let user = Place {
            directory: &settings.claude_dir,
            scope: Scope::User,
        };
        loader.load_named(user, &["CLAUDE.md"]);
        loader.load_rules(user, &user.directory.join("rules"), relative);
    }

    /// Returns where to read each directory of the checkout from the top of the disk to `directory`.
    fn outermost_first(&self, directory: &Path) -> Vec<PathBuf> {
        let mut directories = Vec::new();
        for above in self.files.in_checkout(directory).ancestors() {
            directories.push(self.files.locate(above));
        }
        directories.reverse();
        directories
    }

    /// Returns a loader of what is not in every system prompt already.
    fn loader<'a>(&'a self, rules: &'a PermissionRules) -> Loader<'a> {
        let mut skipped = BTreeSet::new();
        skipped.extend(self.disabled_rules.iter().cloned());
        skipped.extend(self.standing.iter().map(|file| file.path.clone()));

        let mut client_dirs = vec![self.workspace.settings().claude_dir.clone()];
        for parent in self.outermost_first(&self.root) {
            client_dirs.push(parent.join(".claude"));
        }
        for directory in client_dirs {
            // The links on its way must be in place. One that cannot be read is warned of later.
            let rule = directory.join(OWN_RULE);
            drop(self.files.file(&rule));
            if rule.exists() {
                skipped.insert(canonicalize_lenient(&rule));
            }
        }
        Loader::new(self.access(rules), &self.events, skipped)
    }

    fn access<'a>(&'a self, rules: &'a PermissionRules) -> Access<'a> {
        Access {
            root: &self.root,
            files: &self.files,
            excludes: &self.excludes,
            rules,
            workspace: &self.workspace,
        }
    }
}

/// Returns the rules of the packages in `linked`, and the real paths of those that are disabled.
fn rules_of_packages(project: &Project, linked: &Linked) -> (Vec<PackageRule>, Vec<PathBuf>) {
    let mut enabled = Vec::new();
    let mut disabled = Vec::new();
    for member in linked.members() {
        let scope = member.package.scope;
        let area = if scope == Scope::User {
            project.user_scope().area(Area::Rules)
        } else {
            project.area(Area::Rules)
        };

        for rule in rules::all(&member.package) {
            let path = rule.inside.under(&area.join(member.name().as_str()));
            if member.rules.iter().any(|other| other.path == rule.path) {
                let bytes = rule.file.bytes;
                enabled.push(PackageRule { path, scope, bytes });
            } else {
                disabled.push(canonicalize_lenient(&path));
            }
        }
    }
    (enabled, disabled)
}

/// Loads a directory's files, with its rules about the `relative` path. Returns whether it has a
/// CLAUDE.md of any kind.
fn load_directory(loader: &mut Loader, directory: &Path, relative: Option<&Path>) -> bool {
    let place = in_project(directory);
    let has_shared = loader.load_named(place, &SHARED_NAMES);
    loader.load_rules(place, &directory.join(RULES_DIR), relative);
    let has_local = loader.load_named(place, &[LOCAL_NAME]);
    has_shared || has_local
}

/// A team that keeps only an AGENTS.md does not expect a private or a parent's file to turn it off.
fn warn_of_displaced_agents_md(loader: &Loader, root: &Path) {
    let path = loader.locate(&root.join(AGENTS_NAMES[0]), Scope::Project);
    let has_shared = SHARED_NAMES.iter().any(|name| root.join(name).exists());
    if path.is_file() && !has_shared && !loader.has_loaded(&path) {
        let reason = "is left out, as in Claude Code, since a CLAUDE.local.md or a parent's \
                      CLAUDE.md takes its place; `@AGENTS.md` in a CLAUDE.md brings it back";
        loader.warn(&path, reason);
    }
}

fn in_project(directory: &Path) -> Place<'_> {
    Place {
        directory,
        scope: Scope::Project,
    }
}

/// Compiles the `claudeMdExcludes` of all the settings files. They match absolute paths.
fn excludes(client: &ClientSettings, events: &EventSink) -> GlobSet {
    let mut set = GlobSet::builder();
    for pattern in client
        .files
        .iter()
        .flat_map(|(_, file)| &file.claude_md_excludes)
    {
        match GlobBuilder::new(pattern).literal_separator(true).build() {
            Ok(glob) => {
                set.add(glob);
            }
            Err(error) => {
                let message = format!("a pattern in `claudeMdExcludes` has no effect: {error}");
                events.notify_once([Diagnostic::warning(Code::InvalidFile, message)]);
            }
        }
    }
    set.build().unwrap_or_default()
}
