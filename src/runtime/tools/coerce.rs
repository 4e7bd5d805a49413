//! Giving a tool's arguments the types that its schema names, where a model has only spelt them.

use serde_json::Value;

/// Turns `"2"`, `2.0`, `"true"` and `"[…]"` in `input` into what `schema` wants there. A negative
/// count becomes 0. Anything else is left for the tool to refuse.
pub(crate) fn coerce_arguments(schema: &Value, input: &mut Value) {
    let Some(arguments) = input.as_object_mut() else {
        return;
    };
    for (name, value) in arguments {
        if let Some(wanted) = schema["properties"][name]["type"].as_str()
            && let Some(coerced) = coerce(value, wanted)
        {
            *value = coerced;
        }
    }
}

fn coerce(value: &Value, wanted: &str) -> Option<Value> {
    let parsed = match value.as_str() {
        Some(text) => serde_json::from_str(text).ok()?,
        None => value.clone(),
    };
    match (wanted, parsed) {
        ("integer", Value::Number(number)) => Some(Value::from(number.as_f64()? as u64)),
        ("number", parsed @ Value::Number(_))
        | ("boolean", parsed @ Value::Bool(_))
        | ("array", parsed @ Value::Array(_)) => Some(parsed),
        _ => None,
    }
}
