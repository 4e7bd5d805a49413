//! What a session adds to the user's environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::base::diagnostic::Result;
use crate::sys::atomic;

/// The variables, programs and scripts that a session gives its shell commands.
///
/// None of it reaches skillpm itself, or a program that guards the run: a variable such as
/// `LD_PRELOAD` would run code outside the sandbox.
pub(crate) struct Environment {
    /// The `env` of Claude Code's settings, which hooks and servers get too.
    variables: BTreeMap<String, String>,
    /// Where the scripts are kept. No tool may write there.
    scripts_dir: PathBuf,
    additions: Mutex<Additions>,
}

/// What packages and hooks add once the session has begun.
#[derive(Default)]
struct Additions {
    program_dirs: Vec<PathBuf>,
    scripts: Vec<PathBuf>,
}

impl Environment {
    /// Returns an environment with `variables`, whose scripts will be in `scripts_dir`.
    pub(super) fn new(variables: BTreeMap<String, String>, scripts_dir: PathBuf) -> Self {
        Self {
            variables,
            scripts_dir,
            additions: Mutex::default(),
        }
    }

    /// Returns the variables that it sets.
    pub(crate) fn variables(&self) -> &BTreeMap<String, String> {
        &self.variables
    }

    /// Puts `directory` at the end of `PATH`, where it cannot replace a program of the user's.
    pub(crate) fn add_programs(&self, directory: PathBuf) {
        self.additions().program_dirs.push(directory);
    }

    /// Makes an empty script that each later shell command runs first, and returns its path. That
    /// is a hook's `CLAUDE_ENV_FILE`.
    pub(crate) fn add_script(&self) -> Result<PathBuf> {
        let scripts = &mut self.additions().scripts;
        let path = self.scripts_dir.join(format!("{}.sh", scripts.len()));
        atomic::put(&path, b"")?;
        scripts.push(path.clone());
        Ok(path)
    }

    /// Returns the shell code that sets it all up.
    pub(super) fn shell_code(&self) -> String {
        let mut code = String::new();
        for (name, value) in &self.variables {
            code += &format!("export {}\n", quote(&format!("{name}={value}")));
        }

        let additions = self.additions();
        for directory in &additions.program_dirs {
            // An empty entry would mean the working directory.
            code += &format!("export PATH=${{PATH:+$PATH:}}{}\n", quote_path(directory));
        }
        for script in &additions.scripts {
            code += &format!(". {}\n", quote_path(script));
        }
        code
    }

    fn additions(&self) -> MutexGuard<'_, Additions> {
        self.additions.lock().expect("no holder panics")
    }
}

/// Returns `text` as one word of shell code. One with a NUL, which no word can hold, is empty.
fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap_or("''".into()).into_owned()
}

fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}
