//! The real files of a run's packages, and the variables that say where they are.

mod files;
mod variables;

pub(crate) use self::files::{PackageFiles, directories};
pub(crate) use self::variables::{PluginVariables, SKILL_DIR};
