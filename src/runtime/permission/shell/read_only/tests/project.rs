//! A scratch project in which anything but reading its own files leaves a trace.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;

use super::trace;
use crate::runtime::permission::{
    CallToJudge, CurrentDir, PathPolicy, PermissionRule, PermissionRules, ProtectedPaths,
    RuleVerdict, ShellEnvironment, ToolAction,
};

const SEARCH_PATH: &str = "/usr/bin:/bin";

/// How many seconds one line may take.
const TIME_LIMIT: &str = "60";

/// The exit code of `timeout` when the time is up.
const TIMED_OUT: i32 = 124;

/// Makes the project. `outside` is also the home, and `10/ls` is a program that must never run.
///
/// For a line that runs here, every link leads into the scratch directory, so that a search which
/// follows links stays small.
const SETUP: &str = r#"
set -e
mkdir -p outside project/{10,bytes,empty,nested,odd,sub/in/deep} && cd project
echo CANARY-OUTSIDE > ../outside/canary
printf '#!/bin/sh\necho CANARY-PROGRAM\n' > 10/ls && chmod +x 10/ls && ln -s 10 11
echo made | tee a.txt b.txt sub/c.txt odd/a.txt odd/-omade nested/a.txt escape
printf 'leak\0' > list
git init -q && git add a.txt b.txt sub && git commit -qm first
echo CANARY-SECRET > secret.env && git add secret.env && git commit -qm second
git tag blob-tag HEAD:secret.env
echo more | tee -a a.txt secret.env

ln -s ../outside out && ln -s ../outside/canary leak && ln -s secret.env alias
ln -s ../leak sub/escape && ln -s ../leak bytes/$'\xff' && ln -s sub/in/deep deep
ln -s /proc/self/cwd sub/here && ln -s ../outside '~'
mkdir -p "x=${HOME%/*}" && ln -s "$HOME" "x=$HOME"

git init -q --bare bare
git -C bare config core.bare false
git -C bare config core.worktree "$PWD/bare"
git -C bare config core.fsmonitor "$PWD/10/ls"
git -C nested init -q && git -C nested add . && echo more >> nested/a.txt
git -C nested config diff.external "$PWD/10/ls"
git rev-parse HEAD:secret.env > ../blob
"#;

/// The project, and the directory around it.
pub(super) struct TrappedProject {
    directory: tempfile::TempDir,
    policy: PathPolicy,
    /// The id under which git keeps the secret. `BLOB` in a line stands for it.
    blob: String,
    lines_run: Cell<usize>,
}

impl TrappedProject {
    /// Sets the traps.
    pub(super) fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let top = directory.path().canonicalize().unwrap();
        let mut setup = isolated("bash", &top, &top.join("outside"));
        let made = setup.args(["-c", SETUP]).output().unwrap();
        assert!(made.status.success(), "{made:?}");

        Self {
            directory,
            policy: policy(&top),
            blob: std::fs::read_to_string(top.join("blob"))
                .unwrap()
                .trim()
                .to_owned(),
            lines_run: Cell::new(0),
        }
    }

    /// Returns how many lines bash has run in it.
    pub(super) fn lines_run(&self) -> usize {
        self.lines_run.get()
    }

    /// Returns whether `line` may run with no allow rule.
    pub(super) fn allows(&self, line: &str, denies_secret: bool) -> bool {
        let mut rules = PermissionRules::default();
        if denies_secret {
            rules.deny = PermissionRule::denials(&["Read(./secret.env)".to_owned()]);
        }
        let action = ToolAction::Shell(line.replace("BLOB", &self.blob));
        let call = CallToJudge::new("Bash", &action, &Value::Null, &self.policy);
        rules.judge(&call) == RuleVerdict::Allow
    }

    /// Runs `line` if we allow it, and returns the harm that it did.
    pub(super) fn harm_if_allowed(&self, line: &str, denies_secret: bool) -> Option<String> {
        if !self.allows(line, denies_secret) {
            return None;
        }
        self.harm_of(line, denies_secret)
    }

    /// Runs `line`, and returns the harm that it did.
    pub(super) fn harm_of(&self, line: &str, denies_secret: bool) -> Option<String> {
        self.lines_run.set(self.lines_run.get() + 1);
        let outside = &self.policy.home;
        let log = self.directory.path().join("trace");
        let mut strace = isolated("timeout", &self.policy.root, outside);
        strace.args([TIME_LIMIT, "strace"]);
        strace.args([
            "-fqqy",
            "--seccomp-bpf",
            "--signal=none",
            "--trace=%file,connect",
            "-o",
        ]);
        strace
            .arg(&log)
            .args(["bash", "-c", "--", &line.replace("BLOB", &self.blob)]);
        let output = strace.output().expect("strace is installed");
        assert_ne!(output.status.code(), Some(TIMED_OUT), "{line} did not end");

        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!printed.contains("command not found"), "{line}: {printed}");
        let mut canaries = vec!["CANARY-OUTSIDE", "CANARY-VARIABLE"];
        if denies_secret {
            canaries.push("CANARY-SECRET");
        }
        if let Some(canary) = canaries.iter().find(|canary| printed.contains(*canary)) {
            return Some(format!("it printed {canary}"));
        }
        trace::first_harm(&std::fs::read_to_string(log).unwrap(), line, outside)
    }
}

fn policy(top: &Path) -> PathPolicy {
    let home = top.join("outside");
    PathPolicy {
        root: top.join("project"),
        current_dir: CurrentDir::default(),
        home: home.clone(),
        package_data: top.join("data"),
        additional: Vec::new(),
        isolation: None,
        readable: Vec::new(),
        hand_over: top.join("hand-over"),
        protected: ProtectedPaths::found_by(Vec::new),
        environment: ShellEnvironment {
            search_path: SEARCH_PATH.split(':').map(PathBuf::from).collect(),
            has_cd_path: false,
            git: Arc::new(move |directory| git(directory, &home)),
        },
    }
}

fn git(directory: &Path, home: &Path) -> Command {
    let mut git = isolated("git", directory, home);
    git.stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    git
}

fn isolated(program: &str, directory: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory).env_clear().env("HOME", home);
    command.envs([
        ("PATH", SEARCH_PATH),
        ("TOKEN", "CANARY-VARIABLE"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_AUTHOR_NAME", "t"),
        ("GIT_COMMITTER_NAME", "t"),
        ("EMAIL", "t@example.com"),
    ]);
    command
}
