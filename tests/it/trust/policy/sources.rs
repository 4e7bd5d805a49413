//! `allowed-sources`: where packages may come from.

use super::governed;
use crate::support::*;

const POLICY: &str = "allowed-sources = [\"builtin\", \"https://example.com/acme\"]";

#[test]
fn an_allowed_source_installs() {
    governed(POLICY).ok("install pr-review");
}

#[test]
fn any_other_source_is_refused_before_a_fetch() {
    let world = governed(POLICY);
    let url = world.commit("../kit", &kit());
    for spec in [
        "https://example.com/acme-evil/x",
        "https://example.com/acme/../x",
        &url,
        "../kit",
    ] {
        world
            .refuses(&format!("install {spec}"))
            .stderr_has("not allowed by `policy.toml`")
            .never_says("Fetching");
    }
}

#[test]
fn a_lock_does_not_allow_a_source() {
    let world = governed(POLICY);
    let url = world.commit("../kit", &kit());
    world
        .env("SKILLPM_MANAGED_DIR", "")
        .ok(&format!("install {url}"));
    for command in ["install", "check", "run flow"] {
        world.refuses(command).stderr_has("not allowed");
    }
}
