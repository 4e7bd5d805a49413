//! A grader as it is written in `case.yaml` or in `graders/NAME.md`.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::files::{self, Fields, take};
use super::grader::{CallPattern, Check, Grader, Occurs, Subject};
use super::pattern::Pattern;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::base::tree::Tree;

/// Reads a grader of the case in `dir`. A `body` that is not empty is its pattern or its criteria.
pub(super) fn read(
    tree: &Tree,
    dir: &RelPath,
    default_name: &str,
    mut fields: Fields,
    body: &str,
) -> Result<Grader> {
    let name: String = take(&mut fields, "name")?.unwrap_or_else(|| default_name.to_owned());
    read_named(tree, dir, &name, fields, body)
        .map_err(|error| error.context(format!("the grader `{name}`")))
}

fn read_named(
    tree: &Tree,
    dir: &RelPath,
    name: &str,
    mut fields: Fields,
    body: &str,
) -> Result<Grader> {
    let check = read_check(tree, dir, &mut fields, body)?;

    let weight: f64 = take(&mut fields, "weight")?.unwrap_or(1.0);
    if weight <= 0.0 {
        bail!(Code::InvalidFile, "`weight` must be above 0");
    }
    let needs_package = match take::<String>(&mut fields, "arm")?.as_deref() {
        Some("with-only") => true,
        Some("both") => false,
        Some(other) => bail!(
            Code::InvalidFile,
            "`arm` is `{other}`, and not `with-only` or `both`"
        ),
        None => matches!(&check, Check::ToolUsed { call, .. } if call.tool == "Skill"),
    };

    files::refuse_unknown(&fields, "it")?;
    Ok(Grader {
        name: name.to_owned(),
        weight,
        needs_package,
        check,
    })
}

fn read_check(tree: &Tree, dir: &RelPath, fields: &mut Fields, body: &str) -> Result<Check> {
    let kind: String = require(fields, "type")?;
    Ok(match kind.as_str() {
        "regex" => {
            let flags: String = take(fields, "flags")?.unwrap_or_default();
            Check::Regex {
                pattern: Pattern::new(&key_or_body(fields, "pattern", body)?, &flags)?,
                subject: read_subject(fields, "target")?,
                occurs: read_occurs(fields)?,
            }
        }
        "tool_used" => read_tool_used(fields)?,
        "tool_order" => Check::ToolOrder {
            before: read_ordered_call(fields, "before")?,
            after: read_ordered_call(fields, "after")?,
        },
        "file_exists" => Check::FileExists {
            glob: require(fields, "path")?,
            exists: take(fields, "exists")?.unwrap_or(true),
        },
        "llm" => Check::Llm {
            criteria: key_or_body(fields, "criteria", body)?,
            subject: read_subject(fields, "focus")?,
        },
        "baseline" => {
            let written: String = require(fields, "baseline_file")?;
            Check::Baseline {
                criteria: key_or_body(fields, "criteria", body)?,
                transcript: files::read_text(tree, &files::follow(dir, &written)?)?,
            }
        }
        "command" => Check::Command {
            run: key_or_body(fields, "run", body)?,
        },
        "outcome" => Check::Outcome {
            outcome: require(fields, "outcome")?,
        },
        "finding" => read_finding(fields)?,
        _ => bail!(
            Code::InvalidFile,
            "there is no type `{kind}`";
            "use `regex`, `tool_used`, `tool_order`, `file_exists`, `llm`, `baseline`, `command`, \
             `outcome` or `finding`"
        ),
    })
}

fn require<T: DeserializeOwned>(fields: &mut Fields, key: &str) -> Result<T> {
    match take(fields, key)? {
        Some(value) => Ok(value),
        None => bail!(Code::InvalidFile, "`{key}` is missing"),
    }
}

fn key_or_body(fields: &mut Fields, key: &str, body: &str) -> Result<String> {
    let text: String = take(fields, key)?.unwrap_or_else(|| body.to_owned());
    if text.is_empty() {
        bail!(Code::InvalidFile, "`{key}` is missing");
    }
    Ok(text)
}

fn read_subject(fields: &mut Fields, key: &str) -> Result<Subject> {
    let Some(written) = take::<Value>(fields, key)? else {
        return Ok(Subject::LastMessage);
    };
    if written["source"] == "file"
        && let Some(path) = written["path"].as_str()
    {
        return Ok(Subject::File(RelPath::new(path)?));
    }

    match written.as_str() {
        Some("last_message") => Ok(Subject::LastMessage),
        Some("trace") => Ok(Subject::Trace),
        Some("files") => Ok(Subject::FileNames),
        Some("mock_calls") => bail!(
            Code::UnsupportedFeature,
            "skillpm serves no MCP mocks, so there are no `mock_calls`"
        ),
        Some(_) | None => bail!(
            Code::InvalidFile,
            "`{key}` is not `last_message`, `trace`, `files` or `{{source: file, path: PATH}}`"
        ),
    }
}

fn read_occurs(fields: &mut Fields) -> Result<Occurs> {
    let written: Option<String> = take(fields, "match")?;
    match written.as_deref() {
        None | Some("contains") => Ok(Occurs::AtLeastOnce),
        Some("not_contains") => Ok(Occurs::Exactly(0)),
        Some(other) => match other.strip_prefix("count:").map(str::parse) {
            Some(Ok(count)) => Ok(Occurs::Exactly(count)),
            Some(Err(_)) | None => bail!(
                Code::InvalidFile,
                "`match` is `{other}`, and not `contains`, `not_contains` or `count:N`"
            ),
        },
    }
}

/// As in Claude Code, `min` stays 1 beside `max: 0`, and the grader then never passes.
fn read_tool_used(fields: &mut Fields) -> Result<Check> {
    let min = take(fields, "min")?.unwrap_or(1);
    let max = take(fields, "max")?.unwrap_or(usize::MAX);
    Ok(Check::ToolUsed {
        call: read_call(fields)?,
        times: min..=max,
    })
}

fn read_call(fields: &mut Fields) -> Result<CallPattern> {
    let input: Option<String> = take(fields, "input_match")?;
    Ok(CallPattern {
        tool: require(fields, "tool")?,
        input: input.map(|source| Pattern::new(&source, "")).transpose()?,
    })
}

fn read_ordered_call(fields: &mut Fields, key: &str) -> Result<CallPattern> {
    if fields.get(key).is_some_and(Value::is_string) {
        return Ok(CallPattern {
            tool: require(fields, key)?,
            input: None,
        });
    }

    let mut inner: Fields = require(fields, key)?;
    let call = read_call(&mut inner)?;
    files::refuse_unknown(&inner, &format!("`{key}`"))?;
    Ok(call)
}

fn read_finding(fields: &mut Fields) -> Result<Check> {
    let file: String = require(fields, "file")?;
    let line: Option<u32> = take(fields, "line")?;
    let range: Option<[u32; 2]> = take(fields, "lines")?;
    let lines = match (line, range) {
        (None, None) => 1..=u32::MAX,
        (Some(line), None) => line..=line,
        (None, Some([first, last])) => first..=last,
        (Some(_), Some(_)) => bail!(Code::InvalidFile, "it has both `line` and `lines`"),
    };

    if lines.is_empty() || *lines.start() == 0 {
        bail!(
            Code::InvalidFile,
            "lines are counted from 1, and the lower comes first"
        );
    }
    Ok(Check::Finding {
        file: RelPath::new(&file)?,
        lines,
    })
}
