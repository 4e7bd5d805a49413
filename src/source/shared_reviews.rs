//! Getting a review file that a policy names, verifying it, and keeping the last good copy.
//!
//! That copy is state and not cache: its serial is what refuses an older file.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::digest::Digest;
use crate::base::format::{self, FormatVersion};
use crate::base::text::{self, count};
use crate::formats::address::{http_url, without_credentials};
use crate::formats::manifest::policy::Policy;
use crate::formats::reviews::ReviewFile;
use crate::sys::http::Downloader;
use crate::sys::lock::{Access, Lock};
use crate::sys::settings::Settings;
use crate::sys::ssh::Signers;
use crate::sys::{atomic, fs};
use crate::vet::ReviewSet;

/// What a signature must be made for, so that none that was made for another purpose passes.
const NAMESPACE: &str = "skillpm-reviews";
const MAX_BYTES: u64 = 32 << 20;
const COPY_VERSION: FormatVersion = FormatVersion(1);

/// A shared file as it was fetched.
#[derive(Serialize, Deserialize)]
struct FetchedCopy {
    version: u32,
    fetched_at: Timestamp,
    /// Its exact bytes, which the signature is for.
    text: String,
    signature: Option<String>,
}

/// One entry of a policy's `reviews`.
struct SharedFile<'a> {
    address: &'a str,
    /// The address, less any credentials.
    shown: String,
    policy: &'a Policy,
    settings: &'a Settings,
}

/// Returns the reviews at `address`, with a warning if they are from the last good copy.
///
/// It fails if the file is refused, or if it cannot be had and no copy is kept.
pub(crate) fn load(
    address: &str,
    policy: &Policy,
    settings: &Settings,
) -> Result<(ReviewSet, Option<Diagnostic>)> {
    let shared = SharedFile {
        address,
        shown: without_credentials(address),
        policy,
        settings,
    };
    shared.load().map_err(|error| {
        error
            .context(format!("cannot use the shared reviews `{}`", shared.shown))
            .or_hint("try again; if it still fails, tell the file's maintainers")
    })
}

/// Returns the hint to sign `file`. Given its name, `ssh-keygen` would keep an old signature.
pub(crate) fn signing_hint(file: &str) -> String {
    format!("sign it with `ssh-keygen -Y sign -n {NAMESPACE} -f KEY < {file} > {file}.sig`")
}

