//! Claude Code. Each package is a plugin, whose file for a name holds the winner of that name.
//!
//! That binds names with no skillpm on the machine. A `PreToolUse` hook adds what files cannot do,
//! such as conditions on the branch.

mod address;
mod bare_agents;
pub(crate) mod hook;
mod hook_plugin;
pub(crate) mod listing;
pub(crate) mod metadata;
mod override_map;
mod plugin;
mod plugin_json;
mod project_file;
mod shadowing;
pub(crate) mod via;
pub(crate) mod workflow;

pub(super) use self::address::address;
pub(super) use self::plugin::files as plugin_files;
pub(crate) use self::plugin::path_in_plugin;
pub(crate) use self::project_file::{edited_to_project_file, to_project_file};
pub(crate) use self::shadowing::shadowed_in_client;
use super::output::{Area, HostOutput};
use super::profile::{HostLayout, HostProfile, ScopedDir, UserDir};
use crate::base::name::Scope;
use crate::formats::manifest::Host;
use crate::link::Linked;

/// The profile of Claude Code.
pub(super) const PROFILE: HostProfile = HostProfile {
    dir: ".claude",
    agents_dir: ScopedDir {
        project: ".claude/agents",
        user: UserDir::Claude("agents"),
    },
    first_install_note: Some(
        "Claude Code loads these if you start it at the project's root and trust that folder; \
         in CI, pass `--plugin-dir .claude/skills`",
    ),
    layout: HostLayout::Plugins,
};

/// Where Claude Code loads plugins from without a marketplace.
pub(super) const PLUGINS_DIR: ScopedDir = ScopedDir {
    project: ".claude/skills",
    user: UserDir::Claude("skills"),
};

/// Adds Claude Code's files for `scope` to `output`.
pub(super) fn render(linked: &Linked, scope: Scope, output: &mut HostOutput) {
    for member in linked.members() {
        let place = (Area::Plugins, member.name().to_string());
        let files = plugin::files(linked, scope, member);
        output.folders.insert(place, files);
        output
            .warnings
            .extend(plugin_json::misplaced_servers(&member.package));
    }

    for (file_name, text) in bare_agents::files(linked, scope) {
        let place = (Area::Agents(Host::Claude), file_name);
        output.files.insert(place, text);
    }

    if hook_plugin::is_needed(linked, scope) {
        let place = (Area::Plugins, hook_plugin::name(scope));
        output
            .folders
            .insert(place, hook_plugin::files(linked, scope));
    }
    output.warnings.extend(workflow::warnings(linked, scope));
    output.block = override_map::block(linked, scope);
}
