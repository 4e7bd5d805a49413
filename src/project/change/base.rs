//! Finding the commit that a change is measured against.

use super::checkout::Checkout;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};

/// The variables in which GitLab gives the commit that a merge request is compared with. The first
/// is set only where the checkout is already merged with its target.
pub(crate) const COMMIT_VARIABLES: [&str; 2] = [
    "CI_MERGE_REQUEST_TARGET_BRANCH_SHA",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA",
];

/// The variables in which GitHub and GitLab name the branch that a pull request goes into.
pub(crate) const BRANCH_VARIABLES: [&str; 2] =
    ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"];

/// The names that a default branch may have, in the order in which they are tried.
const DEFAULT_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

const FETCH_HISTORY: &str = "fetch the base and the history, as with \
    `git fetch --unshallow origin main:main`, or `fetch-depth: 0` in CI";

/// What a change is measured against.
pub(crate) struct Base {
    /// The branch or revision, as a person would name it.
    pub(crate) name: String,
    /// The id of a commit. From [`Base::find`], it is the one at which the checkout left `name`.
    pub(crate) commit: String,
}

impl Base {
    /// Finds the base that `--base` has `given`, else that of the CI service, else the default branch.
    pub(crate) fn find(checkout: &Checkout, given: Option<&str>) -> Result<Self> {
        let tip = match given {
            Some(name) => Self::given(checkout, name)?,
            None => match Self::of_ci_service(checkout)? {
                Some(base) => base,
                None => Self::default_branch(checkout)?,
            },
        };

        let name = tip.name;
        if let Ok(commit) = checkout.ask(&["merge-base", "HEAD", &tip.commit]) {
            let commit = commit.trim().to_owned();
            return Ok(Self { name, commit });
        }
        if is_shallow(checkout) {
            bail!(
                Code::NotFound,
                "this shallow clone lacks the commit at which the change left `{name}`";
                "{FETCH_HISTORY}"
            );
        }
        bail!(
            Code::NotFound,
            "what is checked out has no history in common with `{name}`";
            "name the branch that it started from with `--base`"
        )
    }

    /// Returns enough of the commit's id to name it.
    pub(crate) fn short_commit(&self) -> &str {
        self.commit.get(..12).unwrap_or(&self.commit)
    }

    fn given(checkout: &Checkout, name: &str) -> Result<Self> {
        if name.is_empty() || name.starts_with('-') {
            bail!(
                Code::InvalidArgument,
                "`--base` is `{name}`, which cannot name a commit";
                "give a branch, a tag or a commit, as in `--base origin/main`"
            );
        }
        if let Some(base) = Self::at(checkout, name, name) {
            return Ok(base);
        }

        let hint = if Self::remote(checkout, name).is_some() {
            format!("did you mean `origin/{name}`?")
        } else if is_shallow(checkout) {
            FETCH_HISTORY.to_owned()
        } else {
            "see what is available with `git branch --all`, or fetch it".to_owned()
        };
        bail!(Code::NotFound, "`--base` names `{name}`, and git has no such commit here"; "{hint}")
    }

    /// Returns `None` outside the job of a pull request. Inside one, no other branch may stand in.
    fn of_ci_service(checkout: &Checkout) -> Result<Option<Self>> {
        let settings = checkout.settings();
        let mut missing = None;
        for variable in COMMIT_VARIABLES {
            if let Some(id) = settings.var(variable) {
                match Self::at(checkout, id, id) {
                    Some(base) => return Ok(Some(base)),
                    None => missing = Some((variable, id)),
                }
            }
        }
        for variable in BRANCH_VARIABLES {
            if let Some(branch) = settings.var(variable) {
                let found = Self::remote(checkout, branch)
                    .or_else(|| Self::of_github_merge(checkout, branch))
                    .or_else(|| Self::local(checkout, branch));
                match found {
                    Some(base) => return Ok(Some(base)),
                    None => missing = Some((variable, branch)),
                }
            }
        }

        let Some((variable, name)) = missing else {
            return Ok(None);
        };
        bail!(
            Code::NotFound,
            "`{variable}` says that the change's base is `{name}`, which this clone lacks";
            "fetch it with its history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab), \
             or name another with `--base`"
        )
    }

    /// GitHub checks out a merge of the pull request into `branch`, whose first parent is the base.
    fn of_github_merge(checkout: &Checkout, branch: &str) -> Option<Self> {
        let settings = checkout.settings();
        let is_merge = settings.var("GITHUB_REF")?.ends_with("/merge");
        if !is_merge || checkout.commit("HEAD")? != settings.var("GITHUB_SHA")? {
            return None;
        }
        checkout.commit("HEAD^2")?;
        Self::at(checkout, branch, "HEAD^1")
    }

    fn default_branch(checkout: &Checkout) -> Result<Self> {
        let mut on_origin = Vec::from_iter(checkout.settings().var("CI_DEFAULT_BRANCH"));
        on_origin.push("HEAD");
        for branch in on_origin {
            if let Some(base) = Self::remote(checkout, branch) {
                return Ok(base);
            }
        }
        for branch in DEFAULT_BRANCHES {
            let found = Self::local(checkout, branch).or_else(|| Self::remote(checkout, branch));
            if let Some(base) = found {
                return Ok(base);
            }
        }

        if is_shallow(checkout) {
            bail!(Code::NotFound, "this shallow clone lacks the change's base"; "{FETCH_HISTORY}");
        }
        bail!(
            Code::NotFound,
            "there is no default branch to compare the change with";
            "name it with `git remote set-head origin --auto`, or for one run with `--base`"
        )
    }

    /// Branches are looked up by their full names, since a tag of the same name would win.
    fn local(checkout: &Checkout, branch: &str) -> Option<Self> {
        Self::at(checkout, branch, &format!("refs/heads/{branch}"))
    }

    fn remote(checkout: &Checkout, branch: &str) -> Option<Self> {
        let name = format!("origin/{branch}");
        Self::at(checkout, &name, &format!("refs/remotes/{name}"))
    }

    fn at(checkout: &Checkout, name: &str, revision: &str) -> Option<Self> {
        Some(Self {
            name: name.to_owned(),
            commit: checkout.commit(revision)?,
        })
    }
}

fn is_shallow(checkout: &Checkout) -> bool {
    let answer = checkout.ask(&["rev-parse", "--is-shallow-repository"]);
    answer.is_ok_and(|answer| answer.trim() == "true")
}
