//! skillpm's block in a project's `.gitignore`.

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::base::text;

pub(crate) const FILE: &str = ".gitignore";

const BEGIN: &str = "# skillpm:begin";
const END: &str = "# skillpm:end";
const EXPLANATION: &str = "(`vendor = false` in skillpm.toml; `skillpm install` writes these)";
const BOM: char = '\u{feff}';
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// A `.gitignore`, split around the block. The text on either side keeps its bytes.
#[derive(Default)]
pub(crate) struct Gitignore {
    before: String,
    /// The lines inside the block. Of a merge conflict there, it has both sides.
    pub(crate) block: Vec<String>,
    after: String,
    source: String,
}

impl Gitignore {
    /// Returns whether `bytes`, in any encoding that extends ASCII, hold a block.
    pub(crate) fn has_block(bytes: &[u8]) -> bool {
        String::from_utf8_lossy(bytes).contains(BEGIN)
    }

    /// Splits `source`. It fails if it cannot tell which lines are the block's.
    pub(crate) fn parse(source: &str) -> Result<Self> {
        let mut file = Self {
            source: source.to_owned(),
            ..Self::default()
        };
        let mut has_begun = false;
        let mut is_inside = false;

        for whole_line in source.trim_start_matches(BOM).split_inclusive('\n') {
            let line = whole_line.trim_end_matches(['\r', '\n']);
            let is_marker = CONFLICT_MARKERS.iter().any(|start| line.starts_with(start));
            if line.starts_with(BEGIN) {
                has_begun = true;
                is_inside = true;
            } else if is_inside && line.starts_with(END) {
                is_inside = false;
            } else if is_inside {
                if !is_marker {
                    file.block.push(line.to_owned());
                }
            } else if is_marker {
                bail!(
                    Code::MergeConflict,
                    "`{FILE}` has a merge conflict outside skillpm's block";
                    "resolve it, and run the command again"
                );
            } else if has_begun {
                file.after += whole_line;
            } else {
                file.before += whole_line;
            }
        }

        if is_inside {
            bail!(
                Code::InvalidFile,
                "skillpm's block in `{FILE}` has no end";
                "add the line `{END}` after its last rule"
            );
        }
        Ok(file)
    }

    /// Returns the file with `rules` as its block, followed by the user's `strays` from the old one.
    pub(crate) fn render(&self, rules: &[String], strays: &[String]) -> String {
        let mut middle = String::new();
        if !rules.is_empty() {
            middle = format!("{BEGIN} {EXPLANATION}\n{}\n{END}\n", rules.join("\n"));
        }
        for line in strays {
            middle += &format!("{line}\n");
        }
        if !self.before.is_empty() && !self.before.ends_with('\n') {
            middle.insert(0, '\n');
        }

        let middle = text::ending_like(&self.source, &middle);
        let mut rendered = format!("{}{middle}{}", self.before, self.after);
        if self.source.starts_with(BOM) {
            rendered.insert(0, BOM);
        }
        rendered
    }
}

/// Returns the rule that matches just `path`, from the directory of the `.gitignore`.
pub(crate) fn rule_for(path: &RelPath) -> String {
    let mut rule = String::from("/");
    for c in path.as_str().chars() {
        if "*?[ ".contains(c) {
            rule.push('\\');
        }
        rule.push(c);
    }
    rule
}
