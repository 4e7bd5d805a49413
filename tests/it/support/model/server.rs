//! The server of a scripted model, and its record of what it was asked.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::call::Call;
use super::reply::{Reply, api_error, calls, say};
use super::request::Request;
use super::{responses, stream, validation};
use crate::support::http::{self, Incoming, Response};

/// A model on loopback that answers by a script.
///
/// It rejects what the real APIs reject, and a rejection fails the test when the model is dropped.
pub struct Model {
    pub url: String,
    server: Arc<ScriptServer>,
}

impl Model {
    /// Starts a model that answers each request with what `script` gives for it.
    pub fn new(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(Strictness::Strict, Box::new(script))
    }

    /// Starts a model that rejects nothing, for another client or a history that it did not sign.
    pub fn lenient(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(Strictness::Lenient, Box::new(script))
    }

    /// Starts a model that answers every request with `text`.
    pub fn saying(text: &'static str) -> Self {
        Self::new(move |_| say(text))
    }

    /// Starts a model whose main agent makes these calls at once. Every other answer is `done`.
    pub fn calling(first_calls: &[Call]) -> Self {
        let first_calls = first_calls.to_vec();
        Self::new(move |request| match (&*request.who(), request.turn()) {
            ("main", 0) => calls(first_calls.clone()),
            _ => say("done"),
        })
    }

    fn start(strictness: Strictness, script: Script) -> Self {
        let server = Arc::new(ScriptServer {
            strictness,
            script,
            requests: Mutex::default(),
            rejections: Mutex::default(),
        });
        let serving = server.clone();
        let url = http::serve(move |incoming| serving.answer(incoming));
        Self { url, server }
    }

    /// Returns every request that was accepted, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.server.requests.lock().unwrap().clone()
    }

    /// Returns the newest request.
    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("no request was made")
    }

    /// Returns the first request of the agent with this identity.
    #[track_caller]
    pub fn first_of(&self, who: &str) -> Request {
        let found = self
            .requests()
            .into_iter()
            .find(|request| request.who() == who);
        found.expect("that agent never ran")
    }

    /// Returns the newest request of the agent with this identity.
    #[track_caller]
    pub fn last_of(&self, who: &str) -> Request {
        let found = self
            .requests()
            .into_iter()
            .rfind(|request| request.who() == who);
        found.expect("that agent never ran")
    }

    /// Returns the identity of each subagent that was started.
    pub fn subagents(&self) -> Vec<String> {
        self.requests()
            .iter()
            .filter(|request| request.turn() == 0)
            .map(Request::who)
            .filter(|who| who != "main")
            .collect()
    }

    /// Returns the result of the one call in the newest request's history.
    #[track_caller]
    pub fn result(&self) -> String {
        match self.last().results().as_slice() {
            [(_, result)] => result.clone(),
            results => panic!("there is not exactly one result: {results:#?}"),
        }
    }

    /// Returns the result of `call`, from the newest request's history.
    #[track_caller]
    pub fn result_of(&self, call: &Call) -> String {
        let results = self.last().results();
        match results.iter().find(|(asked, _)| asked == call) {
            Some((_, result)) => result.clone(),
            None => panic!("{call:?} is not among {results:#?}"),
        }
    }

    /// Returns the calls that were denied, from the newest request's history, which must have
    /// calls.
    #[track_caller]
    pub fn denied(&self) -> Vec<Call> {
        let mut results = self.last().results();
        assert_ne!(results, [], "no call was answered");
        results.retain(|(_, result)| result.starts_with("Permission denied"));
        results.into_iter().map(|(call, _)| call).collect()
    }

    /// Takes the reasons for the rejections so far, so that they do not fail the test.
    pub fn take_rejections(&self) -> String {
        std::mem::take(&mut *self.server.rejections.lock().unwrap()).join("\n")
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        let rejections = self.take_rejections();
        if std::thread::panicking() {
            eprintln!("{rejections}");
        } else {
            assert_eq!(rejections, "");
        }
    }
}

/// A test's rule for answering requests.
type Script = Box<dyn Fn(&Request) -> Reply + Send + Sync>;

/// Whether requests are held to the rules of the real APIs.
#[derive(Clone, Copy, PartialEq)]
enum Strictness {
    Strict,
    Lenient,
}

/// The API that a request is for.
#[derive(Clone, Copy)]
enum Protocol {
    Messages,
    Chat,
    Responses,
}

/// The part of a model that its connections share.
struct ScriptServer {
    strictness: Strictness,
    script: Script,
    requests: Mutex<Vec<Request>>,
    rejections: Mutex<Vec<String>>,
}

impl ScriptServer {
    fn answer(&self, incoming: Incoming) -> Response {
        let protocol = match incoming.path.split('?').next().unwrap() {
            "/v1/messages" => Protocol::Messages,
            path if path.ends_with("/chat/completions") => Protocol::Chat,
            path if path.ends_with("/responses") => Protocol::Responses,
            _ => return Response::new(404, "{}"),
        };
        let request = Request {
            path: incoming.path,
            body: serde_json::from_slice(&incoming.body).unwrap(),
            headers: incoming.headers,
        };

        let (mut blocks, stop_reason) = match self.reply(protocol, &request) {
            Reply::Raw(response) => return response,
            Reply::Message {
                blocks,
                stop_reason,
            } => (blocks, stop_reason),
        };
        let events = match protocol {
            Protocol::Chat => stream::chat_stream(&blocks, stop_reason),
            Protocol::Responses => responses::stream(&request, &blocks, stop_reason),
            Protocol::Messages => {
                // A signed block in each reply lets later requests be checked for a changed
                // history.
                if self.strictness == Strictness::Strict {
                    let signature =
                        validation::thinking_signature(&request, request.messages().len());
                    let thinking =
                        json!({"type": "thinking", "thinking": "hm", "signature": signature});
                    blocks.insert(0, thinking);
                }
                stream::messages_stream(&blocks, stop_reason)
            }
        };
        Response::new(200, events).header("content-type", "text/event-stream")
    }

    /// Records a request, as accepted or as rejected, and returns the reply to it.
    fn reply(&self, protocol: Protocol, request: &Request) -> Reply {
        let verdict = match (self.strictness, protocol) {
            (Strictness::Lenient, _) => Ok(()),
            (Strictness::Strict, Protocol::Messages) => validation::check_messages(request),
            (Strictness::Strict, Protocol::Chat) => validation::check_chat(request),
            (Strictness::Strict, Protocol::Responses) => responses::check(request),
        };
        if let Err(reason) = verdict {
            let rejection = format!("{reason}\n{:#}", json!(request.messages()));
            self.rejections.lock().unwrap().push(rejection);
            return api_error(400, &reason);
        }

        self.requests.lock().unwrap().push(request.clone());
        (self.script)(request)
    }
}
