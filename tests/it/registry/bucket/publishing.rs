//! Writing to a bucket, with a narrow key or a store that is slow to answer.

use super::store::{Bucket, INDEX, PUBLISH, publisher};
use crate::support::http::{self, Response};
use crate::support::*;

#[test]
fn a_key_that_may_not_list_is_enough_for_every_write() {
    let (world, bucket) = publisher(Bucket::answer);
    world.ok(PUBLISH);
    world
        .write_all("../kit", &[package("kit", "1.1.0", "")])
        .ok(PUBLISH);
    world.ok("yank kit@1.0.0 --registry s3://skills/v1");
    bucket
        .index()
        .has("1.0.0")
        .has("1.1.0")
        .has("\"yanked\": true");
}

#[test]
fn a_key_that_may_not_read_replaces_nothing() {
    let (world, bucket) = publisher(|bucket, request| {
        if request.method == "GET" {
            Response::new(403, "")
        } else {
            bucket.answer(request)
        }
    });
    for command in [PUBLISH, PUBLISH, "yank kit@1.0.0 --registry s3://skills/v1"] {
        world.refuses(command).stderr_has("s3:GetObject");
    }
    assert_eq!(bucket.writes(INDEX), 0);
}

#[test]
fn a_write_that_timed_out_after_it_landed_is_read_back() {
    let (world, bucket) = publisher(|bucket, request| {
        let response = bucket.answer(request);
        if request.method == "PUT" && request.path == INDEX {
            http::never();
        }
        response
    });
    world
        .env("SKILLPM_NETWORK_TIMEOUT", 2)
        .ok(PUBLISH)
        .stderr_has("Published");
    assert_eq!(bucket.writes(INDEX), 1);
}

#[test]
fn a_write_that_was_lost_is_made_again() {
    let (world, bucket) = publisher(|bucket, request| {
        if request.method == "PUT" && request.path == INDEX && bucket.writes(INDEX) == 1 {
            http::never();
        }
        bucket.answer(request)
    });
    world.env("SKILLPM_NETWORK_TIMEOUT", 2).ok(PUBLISH);
    bucket.index().has_once("\"digest\"");
}

#[test]
fn a_store_that_answers_no_write_is_given_up() {
    let (world, _) = publisher(|bucket, request| {
        if request.method == "PUT" {
            http::never()
        } else {
            bucket.answer(request)
        }
    });
    world
        .env("SKILLPM_NETWORK_TIMEOUT", 1)
        .refuses(PUBLISH)
        .stderr_has("cannot write `v1/config.json`");
}

#[test]
fn files_are_stored_with_the_headers_that_a_cdn_needs() {
    let (world, bucket) = publisher(Bucket::answer);
    world.ok(PUBLISH);
    for (path, kind, caching) in [
        (INDEX, "application/json", "no-cache"),
        (
            "/skills/v1/archives/kit/kit-1.0.0.tar.gz",
            "application/gzip",
            "max-age=31536000, immutable",
        ),
    ] {
        let headers = bucket.file(path).headers;
        assert_eq!(headers["content-type"], kind);
        assert_eq!(headers["cache-control"], caching);
    }
}
