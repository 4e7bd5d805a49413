//! `--json-schema`: reading the schema that a user gives.

use std::path::Path;

use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::format;
use crate::runtime::ResultSchema;

/// Reads the schema that `argument` is, or else the one in the file that it names from `cwd`.
pub(crate) fn read_schema(argument: &str, cwd: &Path) -> Result<ResultSchema> {
    let json = read_json(argument, cwd).map_err(|error| unusable(&error.to_string()))?;
    Ok(ResultSchema::new(json).map_err(|fault| unusable(&fault))?)
}

fn read_json(argument: &str, cwd: &Path) -> Result<Value> {
    if argument.trim_start().starts_with(['{', '[']) {
        return format::json(argument.as_bytes(), &"--json-schema");
    }
    format::json(&fs_err::read(cwd.join(argument))?, &argument)
}

fn unusable(fault: &str) -> Diagnostic {
    let message = format!("the schema of `--json-schema` cannot be used: {fault}");
    Diagnostic::error(Code::Usage, message)
        .hint("give a JSON Schema of an object, or its file; a `$ref` may only lead within it")
}
