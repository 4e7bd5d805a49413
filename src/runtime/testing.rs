//! What the runtime's unit tests share: a scratch project, a package, and a scripted model.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::agent::{self, Agent, AgentSpec};
use super::events::{EventReceiver, EventSink};
use super::options::RunOptions;
use super::packages::PackageFiles;
use super::session::{SessionSetup, assemble};
use super::workspace::{WorkDir, Workspace, WorkspaceSetup};
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::package::{Package, Placement};
use crate::link::{Layer, Linked, fixtures};
use crate::model::{Model, Redactor, Usage};
use crate::project::Project;
use crate::sys::config::Sandboxing;
use crate::sys::settings::Settings;

/// The scratch user's key.
pub(super) const KEY: &str = "sk-12345678";

/// Returns the model that a scratch user has set up.
pub(super) fn model() -> Model {
    serde_json::from_value(json!({"provider": "openai", "id": "scripted"})).unwrap()
}

/// Returns a usage with no cache.
pub(super) fn usage(input_tokens: u64, output_tokens: u64) -> Usage {
    Usage {
        input_tokens,
        output_tokens,
        ..Usage::default()
    }
}

/// Returns a link of one package, `kit`. Each of its `files` is a path and a text.
pub(super) fn kit(files: &[(&str, &str)]) -> Arc<Linked> {
    let mut tree = Tree::default();
    let plugin = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    for (path, text) in files.iter().chain([&plugin]) {
        tree.insert(RelPath::trusted(*path), File::plain(*text));
    }
    let placement = Placement {
        name: PackageName::new("kit").unwrap(),
        scope: Scope::Project,
        entry: None,
        plain_markdown_is_commands: false,
        shown: "kit/".to_owned(),
    };
    Arc::new(fixtures::link_project(Layer {
        packages: vec![Arc::new(Package::read(tree, placement, None).unwrap())],
        ..Layer::default()
    }))
}

/// Returns the options of a run that trusts its packages and has no sandbox.
pub(super) fn options() -> RunOptions {
    RunOptions {
        sandbox: Some(Sandboxing::Off),
        ..RunOptions::default().trust(true)
    }
}

/// An empty project, whose user has a home of their own.
pub(super) struct Scratch {
    pub(super) project: Project,
    directory: tempfile::TempDir,
}

impl Scratch {
    /// Returns a project whose model is at a port where nothing listens.
    pub(super) fn new() -> Self {
        Self::with_server("http://127.0.0.1:1")
    }

    /// Returns a project whose model is at `url`.
    pub(super) fn with_server(url: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = std::env::var("PATH").unwrap();
        let variables = [
            ("PATH", path.as_str()),
            ("OPENAI_BASE_URL", url),
            ("OPENAI_API_KEY", KEY),
            ("SKILLPM_MODEL", "openai/scripted"),
        ];
        let settings = Settings::new(directory.path().join("home"), variables).unwrap();
        let project = new_project(directory.path().join("project"), &settings);
        Self { project, directory }
    }

    /// Returns another empty project of the same user.
    pub(super) fn other_project(&self, name: &str) -> Project {
        new_project(self.path(name), &self.project.settings)
    }

    /// Returns the path of `name`, beside the project.
    pub(super) fn path(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.directory.path())
            .unwrap()
            .join(name)
    }

    /// Writes a file of the project.
    pub(super) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.project.root().join(name), bytes).unwrap();
    }

    /// Reads a file of the project.
    pub(super) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.project.root().join(name)).unwrap()
    }

    /// Returns a new channel for events.
    pub(super) fn events(&self) -> (EventSink, EventReceiver) {
        EventSink::new(Redactor::new(&self.project.settings))
    }

    /// Returns a workspace in the project, with no sandbox.
    pub(super) fn workspace(&self) -> Arc<Workspace> {
        self.workspace_in(&self.project)
    }

    /// Returns a workspace in `directory` that has this project's configuration.
    pub(super) fn workspace_in(&self, directory: &Project) -> Arc<Workspace> {
        Arc::new(Workspace::new(WorkspaceSetup {
            directory: WorkDir::of(directory),
            configuration: &self.project,
            session_dir: &self.path("session"),
            sandboxing: Some(Sandboxing::Off),
            variables: [].into(),
            additional_directories: Vec::new(),
            events: self.events().0,
        }))
    }

    /// Returns the package files of a session in the project.
    pub(super) fn files(&self) -> Arc<PackageFiles> {
        let root = self.project.root().to_owned();
        Arc::new(PackageFiles::new(
            &self.project.settings,
            "session-id",
            root,
            self.path("data"),
        ))
    }

    /// Returns a main agent that has had no message yet.
    pub(super) async fn agent(&self, linked: Arc<Linked>, options: RunOptions) -> Agent {
        let setup = SessionSetup::of(&self.project);
        let session = assemble(&self.project, linked, options, setup)
            .await
            .unwrap();
        agent::start(session.inherited, AgentSpec::default())
            .await
            .unwrap()
    }
}

