//! The machine as skillpm sees it: directories and variables, settled once and then handed around.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::config::UserConfig;
use super::fs;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};

/// The variable that sets [`Settings::network_timeout`].
pub(crate) const NETWORK_TIMEOUT: &str = "SKILLPM_NETWORK_TIMEOUT";

/// Where an administrator puts definitions and policy for Claude Code.
const CLAUDE_MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// The administrator's directories that a machine may have, strongest first.
const SYSTEM_MANAGED_DIRS: [&str; 2] = ["/etc/skillpm", CLAUDE_MANAGED_DIR];

type VariableMap = BTreeMap<OsString, OsString>;

/// A function that is told of slow work, by a verb and its object.
type ProgressListener = Arc<dyn Fn(&str, &str) + Send + Sync>;

/// Where skillpm keeps its files, and the environment that it gives to models and tools.
///
/// The library reads no environment of its own: it sees only the variables given here, the proxy
/// variables among them.
#[derive(Clone)]
pub struct Settings {
    pub(crate) home: PathBuf,
    pub(crate) config_dir: PathBuf,
    pub(crate) cache_dir: PathBuf,
    pub(crate) state_dir: PathBuf,
    pub(crate) temp_dir: PathBuf,
    /// The user's Claude Code directory.
    pub(crate) claude_dir: PathBuf,
    /// The directories of an administrator's definitions and policy, strongest first.
    pub(crate) managed_dirs: Vec<PathBuf>,
    /// The program that is running, if the system can tell.
    pub(crate) executable: Option<PathBuf>,
    pub(crate) config: UserConfig,
    pub(crate) offline: bool,
    /// Whether someone is there to answer a prompt from git.
    pub(crate) interactive: bool,
    variables: Arc<VariableMap>,
    listener: Option<ProgressListener>,
}

