//! Child processes: given no keys, bounded in time and output, and killed with all that they started.

use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::base::diagnostic::{Error, Result};
use crate::base::settings::Settings;

const KEY_VARIABLES: [&str; 4] =
    ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"];
/// What is kept of each end of an output.
const KEPT_BYTES: usize = 256 << 10;

pub(super) struct Launcher {
    settings: Settings,
    root: std::path::PathBuf,
    /// Long enough to be real keys, and so to be hidden wherever they turn up.
    secrets: Vec<String>,
}

pub(super) struct Finished {
    /// `None` if it timed out or was killed.
    pub(super) code: Option<i32>,
    pub(super) timed_out: bool,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

fn is_key(variable: &str) -> bool {
    KEY_VARIABLES.contains(&variable) || variable.starts_with("SKILLPM_TOKEN_")
}

impl Launcher {
    pub(super) fn new(settings: &Settings, root: &std::path::Path) -> Self {
        let config = &settings.config;
        let in_variables = settings
            .variables()
            .filter(|(name, _)| name.to_str().is_some_and(is_key))
            .filter_map(|(_, value)| value.to_str());
        let in_config = config
            .anthropic
            .api_key
            .iter()
            .chain(&config.openai.api_key)
            .chain(config.tokens.values())
            .map(String::as_str);
        let secrets = in_variables
            .chain(in_config)
            .map(str::trim)
            // A local server takes any word for a key, and a word must not vanish from what tools return.
            .filter(|key| {
                key.len() >= 20
                    || key.len() >= 8
                        && (key.starts_with("sk-") || key.contains(|c: char| c.is_ascii_digit()))
            })
            .map(str::to_owned)
            .collect();
        Self { settings: settings.clone(), root: root.to_owned(), secrets }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[key withheld]"))
    }

    /// A command in the project's root, with the user's environment less their keys, under whatever name.
    pub(super) fn command(&self, program: &str) -> tokio::process::Command {
        let mut command = self.settings.command(program);
        let holds_key = |value: &str| self.secrets.iter().any(|secret| value.contains(secret));
        for (name, _) in self.settings.variables().filter(|(name, value)| {
            name.to_str().is_some_and(is_key) || value.to_str().is_some_and(holds_key)
        }) {
            command.env_remove(name);
        }
        command.current_dir(&self.root);
        command.into()
    }
}

/// A session of its own, so that it cannot use the terminal and one signal ends all of it.
pub(super) fn grouped(command: tokio::process::Command) -> CommandWrap {
    let mut wrapped = CommandWrap::from(command);
    #[cfg(unix)]
    wrapped.wrap(process_wrap::tokio::ProcessSession);
    #[cfg(windows)]
    wrapped.wrap(process_wrap::tokio::JobObject);
    wrapped
}

/// Kills the whole group when dropped, which is how an interrupted turn ends its children.
struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        drop(self.0.start_kill());
    }
}

pub(super) async fn run(
    mut command: tokio::process::Command,
    input: &str,
    timeout: Duration,
) -> Result<Finished> {
    let program = command.as_std().get_program().to_string_lossy().into_owned();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group(
        grouped(command).spawn().map_err(|error| Error::caused(format!("cannot run `{program}`"), &error))?,
    );
    let (stdin, stdout, stderr) = (group.0.stdin().take(), group.0.stdout().take(), group.0.stderr().take());
    let (mut out, mut err) = (Ends::default(), Ends::default());
    let status = {
        let feed = async move {
            if let Some(mut stdin) = stdin {
                drop(stdin.write_all(input.as_bytes()).await);
            }
        };
        let mut pipes = std::pin::pin!(futures_util::future::maybe_done(async {
            tokio::join!(feed, out.fill(stdout), err.fill(stderr))
        }));
        let exited = async {
            // The leader alone: a job that it left in the background must not hold up the call.
            let mut leader = std::pin::pin!(group.0.inner_mut().wait());
            tokio::select! {
                status = &mut leader => status,
                () = &mut pipes => leader.await,
            }
        };
        let status = tokio::time::timeout(timeout, exited).await;
        drop(group);
        // Something that left the group may keep a pipe open for good.
        let _ = tokio::time::timeout(Duration::from_secs(1), pipes).await;
        status
    };
    Ok(Finished {
        timed_out: status.is_err(),
        code: status.ok().transpose()?.and_then(|status| status.code()),
        stdout: out.text(),
        stderr: err.text(),
    })
}

/// The beginning and the end of an output of any length.
#[derive(Default)]
struct Ends(Vec<u8>);

impl Ends {
    async fn fill(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        let Some(mut pipe) = pipe else { return };
        while pipe.read_buf(&mut self.0).await.is_ok_and(|read| read > 0) {
            if self.0.len() > 3 * KEPT_BYTES {
                self.0.drain(KEPT_BYTES..self.0.len() - KEPT_BYTES);
            }
            self.0.reserve(8 << 10);
        }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}
