//! The `tool_response` of each tool, in the shape that Claude Code gives to hooks.
//!
//! A tool returns text for the model. The rest is read from the call and from the file that it is about.

use std::path::Path;

use encoding_rs::UTF_8;
use serde_json::{Value, json};
use similar::{ChangeTag, DiffOp, TextDiff};

use crate::formats::tool::BuiltinTool;
use crate::model::Image;
use crate::runtime::permission::PathPolicy;
use crate::runtime::transcript::SpawnedAgent;

/// A larger file's content is not given to hooks.
const MAX_FILE_BYTES: u64 = 4 << 20;

/// How many unchanged lines a patch has around each change.
const CONTEXT_LINES: usize = 3;

/// The shapes that a `tool_response` has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ResponseShape {
    FileContent,
    Written,
    Edited,
    Glob,
    Grep,
    Shell,
    Page,
    Todos,
    Answers,
    Skill,
    Agent,
    /// A list of content blocks, as an MCP server gives.
    Blocks,
}

impl ResponseShape {
    /// Returns the shape for the tool of this name.
    pub(super) fn of(tool: &str) -> Self {
        let Some(tool) = BuiltinTool::from_name(tool) else {
            return Self::Blocks;
        };
        match tool {
            BuiltinTool::Read | BuiltinTool::NotebookRead => Self::FileContent,
            BuiltinTool::Write => Self::Written,
            BuiltinTool::Edit | BuiltinTool::MultiEdit => Self::Edited,
            BuiltinTool::Glob | BuiltinTool::Ls => Self::Glob,
            BuiltinTool::Grep => Self::Grep,
            BuiltinTool::Bash => Self::Shell,
            BuiltinTool::WebFetch => Self::Page,
            BuiltinTool::TodoWrite => Self::Todos,
            BuiltinTool::AskUserQuestion => Self::Answers,
            BuiltinTool::Skill | BuiltinTool::SlashCommand => Self::Skill,
            BuiltinTool::Agent => Self::Agent,
            BuiltinTool::TaskStop | BuiltinTool::WebSearch => Self::Blocks,
        }
    }

    /// Returns whether the tool's input has a `file_path`.
    pub(super) fn is_about_a_file(self) -> bool {
        matches!(self, Self::FileContent | Self::Written | Self::Edited)
    }
}

/// A call that is about to run, and whose response hooks will want.
pub(crate) struct ToolWatch<'a> {
    shape: ResponseShape,
    input: &'a Value,
    paths: &'a PathPolicy,
    /// The content of the call's file before the call, if it has one.
    original: Option<String>,
}

impl<'a> ToolWatch<'a> {
    /// Notes what the call of `tool` with `input` is about to change.
    pub(crate) fn begin(tool: &str, input: &'a Value, paths: &'a PathPolicy) -> Self {
        let mut watch = Self {
            shape: ResponseShape::of(tool),
            input,
            paths,
            original: None,
        };
        if watch.shape.is_about_a_file() {
            watch.original = watch.read_file();
        }
        watch
    }

    /// Returns the response of the call, which gave the model `text` and `images`, and started
    /// `subagent`, if any.
    pub(crate) fn response(
        &self,
        text: &str,
        images: &[Image],
        subagent: Option<SpawnedAgent>,
    ) -> Value {
        let input = self.input;
        match self.shape {
            ResponseShape::FileContent => match images.first() {
                Some(image) => image_response(image),
                None => self.file_content(text),
            },
            ResponseShape::Written => self.written(),
            ResponseShape::Edited => self.edited(),
            ResponseShape::Glob => self.listing(text),
            ResponseShape::Grep => self.matches(text),
            ResponseShape::Shell => shell_response(text),
            ResponseShape::Page => {
                json!({"url": input["url"], "bytes": text.len(), "result": text})
            }
            ResponseShape::Todos => json!({"newTodos": input["todos"]}),
            ResponseShape::Answers => json!({"questions": input["questions"], "content": text}),
            ResponseShape::Skill => json!({"success": true, "commandName": input["skill"]}),
            ResponseShape::Agent => self.report(text, subagent),
            ResponseShape::Blocks => json!([{"type": "text", "text": text}]),
        }
    }

    fn file_content(&self, text: &str) -> Value {
        let first = first_line_number(self.input);
        let mut lines = Vec::new();
        for line in text.lines() {
            if let Some((number, rest)) = line.split_once('\t')
                && number.trim().parse::<u64>().is_ok()
            {
                lines.push(rest);
            }
        }

        // To Claude Code, what follows the last line break is a line, though it is empty.
        let content = self.original.as_deref().unwrap_or_default();
        let total = content.split('\n').count() as u64;
        let is_limit_reached = self.input["limit"] == lines.len();
        if content.ends_with('\n') && first + lines.len() as u64 == total && !is_limit_reached {
            lines.push("");
        }

        let file = json!({
            "filePath": self.input["file_path"],
            "content": lines.join("\n"),
            "numLines": lines.len(),
            "startLine": first,
            "totalLines": self.original.as_ref().map(|_| total),
        });
        json!({"type": "text", "file": file})
    }

