//! `required-packages`: what must be installed, by its name at its source.

use super::{assert_cannot_hide_audit, audit, governed};
use crate::support::*;

const REQUIRES_FULL_REVIEW: &str = "required-packages = [\"full-review\"]";
const REQUIRES_AUDIT: &str = "required-packages = [\"audit\"]";

#[test]
fn nothing_runs_without_a_required_package() {
    let world = governed(REQUIRES_FULL_REVIEW);
    world
        .ok("install pr-review")
        .stderr_has("requires the package `full-review`");
    world.fails("check");
    world
        .refuses("run --dry-run")
        .stderr_has("requires the package");
}

#[test]
fn a_required_package_cannot_be_removed() {
    let world = governed(REQUIRES_FULL_REVIEW);
    world.ok("install full-review");
    world.refuses("remove full-review");
    world.ok("check");
}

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
        world
            .fails("check")
            .stderr_has("requires the package `audit`");
    }
}

#[test]
fn a_stand_in_for_a_required_package_is_named() {
    governed(REQUIRES_AUDIT)
        .ok("install pr-review --as audit")
        .stderr_has("the project scope has `pr-review` under that name");
}

#[test]
fn a_stand_in_for_a_required_package_can_be_removed() {
    let world = governed(REQUIRES_AUDIT);
    world.ok("install pr-review --as audit");
    world.ok("remove audit");
}

#[test]
fn a_required_package_counts_under_another_name() {
    let world = governed(REQUIRES_AUDIT);
    let url = world.commit("../repo", &audit());
    world
        .ok(&format!("install {url} --as ours"))
        .never_says("requires");
    world.ok("check");
}

#[test]
fn a_required_package_cannot_be_removed_by_another_name() {
    let world = governed(REQUIRES_AUDIT);
    let url = world.commit("../repo", &audit());
    world.ok(&format!("install {url} --as ours"));
    world
        .refuses("remove ours")
        .stderr_has("requires the package `audit`");
}

#[test]
fn a_required_package_counts_by_its_entry_in_a_marketplace() {
    for source in ["./", "./inner"] {
        let world = governed(REQUIRES_AUDIT);
        world.write_all(&format!("../market/{source}"), &kit());
        let url = world.commit(
            "../market",
            &[marketplace(json!([{"name": "audit", "source": source}]))],
        );
        world.ok(&format!("install {url} --plugin audit"));
        world.ok("check");
    }
}

#[test]
fn a_required_package_with_no_manifest_counts_by_its_folder() {
    let world = governed(REQUIRES_AUDIT);
    let url = world.commit("../audit", &[skill("a", "", "x")]);
    world.ok(&format!("install {url} --as ours"));
    world.ok("check");
}

#[test]
fn a_package_in_one_scope_cannot_hide_a_required_one_in_the_other() {
    assert_cannot_hide_audit(REQUIRES_AUDIT, "requires the package");
}
