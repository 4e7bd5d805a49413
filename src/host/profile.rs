//! The description of a host.

use super::dialect::RenderAgent;

/// All that sets one host apart from the others.
pub(crate) struct HostProfile {
    /// The directory in a project that is the host's alone. Its files are not the project's source.
    pub(crate) dir: &'static str,
    /// Where it looks for agents.
    pub(crate) agents_dir: ScopedDir,
    /// What the user must do before the host loads a project's first packages, if anything.
    pub(crate) first_install_note: Option<&'static str>,
    pub(super) layout: HostLayout,
}

/// The form in which a host takes packages.
pub(super) enum HostLayout {
    /// Each package is a Claude Code plugin.
    Plugins,
    /// A project's packages are Claude Code's plugins. In the user scope it is portable.
    BorrowedPlugins { render_agent: RenderAgent },
    /// Skills are in the directory that such hosts share, and each agent is translated.
    Portable { render_agent: RenderAgent },
}

/// One directory, as it is found in each scope.
#[derive(Clone, Copy)]
pub(crate) struct ScopedDir {
    /// Its path below a project's root.
    pub(crate) project: &'static str,
    pub(crate) user: UserDir,
}

/// A directory of the user scope, as a path below one that the machine's settings give.
#[derive(Clone, Copy)]
pub(crate) enum UserDir {
    /// Below the home directory.
    Home(&'static str),
    /// Below `$XDG_CONFIG_HOME`.
    Config(&'static str),
    /// Below `$CLAUDE_CONFIG_DIR`, which is `~/.claude` by default.
    Claude(&'static str),
}
