//! A report as a SARIF 2.1.0 log, for code scanning.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::content::{Problem, Report, Verdict};
use super::markup::{block, plain, wrap};
use crate::base::diagnostic::Severity;
use crate::base::digest::Digest;
use crate::base::format::to_json;
use crate::base::text::{escape_for_terminal, one_line};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

/// What is percent-encoded in a path: all but `/` and the unreserved characters of RFC 3986.
const ENCODED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Returns the log, which has one run.
pub(crate) fn render(report: &Report) -> String {
    let problems = report.listed();
    let rule_ids: BTreeSet<_> = problems.iter().map(|problem| &problem.rule).collect();
    let rules: Vec<_> = rule_ids.into_iter().map(|id| json!({"id": id})).collect();

    let mut results = Vec::new();
    let mut occurrences = BTreeMap::<Digest, usize>::new();
    for problem in &problems {
        let identity = identity(problem);
        let occurrence = occurrences.entry(identity.clone()).or_default();
        *occurrence += 1;
        let fingerprint = format!("{}:{occurrence}", identity.short());
        results.push(result(problem, &fingerprint, &report.manifest));
    }

    let mut facts = Map::new();
    for (label, value) in &report.facts {
        facts.insert(label.to_lowercase(), plain(value).into());
    }
    to_json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": format!("skillpm {}", report.command),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            }},
            "invocations": [invocation(&report.verdict)],
            "results": results,
            "properties": facts,
        }],
    }))
}

fn invocation(verdict: &Verdict) -> Value {
    match verdict {
        Verdict::Finished | Verdict::Failed => json!({"executionSuccessful": true}),
        Verdict::Unfinished(error) => json!({
            "executionSuccessful": false,
            "toolExecutionNotifications": [
                {"level": "error", "message": message(&error.to_string())},
            ],
        }),
    }
}

/// Returns what tells a problem from others across commits. Lines move, and a model words the same
/// finding anew each time, so neither the line's number nor a finding's title is part of it.
fn identity(problem: &Problem) -> Digest {
    let mut parts = vec![problem.rule.clone()];
    if let Some(place) = &problem.place {
        let source = place.source.as_deref().unwrap_or_default();
        parts.extend([place.file.clone(), one_line(source, usize::MAX)]);
    }
    if problem.agent.is_none() {
        parts.push(problem.title.clone());
    }
    Digest::of_parts(parts)
}

fn result(problem: &Problem, fingerprint: &str, manifest: &str) -> Value {
    let level = match problem.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    // GitHub refuses a log in which a result has no location.
    let (file, line) = match &problem.place {
        Some(place) => (place.file.as_str(), place.line),
        None => (manifest, 1),
    };

    let mut result = json!({
        "ruleId": problem.rule,
        "level": level,
        "message": message(&problem.message()),
        "locations": [{"physicalLocation": {
            "artifactLocation": {
                "uri": utf8_percent_encode(file, ENCODED_IN_PATH).to_string(),
                "uriBaseId": "%SRCROOT%",
            },
            "region": {"startLine": line},
        }}],
        "partialFingerprints": {"skillpm/v1": fingerprint},
    });
    if let Some(agent) = &problem.agent {
        result["properties"] = json!({"agent": plain(agent)});
    }
    result
}

/// Returns a message that says `text`. Even in SARIF's plain text, `[a](b)` is a link and `{0}` a
/// placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    let unlinked = escape_for_terminal(&text)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({"text": unlinked, "markdown": block(&wrap(&text))})
}
