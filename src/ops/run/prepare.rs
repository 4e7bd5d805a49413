//! From a request to a run that is ready to start.

use super::gate::{self, Gate};
use super::input::first_input;
use super::link::{require_installed_as_locked, sync_and_link};
use super::preview::{RunPreview, preview};
use super::request::{OutputFormat, RunRequest, Runner};
use super::source;
use super::via::{self, ClaudeRun};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::link::Linked;
use crate::ops::trust;
use crate::project::Project;
use crate::project::change::{Base, Checkout};
use crate::project::trust::TrustSubject;
use crate::runtime::{self, Input, RunOptions, SessionStore, Target, WorkDir};

/// A run in which nothing is left to decide.
pub(crate) enum PreparedRun {
    /// A dry run, which is only to be shown.
    Preview(RunPreview),
    /// A command that hands the project to Claude Code.
    Claude(ClaudeRun),
    /// A session of skillpm's own runtime.
    Session(Box<PreparedSession>),
}

/// What [`Session::start`](crate::Session::start) takes, and what to send it.
pub(crate) struct PreparedSession {
    /// The project whose configuration it uses.
    pub(crate) project: Project,
    pub(crate) linked: Linked,
    pub(crate) options: RunOptions,
    pub(crate) turns: SessionTurns,
    pub(crate) gate: Gate,
}

/// The turns that a run is to take.
pub(crate) enum SessionTurns {
    /// This one, and then it ends.
    One(Input),
    /// As many as the user likes, starting with this one if they have given it.
    Conversation(Option<Input>),
}

/// Syncs and links the project `here`, and settles what `request` starts.
///
/// If the user can be asked, `confirm` is shown the capabilities that they have not approved, and
/// returns whether they now do.
pub(crate) fn prepare_run(
    here: &Project,
    request: &RunRequest,
    warn: impl Fn(&[Diagnostic]),
    confirm: impl Fn(&[TrustSubject]) -> bool,
) -> Result<PreparedRun> {
    let (project, mut options) = source::choose(here, request, &warn)?;
    let project = &project;
    if let Some(base) = &request.options.base {
        Base::find(&Checkout::of(project), Some(base))?;
    }
    if !request.dry_run {
        warn(&runtime::recover(&WorkDir::of(&project.checkout())));
    }
    let linked = sync_and_link(project, request, &options.only, &warn)
        .map_err(|error| source::explain_missing(error, project, &options.only))?;
    let input = first_input(request, &linked, &warn)?;
    if request.wants_report && input.is_none() {
        bail!(
            Code::Usage,
            "`--report` is not for a conversation";
            "name a target, or give `--prompt`"
        );
    }

    let target = find_target(&linked, input.as_ref(), &options)
        .map_err(|error| source::explain_missing(error, project, &options.only))?;
    let target_warnings = match &target {
        Some(target) => target.check(&linked, options.steps)?,
        None => Vec::new(),
    };
    let gate = gate_for(project, request, &linked, target.as_ref(), &options)?;
    let limits = check_limits(request, input.as_ref());
    if request.dry_run {
        if let Err(refusal) = limits {
            warn(&refusal.into_warnings().collect::<Vec<_>>());
        }
        warn(&target_warnings);
        let preview = preview(
            project,
            linked,
            target.as_ref(),
            request.runner,
            &options,
            &warn,
        )?;
        return Ok(PreparedRun::Preview(preview));
    }

    limits?;
    if options.interactive && !options.trust {
        trust::offer_approval(project, &linked, options.own_files(), confirm)?;
    }
    match request.runner {
        Runner::Claude => {
            require_installed_as_locked(project)?;
            warn(&target_warnings);
            let format = print_format(request, input.as_ref());
            let run = via::claude(project, &linked, input.as_ref(), &options, format)?;
            Ok(PreparedRun::Claude(run))
        }
        // A session gives the target's warnings itself, as events.
        Runner::Skillpm => {
            let turns = match input {
                Some(input) if !request.wants_conversation => SessionTurns::One(input),
                first => SessionTurns::Conversation(first),
            };
            options.is_conversation = matches!(turns, SessionTurns::Conversation(_));
            options.finishes_flow = !options.is_conversation;
            Ok(PreparedRun::Session(Box::new(PreparedSession {
                project: project.clone(),
                linked,
                options,
                turns,
                gate,
            })))
        }
    }
}

/// Fails if `request` has a flag that could not hold in the kind of run that `input` starts.
fn check_limits(request: &RunRequest, input: Option<&Input>) -> Result<()> {
    match request.runner {
        Runner::Claude => via::check_flags(request, print_format(request, input)),
        Runner::Skillpm => {
            let is_conversation = request.wants_conversation || input.is_none();
            if is_conversation && let Some(flag) = one_turn_flag(request) {
                bail!(
                    Code::InvalidArgument,
                    "`{flag}` is not for a conversation";
                    "name a target or give `--prompt`, and leave out `--interactive`"
                );
            }
            Ok(())
        }
    }
}

/// Returns the first flag of `request` that has a meaning only for a run of one turn.
fn one_turn_flag(request: &RunRequest) -> Option<&'static str> {
    if request.timeout.is_some() {
        Some("--timeout")
    } else if request.options.result_schema.is_some() {
        Some("--json-schema")
    } else {
        None
    }
}

/// Returns the definition that `input` starts, if it starts one.
fn find_target(
    linked: &Linked,
    input: Option<&Input>,
    options: &RunOptions,
) -> Result<Option<Target>> {
    let target = match input {
        Some(input) => Target::of(linked, input)?,
        None => None,
    };
    if options.steps && target.is_none() && options.resume.is_none() {
        bail!(
            Code::InvalidArgument,
            "`--steps` needs a skill to run";
            "name one, as in `skillpm run NAME --steps`"
        );
    }
    Ok(target)
}

/// Returns the gate that `request` asks for. A resumed run with no target is judged by its flow.
fn gate_for(
    project: &Project,
    request: &RunRequest,
    linked: &Linked,
    target: Option<&Target>,
    options: &RunOptions,
) -> Result<Gate> {
    if request.fail_on.is_empty() {
        return Ok(Gate::default());
    }

    let steps = match (target, &options.resume) {
        (Some(target), _) => gate::steps_of(target, linked),
        (None, Some(id)) => SessionStore::of(project).find(id)?.last_flow_steps()?,
        (None, None) => Vec::new(),
    };
    Gate::new(&request.fail_on, &steps)
}

/// Returns the format in which Claude Code is to print a result and exit, or `None` if it is to
/// open its own interface.
fn print_format(request: &RunRequest, input: Option<&Input>) -> Option<OutputFormat> {
    let is_conversation = request.wants_conversation || input.is_none();
    let is_scripted = request.prompt.is_some()
        || !request.options.interactive
        || request.format != OutputFormat::Text;
    if is_scripted && !is_conversation {
        Some(request.format)
    } else {
        None
    }
}
