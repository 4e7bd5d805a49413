//! Verifying an SSH signature with `ssh-keygen`, as git does.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::settings::Settings;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::text;

const PROGRAM: &str = "ssh-keygen";

/// How a key revocation list in OpenSSH's binary format begins.
const KRL_MAGIC: &[u8] = b"SSHKRL\n";

/// Whose signatures are believed, and for what.
pub(crate) struct Signers<'a> {
    /// An allowed-signers file.
    pub(crate) allowed: &'a Path,
    /// A file of public keys, or a key revocation list.
    pub(crate) revoked: Option<&'a Path>,
    /// What the signature must have been made for.
    pub(crate) namespace: &'a str,
}

impl Signers<'_> {
    /// Returns who made `signature` for `message`. It fails unless that is an allowed signer.
    pub(crate) fn verify(
        &self,
        message: &[u8],
        signature: &[u8],
        settings: &Settings,
    ) -> Result<String> {
        if !settings.has_program(PROGRAM) {
            bail!(
                Code::MissingProgram,
                "`{PROGRAM}` is needed to verify its signature";
                "install OpenSSH 8.2 or later"
            );
        }

        let scratch = tempfile::tempdir_in(&settings.temp_dir)?;
        let dir = scratch.path();
        fs_err::write(dir.join("message"), message)?;
        fs_err::write(dir.join("signature"), plain(signature, &"the signature")?)?;
        copy_keys(self.allowed, &dir.join("allowed"))?;
        if let Some(revoked) = self.revoked {
            copy_keys(revoked, &dir.join("revoked"))?;
        }

        let found = command("find-principals", dir, settings).output()?;
        let principals = String::from_utf8_lossy(&found.stdout);
        let unknown = format!("it is not signed by a key in `{}`", self.allowed.display());
        let hint = "if the key is a new one, ask your administrator to list it";
        let mut error = refusal(&unknown, &found, hint);
        for principal in principals.lines() {
            let mut verify = command("verify", dir, settings);
            verify.args(["-n", self.namespace, "-I", principal]);
            let verified = verify.stdin(File::open(dir.join("message"))?).output()?;
            if !verified.status.success() {
                let message = format!(
                    "the signature of {principal} is not for these bytes and the namespace `{}`",
                    self.namespace
                );
                error = refusal(
                    &message,
                    &verified,
                    "ask those who keep it to sign it again",
                );
                continue;
            }

            if let Some(revoked) = self.revoked {
                verify.args(["-r", "revoked"]);
                let verified = verify.stdin(File::open(dir.join("message"))?).output()?;
                if !verified.status.success() {
                    let message = format!(
                        "{principal} signed it, and that key is revoked in `{}`",
                        revoked.display()
                    );
                    let hint = "ask those who keep it to sign it with another key";
                    return Err(refusal(&message, &verified, hint));
                }
            }
            return Ok(principal.to_owned());
        }
        Err(error)
    }
}

/// Returns `ssh-keygen -Y OPERATION`, for the files in `dir`.
fn command(operation: &str, dir: &Path, settings: &Settings) -> Command {
    let mut command = settings.command(PROGRAM);
    command
        .args(["-Y", operation, "-f", "allowed", "-s", "signature"])
        .current_dir(dir)
        .stdin(Stdio::null());
    command
}

fn refusal(message: &str, output: &Output, hint: &str) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let notes = said.lines().map(|line| format!("{PROGRAM}: {line}"));
    Diagnostic::error(Code::BadSignature, message)
        .detail(notes)
        .hint(hint)
        .into()
}

fn copy_keys(from: &Path, to: &Path) -> Result<()> {
    let hint = "ask your administrator: the policy names that file of keys";
    let mut bytes = fs_err::read(from).map_err(|error| Error::from(error).or_hint(hint))?;
    if !bytes.starts_with(KRL_MAGIC) {
        bytes = plain(&bytes, &from.display())?.into_bytes();
    }
    Ok(fs_err::write(to, bytes)?)
}

/// Returns text with no byte-order mark and no CRLF, neither of which `ssh-keygen` reads.
fn plain(bytes: &[u8], path: &dyn std::fmt::Display) -> Result<String> {
    Ok(text::lf(&text::decode(bytes, path)?).into_owned())
}
