//! What a sync says of the state that it leaves a scope in.

use super::authorize::Authorization;
use super::enabled_plugins::shadowed_packages;
use super::lock_change::LockChange;
use super::render::RenderedScope;
use crate::apply::DiskChanges;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::quoted;
use crate::host;
use crate::host::claude::listing;
use crate::link::Linked;
use crate::project::Project;

/// Returns the warnings that every sync of this state gives, and not only the one that reaches it.
///
/// `problems` are those of the link. They fail `check`, and do not stop an install.
pub(super) fn standing(
    project: &Project,
    linked: &Linked,
    mut problems: Vec<Diagnostic>,
    authorization: &Authorization,
    rendered: &RenderedScope,
    disk: &DiskChanges,
) -> Vec<Diagnostic> {
    problems.extend(shadowed_packages(project, linked));
    problems.extend(disk.hand_edits.iter().cloned());

    let mut warnings = authorization.policy_warnings.clone();
    warnings.extend(problems.into_iter().map(Diagnostic::tolerated));
    warnings.extend(rendered.output.warnings.iter().cloned());
    warnings.extend(ignored_servers(project, linked));
    warnings.extend(listing::overflow(linked, project.scope));
    warnings
}

/// Returns a warning for each package that was locked before its `mcp.json` was read.
fn ignored_servers(project: &Project, linked: &Linked) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for package in &linked.layer(project.scope).packages {
        let (name, servers) = (&package.name, &package.extensions.ignored_servers);
        if !servers.is_empty() {
            let message = format!(
                "`{name}` was locked without the servers in its `mcp.json`, so they are left out: {}",
                quoted(servers)
            );
            let hint = format!("review them with `skillpm update{} {name}`", project.flag());
            warnings.push(Diagnostic::warning(Code::NotApproved, message).hint(hint));
        }
    }
    warnings
}

/// Returns what the clients still need from the user, if these are a project's first packages.
pub(super) fn first_install_note(
    project: &Project,
    lock: &LockChange,
    linked: &Linked,
) -> Option<Diagnostic> {
    let is_first = lock.old.packages.is_empty() && !lock.new.packages.is_empty();
    if !is_first || project.scope != Scope::Project {
        return None;
    }

    let hosts = &linked.layer(project.scope).manifest.project.hosts;
    let mut lines = hosts
        .iter()
        .filter_map(|host| host::profile(*host).first_install_note)
        .map(str::to_owned);
    let first = lines.next()?;
    Some(Diagnostic::note(Code::ClientSetup, first).detail(lines))
}
