//! A small S3-compatible store, and a publisher who uses it.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use crate::support::http::{self, Incoming, Response};
use crate::support::*;

/// The arguments that publish the package in `../kit` to the store.
pub const PUBLISH: &str = "publish ../kit --registry s3://skills/v1";

/// The path of that package's index in the store.
pub const INDEX: &str = "/skills/v1/index/kit.json";

/// A store with conditional writes. Like S3 for a key that may not list, it answers 403 for a
/// missing file.
#[derive(Default)]
pub struct Bucket {
    /// The request that last wrote each file.
    files: Mutex<BTreeMap<String, Incoming>>,
    requests: Mutex<Vec<Incoming>>,
}

impl Bucket {
    /// Answers as a sound store does.
    pub fn answer(&self, request: &Incoming) -> Response {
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

        let condition_holds = match old {
            Some(old) => request.headers.get("if-match") == Some(&etag(old)),
            None => request.headers.contains_key("if-none-match"),
        };
        if !condition_holds {
            return Response::new(412, "");
        }
        files.insert(request.path.clone(), request.clone());
        Response::new(200, "").header("etag", etag(request))
    }

    /// Returns the request that last wrote the file at `path`.
    pub fn file(&self, path: &str) -> Incoming {
        self.files.lock().unwrap()[path].clone()
    }

    /// Deletes the file at `path`.
    pub fn delete(&self, path: &str) {
        self.files.lock().unwrap().remove(path).unwrap();
    }

    /// Returns how many requests the store has had.
    pub fn request_count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// Returns the text of the index.
    pub fn index(&self) -> String {
        String::from_utf8(self.file(INDEX).body).unwrap()
    }

    /// Returns how often a write of `path` was tried.
    pub fn writes(&self, path: &str) -> usize {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.method == "PUT" && request.path == path)
            .count()
    }
}

fn etag(file: &Incoming) -> String {
    let mut hasher = DefaultHasher::new();
    file.body.hash(&mut hasher);
    format!("\"{}\"", hasher.finish())
}

/// A publisher with no key yet, and a bucket that `answer` speaks for.
pub fn keyless(answer: fn(&Bucket, &Incoming) -> Response) -> (World, Arc<Bucket>) {
    let bucket = Arc::new(Bucket::default());
    let served = bucket.clone();
    let url = http::serve(move |request| {
        served.requests.lock().unwrap().push(request.clone());
        answer(&served, &request)
    });
    let world = World::new()
        .env("AWS_ENDPOINT_URL", &url)
        .env("AWS_METADATA_ENDPOINT", &url);
    world.write_all("../kit", &release("kit", "1.0.0"));
    (world, bucket)
}

/// A publisher with a key, and a bucket that `answer` speaks for.
pub fn publisher(answer: fn(&Bucket, &Incoming) -> Response) -> (World, Arc<Bucket>) {
    let (world, bucket) = keyless(answer);
    let world = world
        .env("AWS_ACCESS_KEY_ID", "dummy")
        .env("AWS_SECRET_ACCESS_KEY", "dummy-secret");
    (world, bucket)
}
