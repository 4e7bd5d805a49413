//! Reading instruction files with their imports, within bounds and permissions.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobSet;
use serde_json::Value;
use walkdir::WalkDir;

use super::file::InstructionFile;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::Scope;
use crate::base::path::expand_user_path;
use crate::runtime::events::EventSink;
use crate::runtime::permission::{CallToJudge, PermissionRules, ToolAction};
use crate::runtime::truncate::truncate_middle;
use crate::runtime::workspace::Workspace;
use crate::sys::fs::canonicalize_lenient;
use crate::sys::view::FileView;

/// How many imports may lead from an instruction file to another file.
const MAX_HOPS: usize = 4;

const MAX_FILE_BYTES: usize = 100 << 10;

/// The most that one pass loads.
const MAX_TOTAL_BYTES: usize = 300 << 10;

/// What decides whether a file may be loaded.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    /// The root of the project whose configuration the session uses.
    pub(super) root: &'a Path,
    /// The version of that project's files that is read.
    pub(super) files: &'a FileView,
    /// What `claudeMdExcludes` names.
    pub(super) excludes: &'a GlobSet,
    pub(super) rules: &'a PermissionRules,
    pub(super) workspace: &'a Workspace,
}

impl Access<'_> {
    /// Returns whether a deny or ask rule names `path`. Rules speak of the workspace's files.
    pub(super) fn is_hidden(&self, path: &Path) -> bool {
        let in_workspace = match path.strip_prefix(self.root) {
            Ok(relative) => self.workspace.root().join(relative),
            Err(_) => self.files.in_checkout(path),
        };
        !self.rules.may_search(&in_workspace, self.workspace.paths())
    }

    /// Fails if a rule keeps the file at `path`, which is really at `real`, from being imported.
    pub(super) fn check_import(&self, path: &Path, real: &Path) -> Result<()> {
        if self.denies_reading(path) || self.is_hidden(path) || self.is_hidden(real) {
            bail!(Code::PermissionDenied, "a rule restricts reading it");
        }
        Ok(())
    }

    fn is_excluded(&self, path: &Path) -> bool {
        self.excludes.is_match(self.files.in_checkout(path))
    }

    fn denies_reading(&self, path: &Path) -> bool {
        let action = ToolAction::Read(path.to_owned());
        let call = CallToJudge::new("Read", &action, &Value::Null, self.workspace.paths());
        self.rules.denial(&call).is_some()
    }

    fn show(&self, path: &Path) -> String {
        let root = self.files.in_checkout(self.root);
        let settings = self.workspace.settings();
        settings.show(&self.files.in_checkout(path), Some(&root))
    }
}

/// A directory that holds instruction files.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) directory: &'a Path,
    pub(super) scope: Scope,
}

/// A rule of a package. A run takes it from the link, as it does a definition, and not from the disk.
pub(super) struct PackageRule {
    /// Where it is installed, or would be.
    pub(super) path: PathBuf,
    pub(super) scope: Scope,
    pub(super) bytes: Arc<[u8]>,
}

/// One pass over instruction files. It loads none twice.
pub(super) struct Loader<'a> {
    access: Access<'a>,
    events: &'a EventSink,
    /// The real paths of the files that it has loaded, or is not to load.
    seen: BTreeSet<PathBuf>,
    files: Vec<InstructionFile>,
}

impl<'a> Loader<'a> {
    /// Returns a loader that passes over the files at the real paths `skipped`.
    pub(super) fn new(
        access: Access<'a>,
        events: &'a EventSink,
        skipped: BTreeSet<PathBuf>,
    ) -> Self {
        Self {
            access,
            events,
            seen: skipped,
            files: Vec::new(),
        }
    }

    /// Loads each of `names` that is in `place`, and returns whether any has text of its own.
    pub(super) fn load_named(&mut self, place: Place, names: &[&str]) -> bool {
        let mut has_text = false;
        for name in names {
            if let Some(file) = self.open(&place.directory.join(name), place, 0) {
                has_text |= !file.text.is_empty();
                self.add(file, place, 0);
            }
        }
        has_text
    }

