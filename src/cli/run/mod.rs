//! `run`: from flags to a session, and from its events to the terminal.

mod conversation;
mod human;
mod machine;
mod question;
mod signal;
mod turn;

use std::io::Read;

use clap::ValueEnum;
use serde_json::json;

pub(super) use self::human::call_summary;
use self::turn::Screen;
use super::args::{OutputFormat, RunArgs};
use super::{Exit, Shell, graph};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::Scope;
use crate::base::text::{quoted, shell_word};
use crate::formats::definition::Kind;
use crate::formats::tool::split_list;
use crate::link::{Linked, report};
use crate::model::Model;
use crate::ops::load::LinkRequest;
use crate::ops::sync::{Options, Transaction};
use crate::ops::via::ClaudeRun;
use crate::ops::{load, via};
use crate::project::Project;
use crate::runtime::{
    Input, RunOptions, Session, SessionStore, Stop, Target, WorkDir, default_entry, recover,
};

impl Shell {
    pub(super) fn run(&self, mut args: RunArgs) -> Result<Exit> {
        if self.json && args.output_format == OutputFormat::Text {
            args.output_format = OutputFormat::Json;
        }
        let ended = self.link_and_run(&args);
        if let (Err(error), true) = (
            &ended,
            args.output_format != OutputFormat::Text && !args.dry_run,
        ) {
            self.terminal.json_line(&machine::refusal(error))?;
        }
        ended
    }

    fn link_and_run(&self, args: &RunArgs) -> Result<Exit> {
        hide_from_children()?;
        let project = self.here()?;
        if !args.dry_run {
            self.terminal.diagnostics(&recover(&WorkDir::of(&project)));
        }
        if args.locked && project.manifest_path().exists() {
            Transaction::begin(
                &project,
                Options {
                    locked: true,
                    dry_run: true,
                    ..Options::default()
                },
            )?
            .plan()?;
        }
        if !args.dry_run {
            self.terminal.diagnostics(&project.sync()?);
        }
        let request = LinkRequest {
            overrides: args.overrides.iter().cloned().collect(),
            ..LinkRequest::on_branch()
        };
        let linked = load::for_run(&project, &request)?;
        self.warn_of_unreadable(&linked);
        let options = self.options(args, &project)?;
        let input = self.input(args, &linked, &options)?;
        let target = input
            .as_ref()
            .map(|input| Target::of(&linked, input))
            .transpose()?
            .flatten();
        if args.steps && target.is_none() && options.resume.is_none() {
            bail!(Code::Todo, "`--steps` needs a skill to run"; "name one, as in `skillpm run NAME --steps`");
        }
        if args.dry_run {
            return self.show_plan(&linked, target.as_ref(), &options, args.output_format);
        }
        let warnings = target
            .map(|target| target.check(&linked, args.steps))
            .transpose()?;
        if options.interactive && !options.trust {
            self.offer_approval(&project, &linked)?;
        }
        let converses = args.interactive || input.is_none();
        if args.via.is_some() {
            self.terminal.diagnostics(warnings.iter().flatten());
            let format = args.output_format.to_possible_value().filter(|_| {
                !converses
                    && (args.prompt.is_some()
                        || !options.interactive
                        || args.output_format != OutputFormat::Text)
            });
            let ClaudeRun {
                mut command,
                warnings,
            } = via::claude(
                &project,
                &linked,
                input.as_ref(),
                &options,
                format.as_ref().map(|format| format.get_name()),
            )?;
            self.terminal.diagnostics(&warnings);
            let status = command.status();
            let missing = |error| {
                Error::caused(Code::Todo, "cannot run `claude`", &error)
                    .or_hint("install Claude Code, and put it on PATH")
            };
            return Ok(if status.map_err(missing)?.success() {
                Exit::Success
            } else {
                Exit::Failure
            });
        }

        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let ended = runtime.block_on(async {
            let mut session = Session::start(
                &project,
                linked,
                RunOptions {
                    finishes_flow: !converses,
                    ..options
                },
            )
            .await?;
            let mut screen = Screen::new(self.terminal, args.output_format, converses, &session)?;
            if converses {
                return conversation::hold(&mut session, &mut screen, input, &self.settings)
                    .await
                    .map(|()| Exit::Success);
            }
            let stop = screen
                .turn(&mut session, input.unwrap_or(Input::Continue))
                .await?;
            Ok(if stop == Stop::EndTurn {
                Exit::Success
            } else {
                Exit::Failure
            })
        }); // A search or a question that is still open on its own thread has nobody left to answer.
        runtime.shutdown_timeout(std::time::Duration::from_millis(200));
        ended
    }

    fn options(&self, args: &RunArgs, project: &Project) -> Result<RunOptions> {
        let rules = |written: &[String]| written.iter().flat_map(|list| split_list(list)).collect();
        let none = || {
            Error::new(Code::Todo, "this project has no session to continue")
                .or_hint("start one with `skillpm run`")
        };
        Ok(RunOptions {
            model: args.model.clone(),
            tools: args.tools.as_deref().map(rules),
            allowed_tools: rules(&args.allowed_tools),
            disallowed_tools: rules(&args.disallowed_tools),
            mode: args.permission_mode,
            sandbox: args.sandbox,
            max_turns: args.max_turns,
            max_tokens: args.max_tokens,
            steps: args.steps,
            trust: args.trust,
            interactive: self.terminal.can_ask(),
            finishes_flow: false,
            resume: if args.latest && args.via.is_none() {
                let sessions = SessionStore::of(project).list();
                Some(sessions.first().ok_or_else(none)?.id().to_owned())
            } else {
                args.resume.clone()
            },
        })
    }

