//! Running skillpm, git and other programs in a world, with a cleared environment.
//!
//! Arguments are given as one string, which is split as a shell would split it.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{BINARY, World};
use crate::support::files::File;
use crate::support::json::{items, named, string};
use crate::support::model::delegate;
use crate::support::output::Output;

/// The variables that every command gets.
const ENVIRONMENT: [(&str, &str); 10] = [
    // Every address but loopback goes to a proxy that is not there.
    ("http_proxy", "http://127.0.0.1:9"),
    ("https_proxy", "http://127.0.0.1:9"),
    ("no_proxy", "127.0.0.1,localhost"),
    // The same files give the same commit on every machine.
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "test"),
    ("GIT_AUTHOR_EMAIL", "test@example.com"),
    ("GIT_AUTHOR_DATE", "2026-01-01T00:00:00Z"),
    ("GIT_COMMITTER_NAME", "test"),
    ("GIT_COMMITTER_EMAIL", "test@example.com"),
    ("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z"),
];

impl World {
    /// Runs skillpm, and asserts that it succeeds.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Output {
        self.run(arguments).exits(0)
    }

    /// Runs skillpm, and asserts that it fails.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> Output {
        self.run(arguments).exits(1)
    }

    /// Runs skillpm, and asserts that it fails with an error and a hint, and changes no file of the
    /// project.
    #[track_caller]
    pub fn refuses(&self, arguments: &str) -> Output {
        let before = self.tree(".");
        let output = self.fails(arguments);
        output.stderr_has("error: ").stderr_has("hint: ");
        assert_eq!(self.tree("."), before);
        output
    }

    /// Runs skillpm to its end, whatever its exit code.
    pub fn run(&self, arguments: &str) -> Output {
        Output::of(self.spawn(arguments))
    }

    /// Starts skillpm, and does not wait for it.
    pub fn spawn(&self, arguments: &str) -> Child {
        self.program(BINARY, arguments).spawn().unwrap()
    }

    /// Runs skillpm with `input` on its stdin.
    pub fn feed(&self, arguments: &str, input: &str) -> Output {
        let mut command = self.program(BINARY, arguments);
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let stdin = child.stdin.as_mut().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        Output::of(child)
    }

    /// Runs skillpm bound by file modes, as any user but root is.
    #[cfg(unix)]
    pub fn run_unprivileged(&self, arguments: &str) -> Output {
        use std::os::unix::fs::MetadataExt;

        if self.home.metadata().unwrap().uid() != 0 {
            return self.run(arguments);
        }
        let dropped = "--bounding-set=-dac_override,-dac_read_search,-fowner --inh-caps=-all";
        self.run_program("setpriv", &format!("{dropped} {BINARY} {arguments}"))
    }

    /// Publishes `files` from `../draft` to the registry in `../registry`.
    #[track_caller]
    pub fn publish(&self, files: &[File]) -> Output {
        if self.exists("../draft") {
            self.delete("../draft");
        }
        self.write_all("../draft", files);
        self.ok("publish ../draft --registry ../registry")
    }

    /// Returns the name of the definition that `name` means, or `nothing`.
    #[track_caller]
    pub fn winner(&self, name: &str) -> String {
        let why = self.ok(&format!("why '{name}' --json")).json();
        why["bound_to"]["name"]
            .as_str()
            .unwrap_or("nothing")
            .to_owned()
    }

    /// Returns each installed package, as its name and then its version, if it has one.
    #[track_caller]
    pub fn installed(&self) -> Vec<String> {
        let list = self.ok("list --json").json();
        let mut installed = Vec::new();
        for package in items(&list["packages"]) {
            let line = format!(
                "{} {}",
                string(&package["name"]),
                string(&package["version"])
            );
            installed.push(line.trim().to_owned());
        }
        installed
    }

    /// Returns what `list --json` says of one package.
    #[track_caller]
    pub fn listed(&self, package: &str) -> Value {
        named(&self.ok("list --json").json()["packages"], package).clone()
    }

    /// Tells whether the user has approved all that `package` can run.
    #[track_caller]
    pub fn is_approved(&self, package: &str) -> bool {
        let list = self.ok("trust --list --json").json();
        named(&list["subjects"], package)["approved"]
            .as_bool()
            .unwrap()
    }

    /// Returns the path of the newest session's main transcript.
    #[track_caller]
    pub fn transcript(&self) -> String {
        let list = self.ok("sessions --json").json();
        string(&list["sessions"][0]["transcript"]).to_owned()
    }

    /// Runs `skillpm hook` as Claude Code does before it starts `agent`.
    #[track_caller]
    pub fn ask_hook(&self, agent: &str) -> Output {
        let input = delegate(agent).input;
        let event = json!({"tool_name": "Agent", "cwd": self.project, "tool_input": input});
        self.feed("hook", &event.to_string()).exits(0)
    }

    /// Commits `files`, and all else there, to the repository in `directory`. Returns its URL.
    pub fn commit(&self, directory: &str, files: &[File]) -> String {
        if !self.exists(&format!("{directory}/.git")) {
            self.init_repository(directory);
        }
        self.write_all(directory, files);
        self.git(directory, "add -A");
        // Git would start one more process after each commit, only to find nothing to tidy.
        self.git(
            directory,
            "-c maintenance.auto=false commit -q --allow-empty -m change",
        );
        self.url(directory)
    }

    /// Makes an empty repository, without the sample hooks, which only cost time to copy.
    pub(super) fn init_repository(&self, directory: &str) {
        self.git(directory, "init -q -b main --template=");
        for usual in ["hooks", "info"] {
            std::fs::create_dir(self.path(directory).join(".git").join(usual)).unwrap();
        }
    }

    /// Runs git in `directory`, asserts that it succeeds, and returns its stdout, trimmed.
    #[track_caller]
    pub fn git(&self, directory: &str, arguments: &str) -> String {
        std::fs::create_dir_all(self.path(directory)).unwrap();
        let output = self.at(directory).run_program("git", arguments).exits(0);
        output.stdout.trim().to_owned()
    }

    /// Runs a script as the user, asserts that each command succeeds, and returns its stdout.
    #[cfg(unix)]
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let child = self.program("bash", "-ec").arg(script).spawn().unwrap();
        Output::of(child).exits(0).stdout
    }

    /// Runs any program to its end, whatever its exit code.
    pub fn run_program(&self, program: impl AsRef<OsStr>, arguments: &str) -> Output {
        Output::of(self.program(program, arguments).spawn().unwrap())
    }

    /// Prepares any program to run in the project, with no stdin and with its output piped.
    pub fn program(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.project)
            .env_clear()
            .env("HOME", &self.home)
            .env("TMPDIR", &self.home)
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs(ENVIRONMENT)
            .envs(&self.env)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // Without it, a program on Windows cannot open a socket.
        if let Some(root) = std::env::var_os("SystemRoot") {
            command.env("SystemRoot", root);
        }
        command
    }
}
