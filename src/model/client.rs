//! Sending a request to a model, with retries.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use super::conversation::{Reply, Request, Usage};
use super::profile::ModelProfile;
use super::protocol::{self, Adjustment, Cause, FailedAttempt, ReplyReader, Route, WireRequest};
use super::provider::{Credential, ModelEndpoint, Provider};
use super::redact::Redactor;
use super::retry::Retries;
use super::select::Model;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::sys::http::{self, Failure};
use crate::sys::ids::Ids;
use crate::sys::settings::Settings;

/// How many seconds a stream may stay silent, unless `idle-timeout` is set.
const DEFAULT_IDLE_SECONDS: u64 = 300;

/// What there is to see while a reply is on its way.
pub(crate) enum Progress<'a> {
    /// The next piece of the reply's text.
    Text(&'a str),
    /// What the attempt has used so far, as far as its server has said. It may be nothing.
    Counted(Usage),
    /// The attempt failed, so its text is void. Another begins after `wait`.
    Retrying { error: &'a Error, wait: Duration },
    /// The attempt was refused, so its text is void. Another begins now, in another form.
    Adjusting,
    /// The server took the request only without something that the user may miss.
    Lost(Diagnostic),
}

/// Why a model gave no reply.
#[derive(Debug)]
pub(crate) enum ModelError {
    /// The conversation does not fit the model's context.
    ContextFull(Error),
    /// The server does not know the model.
    NotFound(Error),
    /// The server does not accept the reasoning that the conversation holds.
    RejectedReasoning(Error),
    Other(Error),
}

impl ModelError {
    fn new(cause: Cause, error: Error) -> Self {
        match cause {
            Cause::ContextFull => Self::ContextFull(error),
            Cause::NotFound => Self::NotFound(error),
            Cause::RejectedReasoning => Self::RejectedReasoning(error),
            Cause::RateLimited
            | Cause::OutOfCredit
            | Cause::NeedsResponses
            | Cause::RefusedEffort
            | Cause::RefusedMaxTokens
            | Cause::RefusedUserAfterTool
            | Cause::BadRequest
            | Cause::Other => Self::Other(error),
        }
    }
}

/// What the servers' answers have shown so far.
#[derive(Default)]
struct Learned {
    /// The adjustments with which each model's last request passed.
    adjustments: HashMap<Model, BTreeSet<Adjustment>>,
    /// The models that their servers do not know.
    missing: HashSet<Model>,
    /// What a server said when it refused the user's key.
    refusal: Option<Error>,
}

/// The connections to the user's model servers. Any number of sessions may share them.
pub(crate) struct Models {
    settings: Settings,
    redactor: Redactor,
    ids: Ids,
    learned: Mutex<Learned>,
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
            learned: Mutex::default(),
            anthropic: OnceLock::new(),
            openai: OnceLock::new(),
        }
    }

    /// Returns how many tokens one reply of `model` is expected to take at the most, under a budget.
    pub(crate) fn max_reply_tokens(&self, model: &Model) -> u64 {
        protocol::max_reply_tokens(model.provider, &ModelProfile::of(model, &self.settings))
    }

    /// Returns how many tokens the context of `model` holds, if the user has said.
    pub(crate) fn context_window(&self, model: &Model) -> Option<u64> {
        ModelProfile::of(model, &self.settings).context_window
    }

    /// Returns whether the server of `model` has said that it does not know it.
    pub(crate) fn is_missing(&self, model: &Model) -> bool {
        self.learned().missing.contains(model)
    }

    /// Returns what a server said when it refused the user's key, if one has.
    pub(crate) fn refusal(&self) -> Option<Error> {
        self.learned().refusal.clone()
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
        let adjustments = self.learned().adjustments.get(model).cloned();
        let mut route = Route {
            endpoint: &endpoint,
            model_id: &model.id,
            profile: ModelProfile::of(model, &self.settings),
            adjustments: adjustments.unwrap_or_default(),
        };

        // The remedy for a refusal in unknown words is a guess. If that fails, the first says more.
        let mut unexplained = None;
        loop {
            let wire = WireRequest::new(&route, &request);
            let FailedAttempt { failure, cause } = match self.send(&route, &wire, on_progress).await
            {
                Ok(reply) => {
                    self.remember(model, route.adjustments, on_progress);
                    return Ok(reply);
                }
                Err(attempt) => attempt,
            };

            let mut error = failure.error;
            if cause == Cause::BadRequest {
                error = unexplained.get_or_insert(error).clone();
            }
            let Some(adjusted) = wire.reroute(&route, &request, cause) else {
                if cause == Cause::NotFound {
                    self.learned().missing.insert(model.clone());
                }
                return Err(ModelError::new(cause, error));
            };
            route = adjusted;
            on_progress(Progress::Adjusting);
        }
    }

    /// Keeps the `adjustments` with which a request to `model` has passed, for all later ones.
    fn remember(
        &self,
        model: &Model,
        adjustments: BTreeSet<Adjustment>,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) {
        for loss in adjustments.iter().copied().filter_map(Adjustment::loss) {
            let note = Diagnostic::note(Code::ModelSetup, format!("`{model}` {loss}"));
            on_progress(Progress::Lost(note));
        }
        let mut learned = self.learned();
        learned.missing.remove(model);
        learned.adjustments.insert(model.clone(), adjustments);
    }

    /// Sends `wire` as it is, again and again while its failures may pass.
    async fn send(
        &self,
        route: &Route<'_>,
        wire: &WireRequest,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Reply, FailedAttempt> {
        let mut retries = Retries::new();
        loop {
            let attempt = match self.attempt(route, wire, on_progress).await {
                Ok(reply) => return Ok(reply),
                Err(attempt) => attempt,
            };
            let Some(wait) = retries.wait_after(&attempt) else {
                return Err(attempt);
            };
            let error = &attempt.failure.error;
            on_progress(Progress::Retrying { error, wait });
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt(
        &self,
        route: &Route<'_>,
        wire: &WireRequest,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Reply, FailedAttempt> {
        let endpoint = route.endpoint;
        let client = self.client(endpoint).map_err(Failure::lasting)?;
        let mut request = client.post(wire.url.clone()).body(wire.body.clone());
        request = match &endpoint.credential {
            Some(Credential::Bearer(key)) => request.bearer_auth(key),
            Some(Credential::ApiKey(key)) => request.header("x-api-key", key),
            None => request,
        };

        let response = request
            .headers(wire.headers.clone())
            .send()
            .await
            .map_err(|error| unreachable_server(endpoint, error))?;
        let status = response.status();
        if !status.is_success() {
            let attempt = FailedAttempt::from_response(response, &self.redactor).await;
            // A 403 may be about one model, or come from a proxy.
            if status.as_u16() == 401 {
                self.learned().refusal = Some(attempt.failure.error.clone());
            }
            return Err(attempt);
        }

        let reader = ReplyReader {
            protocol: route.protocol(),
            origin: route.origin(),
            redactor: &self.redactor,
            ids: &self.ids,
            on_text: &|text| on_progress(Progress::Text(text)),
            on_usage: &|usage| on_progress(Progress::Counted(usage)),
        };
        let mut reply = reader.read(response.bytes_stream()).await?;
        wire.mark_if_cut(&mut reply);
        Ok(reply)
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().expect("no holder panics")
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
        http::client(&endpoint.base_url, &self.settings)
            .read_timeout(Duration::from_secs(idle_seconds))
            // A redirect would take the key along.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|error| Error::caused(Code::ModelFailed, "cannot set up HTTP", &error))
    }
}

fn unreachable_server(endpoint: &ModelEndpoint, cause: reqwest::Error) -> Failure {
    let is_our_mistake = cause.is_builder();
    let server = endpoint.base_url.origin().ascii_serialization();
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
