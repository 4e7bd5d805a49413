//! The one way in which a scope changes.
//!
//! 1. [`Transaction::begin`] locks the scope and reads it.
//! 2. The command says what it wants in [`Edits`], a plain value.
//! 3. [`plan`] works out all that follows from them. It writes nothing in the scope.
//! 4. [`SyncPlan::commit`] makes the change, given the user's [`Consent`].

mod approval;
mod authorize;
mod bindings;
mod commit;
mod copies;
mod diagnostics;
mod difference;
mod edits;
mod enabled_plugins;
mod inventory;
mod lock_change;
mod merge;
mod notes;
mod own_files;
mod policy;
mod render;
mod report;
mod saved_edit_files;
mod stages;
mod stamp;
mod survey;
mod transaction;
mod unedited;
mod unwritten;
mod vetting;

pub(crate) use self::approval::{Consent, PendingApproval};
pub(crate) use self::commit::SyncPlan;
pub(crate) use self::difference::{ChangeAction, DefinitionChange, PackageChange, PackageSide};
pub(super) use self::edits::{Edits, NewFile};
pub(crate) use self::edits::{RegistryKind, ReportedEdit};
pub(super) use self::enabled_plugins::{enabled_plugins, shadowed_packages};
pub(super) use self::inventory::definition_costs;
pub(crate) use self::inventory::{DefinitionCost, Inventory};
pub(super) use self::own_files::{NewDefinition, copy_flow, create_definition, own_path};
pub(crate) use self::report::SyncReport;
pub(super) use self::stages::plan;
pub(super) use self::stamp::{forget_stamp, read_stamp};
pub(crate) use self::transaction::SyncOptions;
pub(super) use self::transaction::Transaction;
pub(crate) use self::unedited::PendingSync;
pub(super) use self::unedited::{check_lock, plan_unattended, plan_unedited, sync_unattended};
pub(super) use self::unwritten::unwritten_layer;
