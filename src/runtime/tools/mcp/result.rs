//! Turning the result of a server's tool into what the model is given.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::model::{Image, Redactor};
use crate::runtime::tools::output::ToolOutput;

/// The most images that one result shows.
const MAX_IMAGES: usize = 8;

/// Returns `result` as a tool's output, or as an error if the server says that the call failed.
pub(super) fn to_output(result: CallToolResult, redactor: &Redactor) -> Result<ToolOutput> {
    let blocks = json!(result.content);
    let mut content = Content::default();
    for block in result.content {
        content.add_block(block);
    }
    if let Some(structured) = result.structured_content
        && !repeats(&structured, &blocks)
    {
        content.lines.push(structured.to_string());
    }

    let text = content.lines.join("\n");
    if result.is_error == Some(true) {
        return Err(Error::new(Code::ToolFailed, text));
    }
    Ok(ToolOutput::success(&redactor.redact_text(text)).with_images(content.images))
}

/// The parts of a result. What is not text has a line that says what it was.
#[derive(Default)]
struct Content {
    lines: Vec<String>,
    images: Vec<Image>,
}

impl Content {
    fn add_block(&mut self, block: ContentBlock) {
        match block {
            ContentBlock::Text(content) => self.lines.push(content.text),
            ContentBlock::Image(content) => self.add_binary(&content.mime_type, &content.data),
            ContentBlock::Audio(content) => self.add_binary(&content.mime_type, &content.data),
            ContentBlock::Resource(embedded) => self.add_resource(embedded.resource),
            ContentBlock::ResourceLink(link) => {
                self.lines
                    .push(format!("[link to {}: {}]", link.name, link.uri));
                self.lines.extend(link.description);
            }
            // rmcp's enums are open to more cases.
            _ => self.lines.push("[unknown content left out]".to_owned()),
        }
    }

    fn add_resource(&mut self, resource: ResourceContents) {
        match resource {
            ResourceContents::TextResourceContents { uri, text, .. } => {
                self.lines.push(format!("[resource {uri}]\n{text}"));
            }
            ResourceContents::BlobResourceContents {
                uri,
                mime_type,
                blob,
                ..
            } => {
                self.lines.push(format!("[resource {uri}]"));
                self.add_binary(mime_type.as_deref().unwrap_or("binary"), &blob);
            }
            _ => self.lines.push("[unknown resource left out]".to_owned()),
        }
    }

    fn add_binary(&mut self, media_type: &str, base64: &str) {
        if media_type.starts_with("text/")
            && let Ok(bytes) = BASE64_STANDARD.decode(base64)
            && let Ok(text) = String::from_utf8(bytes)
        {
            self.lines.push(text);
            return;
        }

        match self.next_image(base64) {
            Ok(image) => {
                self.images.push(image);
                self.lines.push(format!("[image {}]", self.images.len()));
            }
            Err(error) => self
                .lines
                .push(format!("[{media_type} content left out: {error}]")),
        }
    }

    fn next_image(&self, base64: &str) -> Result<Image> {
        if self.images.len() == MAX_IMAGES {
            bail!(
                Code::OverLimit,
                "a result shows {MAX_IMAGES} images at most"
            );
        }
        let Ok(bytes) = BASE64_STANDARD.decode(base64) else {
            bail!(Code::ToolFailed, "it is not valid base64");
        };
        Image::new(&bytes)
    }
}

/// Returns whether a `structured` result says only what the content `blocks` do. Servers either
/// write it out as a text, or wrap each text and image in it again.
fn repeats(structured: &Value, blocks: &Value) -> bool {
    let said: HashSet<_> = leaves(blocks)
        .into_iter()
        .filter_map(Value::as_str)
        .collect();
    let mut parsed = said
        .iter()
        .flat_map(|text| serde_json::from_str::<Value>(text));
    if parsed.any(|value| value == *structured) {
        return true;
    }

    let values = leaves(structured);
    !values.is_empty()
        && values
            .iter()
            .all(|value| value.as_str().is_some_and(|text| said.contains(text)))
}

fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values().flat_map(leaves).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => vec![value],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(result: Value) -> ToolOutput {
        to_output(
            serde_json::from_value(result).unwrap(),
            &Redactor::default(),
        )
        .unwrap()
    }

    #[test]
    fn a_structured_result_is_given_once() {
        for (text, structured, expected) in [
            ("a", json!({"n": 1}), "a\n{\"n\":1}"),
            ("a", json!({"rows": []}), "a\n{\"rows\":[]}"),
            (
                "a",
                json!({"x": "a", "y": "b"}),
                "a\n{\"x\":\"a\",\"y\":\"b\"}",
            ),
            ("{ \"n\": 1 }", json!({"n": 1}), "{ \"n\": 1 }"),
            ("a", json!({"result": "a"}), "a"),
            (
                "a",
                json!({"content": [{"type": "text", "text": "a"}]}),
                "a",
            ),
        ] {
            let content = json!([{"type": "text", "text": text}]);
            let result = json!({"content": content, "structuredContent": structured});
            assert_eq!(output(result).text(), expected);
        }
    }

    #[test]
    fn text_that_comes_as_a_blob_is_decoded() {
        let blob = json!({"uri": "u", "mimeType": "text/csv", "blob": "YSxi"});
        let result = json!({"content": [{"type": "resource", "resource": blob}]});
        assert_eq!(output(result).text(), "[resource u]\na,b");
    }

    #[test]
    fn what_cannot_be_shown_is_named_with_the_reason() {
        let gif = json!({"type": "image", "data": "R0lGODlhAQABAAAAAAAA", "mimeType": "image/gif"});
        let audio = json!({"type": "audio", "data": "AAAA", "mimeType": "audio/wav"});
        let garbled = json!({"type": "image", "data": "?", "mimeType": "image/png"});
        for (content, shown, reason) in [
            (vec![audio], 0, "audio/wav content left out"),
            (vec![garbled], 0, "not valid base64"),
            (vec![gif; 9], 8, "8 images at most"),
        ] {
            let output = output(json!({"content": content}));
            assert_eq!(output.images().len(), shown);
            assert!(output.text().contains(reason), "{}", output.text());
        }
    }
}
