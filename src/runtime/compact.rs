//! When the context is full: replacing the whole history with a summary of it.
//!
//! No old turn is kept, because a thinking signature is bound to everything before it.

use super::agent::Agent;
use super::event::{Event, Halt};
use super::record::Record;
use super::tools::capped;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::fill;
use crate::model::message::{Message, Request, Role};

impl Agent {
    /// Returns whether the history could be made shorter.
    pub(super) async fn compact(&self, messages: &[Message]) -> Result<bool, Halt> {
        if messages.len() < 2 {
            return Ok(false);
        }
        self.shared.emit(Event::Notice(Diagnostic::note(
            Code::Todo,
            format!(
                "the context of `{}` is full, so its history is being summarised",
                self.speaker.name
            ),
        )));
        let history = messages
            .iter()
            .map(as_text)
            .collect::<Vec<_>>()
            .join("\n\n");
        // What did not fit as a conversation will not fit as text either, so its middle is left out.
        for sixteenths in [14, 8, 4, 1] {
            let room = (history.len() / 16 * sixteenths).max(2000);
            let request = capped(&history, room);
            let asked = [Message::new(Role::User, &request)];
            let summarise = Request {
                system: include_str!("prompts/summarise.md"),
                tools: &[],
                messages: &asked,
                max_tokens: None,
                schema: None,
            };
            if let Ok(reply) = self.send(summarise, false).await? {
                let summary = Message {
                    role: Role::Assistant,
                    content: reply.content,
                }
                .text();
                if summary.trim().is_empty() || reply.stop_reason == "refusal" {
                    return Ok(false);
                }
                let task = capped(&self.transcript.state().task, room / 2);
                let summary = fill(
                    include_str!("prompts/summary.md"),
                    &[("task", &task), ("summary", &summary)],
                );
                self.transcript.append(Record::Compaction {
                    request,
                    summary,
                    usage: reply.usage,
                })?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn as_text(message: &Message) -> String {
    let who = if message.role == Role::User {
        "User"
    } else {
        "Agent"
    };
    let calls = message
        .calls()
        .into_iter()
        .map(|call| format!("[calls {} {}]", call.name, call.input));
    let results = message.blocks("tool_result").map(|result| {
        format!(
            "[result] {}",
            result["content"].as_str().unwrap_or_default()
        )
    });
    format!(
        "{who}: {}",
        results
            .chain([message.text()])
            .chain(calls)
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
    )
}
