//! A bucket answers 403 both for a file that is missing and for one that is private.

use super::store::{Bucket, INDEX, PUBLISH, publisher};
use crate::support::*;

/// Makes the bucket the project's registry `acme`.
fn add_registry(world: &World) {
    world.write(
        "skillpm.toml",
        format!(
            "[registries]\nacme = \"{}/skills/v1\"\n",
            world.env["AWS_ENDPOINT_URL"]
        ),
    );
}

#[test]
fn a_403_for_a_package_that_the_catalogue_lacks_means_that_it_is_missing() {
    let (world, _) = publisher(Bucket::answer);
    world.ok(PUBLISH);
    add_registry(&world);
    world.ok("install pr-review kit");
    world
        .refuses("install kat@acme")
        .stderr_has("there is no package `kat`")
        .never_says("token");
}

#[test]
fn a_403_for_a_package_that_may_exist_is_a_refusal() {
    for hidden in [
        &[INDEX][..],
        &[INDEX, "/skills/v1/catalogue.json"],
        &[INDEX, "/skills/v1/config.json"],
    ] {
        let (world, bucket) = publisher(Bucket::answer);
        world.ok(PUBLISH);
        for path in hidden {
            bucket.delete(path);
        }
        add_registry(&world);
        world
            .refuses("install kit")
            .stderr_has("403")
            .stderr_has("SKILLPM_TOKEN_");
    }
}