    /// Loads the rules below `directory` that always hold, or are about the `relative` path.
    pub(super) fn load_rules(&mut self, place: Place, directory: &Path, relative: Option<&Path>) {
        if place.scope == Scope::Project
            && let Err(error) = self.access.files.tree(directory)
        {
            let reason = format!("is left out: {}", error.first().message());
            self.warn(directory, reason);
        }
        if !directory.exists() {
            return;
        }

        // The home directory is among the parents of most projects, and its rules are the user's.
        let users = self.access.workspace.settings().claude_dir.join("rules");
        let is_users = canonicalize_lenient(directory) == canonicalize_lenient(&users);
        if place.scope == Scope::Project && is_users {
            return;
        }

        let root = self.access.root;
        let mut walk = WalkDir::new(directory)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();

        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else {
                continue;
            };
            let path = entry.path();
            if entry.file_type().is_dir() {
                if leads_outside(&canonicalize_lenient(path), place, root) {
                    self.warn(path, "is left out: it leads outside the project");
                    walk.skip_current_dir();
                }
            } else if path.extension().is_some_and(|extension| extension == "md")
                && let Some(rule) = self.open(path, place, 0)
                && (rule.is_unconditional() || relative.is_some_and(|file| rule.is_about(file)))
            {
                self.add(rule, place, 0);
            }
        }
    }

    /// Loads `rule` if it always holds, or is about the `relative` path.
    pub(super) fn load_package_rule(&mut self, rule: &PackageRule, relative: Option<&Path>) {
        let real = canonicalize_lenient(&rule.path);
        let place = Place {
            directory: real.parent().unwrap_or(&real),
            scope: rule.scope,
        };
        let access = self.access;
        let is_excluded = access.is_excluded(&rule.path) || access.is_excluded(&real);
        if !self.seen.insert(real.clone()) || is_excluded {
            return;
        }

        let shown = access.show(&real);
        let read = self
            .check(&rule.path, &real, place, 0)
            .and_then(|()| InstructionFile::parse(&rule.bytes, real.clone(), shown, rule.scope));
        match read {
            Ok(file) => {
                if file.is_unconditional() || relative.is_some_and(|path| file.is_about(path)) {
                    self.add(file, place, 0);
                }
            }
            Err(error) => self.warn(&real, format!("is left out: {}", error.first().message())),
        }
    }

    /// Returns whether it has loaded the file at `path`.
    pub(super) fn has_loaded(&self, path: &Path) -> bool {
        self.seen.contains(&canonicalize_lenient(path))
    }

    /// Returns the files in the order in which they were loaded.
    pub(super) fn into_files(self) -> Vec<InstructionFile> {
        self.files
    }

    /// Tells the user `what` has become of the file at `path`.
    pub(super) fn warn(&self, path: &Path, what: impl Display) {
        let message = format!("the instruction file `{}` {what}", self.access.show(path));
        let warning = Diagnostic::warning(Code::FileLeftOut, message);
        self.events.notify_once([warning]);
    }

    /// Returns where to read the file of `scope` at `path`. A project's may be a commit's.
    pub(super) fn locate(&self, path: &Path, scope: Scope) -> PathBuf {
        if scope != Scope::Project {
            return path.to_owned();
        }
        let files = self.access.files;
        if let Err(error) = files.file(path) {
            self.warn(path, format!("is left out: {}", error.first().message()));
        }
        self.events.notify_once(files.take_warnings());
        files.locate(path)
    }

    /// Reads the file at `path`, which `hops` imports lead to, if it is there and is wanted.
    fn open(&self, path: &Path, place: Place, hops: usize) -> Option<InstructionFile> {
        let path = &self.locate(path, place.scope);
        // Most are absent, and it takes many system calls to resolve a path that is.
        if !path.is_file() {
            return None;
        }

        let real = canonicalize_lenient(path);
        let access = self.access;
        let is_excluded = place.scope != Scope::Managed
            && (access.is_excluded(path) || access.is_excluded(&real));
        if self.seen.contains(&real) || is_excluded {
            return None;
        }

        let shown = self.access.show(&real);
        let read = self
            .check(path, &real, place, hops)
            .and_then(|()| InstructionFile::read(real, shown, place.scope));
        if let Err(error) = &read {
            self.warn(path, format!("is left out: {}", error.first().message()));
        }
        read.ok()
    }

    fn check(&self, path: &Path, real: &Path, place: Place, hops: usize) -> Result<()> {
        let access = self.access;
        let is_import = hops > 0;
        if hops > MAX_HOPS {
            bail!(Code::OverLimit, "imports nest {MAX_HOPS} deep at most");
        }
        if place.scope == Scope::Managed {
            return Ok(());
        }

        let is_foreign_import =
            is_import && place.scope == Scope::Project && !real.starts_with(access.root);
        if is_foreign_import || leads_outside(real, place, access.root) {
            bail!(Code::PermissionDenied, "it leads outside the project");
        }
        if place.scope == Scope::Project && access.rules.settings_deny_reading {
            bail!(Code::PermissionDenied, "the settings deny `Read`");
        }
        // To take the tool `Read` away is not to take the project's own instructions away.
        if is_import {
            return access.check_import(path, real);
        }
        if access.is_hidden(path) || access.is_hidden(real) {
            bail!(Code::PermissionDenied, "a rule restricts reading it");
        }
        Ok(())
    }

    /// Adds `file`, and then what it imports.
    fn add(&mut self, mut file: InstructionFile, place: Place, hops: usize) {
        let path = file.path.clone();
        let imports = std::mem::take(&mut file.imports);
        self.seen.insert(path.clone());
        if !file.text.is_empty() {
            self.keep_within_bounds(file);
        }

        let directory = path.parent().unwrap_or(&path);
        let home = &self.access.workspace.settings().home;
        for import in imports {
            let target = expand_user_path(&import, directory, home);
            if let Some(imported) = self.open(&target, place, hops + 1) {
                self.add(imported, place, hops + 1);
            }
        }
    }

    fn keep_within_bounds(&mut self, mut file: InstructionFile) {
        let text = self.access.workspace.redactor().redact_text(&file.text);
        file.text = truncate_middle(&text, MAX_FILE_BYTES);

        let used: usize = self.files.iter().map(|file| file.text.len()).sum();
        if used + file.text.len() > MAX_TOTAL_BYTES {
            let limit = MAX_TOTAL_BYTES >> 10;
            self.warn(
                &file.path,
                format!("is left out: instructions may have {limit} KiB in all"),
            );
            return;
        }
        if text.len() > MAX_FILE_BYTES {
            self.warn(
                &file.path,
                format!("is cut to {} KiB", MAX_FILE_BYTES >> 10),
            );
        }
        self.files.push(file);
    }
}

/// Returns whether a repository's file is a link to one that is not its own.
fn leads_outside(real: &Path, place: Place, root: &Path) -> bool {
    place.scope == Scope::Project && !real.starts_with(root) && !real.starts_with(place.directory)
}
