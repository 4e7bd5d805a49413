//! The list of hosts, and what is done for all of them.

use super::claude;
use super::output::{Area, HostOutput};
use super::portable::{self, PortableHost, codex, gemini, opencode};
use super::profile::{HostLayout, HostProfile, ScopedDir};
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
    }
}

/// Where `area` is in each scope.
pub(crate) fn directory_of(area: Area) -> ScopedDir {
    match area {
        Area::Plugins => claude::PLUGINS_DIR,
        Area::Skills => portable::SKILLS_DIR,
        Area::Agents(host) => profile(host).agents_dir,
    }
}

/// Whether the file at `path`, in a project, is below any host's directory, at any depth.
pub(crate) fn is_in_host_dir(path: &str) -> bool {
    let mut parents = path.rsplit('/').skip(1);
    parents.any(|name| {
        name == portable::SHARED_DIR || Host::all().any(|host| profile(host).dir == name)
    })
}

/// Everything that `scope` installs, for all the hosts that its manifest lists.
///
/// `linked` must hold that scope alone, so that nothing of another scope enters its files.
pub(crate) fn render(linked: &Linked, scope: Scope) -> HostOutput {
    let mut output = HostOutput::default();
    let mut portable_hosts = Vec::new();
    for &host in &linked.layer(scope).manifest.project.hosts {
        match profile(host).layout {
            HostLayout::Plugins => claude::render(linked, scope, &mut output),
            HostLayout::Portable { render_agent } => {
                portable_hosts.push(PortableHost { host, render_agent });
            }
        }
    }

    if !portable_hosts.is_empty() {
        portable::render(linked, scope, &portable_hosts, &mut output);
    }
    output
}
