//! `install`, `update` and `import`: the lock, the scopes, and the files that result.

mod files;
mod first_use;
mod import;
mod latest;
mod lean;
mod lock;
mod only;
mod renaming;
mod rules;
mod scopes;
mod updating;
mod versions;
