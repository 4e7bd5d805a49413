//! The list of hosts, and what is done for all of them.

use super::output::{Area, HostOutput};
use super::portable::{self, PortableHost, codex, cursor, gemini, opencode};
use super::profile::{HostLayout, HostProfile, ScopedDir};
use super::{claude, copilot, rules};
use crate::base::name::Scope;
use crate::formats::manifest::Host;
use crate::link::Linked;

/// The profile of `host`.
pub(crate) fn profile(host: Host) -> &'static HostProfile {
    match host {
        Host::Claude => &claude::PROFILE,
        Host::Codex => &codex::PROFILE,
        Host::Opencode => &opencode::PROFILE,
        Host::Gemini => &gemini::PROFILE,
        Host::Copilot => &copilot::PROFILE,
        Host::Cursor => &cursor::PROFILE,
    }
}

/// Where `area` is in each scope.
pub(crate) fn directory_of(area: Area) -> ScopedDir {
    match area {
        Area::Plugins => claude::PLUGINS_DIR,
        Area::Skills => portable::SKILLS_DIR,
        Area::Rules => rules::RULES_DIR,
        Area::Agents(host) => profile(host).agents_dir,
    }
}

/// Whether the file at `path`, in a project, is below any host's directory, at any depth.
pub(crate) fn is_in_host_dir(path: &str) -> bool {
    let mut dirs = Host::all()
        .map(|host| profile(host).dir)
        .chain([portable::SHARED_DIR]);
    dirs.any(|dir| {
        path.match_indices(dir).any(|(start, _)| {
            (start == 0 || path[..start].ends_with('/'))
                && path[start + dir.len()..].starts_with('/')
        })
    })
}

/// Everything that `scope` installs, for all the hosts that its manifest lists.
///
/// `linked` must hold that scope alone, so that nothing of another scope enters its files.
pub(crate) fn render(linked: &Linked, scope: Scope) -> HostOutput {
    let mut output = HostOutput::default();
    let mut portable_hosts = Vec::new();
    let mut borrows_plugins = false;
    for &host in &linked.layer(scope).manifest.project.hosts {
        match profile(host).layout {
            HostLayout::Plugins => claude::render(linked, scope, &mut output),
            HostLayout::BorrowedPlugins { .. } if scope == Scope::Project => borrows_plugins = true,
            HostLayout::BorrowedPlugins { render_agent }
            | HostLayout::Portable { render_agent } => {
                portable_hosts.push(PortableHost { host, render_agent });
            }
        }
    }

    if !portable_hosts.is_empty() {
        portable::render(linked, scope, &portable_hosts, &mut output);
    }
    if borrows_plugins {
        copilot::render(linked, &mut output);
    }
    rules::render(linked, scope, &mut output);
    output
}
