//! A scenario's MCP servers and web pages, on loopback.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;

use super::scenario::Scenario;
use super::tls;
use crate::support::http::{self, Incoming, Response};
use crate::support::*;

/// An MCP server over HTTP, at `/mcp/NAME`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServer {
    instructions: Option<String>,
    /// Each tool as `tools/list` gives it, and with the `result` or `error` of calling it.
    tools: Vec<Value>,
    /// The results of other methods, such as `resources/list`.
    methods: BTreeMap<String, Value>,
    /// Whether the scenario's own files name the server, so that `.mcp.json` need not.
    pub unlisted: bool,
}

impl McpServer {
    fn answer(&self, message: &Value) -> Response {
        let Some(id) = message.get("id") else {
            return Response::new(202, "");
        };
        let mut answer = match self.outcome(string(&message["method"]), &message["params"]) {
            Ok(result) => json!({"result": result}),
            Err(error) => json!({"error": error}),
        };
        answer["jsonrpc"] = json!("2.0");
        answer["id"] = id.clone();
        Response::new(200, answer.to_string()).header("content-type", "application/json")
    }

    /// Returns the result of a method, or its JSON-RPC error.
    fn outcome(&self, method: &str, parameters: &Value) -> Result<Value, Value> {
        if let Some(result) = self.methods.get(method) {
            return Ok(result.clone());
        }
        match method {
            "initialize" => Ok(self.greeting()),
            "tools/list" => Ok(json!({"tools": Vec::from_iter(self.tools.iter().map(listed))})),
            "tools/call" => {
                let tool = find(&self.tools, "name", string(&parameters["name"]));
                match tool.get("error") {
                    Some(error) => Err(error.clone()),
                    None => Ok(tool
                        .get("result")
                        .cloned()
                        .unwrap_or(json!({"content": []}))),
                }
            }
            _ => Err(json!({"code": -32601, "message": "no such method"})),
        }
    }

    fn greeting(&self) -> Value {
        let mut greeting = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "scripted", "version": "1"},
        });
        for (capability, _) in self.methods.keys().filter_map(|name| name.split_once('/')) {
            greeting["capabilities"][capability] = json!({});
        }
        if let Some(instructions) = &self.instructions {
            greeting["instructions"] = json!(instructions);
        }
        greeting
    }
}

/// Returns a scripted tool as `tools/list` gives it.
fn listed(tool: &Value) -> Value {
    let mut listed = json!({"inputSchema": {"type": "object"}});
    for (key, value) in tool.as_object().unwrap() {
        if key != "result" && key != "error" {
            listed[key] = value.clone();
        }
    }
    listed
}

/// The answer to a request for a path.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Page {
    status: Option<u16>,
    headers: BTreeMap<String, String>,
    body: String,
}

impl Page {
    fn response(&self) -> Response {
        let mut response = Response::new(self.status.unwrap_or(200), self.body.clone());
        response.headers.extend(self.headers.clone());
        response
    }
}

/// The running servers of one play.
pub struct Servers {
    pub url: String,
    /// The address of the same over HTTPS, if the scenario has pages.
    pub secure_url: Option<String>,
    calls: Arc<Mutex<Vec<Value>>>,
}

impl Servers {
    /// Starts all that `scenario` describes.
    pub fn start(scenario: &Scenario, world: &World) -> Self {
        let site = Site {
            mcp: scenario.mcp.clone(),
            pages: scenario.pages.clone(),
            calls: Arc::default(),
        };
        let calls = site.calls.clone();
        let mut secure_url = None;
        if !site.pages.is_empty() {
            let site = site.clone();
            secure_url = Some(tls::serve(world, move |request| site.answer(&request)));
        }
        let url = http::serve(move |request| site.answer(&request));
        Self {
            url,
            secure_url,
            calls,
        }
    }

    /// Returns each `tools/call` that the MCP server `name` got, with its HTTP `headers`.
    pub fn calls_of(&self, name: &str) -> Vec<Value> {
        let mut calls = self.calls.lock().unwrap().clone();
        calls.retain(|call| call["server"] == name);
        calls
    }
}

/// What the connections of [`Servers`] share.
#[derive(Clone)]
struct Site {
    mcp: BTreeMap<String, McpServer>,
    pages: BTreeMap<String, Page>,
    calls: Arc<Mutex<Vec<Value>>>,
}

impl Site {
    fn answer(&self, request: &Incoming) -> Response {
        if let Some(page) = self.pages.get(&request.path) {
            return page.response();
        }
        let name = request.path.trim_start_matches("/mcp/");
        let Some(server) = self.mcp.get(name) else {
            return Response::new(404, "");
        };
        if request.method != "POST" {
            return Response::new(405, "");
        }

        let message: Value = serde_json::from_slice(&request.body).unwrap();
        if message["method"] == "tools/call" {
            let mut call = message["params"].clone();
            call["server"] = json!(name);
            call["headers"] = json!(request.headers);
            self.calls.lock().unwrap().push(call);
        }
        server.answer(&message)
    }
}