fn new_project(root: PathBuf, settings: &Settings) -> Project {
    std::fs::create_dir(&root).unwrap();
    std::fs::write(root.join("skillpm.toml"), "").unwrap();
    Project::open(root, settings).unwrap()
}

/// Starts a server on loopback that answers each request's body with a content type and a body.
/// Returns its URL.
pub(super) fn serve(
    answer: impl Fn(Vec<u8>) -> (&'static str, Vec<u8>) + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (content_type, body) = answer(read_body(&stream));
            let head = format!("HTTP/1.0 200 OK\r\ncontent-type: {content_type}\r\n\r\n");
            drop(stream.write_all(&[head.into_bytes(), body].concat()));
        }
    });
    url
}

fn read_body(stream: &TcpStream) -> Vec<u8> {
    let mut reader = BufReader::new(stream);
    let mut length = 0;
    for line in (&mut reader).lines().map(Result::unwrap) {
        if line.is_empty() {
            break;
        }
        if let Some(value) = line.strip_prefix("content-length: ") {
            length = value.parse().unwrap();
        }
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body).unwrap();
    body
}

/// A chat completions server that replies as a script says, and keeps each request's body.
pub(super) struct ScriptedModel {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl ScriptedModel {
    /// Starts a server. `script` is given each request's number, from 0, and its body.
    pub(super) fn new(script: impl Fn(usize, &Value) -> Value + Send + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        let url = serve(move |body| {
            let request: Value = serde_json::from_slice(&body).unwrap();
            let mut seen = seen.lock().unwrap();
            let chunk = script(seen.len(), &request);
            seen.push(request);
            let stream = format!("data: {chunk}\n\ndata: [DONE]\n\n");
            ("text/event-stream", stream.into_bytes())
        });
        Self { url, requests }
    }

    /// Starts a server that gives `replies` in order.
    pub(super) fn replying<const N: usize>(replies: [Value; N]) -> Self {
        Self::new(move |number, _| replies[number].clone())
    }

    /// Returns the body of each request so far.
    pub(super) fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    /// Returns the text of the last message of each request so far.
    pub(super) fn last_messages(&self) -> Vec<String> {
        self.requests().iter().map(last_message).collect()
    }
}

/// Returns the text of a request's last message.
pub(super) fn last_message(request: &Value) -> String {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    last["content"].as_str().unwrap().to_owned()
}

/// Returns a reply of `text` that stops for `reason`, and costs 100 tokens in and 10 out.
pub(super) fn stopping(reason: &str, text: &str) -> Value {
    json!({
        "choices": [{"delta": {"content": text}, "finish_reason": reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    })
}

/// Returns a reply of `text` that ends the turn.
pub(super) fn saying(text: &str) -> Value {
    stopping("stop", text)
}

/// Returns a reply that calls each tool with its input.
pub(super) fn calling(calls: &[(&str, Value)]) -> Value {
    let mut deltas = Vec::new();
    for (index, (name, input)) in calls.iter().enumerate() {
        deltas.push(json!({"index": index, "function": {"name": name, "arguments": input}}));
    }
    let mut reply = saying("");
    reply["choices"][0]["delta"]["tool_calls"] = deltas.into();
    reply
}
