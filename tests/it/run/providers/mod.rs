//! The servers besides Anthropic's own, and the settings of each.

mod quirks;
mod responses;
mod settings;

use crate::support::*;

const CONFIG: &str = "~/.config/skillpm/config.toml";

/// A world whose model is `big` on an OpenAI-compatible server, with `config` as its `config.toml`.
fn with_openai(model: &Model, config: &str) -> World {
    let world = World::new()
        .env("OPENAI_BASE_URL", format!("{}/v1", model.url))
        .env("OPENAI_MODEL", "big");
    world.write(CONFIG, config);
    world
}
