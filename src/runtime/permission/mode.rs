//! The permission modes of Claude Code.

/// What happens to a call that no rule settles.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "camelCase", ascii_case_insensitive)]
pub(crate) enum PermissionMode {
    /// Ask; with no terminal, deny
    #[default]
    Default,
    /// Also allow edits in the project
    AcceptEdits,
    /// Deny every edit, and never ask
    Plan,
    /// Never ask
    DontAsk,
    /// Allow all that is not denied
    BypassPermissions,
}

impl PermissionMode {
    /// Returns whether the user is asked about a call that needs approval.
    pub(crate) fn asks(self) -> bool {
        match self {
            Self::Default | Self::AcceptEdits | Self::BypassPermissions => true,
            Self::Plan | Self::DontAsk => false,
        }
    }
}