impl Settings {
    /// Settings for the user whose home folder is `home`, with their `config.toml`
    /// if they have one.
    ///
    /// This is also when skillpm looks for an administrator's folders, such as `/etc/skillpm`.
    pub fn new(
        home: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Result<Self> {
        let home = home.into();
        let variables: VariableMap = variables
            .into_iter()
            .map(|(key, value)| (key.into(), value.into()))
            .collect();

        let config_home = dir_from(&variables, "XDG_CONFIG_HOME", home.join(".config"));
        let cache_home = dir_from(&variables, "XDG_CACHE_HOME", home.join(".cache"));
        let state_home = dir_from(&variables, "XDG_STATE_HOME", home.join(".local/state"));
        let config_dir = config_home.join("skillpm");

        Ok(Self {
            config: UserConfig::read(&config_dir)?,
            config_dir,
            cache_dir: cache_home.join("skillpm"),
            state_dir: state_home.join("skillpm"),
            temp_dir: value_of(&variables, "TMPDIR").map_or_else(std::env::temp_dir, PathBuf::from),
            claude_dir: dir_from(&variables, "CLAUDE_CONFIG_DIR", home.join(".claude")),
            managed_dirs: find_managed_dirs(&SYSTEM_MANAGED_DIRS, &variables),
            executable: std::env::current_exe().ok(),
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

    /// Sets the function that [`Settings::progress`] calls.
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

    /// Returns a variable's value. An empty one counts as unset.
    pub(crate) fn var(&self, key: &str) -> Option<&str> {
        value_of(&self.variables, key)
    }

    /// Returns whether a directory of `PATH` has the program `name`.
    pub(crate) fn has_program(&self, name: &str) -> bool {
        self.dirs_with_program(name).next().is_some()
    }

    /// Returns whether the program `name` is on `PATH` only while `npx` or `uvx` runs it.
    pub(crate) fn has_program_only_for_now(&self, name: &str) -> bool {
        self.has_program(name) && self.dirs_with_program(name).all(|dir| is_runners_dir(&dir))
    }

    /// Returns the file that `PATH` gives for the program `name`, if that is certain.
    pub(crate) fn locate_program(&self, name: &str) -> Option<PathBuf> {
        for dir in std::env::split_paths(self.var("PATH")?) {
            // What a relative entry holds depends on where the program is run.
            if dir.is_relative() {
                return None;
            }
            let file = dir.join(name);
            if let Ok(metadata) = file.metadata()
                && metadata.is_file()
                && fs::executable_bit(&metadata)?
            {
                return Some(file);
            }
        }
        None
    }

    fn dirs_with_program(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let file_name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let dirs = std::env::split_paths(self.var("PATH").unwrap_or_default());
        dirs.filter(move |dir| dir.join(&file_name).is_file())
    }

    /// Returns every variable, the empty ones too.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    /// Returns how long a git server, a registry or a bucket may stay silent.
    pub(crate) fn network_timeout(&self) -> Result<Duration> {
        let given = self.var(NETWORK_TIMEOUT).unwrap_or("60");
        let Ok(seconds @ 1..=86_400) = given.trim().parse() else {
            bail!(
                Code::InvalidArgument,
                "`{NETWORK_TIMEOUT}` is `{given}`";
                "set it to a number of seconds, from 1 to 86400"
            );
        };
        Ok(Duration::from_secs(seconds))
    }

    /// Returns a command that has these variables and no others.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables());
        command
    }

    /// Returns these settings with no variables but those that are set on `command`.
    pub(crate) fn with_variables_of(&self, command: &Command) -> Self {
        let mut variables = VariableMap::new();
        for (name, value) in command.get_envs() {
            if let Some(value) = value {
                variables.insert(name.to_owned(), value.to_owned());
            }
        }
        Self {
            variables: Arc::new(variables),
            ..self.clone()
        }
    }

    /// Returns `path` for a person to read: relative to `root` if it is below it, else to `~`.
    pub(crate) fn show(&self, path: &Path, root: Option<&Path>) -> String {
        if let Some(root) = root
            && let Ok(relative) = path.strip_prefix(root)
        {
            return relative.display().to_string();
        }
        match path.strip_prefix(&self.home) {
            Ok(relative) => format!("~/{}", relative.display()),
            Err(_) => path.display().to_string(),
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

fn value_of<'a>(variables: &'a VariableMap, key: &str) -> Option<&'a str> {
    let value = variables.get(OsStr::new(key))?.to_str()?;
    if value.is_empty() { None } else { Some(value) }
}

/// Returns the directory that the variable `key` names.
///
/// As XDG prescribes, a relative one is ignored.
fn dir_from(variables: &VariableMap, key: &str, default: PathBuf) -> PathBuf {
    match variables.get(OsStr::new(key)).map(Path::new) {
        Some(given) if given.is_absolute() => given.to_owned(),
        Some(_) | None => default,
    }
}

/// Returns those of `system_dirs` that exist.
///
/// `SKILLPM_MANAGED_DIR` counts only where there are none, so that a user cannot set them aside.
fn find_managed_dirs(system_dirs: &[impl AsRef<Path>], variables: &VariableMap) -> Vec<PathBuf> {
    let mut dirs: Vec<_> = system_dirs
        .iter()
        .map(|dir| dir.as_ref().to_owned())
        .filter(|dir| dir.is_dir())
        .collect();
    if dirs.is_empty()
        && let Some(given) = value_of(variables, "SKILLPM_MANAGED_DIR")
    {
        dirs.push(PathBuf::from(given));
    }
    dirs
}

/// Returns whether `dir` is one that `npx` or `uvx` puts on `PATH` for a single command.
fn is_runners_dir(dir: &Path) -> bool {
    // In uv's cache, it is `archive-v0/ID/bin`.
    let bucket = dir.iter().nth_back(2).unwrap_or_default();
    dir.ends_with("node_modules/.bin") || bucket.to_string_lossy().starts_with("archive-v")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables() -> VariableMap {
        VariableMap::from([("SKILLPM_MANAGED_DIR".into(), "/chosen".into())])
    }

    #[test]
    #[cfg(unix)]
    fn a_program_is_located_only_where_the_system_would_surely_find_it() {
        let home = tempfile::tempdir().unwrap();
        fs_err::write(home.path().join("sh"), "not executable").unwrap();
        let plain = home.path().display();

        for (path, expected) in [
            (format!("{plain}:/bin"), Some("/bin/sh")),
            ("relative:/bin".to_owned(), None),
            (":/bin".to_owned(), None),
            (plain.to_string(), None),
        ] {
            let settings = Settings::new(home.path(), [("PATH", &path)]).unwrap();
            let found = settings.locate_program("sh");
            assert_eq!(found.as_deref(), expected.map(Path::new), "{path}");
        }
    }

    #[test]
    fn the_variable_cannot_replace_an_administrators_directory() {
        let system = tempfile::tempdir().unwrap();
        let found = find_managed_dirs(&[system.path()], &variables());
        assert_eq!(found, [system.path()]);
    }

    #[test]
    fn the_variable_counts_on_a_machine_with_no_such_directory() {
        let system = tempfile::tempdir().unwrap();
        let found = find_managed_dirs(&[system.path().join("absent")], &variables());
        assert_eq!(found, [Path::new("/chosen")]);
    }
}
