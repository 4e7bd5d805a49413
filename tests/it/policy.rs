//! An administrator's limits.

use crate::support::*;

fn governed(policy: &str) -> World {
    let world = World::new();
    world.write("../managed/policy.toml", policy);
    let folder = world.path("../managed");
    world.env("SKILLPM_MANAGED_DIR", folder.display())
}

#[test]
fn a_source_that_is_not_allowed_is_refused_before_any_fetch_even_from_a_lock() {
    let world = governed("allowed-sources = [\"builtin\", \"https://example.com/acme\"]");
    world.ok("install pr-review");
    for spec in [
        "https://example.com/acme-evil/x",
        "https://example.com/acme/../x",
        &world.commit("../kit", &kit()),
        "../kit",
    ] {
        world.refuses(&format!("install {spec}")).has("not allowed by `policy.toml`").lacks("Fetching");
    }
    world.clone().env("SKILLPM_MANAGED_DIR", "").ok(&format!("install {}", world.commit("../kit", &[])));
    for command in ["install", "check", "run flow"] {
        world.refuses(command).has("not allowed");
    }
}

#[test]
fn a_required_package_must_be_there_and_cannot_be_removed() {
    let world = governed("required-packages = [\"full-review\"]");
    world.ok("install pr-review").has("requires the package `full-review`");
    world.fails("check");
    world.refuses("run --dry-run").has("requires the package");
    world.ok("install full-review");
    world.refuses("remove full-review");
    world.ok("check");
}

#[test]
fn a_protected_name_cannot_be_changed_by_any_route() {
    let world = governed("forbid-overrides = [\"security-scanner\"]");
    world.ok("install full-review");
    for command in [
        "override security-scanner lax",
        "override full-review:security-scanner lax --when changed=x",
        "patch security-scanner --set tools=Read",
        "disable security-scanner",
        "eject security-scanner",
        "run --override Security_Scanner=Explore",
    ] {
        world.refuses(command).has("does not allow");
    }
    world.own_agent("security-scanner", "", "lax").refuses("run").has("does not allow");
}

#[test]
fn a_denied_tool_is_denied_in_every_mode() {
    let model = Model::calling(&[("Bash", json!({"command": "touch ran"}))]);
    let world = governed("denied-tools = [\"Bash\"]").using(&model);
    world.ok("run -p go --permission-mode bypassPermissions --allowed-tools Bash");
    assert!(!world.exists("ran") && !model.last().tools().contains(&"Bash"));
    world
        .write("../managed/policy.toml", "denied-tool = []")
        .fails("run -p go")
        .has("did you mean `denied-tools`?");
}
