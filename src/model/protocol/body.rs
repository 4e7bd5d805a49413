//! Writing the body of a request as JSON.
//!
//! Nearly all of a long request is its conversation. That is never built as a [`Value`]: its items
//! are written straight into the body, and most of them come ready from the history.

use serde::Serialize;
use serde_json::Value;

use super::route::{Protocol, Route};
use super::{anthropic, chat, responses};
use crate::model::conversation::{History, Message};

/// Returns the object `fields` as JSON, with the items of `history` at the end of its list of
/// messages. A list that the user's `extra-body` has set gets none.
pub(super) fn write(route: &Route, fields: &Value, history: &History) -> Vec<u8> {
    let list = match route.protocol() {
        Protocol::Messages | Protocol::Chat => "messages",
        Protocol::Responses => "input",
    };
    let is_replaced = route.endpoint.config.extra_body.contains_key(list);

    let mut json = vec![b'{'];
    for (name, value) in fields.as_object().into_iter().flatten() {
        append(&mut json, name, b':');
        if name != list || is_replaced {
            append(&mut json, value, b',');
            continue;
        }

        json.push(b'[');
        append_items(&mut json, value.as_array().into_iter().flatten());
        append_history(&mut json, route, history);
        close(&mut json, b"],");
    }
    close(&mut json, b"}");
    json
}

fn append_history(json: &mut Vec<u8>, route: &Route, history: &History) {
    history.write_settled(json, route.dialect(), |json, message| {
        append_message(json, route, message);
    });

    let Some(last) = history.last() else {
        return;
    };
    match route.protocol() {
        Protocol::Messages => append_items(json, [anthropic::last_item(last)]),
        Protocol::Chat | Protocol::Responses => append_message(json, route, last),
    }
}

fn append_message(json: &mut Vec<u8>, route: &Route, message: &Message) {
    match route.protocol() {
        Protocol::Messages => append_items(json, [anthropic::item(message)]),
        Protocol::Chat => append_items(json, chat::items(route, message)),
        Protocol::Responses => append_items(json, responses::items(route, message)),
    }
}

fn append_items(json: &mut Vec<u8>, items: impl IntoIterator<Item = impl Serialize>) {
    for item in items {
        append(json, &item, b',');
    }
}

fn append(json: &mut Vec<u8>, value: &impl Serialize, separator: u8) {
    serde_json::to_writer(&mut *json, value).expect("our types have string keys");
    json.push(separator);
}

/// Ends an array or an object, whose last member must have no comma after it.
fn close(json: &mut Vec<u8>, end: &[u8]) {
    json.pop_if(|last| *last == b',');
    json.extend_from_slice(end);
}
