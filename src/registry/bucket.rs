//! A registry in an S3-compatible store.
//!
//! There are no locks. Publishers race, and a conditional write tells the loser to try again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use object_store::aws::AmazonS3;
use object_store::client::{HttpError, HttpErrorKind};
use object_store::path::Path as Key;
use object_store::{
    Attribute, Attributes, ObjectStore, ObjectStoreExt, PutMode, PutOptions, UpdateVersion,
};

use super::{aws, wire};
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::formats::archive;
use crate::sys::http;
use crate::sys::settings::Settings;

const MAX_RETRIES: usize = 40;
/// How many writes of one file may go unanswered. Each has cost a whole timeout.
const MAX_UNANSWERED: usize = 3;

/// A function from a file's content, if it has any, to its new content, or to `None` to leave it.
pub(super) type Rewrite<'a> = &'a (dyn Fn(Option<&[u8]>) -> Result<Option<Vec<u8>>> + Sync);

/// The files below one prefix of a bucket.
pub(super) struct Bucket {
    store: AmazonS3,
    prefix: String,
}

/// What a read of one object found.
enum StoredObject {
    Found(Vec<u8>, UpdateVersion),
    Absent,
    /// An access key that may not list the bucket gets this for a missing file too. Trying to
    /// create the file tells which it is.
    Forbidden,
}

impl Bucket {
    /// Opens `location`, which is `BUCKET/PREFIX`.
    pub(super) fn open(location: &str, settings: &Settings) -> Result<Self> {
        let (bucket, prefix) = location.split_once('/').unwrap_or((location, ""));
        Ok(Self {
            store: aws::client(bucket, settings)?,
            prefix: prefix.trim_matches('/').to_owned(),
        })
    }

    /// Returns the content of a file, or `None` if it is absent or may not be read.
    pub(super) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match http::block_on(self.get(&self.key(path)?))? {
            StoredObject::Found(bytes, _) => Ok(Some(bytes)),
            StoredObject::Absent | StoredObject::Forbidden => Ok(None),
        }
    }

    /// Reads, rewrites and writes a file, until no other publisher has come between.
    pub(super) fn rewrite(&self, path: &str, rewrite: Rewrite) -> Result<()> {
        http::block_on(self.compare_and_swap(&self.key(path)?, rewrite))
    }

    fn key(&self, path: &str) -> Result<Key> {
        Key::parse(format!("{}/{path}", self.prefix))
            .map_err(|error| Error::caused(Code::InvalidPath, path, &error))
    }

    async fn compare_and_swap(&self, key: &Key, rewrite: Rewrite<'_>) -> Result<()> {
        let mut delays = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(20))
            .with_max_delay(Duration::from_secs(1))
            .with_max_times(MAX_RETRIES)
            .with_jitter()
            .build();
        let mut unanswered = 0;
        let mut is_known_to_exist = false;

        loop {
            let (old, mode) = match self.get(key).await? {
                StoredObject::Found(bytes, version) => (Some(bytes), PutMode::Update(version)),
                StoredObject::Forbidden if is_known_to_exist => bail!(
                    Code::NotAuthorized,
                    "the key may not read `{key}`";
                    "allow it `s3:GetObject` as well as `s3:PutObject`"
                ),
                StoredObject::Absent | StoredObject::Forbidden => (None, PutMode::Create),
            };
            let Some(new) = rewrite(old.as_deref())? else {
                return Ok(());
            };
            let Err(error) = self.put(key, new, mode).await else {
                return Ok(());
            };

            is_known_to_exist = matches!(error, object_store::Error::AlreadyExists { .. });
            let may_retry = if is_unanswered(&error) {
                // The write may have landed. If so, the next read finds nothing left to change.
                unanswered += 1;
                unanswered <= MAX_UNANSWERED
            } else {
                is_known_to_exist || matches!(error, object_store::Error::Precondition { .. })
            };
            match delays.next() {
                Some(delay) if may_retry => tokio::time::sleep(delay).await,
                Some(_) | None => return Err(failed("write", key, &error)),
            }
        }
    }

    async fn get(&self, key: &Key) -> Result<StoredObject> {
        let found = match self.store.get(key).await {
            Ok(found) => found,
            Err(object_store::Error::NotFound { .. }) => return Ok(StoredObject::Absent),
            Err(object_store::Error::PermissionDenied { .. }) => {
                return Ok(StoredObject::Forbidden);
            }
            Err(error) => return Err(failed("read", key, &error)),
        };
        let version = UpdateVersion {
            e_tag: found.meta.e_tag.clone(),
            version: found.meta.version.clone(),
        };
        let encoding = found.attributes.get(&Attribute::ContentEncoding);
        let is_gzip_encoded = encoding.is_some_and(|encoding| http::is_gzip(encoding));

        let body = found.bytes().await;
        let mut bytes = body.map_err(|error| failed("read", key, &error))?.to_vec();
        if is_gzip_encoded && is_json(key) {
            bytes = archive::gunzip(&bytes, wire::MAX_JSON_BYTES)
                .map_err(|error| error.context(format!("`{key}`")))?;
        }
        Ok(StoredObject::Found(bytes, version))
    }

    async fn put(&self, key: &Key, bytes: Vec<u8>, mode: PutMode) -> object_store::Result<()> {
        let options = PutOptions {
            mode,
            attributes: served_headers(key),
            ..PutOptions::default()
        };
        self.store.put_opts(key, bytes.into(), options).await?;
        Ok(())
    }
}

fn is_json(key: &Key) -> bool {
    key.extension() == Some("json")
}

/// Returns the headers to serve a file with.
///
/// A CDN must revalidate an index, and may keep an archive.
fn served_headers(key: &Key) -> Attributes {
    if is_json(key) {
        Attributes::from_iter([
            (Attribute::ContentType, "application/json"),
            (Attribute::CacheControl, "no-cache"),
        ])
    } else {
        Attributes::from_iter([
            (Attribute::ContentType, "application/gzip"),
            (Attribute::CacheControl, "max-age=31536000, immutable"),
        ])
    }
}

/// Returns whether the request may have reached the store, and no answer came back.
fn is_unanswered(error: &object_store::Error) -> bool {
    let error: &dyn std::error::Error = error;
    std::iter::successors(Some(error), |cause| cause.source())
        .filter_map(|cause| cause.downcast_ref::<HttpError>())
        .any(|http| http.kind() != HttpErrorKind::Connect)
}

fn failed(verb: &str, key: &Key, error: &object_store::Error) -> Error {
    Error::caused(Code::Io, format!("cannot {verb} `{key}`"), error)
        .or_hint("check the bucket, the key, `AWS_REGION` and `AWS_ENDPOINT_URL`")
}
