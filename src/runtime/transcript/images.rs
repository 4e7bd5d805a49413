//! Which images a conversation goes on sending.

use crate::model::{Block, Image, Message, ToolResult};

/// Past this many in one request, the Messages API takes only small images.
const MAX_IMAGES: usize = 20;

/// A whole request may have 32 MB.
const MAX_BYTES: usize = 24 << 20;

/// Takes the oldest images out of `messages`, if there are more than one request may hold.
///
/// It frees half the room, because each change to the history costs the provider's cache.
pub(super) fn drop_oldest(messages: &mut [Message]) {
    let images = messages.iter().flat_map(Message::images);
    let sizes: Vec<_> = images.map(Image::encoded_len).collect();
    let mut count = sizes.len();
    let mut bytes: usize = sizes.iter().sum();
    if count <= MAX_IMAGES && bytes <= MAX_BYTES {
        return;
    }

    for result in results(messages) {
        while !result.images.is_empty() && (count > MAX_IMAGES / 2 || bytes > MAX_BYTES / 2) {
            count -= 1;
            bytes -= result.images.remove(0).encoded_len();
            result.content += "\n[an image was removed, to make room for newer ones]";
        }
    }
}

/// Takes every image out of `messages`.
pub(super) fn drop_refused(messages: &mut [Message]) {
    for result in results(messages) {
        if !result.images.is_empty() {
            result.images.clear();
            result.content += "\n[the image cannot be shown: your server refused it]";
        }
    }
}

fn results(messages: &mut [Message]) -> Vec<&mut ToolResult> {
    let mut results = Vec::new();
    for block in messages.iter_mut().flat_map(|message| &mut message.content) {
        if let Block::ToolResult(result) = block {
            results.push(result);
        }
    }
    results
}
