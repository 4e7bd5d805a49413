//! No command loses the user's work: skillpm replaces or deletes only what it wrote, and nobody has
//! changed since.

mod concurrency;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod crashes;
mod hand_edits;
#[cfg(unix)]
mod histories;
#[cfg(unix)]
mod links;
mod merging;
mod users_files;
