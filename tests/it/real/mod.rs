//! Against real programs and real plugins. `.ci/run` installs them all, and runs these with
//! `--ignored`.

#[cfg(unix)]
mod ci;
mod claude;
#[cfg(target_os = "linux")]
mod conformance;
mod copilot;
mod corpus;
#[cfg(target_os = "linux")]
mod distribution;
mod hosts;
mod local_model;
#[cfg(target_os = "linux")]
mod sandbox;
mod server;
mod servers;
#[cfg(unix)]
mod vet;

/// Returns the directory that CI has filled, and named in `variable`.
fn provided(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("`{variable}` is not set"))
}
