//! An image that a tool gives the model.

use base64::prelude::{BASE64_STANDARD, Engine};
use imagesize::ImageType;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};

/// The Messages API takes 5 MiB of base64, which is this many bytes.
const MAX_BYTES: usize = (5 << 20) / 4 * 3;

/// The longest side that the Messages API takes, in pixels.
const MAX_SIDE: usize = 8000;

/// An image of a kind and size that providers accept. This is also how a transcript stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Image {
    media_type: String,
    /// The file, in base64.
    data: String,
}

impl Image {
    /// About the most that one costs, since providers scale a large one down.
    pub(super) const TOKENS: u64 = 4800;

    /// Returns the image in `bytes`. They alone decide its type, since the API refuses a wrong one.
    pub(crate) fn new(bytes: &[u8]) -> Result<Self> {
        let media_type = match imagesize::image_type(bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Gif) => "image/gif",
            Ok(ImageType::Webp) => "image/webp",
            _ => bail!(Code::ToolFailed, "it is not a PNG, JPEG, GIF or WebP image"),
        };
        let Ok(size) = imagesize::blob_size(bytes) else {
            bail!(Code::ToolFailed, "the image is damaged");
        };

        if bytes.len() > MAX_BYTES || size.width.max(size.height) > MAX_SIDE {
            bail!(
                Code::OverLimit,
                "the image has {} bytes and {}x{} pixels, and the limits are {MAX_BYTES} bytes \
                 and {MAX_SIDE} pixels a side; make a smaller copy",
                bytes.len(),
                size.width,
                size.height
            );
        }
        Ok(Self {
            media_type: media_type.to_owned(),
            data: BASE64_STANDARD.encode(bytes),
        })
    }

    /// Returns how many bytes it adds to a request.
    pub(crate) fn encoded_len(&self) -> usize {
        self.data.len()
    }

    /// Returns it as a block of the Messages API.
    pub(super) fn block(&self) -> Value {
        json!({
            "type": "image",
            "source": {"type": "base64", "media_type": self.media_type, "data": self.data},
        })
    }

    /// Returns its media type, such as `image/png`.
    pub(crate) fn media_type(&self) -> &str {
        &self.media_type
    }

    /// Returns its file, in base64.
    pub(crate) fn data(&self) -> &str {
        &self.data
    }

    /// Returns it as a `data:` URL, which is how OpenAI's protocols take it.
    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.data)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gif(width: u16, length: usize) -> Vec<u8> {
        let mut bytes = [&b"GIF89a"[..], &width.to_le_bytes(), &[1, 0]].concat();
        bytes.resize(length, 0);
        bytes
    }

    #[test]
    fn an_image_at_both_limits_is_taken() {
        let image = Image::new(&gif(8000, MAX_BYTES)).unwrap();
        assert_eq!(image.encoded_len(), 5 << 20);
    }

    #[test]
    fn what_a_provider_would_refuse_is_refused_with_the_reason() {
        for (bytes, reason) in [
            (gif(8001, 20), "8001x1 pixels"),
            (gif(1, MAX_BYTES + 1), "3932161 bytes"),
            (b"\x89PNG\r\n\x1a\n\0\0\0\0".to_vec(), "damaged"),
            (b"<html>Please sign in</html>".to_vec(), "not a PNG"),
            (Vec::new(), "not a PNG"),
        ] {
            let message = Image::new(&bytes).unwrap_err().to_string();
            assert!(message.contains(reason), "{message}");
        }
    }
}
