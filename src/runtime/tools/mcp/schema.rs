//! Making a server's input schema one that providers accept.
//!
//! Every request holds every tool, so one schema that is refused would fail them all.

use serde_json::{Map, Value, json};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};

const MAX_BYTES: usize = 100 << 10;
const MAX_KEY_BYTES: usize = 64;

const TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];

/// The keywords that join schemas. The Messages API refuses them at the top.
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// A schema as it is offered.
pub(super) struct OfferedSchema {
    pub(super) schema: Value,
    /// What the server's own schema demands and this one cannot, for the tool's description.
    pub(super) notes: Vec<String>,
}

/// Returns `declared` as one object with `properties`, or the reason why it cannot be offered.
pub(super) fn offered(mut declared: Map<String, Value>) -> Result<OfferedSchema> {
    let whole = Value::Object(declared.clone());
    check_size(&whole)?;
    check_keywords(&whole)?;

    declared.retain(|keyword, _| !COMBINATORS.contains(&keyword.as_str()));
    let mut offered = OfferedSchema {
        schema: Value::Object(declared),
        notes: Vec::new(),
    };
    offered.schema["type"] = "object".into();
    if !offered.schema["properties"].is_object() {
        offered.schema["properties"] = json!({});
    }
    for combinator in COMBINATORS {
        offered.flatten(combinator, &whole);
    }

    check_size(&offered.schema)?;
    for (key, _) in entries(&offered.schema["properties"]) {
        if !is_plain_key(key) {
            bail!(
                Code::ServerFailed,
                "providers refuse a parameter named `{key}`"
            );
        }
    }
    Ok(offered)
}

impl OfferedSchema {
    /// Takes in the parameters of each branch that `whole` has under `combinator`.
    fn flatten(&mut self, combinator: &str, whole: &Value) {
        let mut choices = Vec::new();
        for branch in items(&whole[combinator]) {
            let branch = referent(branch, whole).unwrap_or(branch);
            for (key, property) in entries(&branch["properties"]) {
                self.add_property(key, property);
            }

            let required = items(&branch["required"]);
            if combinator == "allOf" {
                self.require(required);
            } else if !required.is_empty() {
                choices.push(json!(required).to_string());
            }
        }

        if !choices.is_empty() {
            let choices = choices.join(" or ");
            self.notes.push(format!("Give the parameters {choices}."));
        }
    }

    /// A parameter that two branches describe differently may have either form.
    fn add_property(&mut self, key: &str, property: &Value) {
        let known = &mut self.schema["properties"][key];
        if known.is_null() {
            *known = property.clone();
        } else if let Some(Value::Array(forms)) = known.get_mut("anyOf") {
            if !forms.contains(property) {
                forms.push(property.clone());
            }
        } else if known != property {
            *known = json!({"anyOf": [known, property]});
        }
    }

    fn require(&mut self, keys: &[Value]) {
        let mut required = items(&self.schema["required"]).to_vec();
        for key in keys {
            if !required.contains(key) {
                required.push(key.clone());
            }
        }
        self.schema["required"] = required.into();
    }
}

/// Returns the part of `whole` that `schema` stands for, if it is a `$ref`.
fn referent<'a>(schema: &Value, whole: &'a Value) -> Option<&'a Value> {
    whole.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

fn check_size(schema: &Value) -> Result<()> {
    if schema.to_string().len() > MAX_BYTES {
        bail!(
            Code::OverLimit,
            "its schema is over {} KiB",
            MAX_BYTES >> 10
        );
    }
    Ok(())
}

/// Looks for the two usual slips of a hand-written schema, at any depth.
fn check_keywords(schema: &Value) -> Result<()> {
    let types = match &schema["type"] {
        Value::Null => &[],
        Value::Array(types) => types.as_slice(),
        one => std::slice::from_ref(one),
    };
    for name in types {
        if !TYPES.iter().any(|known| name == known) {
            bail!(Code::ServerFailed, "its schema has the unknown type {name}");
        }
    }
    if !schema["required"].is_null() && !schema["required"].is_array() {
        bail!(
            Code::ServerFailed,
            "its schema has a `required` that is not a list"
        );
    }

    let mut inner = Vec::from_iter(schema.get("items"));
    for keyword in ["properties", "$defs", "definitions"] {
        inner.extend(entries(&schema[keyword]).map(|(_, schema)| schema));
    }
    for combinator in COMBINATORS {
        inner.extend(items(&schema[combinator]));
    }
    for schema in inner {
        check_keywords(schema)?;
    }
    Ok(())
}

fn is_plain_key(key: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&key.len())
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer(declared: Value) -> Result<OfferedSchema> {
        offered(serde_json::from_value(declared).unwrap())
    }

    #[test]
    fn an_empty_schema_becomes_an_object_with_properties() {
        let expected = json!({"type": "object", "properties": {}});
        assert_eq!(offer(json!({})).unwrap().schema, expected);
    }

    #[test]
    fn alternatives_become_optional_parameters_and_a_note() {
        let text = json!({"type": "string"});
        let number = json!({"type": "number"});
        let offered = offer(json!({
            "anyOf": [{"properties": {"a": text}, "required": ["a"]}, {"$ref": "#/$defs/two"}],
            "$defs": {"two": {"properties": {"a": number, "b": text}, "required": ["a", "b"]}},
        }))
        .unwrap();

        let properties = json!({"a": {"anyOf": [text, number]}, "b": text});
        assert_eq!(offered.schema["properties"], properties);
        assert_eq!(
            offered
                .schema
                .get("anyOf")
                .or(offered.schema.get("required")),
            None
        );
        assert_eq!(
            offered.notes,
            [r#"Give the parameters ["a"] or ["a","b"]."#]
        );
    }

    #[test]
    fn what_all_branches_demand_is_required() {
        let declared = json!({"required": ["a"], "allOf": [{"required": ["a", "b"]}]});
        assert_eq!(
            offer(declared).unwrap().schema["required"],
            json!(["a", "b"])
        );
    }

    #[test]
    fn a_schema_that_would_be_refused_gives_the_reason() {
        for (declared, reason) in [
            (json!({"properties": {"filter[x]": {}}}), "`filter[x]`"),
            (json!({"oneOf": [{"properties": {"$top": {}}}]}), "`$top`"),
            (
                json!({"properties": {"a": {"items": {"type": "int"}}}}),
                "\"int\"",
            ),
            (
                json!({"properties": {"a": {"required": true}}}),
                "not a list",
            ),
            (json!({"title": "x".repeat(MAX_BYTES)}), "100 KiB"),
        ] {
            let message = offer(declared).err().unwrap().to_string();
            assert!(message.contains(reason), "{message}");
        }
    }
}
