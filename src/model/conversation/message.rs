//! One message of a conversation.

use serde::{Deserialize, Serialize};

use super::block::{Block, ToolCall, ToolResult};
use super::image::Image;

/// Stands in for blank text, which the Messages API refuses.
const BLANK: &str = "(empty)";

/// Who a message is from. The results of tools count as the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    User,
    Assistant,
}

/// All that one side says before the other answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Message {
    pub(crate) role: Role,
    pub(crate) content: Vec<Block>,
}

impl Message {
    /// Returns a message of plain text. Blank text becomes a placeholder.
    pub(crate) fn new(role: Role, text: &str) -> Self {
        let text = if text.trim().is_empty() { BLANK } else { text };
        Self {
            role,
            content: vec![Block::text(text)],
        }
    }

    /// Returns its text blocks, joined as paragraphs.
    pub(crate) fn text(&self) -> String {
        let paragraphs: Vec<_> = self.content.iter().filter_map(Block::as_text).collect();
        paragraphs.join("\n\n")
    }

    /// Returns its text, or an empty one if it holds only the placeholder.
    pub(crate) fn text_without_placeholder(&self) -> String {
        let text = self.text();
        if text == BLANK { String::new() } else { text }
    }

    /// Returns the blocks that are the Messages API's own.
    pub(crate) fn blocks_without_replay(&self) -> impl Iterator<Item = &Block> {
        let blocks = self.content.iter();
        blocks.filter(|block| !matches!(block, Block::Replay(_)))
    }

    /// Takes out the model's reasoning. A placeholder stands in if there was nothing else.
    pub(crate) fn drop_reasoning(&mut self) {
        self.content.retain(|block| !block.is_reasoning());
        if self.content.is_empty() {
            self.content.push(Block::text(BLANK));
        }
    }

    /// Returns its tool calls, in order.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(Block::as_call)
    }

    /// Returns its tool results, in order.
    pub(crate) fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.content.iter().filter_map(Block::as_result)
    }

    /// Returns the images in its tool results, in order.
    pub(crate) fn images(&self) -> impl Iterator<Item = &Image> {
        self.results().flat_map(|result| &result.images)
    }
}
