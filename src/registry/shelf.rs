//! Somewhere to publish to, with the one operation that publishing needs: read, change, write, alone.

use std::path::PathBuf;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt, PutMode, RetryConfig, UpdateVersion};

use crate::base::diagnostic::{Error, Result, bail};
use crate::base::lock::{Access, Lock};
use crate::base::settings::Settings;
use crate::base::{atomic, text};
use crate::http::{self, Failure};

pub(super) enum Shelf {
    /// Publishers take turns, by a lock on the folder.
    Folder { root: PathBuf, _lock: Lock },
    /// Publishers race, and a conditional write tells the loser to try again.
    Bucket { store: AmazonS3, prefix: String },
}

/// Given a file's content, if it has any: its new content, or `None` to leave it.
pub(super) type Change<'a> = &'a (dyn Fn(Option<&[u8]>) -> Result<Option<Vec<u8>>> + Sync);

impl Shelf {
    /// `address` is a folder or `s3://BUCKET/PREFIX`, which takes the usual `AWS_` variables.
    pub(super) fn open(address: &str, settings: &Settings) -> Result<Self> {
        let Some(location) = address.strip_prefix("s3://") else {
            if address.contains("://") {
                bail!(
                    "cannot publish to `{address}`";
                    "give the folder or the `s3://BUCKET/PREFIX` that it is served from"
                );
            }
            let root = PathBuf::from(address);
            return Ok(Self::Folder {
                _lock: Lock::wait(&root, Access::Exclusive, "the registry", settings)?,
                root,
            });
        };
        // Without a key, the client would go looking for a cloud machine's metadata service.
        if settings.var("AWS_ACCESS_KEY_ID").is_none() {
            bail!(
                "there is no key for `{address}`";
                "set `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, and `AWS_ENDPOINT_URL` if it is not AWS"
            );
        }
        let (bucket, prefix) = location.split_once('/').unwrap_or((location, ""));
        let variables = settings
            .variables()
            .filter_map(|(key, value)| Some((key.to_str()?.to_lowercase(), value.to_str()?)));
        let options = variables
            .filter(|(key, _)| key.starts_with("aws_"))
            .filter_map(|(key, value)| Some((key.parse().ok()?, value)));
        let store = options
            .fold(AmazonS3Builder::new().with_allow_http(true), |builder, (key, value)| {
                builder.with_config(key, value)
            })
            .with_bucket_name(bucket)
            .with_retry(RetryConfig { max_retries: 3, ..RetryConfig::default() })
            .build();
        Ok(Self::Bucket {
            store: store.map_err(|error| Error::caused(address, &error))?,
            prefix: prefix.to_owned(),
        })
    }

    pub(super) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let seen = std::sync::Mutex::new(None);
        self.change(path, &|old| {
            *seen.lock().expect("no holder panics") = old.map(<[u8]>::to_vec);
            Ok(None)
        })?;
        Ok(seen.into_inner().expect("no holder panics"))
    }

    /// `change` may be called several times, and its last answer is the one that is written.
    pub(super) fn change(&self, path: &str, change: Change) -> Result<()> {
        match self {
            Self::Folder { root, .. } => {
                let path = root.join(path);
                change(text::read_bytes(&path)?.as_deref())?
                    .map_or(Ok(()), |new| atomic::replace(&path, &new))
            }
            Self::Bucket { store, prefix } => {
                let key = object_store::path::Path::parse(format!("{}/{path}", prefix.trim_matches('/')))
                    .map_err(|error| Error::caused(path, &error))?;
                let backoff = ExponentialBuilder::new()
                    .with_min_delay(Duration::from_millis(20))
                    .with_max_delay(Duration::from_secs(1));
                let attempts = (|| swap(store, &key, change))
                    .retry(backoff.with_jitter().with_max_times(40))
                    .when(|failure| failure.transient);
                http::block_on(async { attempts.await.map_err(|failure| failure.error) })
            }
        }
    }
}

async fn swap(store: &AmazonS3, key: &object_store::path::Path, change: Change<'_>) -> Result<(), Failure> {
    use object_store::Error::{AlreadyExists, NotFound, Precondition};
    let failed = |error: object_store::Error| Failure {
        transient: matches!(error, AlreadyExists { .. } | Precondition { .. }),
        error: Error::caused(format!("cannot update `{key}`"), &error)
            .or_hint("check the bucket, the endpoint and the key"),
        wait: None,
    };
    let (old, mode) = match store.get(key).await {
        Ok(found) => {
            let seen = UpdateVersion { e_tag: found.meta.e_tag.clone(), version: found.meta.version.clone() };
            (Some(found.bytes().await.map_err(failed)?), PutMode::Update(seen))
        }
        Err(NotFound { .. }) => (None, PutMode::Create),
        Err(error) => return Err(failed(error)),
    };
    let Some(new) = change(old.as_deref()).map_err(Failure::lasting)? else { return Ok(()) };
    store.put_opts(key, new.into(), mode.into()).await.map(drop).map_err(failed)
}
