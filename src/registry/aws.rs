//! An S3 client, set up from the usual `AWS_` variables or from a profile of the `aws` command.
//!
//! Given no credentials, the client would ask a cloud machine's metadata service for some, so it is
//! never built without them. It takes its proxies from the process and not from the settings, which
//! comes to the same: only the command line publishes.

use std::collections::BTreeMap;
use std::process::Stdio;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ClientOptions, RetryConfig};
use serde::Deserialize;

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::text;
use crate::sys::settings::Settings;

const KEY_HINT: &str = "set `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, or `AWS_PROFILE`; \
    and `AWS_REGION`, or `AWS_ENDPOINT_URL` if it is not AWS";

/// The `AWS_` variables that have a value, by their names in lower case, as the client knows them.
type AwsOptions = BTreeMap<String, String>;

/// What `aws configure export-credentials` prints.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ExportedCredentials {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
}

/// Returns a client of `bucket`. It fails if the user has no credentials set up.
pub(super) fn client(bucket: &str, settings: &Settings) -> Result<AmazonS3> {
    let mut options = variables(settings);
    let has_key = options.contains_key("aws_access_key_id");
    let has_web_identity =
        options.contains_key("aws_web_identity_token_file") && options.contains_key("aws_role_arn");
    if !has_key && !has_web_identity {
        if !has_profile(settings) {
            bail!(Code::NotAuthorized, "there is no key for `s3://{bucket}`"; "{KEY_HINT}");
        }
        add_profile(&mut options, settings)?;
    }

    let timeout = settings.network_timeout()?;
    let http = ClientOptions::new()
        .with_allow_http(true)
        .with_timeout(timeout);
    let mut builder = AmazonS3Builder::new()
        .with_client_options(http)
        .with_retry(RetryConfig {
            max_retries: 3,
            retry_timeout: timeout * 2,
            ..RetryConfig::default()
        });
    for (name, value) in options {
        // Most `AWS_` variables are for other programs.
        if let Ok(key) = name.parse() {
            builder = builder.with_config(key, value);
        }
    }

    let built = builder.with_bucket_name(bucket).build();
    built.map_err(|error| {
        Error::caused(
            Code::InvalidArgument,
            format!("cannot open `s3://{bucket}`"),
            &error,
        )
        .or_hint(KEY_HINT)
    })
}

/// Returns the `AWS_` variables.
///
/// An empty one counts as unset: that is what a CI service makes of a secret that is missing.
fn variables(settings: &Settings) -> AwsOptions {
    let mut options = AwsOptions::new();
    for name in settings.variables().filter_map(|(name, _)| name.to_str()) {
        let option = name.to_lowercase();
        if let Some(value) = settings.var(name)
            && option.starts_with("aws_")
        {
            options.insert(option, value.to_owned());
        }
    }
    options
}

fn has_profile(settings: &Settings) -> bool {
    let variables = [
        "AWS_PROFILE",
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
    ];
    let files = [".aws/config", ".aws/credentials"];
    variables.iter().any(|name| settings.var(name).is_some())
        || files.iter().any(|file| settings.home.join(file).is_file())
}

/// Adds the key of the user's profile, and its region and endpoint where no variable gives them.
fn add_profile(options: &mut AwsOptions, settings: &Settings) -> Result<()> {
    let printed = configure(settings, &["export-credentials", "--format", "process"])?;
    // The parser's own message could quote a secret.
    let Ok(exported) = serde_json::from_str::<ExportedCredentials>(&printed) else {
        bail!(
            Code::NotAuthorized,
            "`aws configure export-credentials` printed no key";
            "{KEY_HINT}"
        );
    };

    options.insert("aws_access_key_id".to_owned(), exported.access_key_id);
    options.insert(
        "aws_secret_access_key".to_owned(),
        exported.secret_access_key,
    );
    options.remove("aws_session_token");
    if let Some(token) = exported.session_token {
        options.insert("aws_session_token".to_owned(), token);
    }

    for (setting, option) in [
        ("region", "aws_default_region"),
        ("endpoint_url", "aws_endpoint_url"),
    ] {
        if !options.contains_key(option)
            && let Ok(value) = configure(settings, &["get", setting])
            && !value.is_empty()
        {
            options.insert(option.to_owned(), value);
        }
    }
    Ok(())
}

/// Runs `aws configure`, which knows single sign-on and roles, and returns what it printed.
fn configure(settings: &Settings, arguments: &[&str]) -> Result<String> {
    let mut aws = settings.command("aws");
    // Like the client, it must ask no metadata service and see no empty variable.
    for (name, value) in settings.variables() {
        let text = name.to_string_lossy();
        if text.starts_with("AWS_CONTAINER_") || (text.starts_with("AWS_") && value.is_empty()) {
            aws.env_remove(name);
        }
    }
    aws.env("AWS_EC2_METADATA_DISABLED", "true")
        .arg("configure")
        .args(arguments)
        .stdin(Stdio::null());

    let output = match aws.output() {
        Ok(output) => output,
        Err(error) => bail!(
            Code::MissingProgram,
            "cannot run `aws` to read your profile: {error}";
            "install version 2 of the AWS CLI, or set `AWS_ACCESS_KEY_ID` and \
             `AWS_SECRET_ACCESS_KEY`"
        ),
    };
    if !output.status.success() {
        let reason = text::one_line(&String::from_utf8_lossy(&output.stderr), 200);
        bail!(
            Code::NotAuthorized,
            "`aws` gave no key for your profile: {reason}";
            "log in with version 2 of the AWS CLI, so that `aws configure export-credentials` works"
        );
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
