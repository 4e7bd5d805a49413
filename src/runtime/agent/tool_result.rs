//! Recording what came of a tool call.

use serde_json::{Map, json};

use super::instance::Agent;
use crate::base::diagnostic::Result;
use crate::model::{Block, Message, Role, ToolResult};
use crate::runtime::events::Event;
use crate::runtime::tools::ToolOutput;
use crate::runtime::transcript::TranscriptEntry;

/// Records `output` as the result of `agent`'s call `call_id`, and tells the caller of the run.
pub(crate) fn record_result(agent: &Agent, call_id: &str, output: &ToolOutput) -> Result<()> {
    let is_blank = output.text().trim().is_empty();
    let content = if is_blank {
        "(no output)"
    } else {
        output.text()
    };
    agent.transcript().append(TranscriptEntry::ToolResult {
        tool_use_id: call_id.to_owned(),
        content: content.to_owned(),
        images: output.images().to_vec(),
        is_error: output.is_error(),
        follows: output.follows(),
    })?;

    let result = Block::ToolResult(ToolResult {
        tool_use_id: call_id.to_owned(),
        content: content.to_owned(),
        images: output.images().to_vec(),
        is_error: output.is_error(),
        unknown: Map::new(),
    });
    let mut message = Message {
        role: Role::User,
        content: vec![result],
    };
    message.content.extend(output.follows().map(Block::text));
    agent.parts().events.emit(Event::Message {
        speaker: agent.speaker().clone(),
        message: json!(message),
    });
    Ok(())
}
