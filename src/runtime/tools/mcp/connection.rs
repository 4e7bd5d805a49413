//! The connection to one server: the handshake, what the server offers, and why it failed.

use std::error::Error as StdError;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResult, ProtocolVersion, Tool};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService,
    ServiceError,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use tokio::process::Command;
use tokio::time::timeout;

use super::process::ServerProcess;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::text::one_line;
use crate::runtime::workspace::Workspace;

const START_TIMEOUT: Duration = Duration::from_secs(60);
const CALL_TIMEOUT: Duration = Duration::from_secs(600);

/// How long a list is waited for that only a warning depends on.
const SURVEY_TIMEOUT: Duration = Duration::from_secs(5);

/// The most that is shown of a failure's cause, which may be a whole web page.
const MAX_CAUSE_CHARS: usize = 300;

const TOO_SLOW: &str = "it did not answer in time";

/// How to reach a server, with its variables put in.
pub(super) enum Endpoint {
    Process {
        /// The program and its arguments.
        words: Vec<String>,
        variables: Vec<(String, String)>,
        /// Where it starts, if not in the project.
        directory: Option<String>,
    },
    Http(Box<StreamableHttpClientTransportConfig>),
}

/// A server that has answered the handshake.
pub(super) struct Connection {
    service: RunningService<RoleClient, ()>,
    /// `None` for a remote server.
    process: Option<ServerProcess>,
}

/// A handshake that failed.
struct Refusal {
    error: Error,
    /// Whether the server answered, and so may take another kind of handshake.
    has_answered: bool,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self {
            error,
            has_answered: false,
        }
    }
}

impl Connection {
    /// Connects with the handshake that most servers have, or else with that of 2026-07-28.
    ///
    /// The other order would stall on each old server that ignores a request which it does not know.
    pub(super) async fn open(endpoint: &Endpoint, workspace: &Workspace) -> Result<Self> {
        let refusal =
            match Self::shake_hands(endpoint, ClientLifecycleMode::Initialize, workspace).await {
                Ok(connection) => return Ok(connection),
                Err(refusal) => refusal,
            };

        let discover = ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        };
        if refusal.has_answered
            && let Ok(connection) = Self::shake_hands(endpoint, discover, workspace).await
        {
            return Ok(connection);
        }
        Err(refusal.error)
    }

    async fn shake_hands(
        endpoint: &Endpoint,
        mode: ClientLifecycleMode,
        workspace: &Workspace,
    ) -> Result<Self, Refusal> {
        let mut process = None;
        let served = match endpoint {
            Endpoint::Process {
                words,
                variables,
                directory,
            } => {
                let mut command = command(words, variables, workspace);
                if let Some(directory) = directory {
                    command.current_dir(directory);
                }
                let (started, pipes) = ServerProcess::spawn(command, workspace.redactor())?;
                process = Some(started);
                timeout(START_TIMEOUT, ().serve_with_lifecycle(pipes, mode)).await
            }
            Endpoint::Http(config) => {
                let transport = StreamableHttpClientTransport::from_config((**config).clone());
                timeout(START_TIMEOUT, ().serve_with_lifecycle(transport, mode)).await
            }
        };

        let (cause, has_answered) = match served {
            Ok(Ok(service)) => return Ok(Self { service, process }),
            Ok(Err(ClientInitializeError::JsonRpcError(error))) => {
                (error.message.into_owned(), true)
            }
            Ok(Err(ClientInitializeError::TransportError { error, .. })) if process.is_none() => {
                (http_cause(&*error.error), true)
            }
            Ok(Err(
                ClientInitializeError::ConnectionClosed(_)
                | ClientInitializeError::TransportError { .. },
            )) => ("it ended before it answered".to_owned(), false),
            Ok(Err(error)) => (error.to_string(), true),
            Err(_) => (TOO_SLOW.to_owned(), false),
        };
        Err(Refusal {
            error: failure(&cause, process.as_ref()).await,
            has_answered,
        })
    }

    /// Returns what the server tells a model about its use.
    pub(super) fn instructions(&self) -> Option<String> {
        self.service.peer_info()?.instructions.clone()
    }

    /// Returns all its tools.
    pub(super) async fn tools(&self) -> Result<Vec<Tool>> {
        let info = self.service.peer_info();
        let has_tools = info.is_some_and(|info| info.capabilities.tools.is_some());
        let cause = match timeout(START_TIMEOUT, self.service.list_all_tools()).await {
            Ok(Ok(tools)) => return Ok(tools),
            Ok(Err(ServiceError::McpError(_))) if !has_tools => return Ok(Vec::new()),
            Ok(Err(error)) => error.to_string(),
            Err(_) => TOO_SLOW.to_owned(),
        };
        Err(failure(&cause, self.process.as_ref()).await)
    }

    /// Returns what it has besides tools. Many servers declare both kinds and have neither.
    pub(super) async fn other_offers(&self) -> Vec<&'static str> {
        let mut offers = Vec::new();
        let Some(info) = self.service.peer_info() else {
            return offers;
        };
        if info.capabilities.prompts.is_some()
            && let Ok(Ok(listed)) = timeout(SURVEY_TIMEOUT, self.service.list_prompts(None)).await
            && !listed.prompts.is_empty()
        {
            offers.push("prompts");
        }
        if info.capabilities.resources.is_some()
            && let Ok(Ok(listed)) = timeout(SURVEY_TIMEOUT, self.service.list_resources(None)).await
            && !listed.resources.is_empty()
        {
            offers.push("resources");
        }
        offers
    }

    /// Calls one of its tools.
    pub(super) async fn call(&self, request: CallToolRequestParams) -> Result<CallToolResult> {
        let cause = match timeout(CALL_TIMEOUT, self.service.call_tool(request)).await {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(ServiceError::McpError(error))) => bail!(Code::ToolFailed, "{error}"),
            Ok(Err(ServiceError::TransportSend(error))) => http_cause(&*error.error),
            Ok(Err(ServiceError::TransportClosed)) => "it has ended".to_owned(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => TOO_SLOW.to_owned(),
        };
        Err(failure(&cause, self.process.as_ref()).await)
    }
}

fn command(words: &[String], variables: &[(String, String)], workspace: &Workspace) -> Command {
    let mut command = workspace.command(&words[0]);
    command.args(&words[1..]).envs(variables.iter().cloned());
    command
}

/// Returns what to tell the user of a transport's `error`.
fn http_cause(error: &dyn StdError) -> String {
    let cause = error.to_string();
    // rmcp gives a 401 as one of two errors, by whether it has a challenge.
    if cause == "Auth required" || cause.contains("401 Unauthorized") {
        let advice = "it asks for a sign-in, and OAuth is not supported; \
                      if it takes a token, give that in its `headers`";
        return advice.to_owned();
    }

    // An address may have a token in it.
    match cause.split_once(" for url (") {
        Some((before_address, _)) => before_address.to_owned(),
        None => cause,
    }
}

/// Returns an error that has `cause`, and the last words of any `process`.
async fn failure(cause: &str, process: Option<&ServerProcess>) -> Error {
    let mut error = Diagnostic::error(Code::ServerFailed, one_line(cause, MAX_CAUSE_CHARS));
    if let Some(process) = process {
        error = error.detail(process.last_words().await);
    }
    error.into()
}
