//! Packages in git, from servers and with settings of every kind.

mod credentials;
mod references;
mod server;
mod settings;
mod transfers;

use crate::support::*;

/// The variable that gives the seconds for which a server may be silent.
const TIMEOUT: &str = "SKILLPM_NETWORK_TIMEOUT";

/// A world with the repository `../kit`, and nothing installed.
fn with_repository() -> World {
    let world = World::new();
    world.commit("../kit", &kit());
    world
}
