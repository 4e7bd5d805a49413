//! What a server sends that skillpm does not read, and that the server needs to see again.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Fields of a reply in one of OpenAI's protocols, such as its reasoning or a signature.
///
/// They go back to the model that wrote them, and to no other, which might refuse them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Replay {
    /// The protocol and the model that they came from.
    pub(in crate::model) origin: String,
    pub(in crate::model) owner: ReplayOwner,
    pub(in crate::model) fields: Map<String, Value>,
}

/// What the fields of a [`Replay`] belong to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::model) enum ReplayOwner {
    /// The message as a whole.
    Message,
    /// The text or the call that is the next block.
    NextBlock,
}
