//! Saving a hand edit, less what skillpm itself wrote into the file.

use std::path::Path;

use super::installed::{InstalledFile, typed_paths};
use crate::apply;
use crate::base::code::Code;
use crate::base::conflict;
use crate::base::diagnostic::{Diagnostic, Location, Result, bail};
use crate::base::text::shell_word;
use crate::formats::manifest::file_key::is_path;
use crate::formats::package::{code, custom};
use crate::formats::saved_edit::{self, EditedFile, SavedEdit};
use crate::host::{self, HostOutput};
use crate::link::Linked;
use crate::ops::load::{self, LinkRequest};
use crate::ops::sync::{self, Edits, ReportedEdit, SyncOptions, SyncPlan, Transaction};
use crate::project::Project;
use crate::sys::fs;

/// The plain texts of an installed file. `None` stands for no file.
struct HandEdit {
    /// What skillpm wrote.
    written: Option<String>,
    /// What the user made of it.
    found: Option<String>,
}

/// Plans to save the hand edit of the installed file `typed`, a path from `cwd`.
pub(crate) fn save<'a>(
    project: &'a Project,
    options: SyncOptions,
    typed: &str,
    cwd: &Path,
) -> Result<SyncPlan<'a>> {
    let (transaction, mut edits) = Transaction::begin(project, options)?;
    // The file was written from the lock, whatever the manifest asks for by now.
    let layer = load::locked_layer(project)?;
    let linked = load::link_one_scope(project, layer, &LinkRequest::default())?;
    let output = host::render(&linked, project.scope);

    let installed = find(project, &output, typed, cwd)?;
    let file = installed.origin(project, &linked)?;
    let hand_edit = HandEdit {
        written: installed.text_in(&output)?,
        found: installed.text_on_disk()?,
    };
    if hand_edit.written.is_none() && hand_edit.found.is_none() {
        bail!(
            Code::NotFound,
            "there is no file `{}`", installed.shown;
            "`skillpm check{}` names the files that you edited", project.flag()
        );
    }

    if hand_edit.found == hand_edit.written {
        let message = format!("`{}` has no edit that is not saved", installed.shown);
        let note = Diagnostic::note(Code::NothingToShow, message);
        edits.diagnostics.push(note);
    } else {
        require_current(project, &installed, &output)?;
        require_not_replaced(project, &linked, &file)?;
        record(project, &mut edits, &linked, &installed, file, &hand_edit)?;
    }
    edits.released.insert(installed.path.clone());
    let mut plan = sync::plan(transaction, edits)?;

    // The file may come out otherwise, as when the edit has a name that gets rewritten.
    plan.require_no_conflicts()?;
    let rewritten = installed.text_in(&host::render(&plan.linked, project.scope))?;
    if rewritten != hand_edit.found && hand_edit.found.is_some() {
        if installed.is_translated() {
            bail!(
                Code::InvalidArgument,
                "`{}` is translated for its host, and this edit cannot be translated back",
                installed.shown;
                "make it in Claude Code's copy, or use `skillpm patch NAME --set KEY=VALUE`"
            );
        }
        plan.disk.back_up(installed.path);
    }
    Ok(plan)
}

fn find(project: &Project, output: &HostOutput, typed: &str, cwd: &Path) -> Result<InstalledFile> {
    let paths = typed_paths(project, typed, cwd);
    let mut found = Vec::new();
    for path in &paths {
        found.extend(InstalledFile::at(project, output, path));
    }
    let existing = found.iter().position(|installed| installed.path.exists());
    if let Some(installed) = found.into_iter().nth(existing.unwrap_or(0)) {
        return Ok(installed);
    }

    if !is_path(typed) && !paths[0].is_file() {
        bail!(
            Code::Usage,
            "nothing says what to change in `{typed}`";
            "pass `--set`, `--append` or `--prepend`, or give the path of a file that you edited"
        );
    }
    bail!(
        Code::NotInstalled,
        "`{typed}` is not among the files that skillpm installed in the {} scope", project.scope;
        "`skillpm check{}` names the files that you edited", project.flag()
    )
}

/// Fails if the file was written from other inputs, whose differences would pass for the user's.
fn require_current(
    project: &Project,
    installed: &InstalledFile,
    output: &HostOutput,
) -> Result<()> {
    if !installed.was_written_as(project, output)? {
        bail!(
            Code::StaleFiles,
            "`{}` is out of date, so skillpm cannot tell which changes are yours", installed.shown;
            "run `skillpm install{} --force`, which keeps a backup, and make the edit again",
            project.flag()
        );
    }
    Ok(())
}