    /// `None` to open a conversation with nothing said.
    fn input(
        &self,
        args: &RunArgs,
        linked: &Linked,
        options: &RunOptions,
    ) -> Result<Option<Input>> {
        if args.interactive && !options.interactive {
            bail!(Code::Todo, "a conversation needs a terminal"; "give a prompt with `-p`");
        }
        let mut prompt = args.prompt.clone();
        if let Some(prompt) = prompt.as_mut().filter(|prompt| *prompt == "-") {
            prompt.clear();
            std::io::stdin().read_to_string(prompt).map_err(|error| {
                Error::caused(Code::Todo, "cannot read the prompt from stdin", &error)
            })?;
        }
        // One argument is the user's own text. Of several, each stays one word.
        let word = |word: &String| {
            if args.arguments.len() > 1 && word.contains(char::is_whitespace) {
                shell_word(word).into_owned()
            } else {
                word.clone()
            }
        };
        let arguments = args
            .arguments
            .iter()
            .map(word)
            .chain(prompt.clone())
            .collect::<Vec<_>>()
            .join(" ");
        Ok(match (&args.target, prompt) {
            (Some(name), _) => Some(Input::Target {
                name: name.clone(),
                arguments,
            }),
            (None, Some(blank)) if blank.trim().is_empty() => {
                bail!(Code::Todo, "the prompt is empty"; "say what to do, as in `skillpm run -p \"summarise the README\"`")
            }
            (None, Some(prompt)) => Some(Input::Prompt(prompt)),
            (None, None) if args.interactive => None,
            (None, None) if args.latest || args.resume.is_some() => Some(Input::Continue),
            (None, None) => match default_entry(linked) {
                Ok(name) => Some(Input::Target { name, arguments }),
                Err(why)
                    if options.interactive
                        && !args.dry_run
                        && args.output_format == OutputFormat::Text =>
                {
                    self.terminal
                        .diagnostics([&Diagnostic::note(Code::Todo, &why)
                            .detail(with_targets(&why, linked).notes)]);
                    None
                }
                Err(why) => return Err(with_targets(&why, linked).into()),
            },
        })
    }

    fn show_plan(
        &self,
        linked: &Linked,
        target: Option<&Target>,
        options: &RunOptions,
        format: OutputFormat,
    ) -> Result<Exit> {
        let warnings = target
            .map(|target| target.check(linked, options.steps))
            .transpose()?
            .unwrap_or_default();
        let root = target.map(|target| {
            if options.steps {
                report::graph_with_steps(linked, &target.called, &target.resolution)
            } else {
                report::graph(linked, &target.called, &target.resolution)
            }
        });
        let model = Model::for_run(options.model.as_deref(), &self.settings);
        self.terminal.diagnostics(&warnings);
        if format != OutputFormat::Text {
            self.terminal.json(
                &json!({"model": model.as_ref().ok().map(ToString::to_string), "target": root}),
            )?;
        } else {
            self.terminal.print(
                &root.as_ref().map_or(
                    "a prompt for the main agent, which may call whatever `skillpm list` shows"
                        .to_owned(),
                    graph::tree,
                ),
            )?;
        }
        match model {
            Ok(model) => self
                .terminal
                .status("Dry run", &format!("{model} was not called")),
            Err(error) => self
                .terminal
                .diagnostics(&error.into_warnings().collect::<Vec<_>>()),
        }
        Ok(Exit::Success)
    }
}

/// Closes this process's environment and memory, which hold the keys, to the hooks and commands that it
/// starts. Root can read them all the same.
fn hide_from_children() -> Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)
        .map_err(|error| {
            Error::caused(
                Code::Todo,
                "cannot hide the keys from child processes",
                &error,
            )
        })?;
    Ok(())
}

/// The error `why`, with what could be run in place of an entry.
fn with_targets(why: &str, linked: &Linked) -> Diagnostic {
    let of_kind = |kind: Kind| {
        let names: Vec<_> = linked
            .definitions()
            .filter(|it| it.kind == kind && it.scope != Scope::Builtin)
            .map(|it| it.qualified())
            .collect();
        (!names.is_empty()).then(|| format!("{kind}s: {}", quoted(names)))
    };
    let lines: Vec<_> = [Kind::Skill, Kind::Command, Kind::Agent]
        .into_iter()
        .filter_map(of_kind)
        .collect();
    let first = if lines.is_empty() {
        "install a package, as with `skillpm install pr-review`"
    } else {
        "name one, as in `skillpm run NAME`"
    };
    Diagnostic::error(Code::Todo, why)
        .detail(lines)
        .hint(format!("{first}, or give a prompt with `-p`"))
}
