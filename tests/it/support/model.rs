//! A scripted model on both protocols. It rejects what the real APIs reject, and that fails the test.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::http::{self, Incoming, Response};
use super::{Contains, Value, json};

pub struct Model {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    rejections: Arc<Mutex<Vec<String>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub body: Value,
    pub headers: std::collections::BTreeMap<String, String>,
}

pub enum Reply {
    /// Blocks, and a stop reason.
    Blocks(Vec<Value>, &'static str),
    Raw(Response),
}

pub fn say(text: &str) -> Reply {
    Reply::Blocks(vec![json!({"type": "text", "text": text})], "end_turn")
}

pub fn call(tool: &str, input: Value) -> Reply {
    calls([(tool, input)])
}

pub fn calls<'a>(all: impl IntoIterator<Item = (&'a str, Value)>) -> Reply {
    static IDS: AtomicUsize = AtomicUsize::new(0);
    let block = |(name, input)| json!({"type": "tool_use", "id": format!("toolu_{}", IDS.fetch_add(1, Ordering::Relaxed)), "name": name, "input": input});
    Reply::Blocks(all.into_iter().map(block).collect(), "tool_use")
}

/// The input of an `Agent` call.
pub fn to(agent: &str) -> Value {
    json!({"subagent_type": agent, "description": "work", "prompt": "TASK", "run_in_background": false})
}