    fn written(&self) -> Value {
        json!({
            "type": if self.original.is_some() { "update" } else { "create" },
            "filePath": self.input["file_path"],
            "content": self.input["content"],
            "structuredPatch": self.patch(),
            "originalFile": self.original,
            "userModified": false,
        })
    }

    fn edited(&self) -> Value {
        json!({
            "filePath": self.input["file_path"],
            "oldString": self.input["old_string"],
            "newString": self.input["new_string"],
            "originalFile": self.original,
            "structuredPatch": self.patch(),
            "userModified": false,
            "replaceAll": self.input["replace_all"] == true,
        })
    }

    fn listing(&self, text: &str) -> Value {
        let names = self.file_names(text);
        let is_truncated = text.contains("[truncated");
        json!({"filenames": names, "numFiles": names.len(), "truncated": is_truncated})
    }

    fn matches(&self, text: &str) -> Value {
        let mode = self.input["output_mode"]
            .as_str()
            .unwrap_or("files_with_matches");
        if mode == "files_with_matches" {
            let names = self.file_names(text);
            return json!({"mode": mode, "filenames": names, "numFiles": names.len()});
        }
        if mode == "content" {
            let lines = text.lines().count();
            return json!({"mode": mode, "numFiles": 0, "filenames": [], "content": text, "numLines": lines});
        }

        let mut lines = Vec::new();
        let mut total = 0;
        for line in text.lines() {
            if let Some((_, count)) = line.rsplit_once(':')
                && let Ok(count) = count.parse::<u64>()
            {
                lines.push(line);
                total += count;
            }
        }
        json!({"mode": mode, "numFiles": lines.len(), "filenames": [], "content": lines.join("\n"), "numMatches": total})
    }

    fn report(&self, text: &str, subagent: Option<SpawnedAgent>) -> Value {
        let is_at_work = subagent.as_ref().is_some_and(|agent| agent.is_at_work);
        let mut response = json!({
            "status": if is_at_work { "async_launched" } else { "completed" },
            "prompt": self.input["prompt"],
            "agentId": subagent.map(|agent| agent.id),
        });
        if !is_at_work {
            // The last paragraph tells the model how to continue the agent.
            let (report, _) = text.rsplit_once("\n\nagent_id: ").unwrap_or((text, ""));
            let called = self.input["subagent_type"].as_str();
            response["agentType"] = called.unwrap_or("general-purpose").into();
            response["content"] = json!([{"type": "text", "text": report}]);
        }
        response
    }

    /// Returns the lines of `text` that name a file, and are not notes for the model.
    fn file_names<'t>(&self, text: &'t str) -> Vec<&'t str> {
        text.lines()
            .filter(|line| self.paths.resolve(line).is_file())
            .collect()
    }

    /// Returns the hunks by which the file now differs from the original.
    fn patch(&self) -> Vec<Value> {
        let Some(old) = &self.original else {
            return Vec::new();
        };
        let new = self.read_file().unwrap_or_default();
        let diff = TextDiff::from_lines(old.as_str(), new.as_str());
        let groups = diff.grouped_ops(CONTEXT_LINES);
        groups.iter().map(|group| hunk(&diff, group)).collect()
    }

    fn read_file(&self) -> Option<String> {
        let path = Path::new(self.input["file_path"].as_str()?);
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return None;
        }
        let bytes = std::fs::read(path).ok()?;
        Some(UTF_8.decode(&bytes).0.into_owned())
    }
}

fn image_response(image: &Image) -> Value {
    let file = json!({"base64": image.data(), "type": image.media_type()});
    json!({"type": "image", "file": file})
}

/// Claude Code too gives both streams as `stdout`.
fn shell_response(text: &str) -> Value {
    json!({"stdout": text.trim_end(), "stderr": "", "interrupted": false, "isImage": false})
}

fn hunk(diff: &TextDiff<'_, '_, str>, group: &[DiffOp]) -> Value {
    let mut lines = Vec::new();
    let mut old_lines = 0;
    let mut new_lines = 0;
    for change in group
        .iter()
        .flat_map(|operation| diff.iter_changes(operation))
    {
        let line = change.value().trim_end_matches(['\r', '\n']);
        lines.push(format!("{}{line}", change.tag()));
        old_lines += usize::from(change.tag() != ChangeTag::Insert);
        new_lines += usize::from(change.tag() != ChangeTag::Delete);
    }

    json!({
        "oldStart": group[0].old_range().start + 1,
        "oldLines": old_lines,
        "newStart": group[0].new_range().start + 1,
        "newLines": new_lines,
        "lines": lines,
    })
}

/// Returns the number of the first line that a call of `Read` asks for.
pub(super) fn first_line_number(input: &Value) -> u64 {
    let offset = input["offset"].as_u64().unwrap_or(1);
    offset.clamp(1, u32::MAX.into())
}
