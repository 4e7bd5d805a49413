//! The machine as skillpm sees it: folders and variables, handed in by the caller.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::config::Config;
use super::fs;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::format;

/// The variable that sets [`Settings::network_timeout`].
pub(crate) const NETWORK_TIMEOUT: &str = "SKILLPM_NETWORK_TIMEOUT";

type Listener = Arc<dyn Fn(&str, &str) + Send + Sync>;

/// Where skillpm keeps its files, and the environment that it gives to models and tools.
///
/// The library reads no environment of its own: it sees only the variables given here.
#[derive(Clone)]
pub struct Settings {
    pub(crate) home: PathBuf,
    pub(crate) config_dir: PathBuf,
    pub(crate) cache_dir: PathBuf,
    pub(crate) state_dir: PathBuf,
    /// The user's Claude Code folder.
    pub(crate) claude_dir: PathBuf,
    pub(crate) config: Config,
    pub(crate) offline: bool,
    /// Whether someone is there to answer a prompt from git.
    pub(crate) interactive: bool,
    variables: Arc<BTreeMap<OsString, OsString>>,
    listener: Option<Listener>,
}

impl Settings {
    /// Settings for the user whose home folder is `home`, with their `config.toml` if they have one.
    pub fn new(
        home: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Result<Self> {
        let home = home.into();
        let variables: BTreeMap<OsString, OsString> = variables
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        let folder = |key: &str, usual: &str| {
            let given = variables.get(OsStr::new(key)).map(PathBuf::from);
            given
                .filter(|path| path.is_absolute())
                .unwrap_or_else(|| home.join(usual))
        };
        let config_dir = folder("XDG_CONFIG_HOME", ".config").join("skillpm");
        let config_file = config_dir.join("config.toml");
        let config = fs::read_text(&config_file)?
            .map(|source| format::toml(&source, &config_file.display()));
        Ok(Self {
            cache_dir: folder("XDG_CACHE_HOME", ".cache").join("skillpm"),
            state_dir: folder("XDG_STATE_HOME", ".local/state").join("skillpm"),
            claude_dir: folder("CLAUDE_CONFIG_DIR", ".claude"),
            config: config.transpose()?.unwrap_or_default(),
            config_dir,
            home,
            offline: false,
            interactive: false,
            variables: Arc::new(variables),
            listener: None,
        })
    }

    /// Forbids fetching: only what is already in the cache can be installed.
    #[must_use]
    pub fn offline(mut self, offline: bool) -> Self {
        self.offline = offline;
        self
    }

    pub(crate) fn on_progress(
        mut self,
        listener: impl Fn(&str, &str) + Send + Sync + 'static,
    ) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Says that slow work begins, as a verb and its object.
    pub(crate) fn progress(&self, verb: &str, object: impl fmt::Display) {
        if let Some(listener) = &self.listener {
            listener(verb, &object.to_string());
        }
    }

    /// A variable's value. An empty one counts as unset.
    pub(crate) fn var(&self, key: &str) -> Option<&str> {
        self.variables
            .get(OsStr::new(key))?
            .to_str()
            .filter(|value| !value.is_empty())
    }

    /// How long a git server, a registry or a bucket may stay silent.
    pub(crate) fn network_timeout(&self) -> Result<Duration> {
        let given = self.var(NETWORK_TIMEOUT).unwrap_or("60");
        match given.trim().parse() {
            Ok(seconds @ 1..=86_400) => Ok(Duration::from_secs(seconds)),
            _ => {
                bail!(Code::Todo, "`{NETWORK_TIMEOUT}` is `{given}`"; "set it to a number of seconds, from 1 to 86400")
            }
        }
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    /// A command that has these variables and no others.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables());
        command
    }

    /// The folders of an administrator's definitions and policy, strongest first.
    ///
    /// The variable counts only where the machine has none, so that a user cannot set them aside.
    pub(crate) fn managed_dirs(&self) -> Vec<PathBuf> {
        let claude = if cfg!(target_os = "macos") {
            "/Library/Application Support/ClaudeCode"
        } else if cfg!(windows) {
            r"C:\Program Files\ClaudeCode"
        } else {
            "/etc/claude-code"
        };
        let system: Vec<_> = ["/etc/skillpm", claude]
            .into_iter()
            .map(PathBuf::from)
            .filter(|dir| dir.is_dir())
            .collect();
        if system.is_empty() {
            self.var("SKILLPM_MANAGED_DIR")
                .map(PathBuf::from)
                .into_iter()
                .collect()
        } else {
            system
        }
    }

    /// `path` for a person to read: from `root` if it is below it, else from `~`.
    pub(crate) fn show(&self, path: &Path, root: Option<&Path>) -> String {
        match (
            root.and_then(|root| path.strip_prefix(root).ok()),
            path.strip_prefix(&self.home),
        ) {
            (Some(inside), _) => inside.display().to_string(),
            (None, Ok(inside)) => format!("~/{}", inside.display()),
            (None, Err(_)) => path.display().to_string(),
        }
    }
}

/// Leaves out the variables and the config, which hold keys.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("home", &self.home)
            .finish_non_exhaustive()
    }
}
