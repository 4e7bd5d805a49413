//! A request that the model got, and the questions that scripts and tests ask of it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::call::{Call, tool};
use crate::support::json::string;
use crate::support::text::Contains;

/// One request to the model, in any protocol.
#[derive(Clone, Debug)]
pub struct Request {
    /// The URL's path, with its query if it has one.
    pub path: String,
    pub body: Value,
    /// The HTTP headers, with lower-case names.
    pub headers: BTreeMap<String, String>,
}

impl Request {
    /// Returns the id of the model that is asked for.
    pub fn model(&self) -> &str {
        string(&self.body["model"])
    }

    /// Returns the history, oldest message first.
    pub fn messages(&self) -> &[Value] {
        list(self.history())
    }

    fn history(&self) -> &Value {
        self.body.get("input").unwrap_or(&self.body["messages"])
    }

    /// Returns the system prompt, which chat completions send as the first message.
    pub fn system(&self) -> String {
        match self.body.get("system").or(self.body.get("instructions")) {
            Some(system) => plain_text(system),
            None => plain_text(&self.body["messages"][0]["content"]),
        }
    }

    /// Returns who is asking: the word after `IDENTITY=` in the system prompt, or else `main`.
    pub fn who(&self) -> String {
        match self.system().split_once("IDENTITY=") {
            Some((_, rest)) => rest.split_whitespace().next().unwrap().to_owned(),
            None => "main".to_owned(),
        }
    }

    /// Returns how many replies this agent has had so far. In the Responses API, each call counts.
    pub fn turn(&self) -> usize {
        let messages = self.messages().iter();
        messages
            .filter(|message| message["role"] == "assistant" || message["type"] == "function_call")
            .count()
    }

    /// Returns the number of the flow's step that is asked for, if one is.
    pub fn step(&self) -> Option<String> {
        let text = self.text();
        let (_, rest) = text.split_once("Do step ")?;
        rest.split(' ').next().map(str::to_owned)
    }

    /// Returns the names of the tools on offer.
    pub fn tools(&self) -> Vec<&str> {
        let tools = list(&self.body["tools"]).iter();
        tools
            .map(|tool| string(&tool.get("function").unwrap_or(tool)["name"]))
            .collect()
    }

    /// Returns the text of the last message, tool results included.
    pub fn last_message(&self) -> String {
        plain_text(&self.messages().last().unwrap()["content"])
    }

    /// Returns each call in the history with the text of its result, oldest first.
    pub fn results(&self) -> Vec<(Call, String)> {
        let blocks: Vec<&Value> = self
            .messages()
            .iter()
            .flat_map(|message| list(&message["content"]))
            .collect();

        let mut results = Vec::new();
        for result in blocks.iter().filter(|block| block["type"] == "tool_result") {
            let asked = blocks
                .iter()
                .find(|block| block["id"] == result["tool_use_id"])
                .unwrap();
            let call = tool(string(&asked["name"]), asked["input"].clone());
            results.push((call, plain_text(&result["content"])));
        }
        results
    }
}

impl Contains for Request {
    fn text(&self) -> String {
        let system = plain_text(&self.body["system"]);
        let messages = plain_text(self.history());
        format!("{system}\n{messages}")
    }
}

/// Returns the items of a field that is an array, and none if it is absent or a string.
pub(super) fn list(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the text in a string, or in a list of messages or of blocks.
fn plain_text(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let parts: Vec<String> = list(content)
        .iter()
        .map(|item| {
            plain_text(
                item.get("text")
                    .or(item.get("output"))
                    .unwrap_or(&item["content"]),
            )
        })
        .collect();
    parts.join("\n")
}
