//! Going on with a model that cannot see the images in its conversation.

use super::instance::Agent;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::model::Message;
use crate::runtime::stop::{Halt, Stop};
use crate::runtime::transcript::TranscriptEntry;

/// No protocol has a code for this refusal, but its message has one of these words.
const REFUSAL_WORDS: [&str; 3] = ["image", "multimodal", "vision"];

/// Takes the images out of `agent`'s conversation if `halt` is a server's refusal of them, and
/// returns whether it did. Left in, they would fail every later request too.
pub(super) fn drop_if_refused(agent: &Agent, halt: &Halt) -> Result<bool> {
    let cause = halt.error.first().message();
    let lower_case = cause.to_lowercase();
    let is_refusal =
        halt.stop == Stop::Error && REFUSAL_WORDS.iter().any(|word| lower_case.contains(word));
    let messages = agent.transcript().state().messages.clone();
    if !is_refusal || messages.iter().flat_map(Message::images).next().is_none() {
        return Ok(false);
    }

    agent.transcript().append(TranscriptEntry::ImagesRefused)?;
    let name = &agent.speaker().name;
    let message = format!("`{name}` goes on without its images: {cause}");
    let warning = Diagnostic::warning(Code::ModelFailed, message);
    agent.parts().events.notify_once([warning]);
    Ok(true)
}
