//! Holding a step's findings against the files that they name.

use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::path::RelPath;
use crate::base::text::one_line;
use crate::flow::Finding;
use crate::runtime::agent::Agent;
use crate::sys::fs::canonicalize_lenient;

/// How much of a line of source is kept with a finding.
const MAX_SOURCE_BYTES: usize = 400;
const MAX_TITLE_CHARS: usize = 200;

/// Completes the `findings` that `agent` gave, and puts the worst first. Returns a line for each
/// that is wrong.
pub(super) fn check(findings: &mut [Finding], agent: &Agent) -> Vec<String> {
    let mut faults = Vec::new();
    for (number, finding) in (1..).zip(findings.iter_mut()) {
        if let Err(error) = complete(finding, agent) {
            faults.push(format!("- Finding {number}: {}", error.first().message()));
        }
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    faults
}

fn complete(finding: &mut Finding, agent: &Agent) -> Result<()> {
    finding.agent.clone_from(&agent.speaker().name);
    finding.source_line = None;
    finding.title = one_line(&agent.redact(&finding.title), MAX_TITLE_CHARS);
    if finding.title.is_empty() {
        bail!(Code::ToolFailed, "it has no title.");
    }
    if finding.line == 0 {
        bail!(Code::ToolFailed, "lines are counted from 1.");
    }

    let workspace = &agent.parts().workspace;
    let root = workspace.root();
    let named = root.join(&finding.file);
    // A finding may be about a link, so the last part of the path is not followed.
    let (Some(directory), Some(name)) = (named.parent(), named.file_name()) else {
        bail!(
            Code::ToolFailed,
            "`{}` is not a file of the project.",
            finding.file
        );
    };
    let path = canonicalize_lenient(directory).join(name);
    let exists = path.is_symlink() || path.is_file();
    if !exists
        && let Ok(relative) = RelPath::between(root, &path)
        && agent.parts().change.deletes(&relative)
    {
        // A removed line has no number, so the finding is about the whole file.
        finding.file = relative.to_string();
        finding.line = 1;
        return Ok(());
    }
    if !path.starts_with(root) || !exists {
        bail!(
            Code::ToolFailed,
            "`{}` is not a file of the project.",
            finding.file
        );
    }
    finding.file = RelPath::between(root, &path)?.to_string();

    if !path.is_symlink() && agent.rules().may_search(&path, workspace.paths()) {
        let line = agent.redact(line_of(&path, finding)?);
        finding.source_line = Some(line[..line.floor_char_boundary(MAX_SOURCE_BYTES)].to_owned());
    }
    Ok(())
}

/// Returns the line of the file at `path` that `finding` names. An empty file has one line.
fn line_of(path: &Path, finding: &Finding) -> Result<String> {
    let mut count = 0;
    for line in BufReader::new(fs_err::File::open(path)?).split(b'\n') {
        let line = line?;
        count += 1;
        if count == finding.line {
            let text = String::from_utf8_lossy(&line);
            return Ok(text.trim_start_matches('\u{feff}').trim_end().to_owned());
        }
    }

    if finding.line > 1 {
        let Finding { file, line, .. } = finding;
        bail!(
            Code::ToolFailed,
            "`{file}` has no line {line}, and ends at line {count}."
        );
    }
    Ok(String::new())
}
