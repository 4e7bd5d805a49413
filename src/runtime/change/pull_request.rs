//! Checking that the pull request which the arguments name is what is checked out.

use std::process::Stdio;

use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::project::change::{Base, Checkout};

/// Where a clone may keep a pull request's commits. `N` stands for its number.
const REFS: [&str; 6] = [
    "refs/pull/N/head",
    "refs/pull/N/merge",
    "refs/remotes/pull/N/head",
    "refs/remotes/pull/N/merge",
    "refs/remotes/origin/pr/N",
    "refs/merge-requests/N/head",
];

/// What `gh pr view` says of a pull request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GitHubView {
    head_ref_oid: String,
    base_ref_name: String,
}

/// A pull request that is to be reviewed in a checkout.
pub(super) struct PullRequest<'a> {
    pub(super) number: u64,
    pub(super) checkout: &'a Checkout,
    /// What the checkout is compared with.
    pub(super) base: Option<&'a Base>,
}

impl PullRequest<'_> {
    /// Fails if something else is checked out. Returns a warning if that cannot be told, or if the
    /// pull request has another base.
    pub(super) async fn check(&self) -> Result<Option<Diagnostic>> {
        let in_ci = self.number_in_ci();
        if in_ci == Some(self.number) {
            return Ok(None);
        }

        let number = self.number.to_string();
        let mut commits = Vec::new();
        for name in REFS {
            commits.extend(self.checkout.commit(&name.replace('N', &number)));
        }
        if commits.iter().any(|commit| self.is_checked_out(commit)) {
            return Ok(None);
        }
        if in_ci.is_some() {
            return Err(self.not_checked_out());
        }

        match self.ask_github().await {
            Some(view) if self.is_checked_out(&view.head_ref_oid) => Ok(self.other_base(&view)),
            None if commits.is_empty() => Ok(Some(self.unchecked())),
            Some(_) | None => Err(self.not_checked_out()),
        }
    }

    /// Returns the number of the pull request that a CI service has checked out, if one has.
    fn number_in_ci(&self) -> Option<u64> {
        let settings = self.checkout.settings();
        let (number, commit) = match settings.var("CI_MERGE_REQUEST_IID") {
            Some(number) => (number, settings.var("CI_COMMIT_SHA")),
            None => {
                let rest = settings.var("GITHUB_REF")?.strip_prefix("refs/pull/")?;
                (rest.split('/').next()?, settings.var("GITHUB_SHA"))
            }
        };

        // The job may have gone on to check out something else.
        if commit.is_some() && commit != self.checkout.commit("HEAD").as_deref() {
            return None;
        }
        number.parse().ok()
    }

    /// Local commits may follow the pull request's. One that the base has too was merged long ago.
    fn is_checked_out(&self, commit: &str) -> bool {
        let checkout = self.checkout;
        let Some(commit) = checkout.commit(commit) else {
            return false;
        };
        if checkout.commit("HEAD").as_ref() == Some(&commit) {
            return true;
        }
        let is_merged = self
            .base
            .is_some_and(|base| checkout.is_ancestor(&commit, &base.commit));
        checkout.is_ancestor(&commit, "HEAD") && !is_merged
    }

    /// Returns `None` if `gh` is not installed, or has no answer.
    async fn ask_github(&self) -> Option<GitHubView> {
        let settings = self.checkout.settings();
        if settings.offline {
            return None;
        }
        let mut gh = tokio::process::Command::from(settings.command("gh"));
        gh.args(["pr", "view", &self.number.to_string()])
            .args(["--json", "headRefOid,baseRefName"])
            .current_dir(self.checkout.root())
            .stdin(Stdio::null())
            .kill_on_drop(true);

        let answer = tokio::time::timeout(settings.network_timeout().ok()?, gh.output());
        serde_json::from_slice(&answer.await.ok()?.ok()?.stdout).ok()
    }

    fn other_base(&self, view: &GitHubView) -> Option<Diagnostic> {
        let base = self.base?;
        let theirs = format!("origin/{}", view.base_ref_name);
        let is_same = match Base::find(self.checkout, Some(&theirs)) {
            Ok(found) => found.commit == base.commit,
            Err(_) => base.name == view.base_ref_name,
        };
        if is_same {
            return None;
        }

        let message = format!(
            "pull request {} goes into `{}`, and the change is measured against `{}`",
            self.number, view.base_ref_name, base.name
        );
        let hint = format!("pass `--base {theirs}`");
        Some(Diagnostic::warning(Code::PullRequest, message).hint(hint))
    }

    fn unchecked(&self) -> Diagnostic {
        let message = format!(
            "cannot tell whether pull request {} is what is checked out, so the checkout is \
             reviewed as it is",
            self.number
        );
        Diagnostic::warning(Code::PullRequest, message)
            .hint("install `gh`, and log in with `gh auth login`")
    }

    fn not_checked_out(&self) -> Error {
        let number = self.number;
        let message = format!("pull request {number} is not what is checked out");
        let hint = format!(
            "run `gh pr checkout {number}` (on GitLab, `glab mr checkout {number}`), \
             or leave out the number to review what is here"
        );
        Diagnostic::error(Code::PullRequest, message)
            .hint(hint)
            .into()
    }
}
