//! The status line of each kind of edit.

use crate::ops::sync::ReportedEdit;

/// Returns the verb that the line of `edit` starts with.
pub(super) fn verb(edit: &ReportedEdit) -> &'static str {
    match edit {
        ReportedEdit::Bind { .. } => "Overriding",
        ReportedEdit::Unbind { .. } => "Removing",
        ReportedEdit::CreateStandIn { .. } => "Creating",
        ReportedEdit::DeclareFlow { .. } => "Declaring",
        ReportedEdit::Patch { .. } => "Patching",
        ReportedEdit::Unpatch { .. } | ReportedEdit::UnpatchKey { .. } => "Unpatching",
        ReportedEdit::SaveEdit { .. } => "Saving",
        ReportedEdit::MergeEdit { .. } => "Merging",
        ReportedEdit::RetireEdit { .. } | ReportedEdit::RemoveEdit { .. } => "Dropping",
        ReportedEdit::Disable { .. } => "Disabling",
        ReportedEdit::Enable { .. } => "Enabling",
        ReportedEdit::Eject { .. } => "Ejecting",
        ReportedEdit::SetHosts { .. } => "Setting",
        ReportedEdit::AddRegistry { .. } => "Adding",
        ReportedEdit::RemoveRegistry { .. } => "Removing",
    }
}

/// Returns the rest of that line.
pub(super) fn object(edit: &ReportedEdit) -> String {
    match edit {
        ReportedEdit::Unpatch { name }
        | ReportedEdit::Disable { name }
        | ReportedEdit::Enable { name } => name.clone(),

        ReportedEdit::Bind { name, arm } => arm.describe(name),
        ReportedEdit::Unbind { name, arm } => format!("the override {}", arm.describe(name)),
        ReportedEdit::Patch { name, key, value } => format!("{name}: {key} = {value}"),
        ReportedEdit::UnpatchKey { name, key } => format!("{name}: {key}"),

        ReportedEdit::SaveEdit { file, path } => format!("your edit of {file} in {path}"),
        ReportedEdit::MergeEdit { file } | ReportedEdit::RemoveEdit { file } => {
            format!("your edit of {file}")
        }
        ReportedEdit::RetireEdit { file } => {
            format!("your edit of {file}, which now changes nothing")
        }

        ReportedEdit::CreateStandIn { path, original } => match original {
            Some(original) => format!("{path} from `{original}`; edit it to make it yours"),
            None => format!("{path} from its description; edit it to make it yours"),
        },
        ReportedEdit::DeclareFlow { name, original } => {
            format!("the flow {name}, as `{original}` has it")
        }
        ReportedEdit::Eject { name, path } => format!("{name} to {path}"),

        ReportedEdit::SetHosts { hosts } => format!("the hosts to {}", hosts.join(", ")),
        ReportedEdit::AddRegistry {
            name,
            kind,
            address,
        } => format!("the {kind} {name} ({address})"),
        ReportedEdit::RemoveRegistry { name } => format!("the registry {name}"),
    }
}
