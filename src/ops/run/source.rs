//! Which configuration a run uses: the checkout's or a commit's, and all its packages or only some.
//!
//! A session that is resumed keeps what it began with.

use super::request::{RunRequest, Runner};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::project::{Project, committed};
use crate::runtime::{RunOptions, SessionDir, SessionStore};

/// Returns the project whose configuration the run uses, and the options of its session.
pub(super) fn choose(
    here: &Project,
    request: &RunRequest,
    warn: impl Fn(&[Diagnostic]),
) -> Result<(Project, RunOptions)> {
    let mut options = request.options.clone();
    // Claude Code keeps its own sessions, and finds the latest itself.
    if request.runner == Runner::Claude {
        require_whole_checkout(request)?;
        return Ok((here.clone(), options));
    }

    let mut project = match &request.config_from {
        Some(reference) => committed::open(here, reference)?,
        None => here.clone(),
    };
    if let Some(session) = session_to_resume(&project, request)? {
        options.resume = Some(session.id().to_owned());
        let earlier = session.resumed_options()?;
        if options.only.is_empty() {
            options.only.clone_from(&earlier.only);
        }
        if let Some(commit) = &earlier.config_commit
            && project.commit() != Some(commit)
        {
            warn(&[keeps_commit(commit)]);
            project = committed::open(here, commit)?;
        }
        earlier.require_same_configuration(project.commit(), &options.only)?;
    }

    if let Some(commit) = project.commit()
        && here.manifest_path().exists()
        && !project.manifest_path().exists()
    {
        warn(&[lacks_manifest(commit)]);
    }
    Ok((project, options))
}

/// Adds to an `error` about a missing name that the run has less than `skillpm list` shows.
pub(super) fn explain_missing(mut error: Error, project: &Project, only: &[String]) -> Error {
    if !only.is_empty() {
        let hint = "if it is in a package that `--only` leaves out, name that package too";
        error = error.hint_for(Code::UnknownName, hint);
    }
    if let Some(commit) = project.commit() {
        let hint = format!("under `--config-from`, it must be in the commit `{commit:.8}`");
        error = error
            .hint_for(Code::UnknownName, &hint)
            .hint_for(Code::NotInstalled, &hint);
    }
    error
}

/// Claude Code reads the checkout's files itself, and loads every plugin that is installed.
fn require_whole_checkout(request: &RunRequest) -> Result<()> {
    let flag = if request.config_from.is_some() {
        "--config-from"
    } else if !request.options.only.is_empty() {
        "--only"
    } else {
        return Ok(());
    };
    bail!(
        Code::UnsupportedFeature,
        "Claude Code has no equivalent of `{flag}`";
        "leave out `{flag}`, or `--via claude`"
    )
}

fn session_to_resume(project: &Project, request: &RunRequest) -> Result<Option<SessionDir>> {
    let store = SessionStore::of(project);
    if let Some(prefix) = &request.options.resume {
        // One that is missing is reported when the session starts, or is rehearsed.
        return Ok(store.find(prefix).ok());
    }
    if !request.continues_latest {
        return Ok(None);
    }

    let Some(latest) = store.list().into_iter().next() else {
        bail!(
            Code::Session,
            "this project has no session to continue";
            "start one with `skillpm run`"
        );
    };
    Ok(Some(latest))
}

fn keeps_commit(commit: &str) -> Diagnostic {
    let message = format!("the session keeps the configuration of the commit `{commit:.8}`");
    Diagnostic::note(Code::Session, message)
}

fn lacks_manifest(commit: &str) -> Diagnostic {
    let message = format!(
        "the commit `{commit:.8}` has no `skillpm.toml`, so the run has none of this project's \
         packages or overrides"
    );
    Diagnostic::warning(Code::FileLeftOut, message)
        .hint("merge the manifest first, or install the package for yourself with `-g`")
}
