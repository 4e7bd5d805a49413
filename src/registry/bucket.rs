//! A registry in an S3-compatible store. Publishers race, and a conditional write tells the loser to try again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use object_store::aws::AmazonS3;
use object_store::client::{HttpError, HttpErrorKind};
use object_store::path::Path as Key;
use object_store::{
    Attribute, Attributes, ObjectStore, ObjectStoreExt, PutMode, PutOptions, UpdateVersion,
};

use super::{Change, MAX_JSON_BYTES, aws};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::formats::archive;
use crate::sys::http;
use crate::sys::settings::Settings;

const MAX_ATTEMPTS: usize = 40;
/// How many writes of one file may go unanswered. Each has cost a whole timeout.
const MAX_UNANSWERED: usize = 3;

/// The files below one prefix of a bucket.
pub(super) struct Bucket {
    store: AmazonS3,
    prefix: String,
}

/// What a read found.
enum Stored {
    Found(Vec<u8>, UpdateVersion),
    Absent,
    /// A key that may not list the bucket gets this for a missing file too. Creating the file tells which it is.
    Forbidden,
}

impl Bucket {
    /// `location` is `BUCKET/PREFIX`.
    pub(super) fn open(location: &str, settings: &Settings) -> Result<Self> {
        let (bucket, prefix) = location.split_once('/').unwrap_or((location, ""));
        Ok(Self {
            store: aws::client(bucket, settings)?,
            prefix: prefix.trim_matches('/').to_owned(),
        })
    }

    /// The content of a file, or `None` if the key sees none.
    pub(super) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match http::block_on(self.get(&self.key(path)?))? {
            Stored::Found(bytes, _) => Ok(Some(bytes)),
            Stored::Absent | Stored::Forbidden => Ok(None),
        }
    }

    /// Reads, changes and writes a file, until no other publisher has come between.
    pub(super) fn change(&self, path: &str, change: Change) -> Result<()> {
        http::block_on(self.swap(&self.key(path)?, change))
    }

    fn key(&self, path: &str) -> Result<Key> {
        Key::parse(format!("{}/{path}", self.prefix))
            .map_err(|error| Error::caused(Code::Todo, path, &error))
    }

    async fn swap(&self, key: &Key, change: Change<'_>) -> Result<()> {
        let mut delays = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(20))
            .with_max_delay(Duration::from_secs(1))
            .with_max_times(MAX_ATTEMPTS)
            .with_jitter()
            .build();
        let mut unanswered = 0;
        let mut is_taken = false;

        loop {
            let (old, mode) = match self.get(key).await? {
                Stored::Found(bytes, version) => (Some(bytes), PutMode::Update(version)),
                Stored::Forbidden if is_taken => {
                    bail!(Code::Todo, "the key may not read `{key}`"; "allow it `s3:GetObject` as well as `s3:PutObject`")
                }
                Stored::Absent | Stored::Forbidden => (None, PutMode::Create),
            };
            let Some(new) = change(old.as_deref())? else {
                return Ok(());
            };
            let options = PutOptions {
                mode,
                attributes: attributes(key),
                ..PutOptions::default()
            };
            let Err(error) = self.store.put_opts(key, new.into(), options).await else {
                return Ok(());
            };

            // A write with no answer may have landed. If so, the next read finds nothing left to change.
            is_taken = matches!(error, object_store::Error::AlreadyExists { .. });
            let may_retry = if is_unanswered(&error) {
                unanswered += 1;
                unanswered <= MAX_UNANSWERED
            } else {
                is_taken || matches!(error, object_store::Error::Precondition { .. })
            };
            match delays.next() {
                Some(delay) if may_retry => tokio::time::sleep(delay).await,
                _ => return Err(failed("write", key, &error)),
            }
        }
    }

    async fn get(&self, key: &Key) -> Result<Stored> {
        let found = match self.store.get(key).await {
            Ok(found) => found,
            Err(object_store::Error::NotFound { .. }) => return Ok(Stored::Absent),
            Err(object_store::Error::PermissionDenied { .. }) => return Ok(Stored::Forbidden),
            Err(error) => return Err(failed("read", key, &error)),
        };
        let version = UpdateVersion {
            e_tag: found.meta.e_tag.clone(),
            version: found.meta.version.clone(),
        };
        let is_gzip = found
            .attributes
            .get(&Attribute::ContentEncoding)
            .is_some_and(|value| http::is_gzip(value));

        let mut bytes = found
            .bytes()
            .await
            .map_err(|error| failed("read", key, &error))?
            .to_vec();
        if is_gzip && is_json(key) {
            bytes = archive::gunzip(&bytes, MAX_JSON_BYTES)
                .map_err(|error| error.context(format!("`{key}`")))?;
        }
        Ok(Stored::Found(bytes, version))
    }
}

fn is_json(key: &Key) -> bool {
    key.extension() == Some("json")
}

/// The headers that the file is served with. A CDN must revalidate an index, and may keep an archive.
fn attributes(key: &Key) -> Attributes {
    let (kind, caching) = if is_json(key) {
        ("application/json", "no-cache")
    } else {
        ("application/gzip", "max-age=31536000, immutable")
    };
    Attributes::from_iter([
        (Attribute::ContentType, kind),
        (Attribute::CacheControl, caching),
    ])
}

/// Whether the request may have reached the store, and no answer came back.
fn is_unanswered(error: &object_store::Error) -> bool {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |cause| {
        cause.source()
    });
    causes
        .filter_map(|cause| cause.downcast_ref::<HttpError>())
        .any(|http| http.kind() != HttpErrorKind::Connect)
}

fn failed(verb: &str, key: &Key, error: &object_store::Error) -> Error {
    Error::caused(Code::Todo, format!("cannot {verb} `{key}`"), error)
        .or_hint("check the bucket, the key, `AWS_REGION` and `AWS_ENDPOINT_URL`")
}
