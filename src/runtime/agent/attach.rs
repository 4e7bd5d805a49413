//! Files that an agent is given without asking: those that `@path` names, and instruction files.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::execute::execute;
use super::instance::Agent;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::model::Block;
use crate::runtime::instructions::Mention;
use crate::runtime::permission::{CallToJudge, RuleVerdict, ToolAction};
use crate::runtime::tools::{ToolFault, ToolInput, ToolKind};

/// Once the files that one text names add up to this, no more are attached.
const MAX_ATTACHED_BYTES: usize = 200 << 10;

/// One wildcard in a shell line may name thousands of files.
const MAX_FILES_LOOKED_UP: usize = 32;

/// Returns `text`, followed by each file and folder that `source` names with `@`.
pub(crate) async fn with_mentioned_files(agent: &Agent, text: String, source: &str) -> String {
    with_skill_files(agent, text, source, "").await
}

/// Does what [`with_mentioned_files`] does for a skill. The files that its own `body` names are part
/// of the configuration, and so may be a commit's.
pub(crate) async fn with_skill_files(
    agent: &Agent,
    text: String,
    source: &str,
    body: &str,
) -> String {
    let included = Mention::all_in(body);
    let mut sections = vec![text];
    let mut attached_bytes = 0;
    let mut attached_paths = Vec::new();

    for mention in Mention::all_in(source) {
        let path = match locate(agent, &mention, included.contains(&mention)) {
            Ok(Some(path)) => path,
            Ok(None) => continue,
            Err(error) => {
                warn_of_unattached(agent, &mention, &error);
                continue;
            }
        };
        match read_mentioned(agent, &mention, &path, attached_bytes).await {
            Ok(content) => {
                attached_bytes += content.len();
                sections.push(format!("# Content of {}\n\n{content}", mention.path));
                attached_paths.push(path);
            }
            Err(error) => warn_of_unattached(agent, &mention, &error),
        }
    }

    sections.extend(new_instructions(agent, attached_paths));
    sections.join("\n\n")
}

/// Returns what `mention` names, if there is such a thing. It fails if `agent` may not read it.
fn locate(agent: &Agent, mention: &Mention, is_included: bool) -> Result<Option<PathBuf>> {
    let parts = agent.parts();
    let path = parts.workspace.resolve(&mention.path);
    if is_included && let Some(copy) = parts.instructions.committed_file(&path, &agent.rules())? {
        return Ok(Some(copy).filter(|copy| copy.is_file()));
    }
    if !path.exists() {
        return Ok(None);
    }
    check_readable(agent, &path)?;
    Ok(Some(path))
}

fn warn_of_unattached(agent: &Agent, mention: &Mention, error: &Error) {
    let message = format!("`@{}` is not attached: {error}", mention.path);
    let warning = Diagnostic::warning(Code::FileLeftOut, message);
    agent.parts().events.notify_once([warning]);
}

/// Reads a file as `Read` does, or lists a folder as `Glob` does.
async fn read_mentioned(
    agent: &Agent,
    mention: &Mention,
    path: &Path,
    attached_bytes: usize,
) -> Result<String> {
    if attached_bytes >= MAX_ATTACHED_BYTES {
        bail!(
            Code::OverLimit,
            "the files before it fill {} KiB",
            MAX_ATTACHED_BYTES >> 10
        );
    }

    let (kind, input) = call_for(mention, path);
    let spec = kind.spec().expect("a built-in tool");
    match execute(agent, "", &spec, ToolInput::parse(&spec, &input)?).await {
        Ok(output) if output.images().is_empty() => Ok(output.text().to_owned()),
        Ok(_) => Ok("It is an image. `Read` shows it.".to_owned()),
        Err(ToolFault::Error(error)) => Err(error),
        Err(ToolFault::Halt(halt)) => Err(halt.error),
    }
}

fn call_for(mention: &Mention, path: &Path) -> (ToolKind, Value) {
    if path.is_dir() {
        return (
            ToolKind::Glob,
            json!({"pattern": "*", "path": mention.path}),
        );
    }
    let mut input = json!({"file_path": path.to_string_lossy()});
    if let Some(lines) = &mention.lines {
        input["offset"] = json!(lines.start());
        input["limit"] = json!(lines.end().saturating_sub(*lines.start()).saturating_add(1));
    }
    (ToolKind::Read, input)
}

/// The text may be a package's, so it gets only what `Read` would get with nobody asked.
fn check_readable(agent: &Agent, path: &Path) -> Result<()> {
    let mut rules = agent.rules();
    // An agent that has no tools can still be shown a file.
    rules.limits.clear();

    let action = ToolAction::Read(path.to_owned());
    let policy = agent.parts().workspace.paths();
    match rules.judge(&CallToJudge::new(
        ToolKind::Read.name(),
        &action,
        &Value::Null,
        policy,
    )) {
        RuleVerdict::Allow => Ok(()),
        RuleVerdict::Ask => bail!(Code::PermissionDenied, "reading it needs approval"),
        RuleVerdict::Deny(reason) => bail!(Code::PermissionDenied, "{reason}"),
    }
}

/// Returns the instructions about the files that `action` has used, unless `agent` has them.
pub(super) fn instructions_after(agent: &Agent, action: &ToolAction) -> Vec<String> {
    let paths = match action {
        ToolAction::Read(path) | ToolAction::Write(path) => vec![path.clone()],
        ToolAction::Shell(_) => {
            let policy = agent.parts().workspace.paths();
            CallToJudge::new(ToolKind::Bash.name(), action, &Value::Null, policy).named_paths()
        }
        ToolAction::Fetch(_)
        | ToolAction::Start(_)
        | ToolAction::Harmless
        | ToolAction::Unknown => Vec::new(),
    };
    new_instructions(agent, paths)
}

fn new_instructions(agent: &Agent, mut paths: Vec<PathBuf>) -> Vec<String> {
    paths.retain(|path| path.is_file());
    paths.truncate(MAX_FILES_LOOKED_UP);
    if paths.is_empty() {
        return Vec::new();
    }

    let mut files = agent.parts().instructions.for_files(&paths, &agent.rules());
    files.retain(|file| !has_been_told(agent, &file.heading()));
    files.iter().map(|file| file.section()).collect()
}

/// The conversation itself is the record, so what a summary has replaced is given again.
fn has_been_told(agent: &Agent, heading: &str) -> bool {
    let state = agent.transcript().state();
    let blocks = state.messages.iter().flat_map(|message| &message.content);
    blocks
        .filter_map(Block::as_text)
        .any(|text| text.contains(heading))
}
