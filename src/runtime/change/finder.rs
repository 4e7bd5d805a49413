//! The part of a session that finds the change in its workspace.

use std::path::Path;
use std::sync::Arc;

use super::arguments::ReviewArguments;
use super::listing::Listing;
use super::pull_request::PullRequest;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::path::RelPath;
use crate::base::text::{count, quoted};
use crate::project::change::{Change, Checkout, FileStatus};
use crate::runtime::events::EventSink;
use crate::runtime::permission::PermissionRules;
use crate::runtime::workspace::Workspace;

/// Finds the change anew each time that it is asked, since agents edit the files.
pub(crate) struct ChangeFinder {
    workspace: Arc<Workspace>,
    /// The value of `--base`.
    base: Option<String>,
    events: EventSink,
}

/// What a look for the change came to.
pub(crate) struct FoundChange {
    /// A few sentences, which hold no text of the change.
    pub(crate) summary: String,
    /// Whether nothing has changed, and no path is named to be reviewed as it stands.
    pub(crate) is_empty: bool,
}

impl ChangeFinder {
    /// Returns the finder for `workspace`. Its warnings go to `events`.
    pub(crate) fn new(workspace: Arc<Workspace>, base: Option<String>, events: EventSink) -> Self {
        Self {
            workspace,
            base,
            events,
        }
    }

    /// Finds the change for a skill that has `arguments`.
    ///
    /// Fails if there is no base, or if they name a pull request that is not checked out.
    pub(crate) async fn find(&self, arguments: &str) -> Result<FoundChange> {
        let checkout = self.workspace.checkout();
        let arguments = ReviewArguments::parse(arguments, checkout.root());
        let change = self.read(&checkout, &arguments)?;
        let mut summary = summary_of(change.as_ref(), &arguments);

        if let Some(number) = arguments.pull_request {
            let pull_request = PullRequest {
                number,
                checkout: &checkout,
                base: change.as_ref().and_then(|change| change.base.as_ref()),
            };
            if let Some(warning) = pull_request.check().await? {
                summary += &format!(" Warning: {}.", warning.message());
                self.events.notify_once([warning]);
            }
        }

        let has_files = change.is_some_and(|change| !change.files.is_empty());
        Ok(FoundChange {
            summary,
            is_empty: !has_files && arguments.paths.is_empty(),
        })
    }

    /// Returns the change as it is now, for the prompt of an agent that is bound by `rules`.
    pub(crate) fn describe(&self, arguments: &str, rules: &PermissionRules) -> Result<String> {
        let checkout = self.workspace.checkout();
        let arguments = ReviewArguments::parse(arguments, checkout.root());
        let change = self.read(&checkout, &arguments)?;
        let summary = summary_of(change.as_ref(), &arguments);

        match change {
            Some(change) if !change.files.is_empty() => {
                let listing = Listing::new(&checkout, &change, |path| self.is_hidden(path, rules));
                self.events.notify_once(listing.warnings());
                Ok(listing.fenced(&summary))
            }
            Some(_) | None => Ok(summary),
        }
    }

    /// Returns whether the change deletes the file at `path`. Where none is found, it does not.
    pub(crate) fn deletes(&self, path: &RelPath) -> bool {
        let Ok(change) = Change::read(&self.workspace.checkout(), self.base.as_deref()) else {
            return false;
        };
        let mut files = change.files.iter();
        files.any(|file| file.status == FileStatus::Deleted && file.path == path.as_str())
    }

    /// Returns `None` if no change can be found, and the arguments name paths, which need none.
    fn read(&self, checkout: &Checkout, arguments: &ReviewArguments) -> Result<Option<Change>> {
        let needs_change =
            arguments.paths.is_empty() || arguments.pull_request.is_some() || self.base.is_some();
        match Change::read(checkout, self.base.as_deref()) {
            Ok(change) => Ok(Some(change)),
            Err(error) if needs_change => Err(error),
            Err(error) => {
                let message = format!("only the named paths are reviewed: {error}");
                self.events
                    .notify_once([Diagnostic::warning(Code::NotFound, message)]);
                Ok(None)
            }
        }
    }

    fn is_hidden(&self, path: &Path, rules: &PermissionRules) -> bool {
        rules.settings_deny_reading || !rules.may_search(path, self.workspace.paths())
    }
}

fn summary_of(change: Option<&Change>, arguments: &ReviewArguments) -> String {
    let mut sentences = Vec::new();
    if let Some(change) = change {
        let since = match &change.base {
            Some(base) => format!("against `{}` ({})", base.name, base.short_commit()),
            None => "in this repository, which has no commit yet".to_owned(),
        };
        sentences.push(match change.files.len() {
            0 => format!("There is no change {since}."),
            files => format!("The change is {} {since}.", count(files, "file")),
        });

        if !change.installed.is_empty() {
            let files = count(change.installed.len(), "untracked file");
            sentences.push(format!("That leaves out {files} that skillpm installed."));
        }
        if change.files_outside > 0 {
            let files = count(change.files_outside, "changed file");
            sentences.push(format!("That leaves out {files} outside this project."));
        }
    }

    if !arguments.paths.is_empty() {
        sentences.push(format!("The arguments name {}.", quoted(&arguments.paths)));
    }
    sentences.join(" ")
}
