//! What `vet` found: its `content`, and that as CycloneDX and as Markdown.

mod content;
pub(crate) mod cyclonedx;
pub(crate) mod markdown;

pub(crate) use self::content::{ChangeSinceApproval, ShownReview, VetReport, VettedPackage};
