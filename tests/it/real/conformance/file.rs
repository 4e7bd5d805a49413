//! The files that a scenario starts with.

use serde::Deserialize;

use crate::support::*;

/// What a scenario says is at a path.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Json { json: Value },
    Bytes { hex: String },
    Repeated { text: String, times: usize },
    Link { link: String },
}

impl Content {
    /// Puts this at `path`, with `expand` applied to its text. A script can be executed.
    pub fn write(&self, world: &World, path: &str, expand: impl Fn(&str) -> String) {
        let bytes = match self {
            Self::Text(text) => expand(text).into_bytes(),
            Self::Json { json } => expand(&json.to_string()).into_bytes(),
            Self::Bytes { hex } => hex::decode(hex).unwrap(),
            Self::Repeated { text, times } => text.repeat(*times).into_bytes(),
            Self::Link { link } => {
                world.link(path, expand(link));
                return;
            }
        };

        world.write(path, &bytes);
        if bytes.starts_with(b"#!") {
            world.chmod(path, 0o755);
        }
    }
}
