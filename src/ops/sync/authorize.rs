//! The stage that judges a change: what it does to each package, and whether that may be done.

use super::approval::PendingApproval;
use super::difference::{ChangeAction, PackageChange, PackageState};
use super::edits::Edits;
use super::lock_change::LockChange;
use super::transaction::Transaction;
use super::{bindings, policy};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::PackageName;
use crate::base::text::count;
use crate::formats::manifest::Host;
use crate::formats::package::{Package, custom, rules};
use crate::link::Linked;
use crate::ops::load;
use crate::ops::resolve::{UpgradePolicy, stale_lock};
use crate::project::Project;
use crate::source::Sources;
use crate::sys::parallel;
use crate::vet::facts::escape_warning;

/// What the checks of a change found that does not stop it.
pub(super) struct Authorization {
    /// The packages that are added, updated or removed, in order of name.
    pub(super) changes: Vec<PackageChange>,
    pub(super) approvals: Vec<PendingApproval>,
    /// What a policy asks for and the scope does not have yet.
    pub(super) policy_warnings: Vec<Diagnostic>,
    /// What is said once, as packages arrive.
    pub(super) arrival_warnings: Vec<Diagnostic>,
    /// What is said once of rules that follow a rename, or that a live directory has orphaned.
    pub(super) rule_notes: Vec<Diagnostic>,
}

/// Authorizes the change that leads to `linked`. It fails if `--locked` or a policy forbids it, or if
/// a package that arrives is empty.
pub(super) fn authorize(
    transaction: &Transaction,
    edits: &Edits,
    lock: &LockChange,
    linked: &Linked,
) -> Result<Authorization> {
    let project = transaction.project;
    let mut changes = parallel::map(&lock.changed_packages(), |name| {
        compare(name, transaction, lock, linked)
    });

    if transaction.options.locked && lock.must_be_written {
        return Err(why_stale(&changes));
    }
    let policy_warnings = policy::enforce(project, &lock.old, linked)?;
    let rule_notes = bindings::review(project, linked, &mut changes)?;

    let mut arrivals = Vec::new();
    let mut approvals = Vec::new();
    for package in &linked.layer(project.scope).packages {
        let change = changes.iter().find(|change| change.name == package.name);
        if change.is_some() {
            require_content(package, &transaction.sources)?;
            arrivals.push(package);
        }
        if is_offered_for_approval(package, change, edits)
            || gets_code_from_a_baseline(package, &changes, linked)
        {
            approvals.extend(PendingApproval::new(package, change, &project.settings));
        }
    }

    let mut arrival_warnings = transaction.sources.take_warnings();
    let of_packages = parallel::map(&arrivals, |package| warnings_of(package, project));
    arrival_warnings.extend(of_packages.into_iter().flatten());
    arrival_warnings.extend(hook_out_of_reach(project, linked));
    Ok(Authorization {
        changes,
        approvals,
        policy_warnings,
        arrival_warnings,
        rule_notes,
    })
}

/// Returns what is said of `package` as it arrives in `project`.
fn warnings_of(package: &Package, project: &Project) -> Vec<Diagnostic> {
    let mut warnings = package.arrival_warnings();
    warnings.extend(escape_warning(package, project.flag()));
    warnings.extend(rules::missing(package));
    warnings.extend(repaired_frontmatter(package));
    warnings
}

/// Warns if the scope counts on the hook, and Claude Code will find no `skillpm` to run it with.
/// The hook itself is silent then, for the sake of teammates who do without skillpm.
fn hook_out_of_reach(project: &Project, linked: &Linked) -> Option<Diagnostic> {
    let manifest = &linked.layer(project.scope).manifest;
    let counts_on_hook = manifest.project.hosts.contains(&Host::Claude)
        && (manifest.project.enforce_flows || !manifest.overrides.is_empty());
    if !counts_on_hook || !project.settings.has_program_only_for_now("skillpm") {
        return None;
    }

    let message = "`skillpm` is on `PATH` only while `uvx` or `npx` runs it, so Claude Code cannot \
        run its hook; overrides hold without it, but conditions and the checks of flows do not";
    let hint = "run `uv tool install skillpm-cli` or `npm install --global skillpm-cli`";
    Some(Diagnostic::warning(Code::ClientSetup, message).hint(hint))
}

