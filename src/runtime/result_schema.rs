//! The JSON Schema that a run's result must fit.

use std::sync::Arc;

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::base::text::one_line;

/// How many of a value's faults are named.
const MAX_FAULTS: usize = 10;

/// How much of one fault is given. It may quote the whole value.
const MAX_FAULT_CHARS: usize = 300;

/// A valid schema of an object. Only an object can be the input of a tool.
#[derive(Clone, Debug)]
pub(crate) struct ResultSchema {
    json: Value,
    validator: Arc<Validator>,
}

impl ResultSchema {
    /// Compiles `json`, and fetches nothing for it. The error says what is wrong with it.
    pub(crate) fn new(mut json: Value) -> Result<Self, String> {
        let Some(keywords) = json.as_object_mut() else {
            return Err("it is not a JSON object".to_owned());
        };
        // Providers refuse a tool whose schema does not say so.
        if *keywords.entry("type").or_insert("object".into()) != "object" {
            return Err("its `type` must be \"object\"".to_owned());
        }

        let validator = jsonschema::validator_for(&json).map_err(|error| describe(&error))?;
        Ok(Self {
            json,
            validator: Arc::new(validator),
        })
    }

    /// Returns it as a model is given it.
    pub(crate) fn json(&self) -> &Value {
        &self.json
    }

    /// Fails if `value` does not fit. The error names each fault and its place.
    pub(crate) fn check(&self, value: &Value) -> Result<(), String> {
        let errors = self.validator.iter_errors(value).take(MAX_FAULTS);
        let faults: Vec<_> = errors.map(|error| describe(&error)).collect();
        if faults.is_empty() {
            return Ok(());
        }
        Err(faults.join("; "))
    }
}

fn describe(error: &ValidationError) -> String {
    let fault = one_line(&error.to_string(), MAX_FAULT_CHARS);
    match error.instance_path().as_str() {
        "" => fault,
        place => format!("at `{place}`, {fault}"),
    }
}
