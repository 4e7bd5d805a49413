//! Making the disk match what the hosts need, replacing only what skillpm wrote and nobody changed.
//!
//! [`DiskChanges::survey`] only reads. It asks `owner` whose each path is, compares it with what is
//! wanted (`folder`, `file`, `block`), and lets the `overwrite_guard` decide on anything of the user's.
//! [`DiskChanges::commit`] stages every directory before it moves any, so a full disk changes
//! nothing, and a kill at any point is repaired by the same command.

mod backup;
mod block;
mod change;
mod comparison;
mod copilot_settings;
mod disk_changes;
mod file;
mod folder;
mod folder_links;
mod formatters;
mod ignored;
mod links;
mod overwrite_guard;
mod owner;
mod records;
mod stage;
mod targets;
mod vendoring;

pub(crate) use self::block::rules_path;
pub(crate) use self::change::{Cause, PathChange, Verb};
pub(crate) use self::disk_changes::{DiskChanges, WantedState};
pub(crate) use self::folder_links::link_inputs;
pub(crate) use self::ignored::{is_file_ignored, is_ignored, start_ignore_check};
pub(crate) use self::links::require_inside;
pub(crate) use self::overwrite_guard::{EditAdvisor, Overwrite};
pub(crate) use self::owner::{FileOwner, LocalSources, owner_of_file};
pub(crate) use self::stage::recover;