impl SharedFile<'_> {
    fn load(&self) -> Result<(ReviewSet, Option<Diagnostic>)> {
        // Without the lock, a slower process could put an older copy over a newer one.
        let dir = self.settings.state_dir.join("reviews-v1");
        fs_err::create_dir_all(&dir)?;
        let _guard = Lock::wait(&dir, Access::Exclusive, "shared reviews", self.settings)?;
        let path = self.copy_path(&dir);
        let kept: Option<FetchedCopy> = match fs::read_bytes(&path)? {
            Some(bytes) => Some(COPY_VERSION.json(&bytes, &path.display())?),
            None => None,
        };

        let fetched = match (self.fetch(), &kept) {
            (Ok(fetched), _) => fetched,
            (Err(error), Some(kept)) => return self.fall_back(kept, &error),
            (Err(error), None) => return Err(error),
        };
        let set = self.verify(&fetched)?;
        if self.policy.review_signers.is_some()
            && let Some(kept) = &kept
        {
            require_no_rollback(&self.parse(kept)?, &set.file)?;
        }

        atomic::put(&path, format::to_json(&fetched).as_bytes())?;
        Ok((set, None))
    }

    /// Returns where the last good copy is. One that nobody signed has no say once there are signers.
    fn copy_path(&self, dir: &Path) -> PathBuf {
        let kind = match self.policy.review_signers {
            Some(_) => "signed",
            None => "unsigned",
        };
        dir.join(format!("{}-{kind}.json", Digest::of(&self.shown).short()))
    }

    fn fetch(&self) -> Result<FetchedCopy> {
        let Some(text) = self.read("")? else {
            return Err(Error::new(Code::NotFound, "there is no such file"));
        };
        let signature = match self.policy.review_signers {
            Some(_) => self.read(".sig")?,
            None => None,
        };
        Ok(FetchedCopy {
            version: COPY_VERSION.0,
            fetched_at: Timestamp::now(),
            text,
            signature,
        })
    }

    /// Reads the file whose name is this one's with `suffix` added, if there is one.
    fn read(&self, suffix: &str) -> Result<Option<String>> {
        let bytes = match http_url(self.address) {
            // The downloader would answer from its cache, which says nothing of a copy's age.
            Some(_) if self.settings.offline => bail!(
                Code::Offline,
                "the network is turned off";
                "run once without `--offline`"
            ),
            Some(mut url) => {
                url.set_path(&format!("{}{suffix}", url.path()));
                let download = Downloader::new(self.settings).get_cached(&url, MAX_BYTES)?;
                download.into_body()?
            }
            None => fs::read_bytes(Path::new(&format!("{}{suffix}", self.address)))?,
        };
        match bytes.map(String::from_utf8) {
            Some(Ok(text)) => Ok(Some(text)),
            Some(Err(_)) => bail!(Code::NotText, "it is not UTF-8 text"; "save it as UTF-8"),
            None => Ok(None),
        }
    }

    /// Uses `kept` in place of a file that could not be had. Its key may have been revoked since.
    fn fall_back(
        &self,
        kept: &FetchedCopy,
        cause: &Error,
    ) -> Result<(ReviewSet, Option<Diagnostic>)> {
        let mut set = self.verify(kept)?;
        set.copied_at = Some(kept.fetched_at);

        let seconds = Timestamp::now().as_second() - kept.fetched_at.as_second();
        let message = format!(
            "using a copy of the shared reviews `{}` that is {} old",
            self.shown,
            age(seconds)
        );
        let warning = Diagnostic::warning(Code::StaleReviews, message)
            .detail([cause.first().message.clone()]);
        Ok((set, Some(warning)))
    }

    fn verify(&self, copy: &FetchedCopy) -> Result<ReviewSet> {
        let signer = match &self.policy.review_signers {
            Some(allowed) => Some(self.signer_of(copy, allowed)?),
            None => None,
        };
        Ok(ReviewSet {
            origin: self.shown.clone(),
            file: self.parse(copy)?,
            may_approve: true,
            signer,
            copied_at: None,
        })
    }

    fn signer_of(&self, copy: &FetchedCopy, allowed: &Path) -> Result<String> {
        let Some(signature) = &copy.signature else {
            let error = Diagnostic::error(Code::BadSignature, "it has no `.sig` file beside it");
            return Err(error.hint(signing_hint("FILE")).into());
        };
        let signers = Signers {
            allowed,
            revoked: self.policy.revoked_signers.as_deref(),
            namespace: NAMESPACE,
        };

        let signature = signature.as_bytes();
        let signer = signers.verify(copy.text.as_bytes(), signature, self.settings);
        // A checkout may have given the signed file other line endings, which change no review.
        if signer.is_err() && copy.text.contains('\r') {
            return signers.verify(text::lf(&copy.text).as_bytes(), signature, self.settings);
        }
        signer
    }

    fn parse(&self, copy: &FetchedCopy) -> Result<ReviewFile> {
        let source = text::decode(copy.text.as_bytes(), &self.shown)?;
        ReviewFile::parse_clean(&source, &self.shown)
    }
}

/// Fails unless `new` is the file that was `seen` last, or a later one.
fn require_no_rollback(seen: &ReviewFile, new: &ReviewFile) -> Result<()> {
    let problem = if new.serial < seen.serial {
        format!(
            "its serial is {}, and {} has been seen",
            new.serial, seen.serial
        )
    } else if new.serial == seen.serial && new != seen {
        format!("its serial {} has been seen with other reviews", new.serial)
    } else {
        return Ok(());
    };
    bail!(
        Code::StaleReviews,
        "{problem}";
        "ask its maintainers to sign it again, with a `serial` above {}", seen.serial
    );
}

/// Returns a span of `seconds` in its largest whole unit.
fn age(seconds: i64) -> String {
    let seconds = usize::try_from(seconds).unwrap_or_default();
    for (length, unit) in [(86_400, "day"), (3600, "hour"), (60, "minute")] {
        if seconds >= length {
            return count(seconds / length, unit);
        }
    }
    "less than a minute".to_owned()
}
