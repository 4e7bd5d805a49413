//! The list of what `skillpm run` does otherwise than Claude Code, and its table in the manual.

use serde::Deserialize;

use super::fact::Pattern;

/// The lines that start the table in `docs/reference/running.md`.
pub const TABLE_HEAD: &str =
    "| | Claude Code | `skillpm run` | `run` is | Why |\n|---|---|---|---|---|\n";

/// One way in which the programs differ on purpose.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Difference {
    /// The name that scenarios give in `differs`.
    pub id: String,
    topic: String,
    claude: String,
    skillpm: String,
    pub kind: Kind,
    reason: String,
    /// What skillpm must print on stderr wherever the difference shows.
    pub warning: Option<Pattern>,
}

/// How `skillpm run` stands to the client.
#[derive(Clone, Copy, Deserialize, PartialEq, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// It refuses what the client does.
    Stricter,
    Different,
    /// A protection or a feature of the client is missing.
    Weaker,
}

/// Returns the Markdown table of `differences`, in the order of their topics.
pub fn table(differences: &[Difference]) -> String {
    let mut rows = Vec::new();
    for difference in differences {
        let cells = [
            &difference.topic,
            &difference.claude,
            &difference.skillpm,
            &difference.kind.to_string(),
            &difference.reason,
        ];
        let cells = cells.map(|cell| cell.replace('|', "\\|"));
        rows.push(format!("| {} |\n", cells.join(" | ")));
    }
    rows.sort();
    TABLE_HEAD.to_owned() + &rows.concat()
}