/// Fails if an override has replaced `file`, so that an edit of the package's would have no effect.
fn require_not_replaced(project: &Project, linked: &Linked, file: &EditedFile) -> Result<()> {
    for replaced in &linked.layer(project.scope).replaced_files {
        if let Some(baseline) = &replaced.baseline
            && replaced.package == file.package
            && replaced.path == file.path
        {
            bail!(
                Code::InvalidArgument,
                "the baseline `{baseline}` has replaced `{file}`";
                "put your text in a file of your own, and `skillpm override` this one with it"
            );
        }
    }
    if linked.layer(project.scope).replaces(file) {
        bail!(
            Code::InvalidArgument,
            "an override has replaced `{file}`";
            "make the edit in what `[overrides]` names, and run `skillpm install{} --force`",
            project.flag()
        );
    }
    Ok(())
}

/// Adds `hand_edit` to whatever edit of `file` is saved in `edits`.
fn record(
    project: &Project,
    edits: &mut Edits,
    linked: &Linked,
    installed: &InstalledFile,
    file: EditedFile,
    hand_edit: &HandEdit,
) -> Result<()> {
    let member = linked.member(file.package.as_str());
    let package = &member.expect("the file is from a linked package").package;
    let current = package.tree.get(file.path.as_str());
    let source = saved_edit::text_of(current, &file)?;
    let executable = match current {
        Some(current) => current.executable,
        None => fs::executable_bit(&fs_err::metadata(&installed.path)?) == Some(true),
    };
    let edit = SavedEdit {
        original: load::upstream_text(project, &file, &custom::as_fetched(package).tree)?,
        edited: hand_edit.apply_to(source, project, &installed.shown)?,
        executable,
    };
    if edit.is_empty() {
        edits.remove_saved_edit(&file);
        return Ok(());
    }

    // The yes that the package's code had does not cover the edited code.
    if !code::among(package, [&file.path]).is_empty() {
        edits.requested.insert(file.package.clone());
    }
    let diff = file.diff_path().under(&project.root);
    let path = project.show(&diff);
    if apply::is_file_ignored(project, &file.diff_path()) {
        let message = format!("git ignores `{path}`, so the edit would not reach a clone");
        let hint = format!("run `git add --force {}`", shell_word(&path));
        let warning = Diagnostic::warning(Code::ClientSetup, message).hint(hint);
        edits.diagnostics.push(warning);
    }
    edits.saved_edits.insert(file.clone(), edit);
    edits.reported.push(ReportedEdit::SaveEdit { file, path });
    Ok(())
}

impl HandEdit {
    /// Returns `source`, the text that the file `shown` was written from, with this edit made.
    fn apply_to(
        &self,
        source: Option<String>,
        project: &Project,
        shown: &str,
    ) -> Result<Option<String>> {
        let Some(found) = &self.found else {
            return Ok(None);
        };
        if source.is_none() && self.written.is_some() {
            bail!(
                Code::InvalidArgument,
                "`{shown}` is generated by skillpm, and is not a file of the package";
                "restore it with `skillpm install --force`, and edit what it is made from"
            );
        }
        if source.is_some() && self.written.is_none() {
            bail!(
                Code::InvalidArgument,
                "the package has a file at `{shown}` that skillpm leaves out";
                "give yours another name"
            );
        }
        let written = self.written.as_deref().unwrap_or_default();
        if conflict::line(found).is_some() && conflict::line(written).is_none() {
            bail!(
                Code::MergeConflict,
                "`{shown}` has merge conflict markers";
                "resolve the conflict, then run the command again"
            );
        }

        match saved_edit::transfer(&source.unwrap_or_default(), written, found) {
            Ok(edited) => Ok(Some(edited)),
            Err(span) => {
                let message = "this edit is in text that skillpm adds to the package's";
                let hint = format!(
                    "undo that part, or make the file your own with `skillpm eject{} {}`",
                    project.flag(),
                    shell_word(shown)
                );
                let error = Diagnostic::error(Code::HandEdit, message)
                    .at(Location::new(shown, found, span))
                    .hint(hint);
                Err(error.into())
            }
        }
    }
}
