//! One reply's tool calls, from the model's JSON to recorded results. Every limit is enforced here.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use super::agent::Agent;
use super::approve::Request;
use super::event::{Event, Halt};
use super::hooks::payload;

use super::record::Record;
use super::tools::{self, Fault, Output, Tool};
use crate::base::code::Code;
use crate::base::diagnostic::Error;
use crate::base::text::fill;
use crate::formats::tool::canonical_name;
use crate::model::message::{Call, result_block};

impl Agent {
    /// Neighbouring calls that only read or delegate run together. The others keep their order.
    pub(super) async fn run_calls(
        &self,
        calls: &[Call],
        malformed: &BTreeSet<String>,
    ) -> Result<(), Halt> {
        let is_parallel = |call: &Call| {
            matches!(
                canonical_name(&call.name),
                "Agent" | "Read" | "Glob" | "Grep"
            )
        };
        let batches: Vec<_> = calls
            .chunk_by(|a, b| is_parallel(a) && is_parallel(b))
            .collect();
        for batch in batches {
            try_join_all(
                batch
                    .iter()
                    .map(|call| self.answer(call, malformed.contains(&call.id)))
                    .collect::<Vec<_>>(),
            )
            .await?;
        }
        Ok(())
    }

    async fn answer(&self, call: &Call, is_malformed: bool) -> Result<(), Halt> {
        let answered = if is_malformed {
            Err(Error::new(Code::Todo, "The arguments were not a JSON object.").into())
        } else {
            self.run_call(call).await
        };
        let output = match answered {
            Ok(output) => output,
            Err(Fault::Halt(halt)) if halt.is_fatal => return Err(halt),
            Err(Fault::Error(error) | Fault::Halt(Halt { error, .. })) => {
                Output::failure(&error.to_string(), &self.shared.launcher.redactor)
            }
        };
        self.record_result(&call.id, &output)
    }

    pub(super) fn record_result(&self, tool_use_id: &str, output: &Output) -> Result<(), Halt> {
        let content = if output.text().trim().is_empty() {
            "(no output)"
        } else {
            output.text()
        };
        let block = result_block(tool_use_id, content, output.is_error());
        self.transcript.append(Record::ToolResult {
            tool_use_id: tool_use_id.to_owned(),
            content: content.to_owned(),
            is_error: output.is_error(),
            follows: output.follows(),
        })?;
        self.shared.emit(Event::Message {
            speaker: self.speaker.clone(),
            message: json!({"role": "user", "content": [block]}),
        });
        Ok(())
    }

    async fn run_call(&self, call: &Call) -> Result<Output, Fault> {
        let offered = canonical_name(&call.name);
        let mcp = self
            .shared
            .servers
            .get()
            .and_then(|servers| servers.tools.get(offered));
        let name = mcp.map_or(offered, |tool| &tool.full_name);
        let rules = self.current_rules();
        let spec = self
            .transcript
            .start
            .tools
            .iter()
            .find(|spec| spec.name == offered);
        let Some(spec) = spec.filter(|_| offered == tools::FINISH || rules.offers(name)) else {
            return Err(self.denied(
                call,
                &format!("the tool `{}` is not available to this agent", call.name),
            ));
        };
        let input =
            payload::with_absolute_path(offered, call.input.clone(), &self.shared.path_policy);
        let mut tool = Tool::parse(spec, &input)?;
        if let Tool::Finish(finish) = tool {
            return self.finish(finish, spec);
        }

        let fields =
            |input: &Value| json!({"tool_name": name, "tool_input": input, "tool_use_id": call.id});
        let before = self
            .hook(
                "PreToolUse",
                Some(name),
                Some(&tool.action(self)?),
                fields(&input),
            )
            .await?;
        if let Some(reason) = before.block {
            return Err(self.denied(call, &format!("a hook blocked it: {reason}")));
        }
        if let Some(changed) = &before.input {
            tool = Tool::parse(spec, changed)?;
        }
        let input = before.input.unwrap_or(input);
        let action = tool.action(self)?;
        let request = Request {
            input: &input,
            details: &tool.details(&input),
            hook_approves: before.approves,
        };
        if let Err(reason) = self
            .shared
            .authorise(&self.speaker.name, &rules, name, &action, Some(request))
            .await
        {
            return Err(self.denied(call, &reason));
        }

        let mut output = tool.run(self, &call.id, &rules).await?;
        let mut fields = fields(&input);
        fields["tool_response"] = payload::tool_response(name, &input, output.text());
        let after = self
            .run_hooks("PostToolUse", Some(name), Some(&action), fields)
            .await;
        let redactor = &self.shared.launcher.redactor;
        if let Some(replaced) = &after.output {
            output.replace_text(&payload::text_of_response(name, &input, replaced), redactor);
        }
        // The tool has run, so its result is recorded even if a hook now ends the run.
        if let Some(halt) = after.halt {
            self.record_result(&call.id, &output)?;
            return Err(halt.into());
        }

        for context in before.context.iter().chain(&after.context) {
            output.follow_with(context, redactor);
        }
        if let Some(reason) = after.block {
            output.follow_with(&format!("PostToolUse hook: {reason}"), redactor);
        }
        Ok(output)
    }

    fn denied(&self, call: &Call, reason: &str) -> Fault {
        self.shared.emit(Event::Denied {
            speaker: self.speaker.clone(),
            tool_use_id: call.id.clone(),
            reason: reason.to_owned(),
        });
        self.shared.tally().denials.push(
            json!({"tool_name": call.name, "tool_use_id": call.id, "tool_input": call.input}),
        );
        Error::new(
            Code::Todo,
            fill(
                include_str!("prompts/denied.md"),
                &[("reason", reason.trim_end_matches('.'))],
            ),
        )
        .into()
    }
}
