//! A scratch home and project, and the commands run in them with a cleared environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use super::{Model, Value, agent, skill};

pub const BINARY: &str = env!("CARGO_BIN_EXE_skillpm");
pub const KEY: &str = "dummy-key-0123456789";

#[derive(Clone)]
pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
    pub _folder: Arc<tempfile::TempDir>,
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

pub trait Contains {
    fn text(&self) -> String;

    #[track_caller]
    fn has(&self, wanted: &str) -> &Self {
        assert!(
            self.text().contains(wanted),
            "`{wanted}` is not in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    fn lacks(&self, unwanted: &str) -> &Self {
        assert!(
            !self.text().contains(unwanted),
            "`{unwanted}` is in:\n{}",
            self.text()
        );
        self
    }
}

impl Contains for String {
    fn text(&self) -> String {
        self.clone()
    }
}

impl Contains for Output {
    fn text(&self) -> String {
        format!("{}{}", self.out, self.err)
    }
}

impl Output {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}:\n{}", self.text()))
    }

    pub fn lines(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let world = Self {
            home: root.join("home"),
            project: root.join("project"),
            env: BTreeMap::new(),
            root,
            _folder: folder.into(),
        };
        std::fs::create_dir_all(&world.home).unwrap();
        world.git(".", "init -q -b main");
        world
    }

    /// A world with `files` installed from the repository `../kit`.
    pub fn with(files: &[(String, String)]) -> Self {
        let world = Self::new();
        world.ok(&format!("install {} --yes", world.commit("../kit", files)));
        world
    }

    /// Another project beside this one, for the same user.
    pub fn beside(&self, name: &str) -> Self {
        let other = Self {
            project: self.root.join(name),
            ..self.clone()
        };
        other.git(".", "init -q -b main");
        other
    }

    /// The same project, for a user with an empty home.
    pub fn as_user(&self, name: &str) -> Self {
        std::fs::create_dir_all(self.root.join(name)).unwrap();
        Self {
            home: self.root.join(name),
            ..self.clone()
        }
    }

    /// A teammate's clone of all that the project holds now.
    pub fn cloned(&self, name: &str, options: &str) -> Self {
        self.commit(".", &[]);
        self.git(
            "..",
            &format!("clone -q {options} {} {name}", self.project.display()),
        );
        Self {
            project: self.root.join(name),
            ..self.as_user(&format!("{name}-home"))
        }
    }

    pub fn env(mut self, key: &str, value: impl ToString) -> Self {
        self.env.insert(key.to_owned(), value.to_string());
        self
    }

    pub fn using(&self, model: &Model) -> Self {
        self.clone()
            .env("ANTHROPIC_BASE_URL", &model.url)
            .env("ANTHROPIC_API_KEY", KEY)
    }

    /// From the project, or with `~/` from the home folder.
    pub fn path(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), path.strip_prefix("..")) {
            (Some(rest), _) => self.home.join(rest),
            (_, Some(rest)) => self.root.join(rest.trim_start_matches('/')),
            _ => self.project.join(path).components().collect(),
        }
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), bytes).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(
            path,
            std::fs::read_to_string(self.path(path)).unwrap_or_default() + text,
        )
    }

    pub fn write_all(&self, folder: &str, files: &[(String, String)]) -> &Self {
        files.iter().fold(self, |world, (path, text)| {
            world.write(&format!("{folder}/{path}"), text)
        })
    }

    pub fn own_agent(&self, name: &str, header: &str, body: &str) -> &Self {
        self.write_all(".claude", &[agent(name, header, body)])
    }

    pub fn own_skill(&self, name: &str, header: &str, body: &str) -> &Self {
        self.write_all(".claude", &[skill(name, header, body)])
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// The permission bits of a file or folder.
    #[cfg(unix)]
    #[track_caller]
    pub fn mode(&self, path: &str) -> u32 {
        std::os::unix::fs::PermissionsExt::mode(&self.path(path).metadata().unwrap().permissions())
            & 0o777
    }

    #[cfg(unix)]
    #[track_caller]
    pub fn chmod(&self, path: &str, mode: u32) -> &Self {
        std::fs::set_permissions(
            self.path(path),
            std::os::unix::fs::PermissionsExt::from_mode(mode),
        )
        .unwrap();
        self
    }

    /// Makes `path` a link to `target`, which is taken as it is written.
    #[cfg(unix)]
    #[track_caller]
    pub fn link(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
        self
    }

    /// Runs skillpm bound by file modes, as any user but root is.
    #[cfg(unix)]
    pub fn run_unprivileged(&self, arguments: &str) -> Output {
        use std::os::unix::fs::MetadataExt;

        if self.home.metadata().unwrap().uid() != 0 {
            return self.run(arguments);
        }
        let dropped = "--bounding-set=-dac_override,-dac_read_search,-fowner --inh-caps=-all";
        Output::of(
            self.program("setpriv", &format!("{dropped} {BINARY} {arguments}"))
                .spawn()
                .unwrap(),
        )
    }

    pub fn delete(&self, path: &str) {
        std::fs::remove_dir_all(self.path(path))
            .or_else(|_| std::fs::remove_file(self.path(path)))
            .unwrap();
    }

    /// Every file and folder below `folder` but git's own, with its text.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten();
        let text = |path: &Path| {
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
        };
        entries
            .map(|entry| {
                (
                    entry
                        .path()
                        .strip_prefix(&root)
                        .unwrap()
                        .display()
                        .to_string(),
                    text(entry.path()),
                )
            })
            .collect()
    }

    /// Commits `files` to the repository in `folder`, and returns its URL.
    pub fn commit(&self, folder: &str, files: &[(String, String)]) -> String {
        if !self.exists(&format!("{folder}/.git")) {
            self.git(folder, "init -q -b main");
        }
        self.write_all(folder, files);
        self.git(folder, "add -A");
        self.git(folder, "commit -q --allow-empty -m change");
        url::Url::from_file_path(self.path(folder))
            .unwrap()
            .to_string()
    }

    #[track_caller]
    pub fn git(&self, folder: &str, arguments: &str) -> String {
        std::fs::create_dir_all(self.path(folder)).unwrap();
        Output::of(
            self.program("git", arguments)
                .current_dir(self.path(folder))
                .spawn()
                .unwrap(),
        )
        .exits(0)
        .out
        .trim()
        .to_owned()
    }

    /// Every address that is not loopback goes to a proxy that is not there.
    pub fn program(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.project)
            .env_clear();
        command
            .env("HOME", &self.home)
            .env("TMPDIR", &self.home)
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .envs(["https_proxy", "http_proxy"].map(|key| (key, "http://127.0.0.1:9")))
            .env("no_proxy", "127.0.0.1,localhost");
        for role in ["AUTHOR", "COMMITTER"] {
            for (key, value) in [
                ("NAME", "test"),
                ("EMAIL", "test@example.com"),
                ("DATE", "2026-01-01T00:00:00Z"),
            ] {
                command.env(format!("GIT_{role}_{key}"), value);
            }
        }
        command
            .envs(&self.env)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.program(BINARY, arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(self.spawn(arguments))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Output {
        self.run(arguments).exits(0)
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str) -> Output {
        self.run(arguments).exits(1)
    }

    /// Fails with an error and a hint, and leaves the project as it was.
    #[track_caller]
    pub fn refuses(&self, arguments: &str) -> Output {
        let before = self.tree(".");
        let output = self.fails(arguments);
        output.has("error: ").has("hint: ");
        assert_eq!(self.tree("."), before);
        output
    }

    pub fn feed(&self, arguments: &str, input: &str) -> Output {
        let mut child = self
            .program(BINARY, arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        Output::of(child)
    }

    /// The name of the definition that `name` means.
    #[track_caller]
    pub fn winner(&self, name: &str) -> String {
        self.ok(&format!("why '{name}' --json")).json()["bound_to"]["name"]
            .as_str()
            .unwrap_or("nothing")
            .to_owned()
    }

    /// Each installed package, as `name version`.
    pub fn installed(&self) -> Vec<String> {
        let line = |it: &Value| {
            format!(
                "{} {}",
                it["name"].as_str().unwrap(),
                it["version"].as_str().unwrap()
            )
            .trim()
            .to_owned()
        };
        self.ok("list --json").json()["packages"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// Publishes `files` to the registry in `../registry`.
    #[track_caller]
    pub fn publish(&self, files: &[(String, String)]) -> Output {
        drop(std::fs::remove_dir_all(self.path("../draft")));
        self.write_all("../draft", files)
            .ok("publish ../draft --registry ../registry")
    }
}
