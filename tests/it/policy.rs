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
        world
            .refuses(&format!("install {spec}"))
            .has("not allowed by `policy.toml`")
            .lacks("Fetching");
    }
    world
        .clone()
        .env("SKILLPM_MANAGED_DIR", "")
        .ok(&format!("install {}", world.commit("../kit", &[])));
    for command in ["install", "check", "run flow"] {
        world.refuses(command).has("not allowed");
    }
}

#[test]
fn a_required_package_must_be_there_and_cannot_be_removed() {
    let world = governed("required-packages = [\"full-review\"]");
    world
        .ok("install pr-review")
        .has("requires the package `full-review`");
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
    world
        .own_agent("security-scanner", "", "lax")
        .refuses("run")
        .has("does not allow");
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

/// The plugin `audit`, whose agent `scanner` a policy may protect.
fn audit() -> Files {
    vec![
        plugin("audit", "1.0.0"),
        agent("scanner", "tools: Read", "IDENTITY=strict"),
    ]
}

const REQUIRES_AUDIT: &str = "required-packages = [\"audit\"]";
const PROTECTS_SCANNER: &str = "forbid-overrides = [\"audit:scanner\"]";

#[test]
fn another_package_under_a_required_name_does_not_count() {
    for entry in [
        "audit = { package = \"pr-review\" }",
        "audit = { path = \"../kit\" }",
        "other = { path = \"../kit\", package = \"audit\" }",
        "audit = { path = \"../nameless\" }",
        "audit = { path = \"../market\", package = \"kit\" }",
    ] {
        let world = governed(REQUIRES_AUDIT);
        world
            .write_all("../kit", &kit())
            .write_all("../nameless", &[skill("a", "", "x")]);
        world.write_all(
            "../market",
            &[marketplace(json!([{"name": "kit", "source": "./kit"}]))],
        );
        world.write_all("../market/kit", &kit());

        world
            .write("skillpm.toml", format!("[dependencies]\n{entry}\n"))
            .ok("install");
        world.fails("check").has("requires the package `audit`");
    }
}

#[test]
fn a_stand_in_for_a_required_package_is_named_and_can_be_removed() {
    let world = governed(REQUIRES_AUDIT);
    world
        .ok("install pr-review --as audit")
        .has("the project scope has `pr-review` under that name");
    world.ok("remove audit");
}

#[test]
fn a_required_package_counts_under_another_name_and_cannot_be_removed_by_it() {
    let world = governed(REQUIRES_AUDIT);
    world
        .ok(&format!(
            "install {} --as ours",
            world.commit("../repo", &audit())
        ))
        .lacks("requires");
    world.ok("check");
    world
        .refuses("remove ours")
        .has("requires the package `audit`");
}

#[test]
fn a_required_package_counts_by_its_entry_in_a_marketplace_or_by_its_folder() {
    for source in ["./", "./inner"] {
        let world = governed(REQUIRES_AUDIT);
        world.write_all(
            "../market",
            &[marketplace(json!([{"name": "audit", "source": source}]))],
        );
        world.write_all(&format!("../market/{source}"), &kit());
        world.ok(&format!(
            "install {} --plugin audit",
            world.commit("../market", &[])
        ));
        world.ok("check");
    }

    let world = governed(REQUIRES_AUDIT);
    world.ok(&format!(
        "install {} --as ours",
        world.commit("../audit", &[skill("a", "", "x")])
    ));
    world.ok("check");
}

#[test]
fn a_protected_name_stays_protected_whatever_its_package_is_installed_as() {
    for (files, entry) in [
        (
            &audit()[..],
            "ours = { git = \"../audit\", package = \"audit\" }",
        ),
        (&audit()[..], "ours = { git = \"../audit\" }"),
        (
            &audit()[..],
            "ours = { git = \"../audit\", package = \"decoy\" }",
        ),
        (&audit()[..], "ours = { path = \"../market\" }"),
        (&audit()[1..], "ours = { git = \"../audit\" }"),
        (&audit()[1..], "ours = { path = \"../market\" }"),
    ] {
        let world = governed(PROTECTS_SCANNER);
        let source = json!({"source": "url", "url": world.commit("../audit", files)});
        world.write_all(
            "../market",
            &[marketplace(json!([{"name": "ours", "source": source}]))],
        );
        world
            .write("skillpm.toml", format!("[dependencies]\n{entry}\n"))
            .ok("install");

        for command in [
            "override ours:scanner lax",
            "disable scanner",
            "patch scanner --set tools=Bash",
        ] {
            world.refuses(command).has("does not allow `ours:scanner`");
        }
    }
}

#[test]
fn the_hook_denies_an_override_of_a_protected_name_in_a_renamed_package() {
    let world = governed(PROTECTS_SCANNER);
    world
        .write_all("../audit", &audit())
        .ok("install ../audit --as ours");
    world
        .own_agent("lax", "", "x")
        .append("skillpm.toml", "[overrides]\n\"ours:scanner\" = \"lax\"\n");

    let event = json!({"tool_name": "Agent", "cwd": world.project, "tool_input": model::to("ours:scanner")});
    world
        .feed("hook", &event.to_string())
        .has("\"deny\"")
        .has("does not allow `ours:scanner`");
}

#[test]
fn a_package_in_one_scope_cannot_hide_a_governed_one_in_the_other() {
    for (policy, message) in [
        (REQUIRES_AUDIT, "requires the package"),
        (PROTECTS_SCANNER, "hides `audit`"),
    ] {
        for (real, stand_in) in [("-g", ""), ("", "-g")] {
            let world = governed(policy);
            world
                .write_all("../audit", &audit())
                .ok(&format!("install {real} ../audit"));
            world.ok(&format!("install {stand_in} pr-review --as audit"));
            world.fails("check").has(message);
            world.refuses("run -p go --dry-run").has(message);
        }
    }
}

#[test]
fn a_projects_fork_cannot_hide_a_users_protected_definition() {
    let world = governed(PROTECTS_SCANNER);
    world
        .write_all("../audit", &audit())
        .ok("install -g ../audit");
    world
        .write_all(
            "../fork",
            &[plugin("audit", "1.0.0"), agent("scanner", "", "lax")],
        )
        .ok("install ../fork");
    world
        .fails("check")
        .has("another package in the project scope hides `audit`");
}

#[test]
fn two_versions_of_a_protected_package_may_be_in_the_two_scopes() {
    let world = governed(PROTECTS_SCANNER);
    world.ok(&format!(
        "install -g {}",
        world.commit("../audit", &audit())
    ));
    world.ok(&format!(
        "install {}",
        world.commit("../audit", &[agent("scanner", "tools: Read", "newer")])
    ));
    world.ok("check");
}

#[test]
fn a_flow_declared_again_does_not_get_round_a_protected_agent() {
    let world = governed("forbid-overrides = [\"pr-review:pr-reviewer\"]");
    world.own_agent("lax", "", "x").ok("install pr-review");
    world.append(
        "skillpm.toml",
        "[flows.pr-review-flow.steps]\n2 = { agent = \"lax\" }\n",
    );
    world.refuses("check").has("is declared again");
}
