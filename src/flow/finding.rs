//! What a review found, as data.

use serde::{Deserialize, Serialize};

/// One fault that a step reported. It is stored in transcripts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// Once it is checked, the path from the workspace's root, with `/`.
    pub(crate) file: String,
    /// Counted from 1.
    pub(crate) line: u32,
    pub(crate) severity: FindingSeverity,
    pub(crate) title: String,
    #[serde(default)]
    pub(crate) detail: String,
    /// The name of the agent that gave it. Code sets this and the next, whatever a model sends.
    #[serde(default)]
    pub(crate) agent: String,
    /// The text of that line, unless it may not be shown.
    #[serde(default)]
    pub(crate) source_line: Option<String>,
}

/// How serious a finding is, the least first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum FindingSeverity {
    #[serde(alias = "Low", alias = "LOW")]
    Low,
    #[serde(alias = "Medium", alias = "MEDIUM")]
    Medium,
    #[serde(alias = "High", alias = "HIGH")]
    High,
}

/// Returns `findings` as the paragraphs that follow a step's result, which is nothing for none.
pub(crate) fn findings_as_text(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return String::new();
    }

    // The heading parts them from the last of several agents' reports.
    let mut text = "\n\n### Findings".to_owned();
    for finding in findings {
        let Finding {
            file,
            line,
            severity,
            title,
            detail,
            agent,
            ..
        } = finding;
        text +=
            format!("\n\n{file}:{line} ({severity}, from {agent}): {title}\n{detail}").trim_end();
    }
    text
}
