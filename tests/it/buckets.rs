//! Publishing to an S3-compatible store, and reading a registry from one.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::support::http::{self, Incoming, Response};
use crate::support::*;

const PUBLISH: &str = "publish ../kit --registry s3://skills/v1";
const INDEX: &str = "/skills/v1/index/kit.json";

/// A store with conditional writes. Like S3 for a key that may not list, it answers 403 for a missing file.
#[derive(Default)]
struct Bucket {
    /// The request that last wrote each file.
    files: Mutex<BTreeMap<String, Incoming>>,
    requests: Mutex<Vec<Incoming>>,
}

impl Bucket {
    fn answer(&self, request: &Incoming) -> Response {
        let mut files = self.files.lock().unwrap();
        let old = files.get(&request.path);
        if request.method == "GET" {
            return old.map_or(Response::new(403, "AccessDenied"), |old| {
                Response::new(200, old.body.clone())
                    .header("content-length", old.body.len())
                    .header("etag", etag(old))
                    .header("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT")
            });
        }
        let holds = match old {
            Some(old) => request.headers.get("if-match") == Some(&etag(old)),
            None => request.headers.contains_key("if-none-match"),
        };
        if !holds {
            return Response::new(412, "");
        }
        files.insert(request.path.clone(), request.clone());
        Response::new(200, "").header("etag", etag(request))
    }

    fn file(&self, path: &str) -> Incoming {
        self.files.lock().unwrap()[path].clone()
    }

    fn index(&self) -> String {
        String::from_utf8(self.file(INDEX).body).unwrap()
    }

    fn writes(&self, path: &str) -> usize {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.method == "PUT" && request.path == path)
            .count()
    }
}

fn etag(file: &Incoming) -> String {
    format!(
        "\"{}\"",
        std::hash::BuildHasher::hash_one(
            &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new(),
            &file.body
        )
    )
}

/// A publisher with no key yet, and a bucket that `answer` speaks for.
fn keyless(answer: fn(&Bucket, &Incoming) -> Response) -> (World, Arc<Bucket>) {
    let bucket = Arc::new(Bucket::default());
    let served = bucket.clone();
    let url = http::serve(move |request| {
        served.requests.lock().unwrap().push(request.clone());
        answer(&served, &request)
    });
    let world = World::new()
        .env("AWS_ENDPOINT_URL", &url)
        .env("AWS_METADATA_ENDPOINT", &url);
    world.write_all(
        "../kit",
        &[package("kit", "1.0.0", ""), skill("a", "", "x")],
    );
    (world, bucket)
}

fn publisher(answer: fn(&Bucket, &Incoming) -> Response) -> (World, Arc<Bucket>) {
    let (world, bucket) = keyless(answer);
    (
        world
            .env("AWS_ACCESS_KEY_ID", "dummy")
            .env("AWS_SECRET_ACCESS_KEY", "dummy-secret"),
        bucket,
    )
}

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
fn a_key_that_may_only_get_and_put_publishes_and_yanks() {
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
fn a_key_that_may_not_read_is_told_so_and_replaces_nothing() {
    let (world, bucket) = publisher(|bucket, request| {
        if request.method == "GET" {
            Response::new(403, "")
        } else {
            bucket.answer(request)
        }
    });
    for command in [PUBLISH, PUBLISH, "yank kit@1.0.0 --registry s3://skills/v1"] {
        world.refuses(command).has("s3:GetObject");
    }
    assert_eq!(bucket.writes(INDEX), 0);
}

#[test]
fn a_403_for_a_package_that_the_catalogue_lacks_means_that_it_is_missing() {
    let (world, _) = publisher(Bucket::answer);
    world.ok(PUBLISH);
    add_registry(&world);
    world.ok("install pr-review kit");
    world
        .refuses("install kat@acme")
        .has("there is no package `kat`")
        .lacks("token");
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
        bucket
            .files
            .lock()
            .unwrap()
            .retain(|path, _| !hidden.contains(&path.as_str()));
        add_registry(&world);
        world
            .refuses("install kit")
            .has("403")
            .has("SKILLPM_TOKEN_");
    }
}

#[test]
fn a_write_that_landed_and_timed_out_is_read_back() {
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
        .has("Published");
    assert_eq!(bucket.writes(INDEX), 1);
}

#[test]
fn a_write_that_timed_out_and_was_lost_is_made_again() {
    let (world, bucket) = publisher(|bucket, request| {
        if request.method == "PUT" && request.path == INDEX && bucket.writes(INDEX) == 1 {
            http::never();
        }
        bucket.answer(request)
    });
    world.env("SKILLPM_NETWORK_TIMEOUT", 2).ok(PUBLISH);
    assert_eq!(bucket.index().matches("\"digest\"").count(), 1);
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
        .has("cannot write `v1/config.json`");
}

#[test]
fn files_are_stored_with_their_type_and_how_long_to_cache_them() {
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
        assert_eq!(
            [&headers["content-type"], &headers["cache-control"]],
            [kind, caching]
        );
    }
}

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
            .has("AWS_SECRET_ACCESS_KEY")
            .has("AWS_REGION");
        assert_eq!(bucket.requests.lock().unwrap().len(), 0, "{variable}");
    }
}

#[test]
fn a_web_identity_is_taken_to_the_token_service() {
    let (world, _) = keyless(Bucket::answer);
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", service.local_addr().unwrap());
    let (connected, connections) = std::sync::mpsc::channel();
    std::thread::spawn(move || service.incoming().try_for_each(|_| connected.send(())));

    world.write("../token", "dummy");
    let world = world
        .env("AWS_ROLE_ARN", "arn:aws:iam::1:role/ci")
        .env("AWS_WEB_IDENTITY_TOKEN_FILE", "../token");
    world
        .env("AWS_ENDPOINT_URL_STS", url)
        .refuses(PUBLISH)
        .lacks("there is no key");
    connections.try_recv().unwrap();
}

#[cfg(unix)]
#[test]
fn a_profiles_key_and_region_come_from_the_aws_command() {
    let (world, bucket) = keyless(Bucket::answer);
    let key = json!({"Version": 1, "AccessKeyId": "PROFILE", "SecretAccessKey": "dummy", "SessionToken": "SESSION"});
    let script = format!(
        "#!/bin/sh\n[ \"$AWS_PROFILE $AWS_EC2_METADATA_DISABLED\" = 'team true' ] || exit 1\n\
         case $2 in export-credentials) echo '{key}';; get) echo eu-north-1;; esac\n"
    );
    // Written by another process, since a file that a thread of ours has open cannot be run.
    world.write("../bin/script", script);
    assert!(
        world
            .program("install", "-m 755 ../bin/script ../bin/aws")
            .status()
            .unwrap()
            .success()
    );
    let path = format!(
        "{}:{}",
        world.path("../bin").display(),
        std::env::var("PATH").unwrap()
    );

    world
        .env("PATH", path)
        .env("AWS_PROFILE", "team")
        .ok(PUBLISH);
    let headers = bucket.file(INDEX).headers;
    headers["authorization"]
        .has("Credential=PROFILE/")
        .has("/eu-north-1/s3/");
    assert_eq!(headers["x-amz-security-token"], "SESSION");
}
