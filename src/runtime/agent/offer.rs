//! Which tools an agent is offered, when it starts and when it is taken up again.

use super::instance::Inherited;
use super::parts::SessionParts;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::count;
use crate::formats::tool::MCP_PREFIX;
use crate::model::{Model, ToolSpec};
use crate::runtime::permission::PermissionRules;
use crate::runtime::stop::Stop;
use crate::runtime::transcript::Transcript;

/// Returns the tools that `rules` leave an agent, or as many of them as `model` takes.
pub(super) fn tools_for(
    parts: &SessionParts,
    rules: &PermissionRules,
    model: &Model,
) -> Vec<ToolSpec> {
    let mut tools = parts.tools.offered(rules);
    // One place is kept for the tool that ends a step, or gives the result.
    let room = model.max_tools() - 1;
    if let Some(first_left_out) = tools.get(room) {
        let message = format!(
            "`{model}` takes no more tools, so it does without {}, from `{}` on",
            count(tools.len() - room, "tool"),
            first_left_out.name
        );
        let warning = Diagnostic::warning(Code::OverLimit, message)
            .hint("choose among them with `--tools` or `--disallowed-tools`");
        parts.events.notify_once([warning]);
        tools.truncate(room);
    }
    tools
}

/// Gives an agent whose last turn failed the MCP tools of today in the place of those that it had.
///
/// An agent otherwise keeps its tools for good. One that its provider refuses would then fail every
/// request, even after the server is mended or removed.
pub(super) fn renew_after_failure(
    inherited: &Inherited,
    transcript: &mut Transcript,
) -> Result<()> {
    if transcript.state().stop != Some(Stop::Error) {
        return Ok(());
    }

    let start = transcript.start();
    let rules = inherited.rules_within(&start.limits);
    let mut current = tools_for(&inherited.parts, &rules, &inherited.model);
    current.retain(is_of_server);
    if start
        .tools
        .iter()
        .filter(|tool| is_of_server(tool))
        .eq(&current)
    {
        return Ok(());
    }

    let mut tools = start.tools.clone();
    tools.retain(|tool| !is_of_server(tool));
    tools.extend(current);
    transcript.replace_tools(tools)
}

fn is_of_server(tool: &ToolSpec) -> bool {
    tool.name.starts_with(MCP_PREFIX)
}
