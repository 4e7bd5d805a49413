//! Where the key for a bucket comes from.

use super::store::{Bucket, INDEX, PUBLISH, keyless, publisher};
use crate::support::*;

#[test]
fn an_empty_variable_counts_as_unset() {
    let (world, bucket) = publisher(Bucket::answer);
    world
        .env("AWS_SESSION_TOKEN", "")
        .env("AWS_REGION", "")
        .env("AWS_DEFAULT_REGION", "eu-west-1")
        .ok(PUBLISH);
    let headers = bucket.file(INDEX).headers;
    headers["authorization"].has("/eu-west-1/s3/");
    assert_eq!(headers.get("x-amz-security-token"), None);
}

#[test]
fn without_a_whole_key_no_server_is_asked_for_one() {
    for (variable, value) in [
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_ACCESS_KEY_ID", "dummy"),
        ("AWS_SECRET_ACCESS_KEY", "dummy-secret"),
        ("AWS_ROLE_ARN", "arn:aws:iam::1:role/ci"),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", "../token"),
    ] {
        let (world, bucket) = keyless(Bucket::answer);
        world
            .env(variable, value)
            .refuses(PUBLISH)
            .stderr_has("AWS_SECRET_ACCESS_KEY")
            .stderr_has("AWS_REGION");
        assert_eq!(bucket.request_count(), 0, "{variable}");
    }
}

#[test]
fn a_web_identity_is_taken_to_the_token_service() {
    let (world, _) = keyless(Bucket::answer);
    let service = http::listen();
    let url = format!("https://{}", service.local_addr().unwrap());
    let (connected, connections) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for _connection in service.incoming() {
            if connected.send(()).is_err() {
                return;
            }
        }
    });

    world.write("../token", "dummy");
    let world = world
        .env("AWS_ROLE_ARN", "arn:aws:iam::1:role/ci")
        .env("AWS_WEB_IDENTITY_TOKEN_FILE", "../token");
    world
        .env("AWS_ENDPOINT_URL_STS", url)
        .refuses(PUBLISH)
        .never_says("there is no key");
    connections.try_recv().unwrap();
}

#[cfg(unix)]
#[test]
fn a_profile_is_read_by_the_aws_command() {
    let (world, bucket) = keyless(Bucket::answer);
    let key = json!({
        "Version": 1,
        "AccessKeyId": "PROFILE",
        "SecretAccessKey": "dummy",
        "SessionToken": "SESSION",
    });
    let script = format!(
        "#!/bin/sh\n[ \"$AWS_PROFILE $AWS_EC2_METADATA_DISABLED\" = 'team true' ] || exit 1\n\
         case $2 in export-credentials) echo '{key}';; get) echo eu-north-1;; esac\n"
    );
    // Written by another process, since a file that a thread of ours has open cannot be run.
    world.write("../bin/script", script);
    world.shell("install -m 755 ../bin/script ../bin/aws");

    world
        .first_on_path("../bin")
        .env("AWS_PROFILE", "team")
        .ok(PUBLISH);
    let headers = bucket.file(INDEX).headers;
    headers["authorization"]
        .has("Credential=PROFILE/")
        .has("/eu-north-1/s3/");
    assert_eq!(headers["x-amz-security-token"], "SESSION");
}