pub fn finish(outcome: &str, summary: &str) -> Reply {
    call("Finish", json!({"outcome": outcome, "summary": summary}))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn prose(content: &Value) -> String {
    let text = |block: &Value| {
        block["text"]
            .as_str()
            .map_or_else(|| prose(&block["content"]), str::to_owned)
    };
    content.as_str().map_or_else(
        || {
            items(content)
                .iter()
                .map(text)
                .collect::<Vec<_>>()
                .join("\n")
        },
        str::to_owned,
    )
}

impl Contains for Request {
    fn text(&self) -> String {
        format!(
            "{}\n{}",
            prose(&self.body["system"]),
            prose(&self.body["messages"])
        )
    }
}

impl Request {
    pub fn messages(&self) -> &[Value] {
        items(&self.body["messages"])
    }

    pub fn system(&self) -> String {
        prose(
            self.body
                .get("system")
                .unwrap_or(&self.body["messages"][0]["content"]),
        )
    }

    /// What follows `IDENTITY=` in the system prompt, or `main`.
    pub fn who(&self) -> String {
        self.system()
            .split_once("IDENTITY=")
            .map_or("main", |(_, rest)| rest.split_whitespace().next().unwrap())
            .to_owned()
    }

    /// How many replies this context has had.
    pub fn turn(&self) -> usize {
        self.messages()
            .iter()
            .filter(|message| message["role"] == "assistant")
            .count()
    }

    pub fn last(&self) -> String {
        prose(&self.messages().last().unwrap()["content"])
    }

    /// The text of each tool result in the last message.
    pub fn results(&self) -> Vec<String> {
        items(&self.messages().last().unwrap()["content"])
            .iter()
            .filter(|block| block["type"] == "tool_result")
            .map(|block| prose(&block["content"]))
            .collect()
    }

    pub fn tools(&self) -> Vec<&str> {
        items(&self.body["tools"])
            .iter()
            .filter_map(|tool| tool["name"].as_str().or(tool["function"]["name"].as_str()))
            .collect()
    }

    /// The step of a flow that it asks for.
    pub fn step(&self) -> Option<String> {
        Some(
            self.text()
                .split_once("Do step ")?
                .1
                .split(' ')
                .next()?
                .to_owned(),
        )
    }

    /// Covers all that precedes message `at`, as a thinking signature does.
    fn signature(&self, at: usize) -> String {
        let mut hasher = DefaultHasher::new();
        let prefix = json!([
            self.body["system"],
            self.body["tools"],
            self.messages()[..at]
        ])
        .to_string();
        prefix
            .replace(r#","cache_control":{"type":"ephemeral"}"#, "")
            .hash(&mut hasher);
        hasher.finish().to_string()
    }

    fn fault_as_messages(&self) -> Option<String> {
        let missing = ["model", "max_tokens", "messages"]
            .into_iter()
            .find(|field| self.body[field].is_null());
        let has_key =
            self.headers.contains_key("x-api-key") || self.headers.contains_key("authorization");
        if missing.is_some() || !has_key || !self.headers.contains_key("anthropic-version") {
            return Some(format!("a field or header is missing: {missing:?}"));
        }
        if self.messages().len().is_multiple_of(2)
            || self.body.to_string().matches("\"cache_control\"").count() > 4
        {
            return Some(
                "the last message is not the user's, or there are too many cache marks".into(),
            );
        }
        let ids = |message: &Value, kind: &str, key: &str| -> Vec<Value> {
            items(&message["content"])
                .iter()
                .take_while(|block| kind == "tool_use" || block["type"] == kind)
                .filter(|block| block["type"] == kind)
                .map(|block| block[key].clone())
                .collect()
        };
        self.messages()
            .iter()
            .enumerate()
            .find_map(|(at, message)| {
                let blocks = items(&message["content"]);
                let asked = at.checked_sub(1).map_or(Vec::new(), |before| {
                    ids(&self.messages()[before], "tool_use", "id")
                });
                let faults = [
                    (
                        message["role"] != ["user", "assistant"][at % 2],
                        "the roles do not alternate",
                    ),
                    (
                        blocks.is_empty()
                            || blocks.iter().any(|block| {
                                block["text"]
                                    .as_str()
                                    .is_some_and(|text| text.trim().is_empty())
                            }),
                        "it is empty",
                    ),
                    (
                        asked != ids(message, "tool_result", "tool_use_id")
                            || asked.len()
                                != blocks
                                    .iter()
                                    .filter(|block| block["type"] == "tool_result")
                                    .count(),
                        "calls and results are not paired",
                    ),
                    (
                        blocks.iter().any(|block| {
                            block["type"] == "thinking" && block["signature"] != self.signature(at)
                        }),
                        "the prefix of a thinking block changed",
                    ),
                    (
                        !ids(message, "tool_use", "id").is_empty()
                            && blocks[0]["type"] != "thinking",
                        "a thinking block was dropped",
                    ),
                ];
                faults
                    .into_iter()
                    .find(|(holds, _)| *holds)
                    .map(|(_, fault)| format!("message {at}: {fault}"))
            })
    }

    fn fault_as_chat(&self) -> Option<String> {
        let mut open: Vec<&Value> = Vec::new();
        for message in self.messages() {
            if message["role"] == "tool" && open.first() == Some(&&message["tool_call_id"]) {
                open.remove(0);
            } else if message["role"] == "tool" || !open.is_empty() {
                return Some("calls and results are not paired".into());
            }
            open.extend(items(&message["tool_calls"]).iter().map(|call| &call["id"]));
        }
        (self.body["model"].is_null() || !open.is_empty())
            .then(|| "the model or a result is missing".into())
    }
}

impl Model {
    pub fn new(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(true, script)
    }

    /// The main agent makes these calls in one turn; then it, like every other agent, is done.
    pub fn calling(all: &[(&'static str, Value)]) -> Self {
        let all = all.to_vec();
        Self::new(move |request| {
            if request.who() == "main" && request.turn() == 0 {
                calls(all.clone())
            } else {
                say("done")
            }
        })
    }

    /// Another client's requests are not ours to judge, so they need not be `strict`.
    pub fn start(strict: bool, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let (requests, rejections) = (
            Arc::<Mutex<Vec<_>>>::default(),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let (seen, refused) = (requests.clone(), rejections.clone());
        let url = http::serve(
            move |Incoming {
                      path,
                      headers,
                      body,
                      ..
                  }| {
                let is_chat = path.ends_with("/chat/completions");
                if !is_chat && path.split('?').next() != Some("/v1/messages") {
                    return Response::new(404, "{}");
                }
                let request = Request {
                    body: serde_json::from_slice(&body).unwrap(),
                    headers,
                };
                if let Some(fault) = if is_chat {
                    request.fault_as_chat()
                } else {
                    request.fault_as_messages()
                }
                .filter(|_| strict)
                {
                    refused
                        .lock()
                        .unwrap()
                        .push(format!("{fault}\n{:#}", request.body["messages"]));
                    return Response::new(400, json!({"error": {"message": fault}}).to_string());
                }
                seen.lock().unwrap().push(request.clone());
                let events = match script(&request) {
                    Reply::Raw(response) => return response,
                    Reply::Blocks(blocks, stop) if is_chat => chunks(&blocks, stop),
                    Reply::Blocks(mut blocks, stop) => {
                        blocks.splice(..0, strict.then(|| json!({"type": "thinking", "thinking": "hm", "signature": request.signature(request.messages().len())})));
                        events(&blocks, stop)
                    }
                };
                Response::new(200, events).header("content-type", "text/event-stream")
            },
        );
        Self {
            url,
            requests,
            rejections,
        }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("no request was made")
    }

    /// The first request of the agent with this identity.
    #[track_caller]
    pub fn first_of(&self, who: &str) -> Request {
        self.requests()
            .into_iter()
            .find(|request| request.who() == who)
            .unwrap_or_else(|| panic!("`{who}` never ran"))
    }

    /// The identity of each subagent that was started.
    pub fn subagents(&self) -> Vec<String> {
        self.requests()
            .iter()
            .filter(|request| request.turn() == 0)
            .map(Request::who)
            .filter(|who| who != "main")
            .collect()
    }

    /// Takes the rejections, for a test that provokes them.
    pub fn rejections(&self) -> Vec<String> {
        std::mem::take(&mut self.rejections.lock().unwrap())
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        let rejections = self.rejections().join("\n");
        if std::thread::panicking() {
            eprintln!("{rejections}")
        } else {
            assert_eq!(rejections, "")
        }
    }
}

pub fn events(blocks: &[Value], stop: &str) -> String {
    let message = json!({"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}});
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "ping"}),
    ];
    for (index, block) in blocks.iter().enumerate() {
        let mut start = block.clone();
        let delta = match block["type"].as_str().unwrap() {
            "text" => {
                json!({"type": "text_delta", "text": std::mem::replace(&mut start["text"], json!(""))})
            }
            "thinking" => {
                json!({"type": "signature_delta", "signature": std::mem::replace(&mut start["signature"], json!(""))})
            }
            _ => {
                json!({"type": "input_json_delta", "partial_json": std::mem::replace(&mut start["input"], json!({})).to_string()})
            }
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.extend([
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ]);
    events
        .iter()
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .collect()
}

fn chunks(blocks: &[Value], stop: &str) -> String {
    let delta = |(index, block): (usize, &Value)| match block["text"].as_str() {
        Some(text) => json!({"content": text}),
        None => {
            json!({"tool_calls": [{"index": index, "id": block["id"], "function": {"name": block["name"], "arguments": block["input"].to_string()}}]})
        }
    };
    let deltas = blocks
        .iter()
        .enumerate()
        .map(|block| json!({"choices": [{"delta": delta(block)}]}));
    let reason = if stop == "max_tokens" {
        "length"
    } else {
        "stop"
    };
    let end = [
        json!({"choices": [{"delta": {}, "finish_reason": reason}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}),
    ];
    deltas
        .chain(end)
        .map(|chunk| format!("data: {chunk}\n\n"))
        .collect::<String>()
        + "data: [DONE]\n\n"
}

/// Lets a script hold a request until the test has acted, so that no test sleeps.
#[derive(Clone)]
pub struct Gate(Arc<std::sync::Barrier>);

impl Gate {
    pub fn new() -> Self {
        Self(Arc::new(std::sync::Barrier::new(2)))
    }

    /// For the script.
    pub fn hold(&self) {
        self.0.wait();
        self.0.wait();
    }

    /// For the test: waits until the script holds, acts, and lets it go on.
    pub fn meanwhile(&self, act: impl FnOnce()) {
        self.0.wait();
        act();
        self.0.wait();
    }
}
