//! From what the user asks for to exact packages. It fetches, and writes only to the cache.
//!
//! A [`PackageFinder`] turns what was typed after `install` into dependencies. [`resolve`] turns a
//! manifest's dependencies and the old lock into a new lock.

mod catalogue;
mod finder;
mod lookup;
mod relative;
mod releases;
mod repository;
mod reviewed;
mod selection;
mod solution;
mod typed;
mod upgrade;

pub(super) use self::finder::PackageFinder;
pub(super) use self::lookup::RegistryLookup;
pub(super) use self::selection::FoundPackage;
pub(crate) use self::selection::PackageSelection;
pub(super) use self::solution::{ResolvedPackages, resolve, resolve_among};
pub(super) use self::upgrade::{UpgradePolicy, stale_lock};