/// Returns how the package `name` changes.
fn compare(
    name: &PackageName,
    transaction: &Transaction,
    lock: &LockChange,
    linked: &Linked,
) -> PackageChange {
    let new = lock.new.packages.get(name).map(|locked| PackageState {
        locked,
        package: linked
            .member(name.as_str())
            .map(|member| custom::as_fetched(&member.package).clone()),
    });
    let Some(locked) = lock.old.packages.get(name) else {
        return PackageChange::between(name, None, new, linked);
    };

    // A live directory keeps no old files, and those of a package that leaves are not needed.
    let mut old = PackageState {
        locked,
        package: None,
    };
    if new.is_some()
        && locked.digest.is_some()
        && let Ok(fetched) = transaction.sources.restore(locked)
        && let Ok(package) = load::package(transaction.project, locked, fetched)
    {
        old.package = Some(package.into());
    }

    let keeps_source = new
        .as_ref()
        .is_some_and(|new| new.locked.source == locked.source);
    let mut change = PackageChange::between(name, Some(old), new, linked);
    if keeps_source && let Some(from) = &mut change.from {
        from.is_yanked = transaction.sources.yanked(locked).is_some();
    }
    change
}

/// Returns the error of `--locked` for a lock that would have these `changes`.
fn why_stale(changes: &[PackageChange]) -> Error {
    let Some(PackageChange { name, action, .. }) = changes.first() else {
        return stale_lock("the language that it pins would change");
    };
    match action {
        ChangeAction::Remove => stale_lock(&format!("it has `{name}`, which nothing needs")),
        ChangeAction::Add | ChangeAction::Update => {
            stale_lock(&format!("its entry for `{name}` would change"))
        }
    }
}

/// Fails if `package` has nothing to install. What `sources` left out of it may be why.
fn require_content(package: &Package, sources: &Sources) -> Result<()> {
    if !package.is_empty() {
        return Ok(());
    }
    let left_out = sources.take_warnings();
    let message = format!("`{}` has no skill, agent or command", package.name);
    let error = Diagnostic::error(Code::EmptyPackage, message)
        .detail(left_out.into_iter().map(|warning| warning.message))
        .hint("name the folder that has them, as in `OWNER/REPO/FOLDER`, or pass `--all`");
    Err(error.into())
}

/// Returns whether a yes covers `package`: the user asked for it, it moves along with what they
/// asked for, or it cannot change without a yes.
fn is_offered_for_approval(
    package: &Package,
    change: Option<&PackageChange>,
    edits: &Edits,
) -> bool {
    if edits.requested.contains(&package.name) {
        return true;
    }
    let asks_for_packages = !edits.requested.is_empty() || edits.upgrade == UpgradePolicy::All;
    change.is_some_and(|change| change.needs_consent || asks_for_packages)
}

/// Returns whether a baseline among `changes` puts code in `package`, which is approved apart.
fn gets_code_from_a_baseline(
    package: &Package,
    changes: &[PackageChange],
    linked: &Linked,
) -> bool {
    for file in &linked.layer(package.scope).replaced_files {
        if file.package == package.name
            && let Some(baseline) = &file.baseline
            && changes.iter().any(|change| change.name == *baseline)
        {
            return custom::own_code(package).is_some();
        }
    }
    false
}

/// Returns one warning for all the frontmatter of `package` that had to be repaired.
fn repaired_frontmatter(package: &Package) -> Option<Diagnostic> {
    let mut worst_flaws = Vec::new();
    for definition in &package.definitions {
        let flaws = definition.flaws().into_iter();
        worst_flaws.extend(flaws.max_by_key(|flaw| flaw.is_misread));
    }
    let (first, others) = worst_flaws.split_first()?;

    // The hints are for the package's author.
    let mut warning = first.warning.clone();
    warning.hints.clear();
    let installed = "it is installed as its author meant it".to_owned();
    warning.notes.push(installed);
    if !others.is_empty() {
        let more = count(others.len(), "more header");
        let note = format!("{more} of `{}` had such a flaw", package.name);
        warning.notes.push(note);
    }
    Some(warning)
}
