//! GitHub Copilot. In a project it loads Claude Code's plugins in place, with agents of its own.
//!
//! It finds them through a marketplace in the plugins' directory, which its settings must name.
//! In the user scope it is a portable host.

mod agent;
mod losses;
mod plugin;
mod render;

pub(super) use self::plugin::is_generated;
pub(super) use self::render::{bare_agents, render};
use super::profile::{HostLayout, HostProfile, ScopedDir, UserDir};

/// The profile of Copilot.
pub(super) const PROFILE: HostProfile = HostProfile {
    dir: ".github/agents",
    agents_dir: ScopedDir {
        project: ".github/agents",
        user: UserDir::Home(".copilot/agents"),
    },
    first_install_note: Some(
        "Copilot loads the plugins once the folder is trusted; in CI, pass `--trust-folder`",
    ),
    layout: HostLayout::BorrowedPlugins {
        render_agent: agent::render_agent,
    },
};
