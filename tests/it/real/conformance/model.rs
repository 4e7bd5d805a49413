//! The model that follows a scenario's scripts, and its record of who asked what.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

use regex::Regex;

use super::scenario::MAIN;
use super::turn::{HttpError, Message, Turn, call_id};
use crate::support::http::Response;
use crate::support::*;

/// The name for requests that a program makes on its own account, such as to digest a web page.
pub const ASIDE: &str = "aside";

static IDENTITY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("IDENTITY=([a-z][a-z0-9-]*)").unwrap());

/// The requests that each agent made, oldest first.
pub type Requests = BTreeMap<String, Vec<Request>>;

/// A model that gives each agent the turns of its script in order, and then says `done`.
pub struct ScriptedModel {
    pub model: Model,
    requests: Arc<Mutex<Requests>>,
}

impl ScriptedModel {
    /// Starts the model. `expand` is applied to the input of each call.
    pub fn start(
        scripts: BTreeMap<String, Vec<Turn>>,
        expand: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Self {
        let requests = Arc::new(Mutex::default());
        let recorded = requests.clone();
        let model = Model::lenient(move |request| {
            answer(request, &mut recorded.lock().unwrap(), &scripts, &expand)
        });
        Self { model, requests }
    }

    /// Returns the requests so far.
    pub fn requests(&self) -> Requests {
        self.requests.lock().unwrap().clone()
    }
}

fn answer(
    request: &Request,
    requests: &mut Requests,
    scripts: &BTreeMap<String, Vec<Turn>>,
    expand: &dyn Fn(&str) -> String,
) -> Reply {
    let agent = agent_of(request, requests);
    let earlier = requests.entry(agent.clone()).or_default();
    let position = earlier.len();
    earlier.push(request.clone());

    let script = scripts.get(&agent).map_or(&[][..], Vec::as_slice);
    match script.get(position) {
        Some(Turn::Message(message)) => {
            let calls_before = script[..position].iter().flat_map(Turn::calls).count();
            message_reply(message, request, &agent, calls_before, expand)
        }
        Some(Turn::Error(error)) => error_reply(error),
        // An echo lets a scenario see what the program wanted digested.
        None if agent == ASIDE => say(&opening_of(request)),
        None => say("done"),
    }
}

/// Returns the name of the agent that makes `request`.
fn agent_of(request: &Request, earlier: &Requests) -> String {
    for text in [opening_of(request), request.system()] {
        if let Some(found) = IDENTITY.captures(&text) {
            return found[1].to_owned();
        }
    }

    let main_has_tools = earlier
        .get(MAIN)
        .is_some_and(|requests| !requests[0].tools().is_empty());
    if main_has_tools && request.tools().is_empty() && request.turn() == 0 {
        return ASIDE.to_owned();
    }
    MAIN.to_owned()
}

/// Returns the text of the first message of `request`.
fn opening_of(request: &Request) -> String {
    text_of(&request.messages()[0]["content"])
}

fn message_reply(
    message: &Message,
    request: &Request,
    agent: &str,
    calls_before: usize,
    expand: &dyn Fn(&str) -> String,
) -> Reply {
    let mut blocks = Vec::new();
    if let Some(thinking) = &message.thinking {
        blocks.push(json!({"type": "thinking", "thinking": thinking, "signature": "SIGNATURE"}));
    }
    if let Some(text) = &message.say {
        blocks.push(json!({"type": "text", "text": text}));
    }
    for (number, scripted) in (calls_before + 1..).zip(&message.calls) {
        let call = scripted.call_after(&text_of(&json!(request.messages())));
        let input: Value = serde_json::from_str(&expand(&call.input.to_string())).unwrap();
        let id = call_id(agent, number);
        blocks.push(json!({"type": "tool_use", "id": id, "name": call.tool, "input": input}));
    }

    let stop_reason = match &message.stop {
        Some(reason) => reason,
        None if message.calls.is_empty() => "end_turn",
        None => "tool_use",
    };
    let response = Response::new(200, messages_stream(&blocks, stop_reason));
    Reply::Raw(response.header("content-type", "text/event-stream"))
}

fn error_reply(error: &HttpError) -> Reply {
    let body = json!({"type": "error", "error": error.error});
    let mut response =
        Response::new(error.status, body.to_string()).header("content-type", "application/json");
    for (name, value) in &error.headers {
        response = response.header(name, value);
    }
    Reply::Raw(response)
}

/// Returns the text in a string or a list of blocks. An image reads `[image image/png]`.
pub fn text_of(content: &Value) -> String {
    let Some(blocks) = content.as_array() else {
        return content.as_str().unwrap_or_default().to_owned();
    };

    let mut parts = Vec::new();
    for block in blocks {
        parts.push(match block["source"]["media_type"].as_str() {
            Some(media_type) => format!("[{} {media_type}]", string(&block["type"])),
            None => text_of(block.get("text").unwrap_or(&block["content"])),
        });
    }
    parts.join("\n")
}
