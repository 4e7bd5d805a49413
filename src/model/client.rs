//! Sending a request to a model, with retries.

use std::sync::OnceLock;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};

use super::conversation::{Reply, Request};
use super::protocol::{self, FailedAttempt, ReplyReader};
use super::provider::{Credential, ModelEndpoint, Provider};
use super::redact::Redactor;
use super::select::Model;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::sys::http::{self, Failure};
use crate::sys::ids::Ids;
use crate::sys::settings::Settings;

const RETRIES: usize = 4;

/// How many seconds a stream may stay silent, unless `idle-timeout` is set.
const DEFAULT_IDLE_SECONDS: u64 = 300;

/// What there is to see while a reply is on its way.
pub(crate) enum Progress<'a> {
    /// The next piece of the reply's text.
    Text(&'a str),
    /// The attempt failed, so its text is void. Another begins after `wait`.
    Retrying { error: &'a Error, wait: Duration },
}

/// Why a model gave no reply.
#[derive(Debug)]
pub(crate) enum ModelError {
    /// The conversation does not fit the model's context.
    ContextFull(Error),
    Other(Error),
}

/// The connections to the user's model servers. Any number of sessions may share them.
pub(crate) struct Models {
    settings: Settings,
    redactor: Redactor,
    ids: Ids,
    // Each is built when it is first needed, since loading certificates is slow.
    anthropic: OnceLock<Result<reqwest::Client>>,
    openai: OnceLock<Result<reqwest::Client>>,
}

impl Models {
    /// Returns the models that `settings` give. `ids` names the calls that a server leaves unnamed.
    pub(crate) fn new(settings: &Settings, ids: Ids) -> Self {
        Self {
            settings: settings.clone(),
            redactor: Redactor::new(settings),
            ids,
            anthropic: OnceLock::new(),
            openai: OnceLock::new(),
        }
    }

    /// Returns how many tokens one reply of `model` can be expected to take at the most.
    pub(crate) fn max_reply_tokens(&self, model: &Model) -> u64 {
        let configured = model.provider.config(&self.settings).max_output_tokens;
        configured.unwrap_or(protocol::default_max_tokens(model.provider))
    }

    /// Sends `request` to `model`, and tries again while that may help.
    ///
    /// Neither the reply, its progress nor an error holds a key, whatever the server sends.
    pub(crate) async fn reply(
        &self,
        model: &Model,
        request: Request<'_>,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Reply, ModelError> {
        let endpoint = model
            .provider
            .endpoint(&self.settings)
            .map_err(ModelError::Other)?;
        let body = protocol::body(&endpoint, &model.id, &request).to_string();

        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(500))
            .with_max_delay(Duration::from_secs(8))
            .with_max_times(RETRIES)
            .with_jitter();
        let attempts = (|| self.attempt(&endpoint, body.clone(), on_progress))
            .retry(backoff)
            .when(|attempt| attempt.failure.transient)
            .adjust(|attempt, backoff| attempt.failure.delay(backoff))
            .notify(|attempt, wait| {
                let error = &attempt.failure.error;
                on_progress(Progress::Retrying { error, wait });
            });

        match attempts.await {
            Ok(reply) => Ok(reply),
            Err(last) if last.is_context_full => Err(ModelError::ContextFull(last.failure.error)),
            Err(last) => Err(ModelError::Other(last.failure.error)),
        }
    }

    async fn attempt(
        &self,
        endpoint: &ModelEndpoint<'_>,
        body: String,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Reply, FailedAttempt> {
        let client = self.client(endpoint).map_err(Failure::lasting)?;
        let mut request = client
            .post(endpoint.url.clone())
            .header("content-type", "application/json")
            .body(body);
        request = match &endpoint.credential {
            Some(Credential::Bearer(key)) => request.bearer_auth(key),
            Some(Credential::ApiKey(key)) => request.header("x-api-key", key),
            None => request,
        };
        for (name, value) in protocol::headers(endpoint.provider) {
            request = request.header(*name, *value);
        }

        let response = request
            .send()
            .await
            .map_err(|error| unreachable_server(endpoint, error))?;
        if !response.status().is_success() {
            return Err(FailedAttempt::from_response(response, &self.redactor).await);
        }

        let reader = ReplyReader {
            provider: endpoint.provider,
            redactor: &self.redactor,
            ids: &self.ids,
            on_text: &|text| on_progress(Progress::Text(text)),
        };
        reader.read(response.bytes_stream()).await
    }

    fn client(&self, endpoint: &ModelEndpoint) -> Result<reqwest::Client> {
        let client = match endpoint.provider {
            Provider::Anthropic => &self.anthropic,
            Provider::Openai => &self.openai,
        };
        client.get_or_init(|| self.build_client(endpoint)).clone()
    }

    fn build_client(&self, endpoint: &ModelEndpoint) -> Result<reqwest::Client> {
        let idle_seconds = endpoint.config.idle_timeout.unwrap_or(DEFAULT_IDLE_SECONDS);
        http::client(&endpoint.url, &self.settings)
            .read_timeout(Duration::from_secs(idle_seconds))
            // A redirect would take the key along.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|error| Error::caused(Code::ModelFailed, "cannot set up HTTP", &error))
    }
}

fn unreachable_server(endpoint: &ModelEndpoint, cause: reqwest::Error) -> Failure {
    let is_our_mistake = cause.is_builder();
    let server = endpoint.url.origin().ascii_serialization();
    let error = Error::caused(
        Code::ModelFailed,
        format!("cannot reach the model at {server}"),
        &cause.without_url(),
    )
    .or_hint("check the base URL, and that the server is running");

    if is_our_mistake {
        Failure::lasting(error)
    } else {
        Failure::passing(error)
    }
}
