//! Putting together a field of unknown meaning, from the fragments that a stream gives of it.

use serde_json::{Map, Value};

/// The fields that are known to be running text, in which a fragment may repeat the one before.
const RUNNING_TEXT: [&str; 4] = ["reasoning_content", "reasoning", "text", "summary"];

/// Adds the fields of the next `fragment` to those in `whole`.
pub(super) fn merge(whole: &mut Map<String, Value>, fragment: Map<String, Value>) {
    for (name, added) in fragment {
        let is_running_text = RUNNING_TEXT.contains(&name.as_str());
        match (whole.entry(name).or_insert(Value::Null), added) {
            (_, Value::Null) => {}
            (Value::String(text), Value::String(added)) => {
                // A label or a signature may come whole in every chunk.
                if is_running_text || *text != added {
                    text.push_str(&added);
                }
            }
            (Value::Object(fields), Value::Object(added)) => merge(fields, added),
            (Value::Array(items), Value::Array(added)) => {
                for item in added {
                    push_item(items, item);
                }
            }
            (other, added) => *other = added,
        }
    }
}

/// Adds `item` to a list. One with the index, type and id of the last item is more of that one.
fn push_item(items: &mut Vec<Value>, item: Value) {
    match (items.last_mut(), item) {
        (Some(Value::Object(last)), Value::Object(added)) if continues(last, &added) => {
            merge(last, added);
        }
        (_, item) => items.push(item),
    }
}

fn continues(last: &Map<String, Value>, added: &Map<String, Value>) -> bool {
    let identity = ["index", "type", "id"];
    added.contains_key("index") && identity.iter().all(|key| last.get(*key) == added.get(*key))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fragments_add_up_to_the_value_that_was_meant() {
        for (name, fragments, expected) in [
            ("reasoning", json!(["ha", "ha", null, "!"]), json!("haha!")),
            ("channel", json!(["final", "final"]), json!("final")),
            ("novel", json!(["a", "b"]), json!("ab")),
            ("count", json!([1, 2]), json!(2)),
            ("map", json!([{"a": 1}, {"b": 2}]), json!({"a": 1, "b": 2})),
            (
                "reasoning_details",
                json!([
                    [{"index": 0, "type": "t", "text": "a"}],
                    [{"index": 0, "type": "t", "text": "b", "signature": "s"}],
                    [{"index": 0, "type": "encrypted", "data": "d"}],
                ]),
                json!([
                    {"index": 0, "type": "t", "text": "ab", "signature": "s"},
                    {"index": 0, "type": "encrypted", "data": "d"},
                ]),
            ),
        ] {
            let mut whole = Map::new();
            for value in fragments.as_array().unwrap() {
                merge(&mut whole, Map::from_iter([(name.into(), value.clone())]));
            }
            assert_eq!(whole[name], expected, "{name}");
        }
    }
}
