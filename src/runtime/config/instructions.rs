//! The project's instructions for every agent.

use crate::base::diagnostic::Result;
use crate::base::text;
use crate::formats::claude_md::Instructions;
use crate::project::Project;
use crate::sys::fs::{self, canonicalize_lenient};

/// Returns the text of the project's CLAUDE.md files, or else of its AGENTS.md.
pub(crate) fn read_instructions(project: &Project) -> Result<String> {
    let mut files = Vec::new();
    for name in ["CLAUDE.md", ".claude/CLAUDE.md"] {
        files.extend(read_file(project, name)?);
    }
    if files.is_empty() {
        files.extend(read_file(project, "AGENTS.md")?);
    }

    let mut lines = Vec::new();
    for line in files.join("\n\n").lines() {
        // A line such as `@AGENTS.md` brings in that file, as it does in Claude Code.
        let imported = match line.strip_prefix('@') {
            Some(name) => read_file(project, name.trim())?,
            None => None,
        };
        lines.push(imported.unwrap_or_else(|| line.to_owned()));
    }
    Ok(lines.join("\n"))
}

/// Returns the text of the file `name`, or `None` if it is absent, blank or outside the project.
///
/// skillpm's own block is left out, since in a run the linker does what that block asks for.
fn read_file(project: &Project, name: &str) -> Result<Option<String>> {
    let path = canonicalize_lenient(&project.root().join(name));
    if !path.starts_with(project.root()) || !path.is_file() {
        return Ok(None);
    }
    let Some(source) = fs::read_text(&path)? else {
        return Ok(None);
    };

    let users_text = Instructions::parse(&source, &name)?
        .rest
        .unwrap_or_default();
    if users_text.trim().is_empty() {
        return Ok(None);
    }
    Ok(Some(text::lf(users_text.trim()).into_owned()))
}
