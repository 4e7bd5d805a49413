//! `update` and `outdated`: moving packages to newer releases, or saying what that would change.

mod altered;
mod newer;
mod report;

pub(crate) use self::newer::NewerRelease;
use super::load::{self, LanguagePin};
use super::remove::not_installed;
use super::resolve::UpgradePolicy;
use super::sync::{self, Edits, SyncOptions, SyncPlan, Transaction};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::project::Project;
use crate::report::update::UpdateReport;

/// How far an update goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// To the newest release that the manifest allows.
    WithinManifest,
    /// To the newest release that the manifest allows and the reviews accept.
    Reviewed,
    /// To the newest there is. The manifest's ranges and tags are rewritten.
    Latest,
}

/// An update that is settled, and not yet made.
pub(crate) struct UpdatePlan<'a> {
    pub(crate) sync: SyncPlan<'a>,
    /// The releases that only a change of the manifest would reach.
    pub(crate) newer: Vec<NewerRelease>,
    /// An error for each package that stays because its source did not give it. They are among the
    /// diagnostics of `sync` too.
    pub(crate) unreachable: Vec<Diagnostic>,
    /// A warning for each tag that has left its locked commit. They are in `sync` too.
    pub(crate) moved_tags: Vec<Diagnostic>,
}

impl UpdatePlan<'_> {
    /// Returns whether `update`, with or without `--latest`, has anything to take.
    pub(crate) fn finds_anything(&self) -> bool {
        !self.sync.report.packages.is_empty() || !self.newer.is_empty()
    }

    /// Returns what `--report` says of it.
    pub(crate) fn report(&self) -> UpdateReport {
        report::of(&self.sync.report, &self.newer)
    }
}

/// Plans to update the packages `names`, or with none, every package.
pub(crate) fn update<'a>(
    project: &'a Project,
    options: SyncOptions,
    names: &[String],
    reach: Reach,
) -> Result<UpdatePlan<'a>> {
    let (mut transaction, mut edits) = Transaction::begin(project, options)?;
    choose_packages(&transaction, &mut edits, names)?;
    edits.language = LanguagePin::Refresh;
    edits.keeps_unreachable = true;
    edits.only_reviewed = reach == Reach::Reviewed;

    let mut resolved = transaction.resolve(&edits)?;
    let mut newer = newer::find(&transaction, &edits, &resolved)?;
    if reach == Reach::Latest && !newer.is_empty() {
        edits.takes_latest = true;
        newer = newer::take(&transaction, &mut edits, newer)?;
        // Sources warn only of the first release that they read of a package, which is now history.
        transaction.sources = load::sources(project)?;
        resolved = transaction.resolve(&edits)?;
    }

    let mut unreachable = Vec::new();
    for (name, error) in resolved.unreachable {
        let error = error.context(format!("`{name}` is not updated"));
        let hint = format!(
            "if it is gone for good, run `skillpm remove {name}{}`",
            project.flag()
        );
        unreachable.extend_from_slice(error.or_hint(hint).diagnostics());
    }

    let moved_tags = warn_of_moved_tags(&transaction, &edits)?;
    let mut sync = sync::plan(transaction, edits)?;
    sync.report.diagnostics.extend_from_slice(&unreachable);
    for release in &newer {
        let version = release.version.clone();
        sync.report.newer.insert(release.name.clone(), version);
        if reach == Reach::Reviewed {
            sync.report
                .diagnostics
                .push(beyond_reviewed(release, project.flag()));
        }
    }
    Ok(UpdatePlan {
        sync,
        newer,
        unreachable,
        moved_tags,
    })
}

/// Rewrites the manifest in `edits` as `update --latest` would.
pub(super) fn ask_for_latest(transaction: &Transaction, edits: &mut Edits) -> Result<()> {
    let resolved = transaction.resolve(edits)?;
    let newer = newer::find(transaction, edits, &resolved)?;
    if !newer.is_empty() {
        newer::take(transaction, edits, newer)?;
    }
    Ok(())
}

/// Returns the note that `--reviewed` does not rewrite the manifest to reach `release`.
fn beyond_reviewed(release: &NewerRelease, flag: &str) -> Diagnostic {
    let name = &release.name;
    let message = format!(
        "`--reviewed` keeps the manifest's tag or range, so it does not take {}",
        release.label()
    );
    let hint = format!(
        "review it with `skillpm vet{flag} {name} --update --latest`, then run \
         `skillpm update{flag} {name} --latest`"
    );
    Diagnostic::note(Code::Unreviewed, message).hint(hint)
}

/// Warns of each package that may move and whose tag has moved, and returns those warnings.
fn warn_of_moved_tags(transaction: &Transaction, edits: &Edits) -> Result<Vec<Diagnostic>> {
    // `--latest` may have given the edited one a range that the lock was not made with.
    let manifest = transaction.project.manifest()?;
    let mut warnings = Vec::new();
    for (name, locked) in &transaction.old_lockfile.packages {
        // Resolving has asked the same server, and has told of any failure.
        if edits.upgrade.upgrades(name)
            && let Ok(Some(warning)) = transaction.sources.moved_tag(locked, &manifest)
        {
            transaction.sources.warn(warning.clone());
            warnings.push(warning);
        }
    }
    Ok(warnings)
}

/// Lets the packages `names` move, or with none, every package.
fn choose_packages(transaction: &Transaction, edits: &mut Edits, names: &[String]) -> Result<()> {
    if names.is_empty() {
        edits.upgrade = UpgradePolicy::All;
    }

    let dependencies = edits.editor.manifest()?.dependencies;
    for name in names {
        let locked = transaction.old_lockfile.packages.keys();
        let mut known = locked.chain(dependencies.keys());
        let Some(package) = known.find(|known| known.as_str() == name) else {
            return Err(not_installed(transaction, edits, name).into());
        };
        edits.requested.insert(package.clone());
        edits.upgrade.add(package.clone());
    }
    Ok(())
}
