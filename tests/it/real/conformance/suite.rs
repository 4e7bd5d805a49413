//! Reading the files in `tests/conformance`.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use walkdir::WalkDir;

use super::difference::{Difference, Kind};
use super::scenario::Scenario;

/// The words that a scenario's `source` may start with.
const SOURCE_KINDS: [&str; 4] = ["docs", "plugin", "probe", "fault"];

/// Every scenario, and every listed difference.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Suite {
    #[serde(rename = "scenario")]
    pub scenarios: Vec<Scenario>,
    #[serde(rename = "difference")]
    pub differences: Vec<Difference>,
}

impl Suite {
    /// Reads and joins all the files, in the order of their paths.
    pub fn load() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance");
        let mut suite = Self::default();
        for entry in WalkDir::new(&root).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            let relative = path.strip_prefix(&root).unwrap().to_str().unwrap();
            let Some(file) = relative.strip_suffix(".toml") else {
                continue;
            };

            let text = std::fs::read_to_string(&path).unwrap();
            let part: Self =
                toml::from_str(&text).unwrap_or_else(|error| panic!("{relative}: {error}"));
            for mut scenario in part.scenarios {
                scenario.file = file.to_owned();
                suite.scenarios.push(scenario);
            }
            suite.differences.extend(part.differences);
        }
        suite
    }

    /// Returns what is wrong with the files, as far as that shows without playing them.
    pub fn mistakes(&self) -> Vec<String> {
        let mut mistakes = Vec::new();

        let mut listed = BTreeSet::new();
        for difference in &self.differences {
            let id = difference.id.as_str();
            if !listed.insert(id) {
                mistakes.push(format!("`{id}` is listed twice"));
            }
            if difference.kind == Kind::Weaker && difference.warning.is_none() {
                mistakes.push(format!("`{id}` is weaker, and has no `warning`"));
            }
        }

        let mut titles = BTreeSet::new();
        let mut shown = BTreeSet::new();
        for scenario in &self.scenarios {
            let title = scenario.title();
            if !titles.insert(title.clone()) {
                mistakes.push(format!("{title}: the name is taken"));
            }
            if !SOURCE_KINDS.contains(&scenario.source_kind()) {
                mistakes.push(format!("{title}: start `source` with {SOURCE_KINDS:?}"));
            }
            shown.extend(scenario.differences());
        }

        for id in shown.difference(&listed) {
            mistakes.push(format!("`{id}` is not listed"));
        }
        for id in listed.difference(&shown) {
            mistakes.push(format!("no scenario shows `{id}`"));
        }
        mistakes
    }
}
