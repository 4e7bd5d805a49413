//! Whether a step could get the tools that it `needs`.

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::shell_word;
use crate::flow::FlowPlan;
use crate::formats::tool::canonical_name;
use crate::runtime::agent::SessionParts;
use crate::runtime::hooks::HookEventName;
use crate::runtime::permission::{PermissionRule, PermissionRules};

/// Returns why `plan` must end before the step at `index`, if it must under `rules`.
///
/// That is only a note if an earlier step gives a verdict, since the run has then done its job.
/// It is an error for the first step, since the run would do nothing at all.
pub(crate) fn unmet_need(
    plan: &FlowPlan,
    index: usize,
    rules: &PermissionRules,
    parts: &SessionParts,
) -> Result<Option<Diagnostic>> {
    let can_ask = parts.approver.user().is_present()
        || parts.hooks.listens_to(HookEventName::PermissionRequest);
    let step = &plan.steps[index];
    let mut missing: Vec<_> = step
        .declared
        .needs
        .iter()
        .map(|tool| canonical_name(tool))
        .collect();
    missing.retain(|tool| !rules.could_approve(tool, can_ask));
    let Some(first) = missing.first() else {
        return Ok(None);
    };

    let message = format!(
        "`{}` ends before step {}, which needs `{first}`, and nothing here could approve that",
        plan.skill, step.id
    );
    let mut earlier = plan.steps[..index].iter().map(|step| &step.declared);
    let has_verdict = earlier.any(|step| !step.outcomes.is_empty() || step.reports.is_some());
    let mut notice = if index == 0 {
        Diagnostic::error(Code::StepSkipped, message)
    } else if has_verdict {
        Diagnostic::note(Code::StepSkipped, message)
    } else {
        Diagnostic::warning(Code::StepSkipped, message)
    };

    // A gate that went on would judge its own fixes, and not the commit.
    if has_verdict && parts.is_gate {
        return Ok(Some(notice));
    }

    let list = missing.join(",");
    let mut with_flag = rules.clone();
    with_flag.grant(
        missing
            .iter()
            .filter_map(|tool| PermissionRule::parse(tool).ok()),
    );
    if missing
        .iter()
        .all(|tool| with_flag.could_approve(tool, can_ask))
    {
        notice = notice.hint(format!(
            "to go on, pass `--allowed-tools {}`",
            shell_word(&list)
        ));
    }
    if index == 0 {
        return Err(notice.into());
    }
    Ok(Some(notice))
}
