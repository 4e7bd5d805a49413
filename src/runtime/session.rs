//! A session: one main agent, its turns, and the stream of what happens in them.

use std::sync::Arc;

use futures_util::future::FutureExt;
use futures_util::stream::{self, BoxStream, StreamExt};
use serde_json::json;
use tokio::sync::{Semaphore, mpsc};

use super::agent::Agent;
use super::context::{Brief, Parent};
use super::event::{Event, Halt, Outcome, Stop};
use super::hooks::Hooks;
use super::mcp::Servers;
use super::options::{Input, RunOptions};
use super::plan::Target;
use super::process::Launcher;
use super::record::{Kept, Record, Used};
use super::sandbox::{self, Sandbox};
use super::shared::Shared;
use super::{history, restrictions, setup, unsupported};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::formats::definition::Kind;
use crate::link::Linked;
use crate::model::Models;
use crate::model::select::Model;
use crate::project::Project;
use crate::project::client::ClientSettings;
use crate::project::trust::{self, Withheld};
use crate::sys::lock::{Access, Lock};

/// A conversation with a linked project. It needs a Tokio runtime with I/O and time enabled.
pub struct Session {
    turns: Turns,
    events: mpsc::UnboundedReceiver<Event>,
    _lock: Lock,
}

struct Turns {
    parent: Parent,
    /// Made in the first turn, because the target may be the agent that it is to be.
    main: Option<Agent>,
    is_started: bool,
    /// Whether a turn has begun and not been closed.
    is_open: bool,
}

/// Ends the background agents of a turn, however the turn itself ends.
struct Underway<'a>(&'a mut Turns);

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        if let Some(main) = &self.0.main {
            drop(std::mem::take(
                &mut *main.background.lock().expect("no holder panics"),
            ));
        }
    }
}

impl Session {
    /// Checks approvals and the model, and connects MCP servers. Nothing is sent to a model yet.
    pub async fn start(project: &Project, linked: Linked, mut options: RunOptions) -> Result<Self> {
        let (settings, client) = (&project.settings, ClientSettings::read(project)?);
        let withheld = if options.trust {
            Withheld::default()
        } else {
            trust::require_approval(project, &linked, &client)?
        };
        let resumed = options
            .resume
            .as_ref()
            .map(|prefix| history::find(project, prefix))
            .transpose()?;
        let id = resumed
            .clone()
            .unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        let folder = history::folder(project).join(&id);
        let kept = resumed
            .map(|_| history::kept(&folder))
            .transpose()?
            .unwrap_or_default();
        // The command that goes on must not drop the limits of the one that began.
        options.tools = options.tools.or(kept.tools);
        options
            .disallowed_tools
            .retain(|rule| !kept.disallowed_tools.contains(rule));
        options.disallowed_tools.extend(kept.disallowed_tools);
        let (rules, instructions) = (
            setup::rules(project, &client, &options)?,
            setup::instructions(project)?,
        );
        let earlier = kept.model.map(|model| model.to_string());
        let model = Model::for_run(options.model.as_deref().or(earlier.as_deref()), settings)?;

        history::make_private(&folder)?;
        let Some(lock) = Lock::attempt(&folder, Access::Exclusive)? else {
            bail!(Code::Todo, "the session `{id}` is still running"; "wait for it, or start a new one")
        };
        let (sender, events) = mpsc::unbounded_channel();
        let is_off = |setting: fn(&crate::project::client::SettingsFile) -> bool| {
            client.files.iter().any(|(_, file)| setting(file))
        };
        let hooks_are_off = is_off(|file| file.disable_all_hooks)
            || client.managed().any(|file| file.allow_managed_hooks_only);
        let launcher = Launcher::new(settings, &project.root);
        let path_policy = setup::path_policy(project, &folder, &launcher);
        let context = sandbox::Context {
            project: project.clone(),
            path_policy: path_policy.clone(),
            launcher: launcher.clone(),
            set_aside: folder.join("set-aside"),
            events: sender.clone(),
        };
        let shared = Arc::new(Shared {
            path_policy,
            hooks: if hooks_are_off {
                Hooks::default()
            } else {
                Hooks::of(&linked, &withheld)
            },
            inline_shell: !is_off(|file| file.disable_skill_shell_execution),
            places: std::array::from_fn(|_| {
                Semaphore::new(settings.config.max_parallel.map_or(8, Into::into))
            }),
            models: Models::new(settings),
            launcher,
            project: project.clone(),
            events: sender,
            sandbox: Sandbox::new(options.sandbox, context),
            servers: Default::default(),
            floor: Default::default(),
            tally: Default::default(),
            id,
            folder,
            linked,
            options,
            instructions,
            withheld,
        });
        shared.sandbox.require().await?;
        let unsupported = shared
            .linked
            .members()
            .filter_map(|member| unsupported::of_package(&member.package));
        for warning in unsupported
            .chain(shared.withheld.warnings())
            .chain(shared.hooks.warnings.clone())
            .chain(restrictions::warnings(&client, &shared.linked))
        {
            shared.notice(warning);
        }
        let servers = Servers::connect(&shared, &client).await;
        shared.servers.get_or_init(|| servers);

        let parent = Parent {
            shared,
            rules,
            model,
            package: None,
            depth: 0,
            tool_use_id: None,
        };
        let main = parent
            .shared
            .options
            .resume
            .as_ref()
            .map(|_| parent.clone().reopen(None))
            .transpose();
        let main = main.map_err(|halt| halt.error)?;
        Ok(Self {
            turns: Turns {
                parent,
                main,
                is_started: false,
                is_open: false,
            },
            events,
            _lock: lock,
        })
    }

    /// The id by which it can be resumed.
    pub fn id(&self) -> &str {
        &self.turns.parent.shared.id
    }

    /// Runs one turn. The stream ends with [`Event::Finished`].
    ///
    /// Dropping it earlier ends the turn's requests and child processes. The session can still go on.
    pub fn send(&mut self, input: Input) -> BoxStream<'_, Event> {
        if self.turns.is_open {
            self.interrupted();
        }
        let shared = self.turns.parent.shared.clone();
        let turn = self
            .turns
            .take(input)
            .map(move |outcome| shared.emit(Event::Finished(outcome)));
        let turn = turn.into_stream().filter_map(|()| std::future::ready(None));
        let merged = stream::select(
            stream::poll_fn(|context| self.events.poll_recv(context)),
            turn,
        );
        stream::unfold(Some(Box::pin(merged)), async |mut merged| {
            let event = merged.as_mut()?.next().await?;
            let rest = merged.filter(|_| !matches!(event, Event::Finished(_)));
            Some((event, rest))
        })
        .boxed()
    }

    /// Records that the last turn was dropped, and returns what there was of it.
    pub(crate) fn interrupted(&mut self) -> Outcome {
        for notice in self.take_notices() {
            self.turns.parent.shared.emit(Event::Notice(notice));
        }
        let stopped = Diagnostic::error(Code::Todo, "the run was interrupted")
            .hint("go on with `skillpm run --continue`");
        self.turns
            .close(Err(Halt::fatal(Stop::Interrupted, stopped)))
    }

    /// Empties the events that no stream has taken, and returns the notices among them. The sandbox may have
    /// something to say of a command that was cut short.
    pub(crate) fn take_notices(&mut self) -> Vec<Diagnostic> {
        let mut notices = Vec::new();
        while let Ok(event) = self.events.try_recv() {
            if let Event::Notice(notice) = event {
                notices.push(notice);
            }
        }
        notices
    }

    /// `text` without the user's keys.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.turns.parent.shared.launcher.redactor.redact(text)
    }

    pub(crate) fn linked(&self) -> &Linked {
        &self.turns.parent.shared.linked
    }

    /// The `init` message of `stream-json`.
    pub(crate) fn describe(&self) -> serde_json::Value {
        let Parent {
            shared,
            rules,
            model,
            ..
        } = &self.turns.parent;
        let names = |kind| {
            shared
                .linked
                .definitions()
                .filter(|it| it.kind == kind)
                .map(|it| it.qualified())
                .collect::<Vec<_>>()
        };
        let tools: Vec<_> = super::tools::offered(shared, rules)
            .into_iter()
            .map(|spec| spec.name)
            .collect();
        json!({
            "type": "system", "subtype": "init", "session_id": shared.id, "cwd": shared.project.root, "model": model.id,
            "permissionMode": rules.mode.to_string(), "tools": tools, "agents": names(Kind::Agent), "skills": names(Kind::Skill),
            "slash_commands": names(Kind::Command),
        })
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session")
            .field("id", &self.id())
            .finish_non_exhaustive()
    }
}

impl Turns {
    async fn take(&mut self, input: Input) -> Outcome {
        self.is_open = true;
        let ended = Underway(self).0.run(input).await;
        self.close(ended)
    }

    fn close(&mut self, ended: Result<String, Halt>) -> Outcome {
        self.is_open = false;
        let (mut stop, result, mut error) = ended.map_or_else(
            |halt| (halt.stop, halt.partial, Some(halt.error)),
            |text| (Stop::EndTurn, text, None),
        );
        if let Some(Err(failure)) = self.main.as_ref().map(|main| {
            main.transcript.append(Record::End {
                stop,
                result: result.clone(),
            })
        }) {
            (stop, error) = (Stop::Error, error.or(Some(failure)));
        }
        let mut tally = self.parent.shared.tally();
        Outcome {
            stop,
            result,
            error,
            usage: tally.usage(),
            agents: std::mem::take(&mut tally.agents),
            denials: std::mem::take(&mut tally.denials),
        }
    }

    async fn run(&mut self, input: Input) -> Result<String, Halt> {
        let shared = self.parent.shared.clone();
        let unsent = self
            .main
            .as_ref()
            .and_then(|main| main.transcript.state().unsent.clone());
        let input = match (input, unsent) {
            (Input::Continue, Some(unsent)) => unsent,
            (Input::Prompt(text), _) => Input::Prompt(shared.launcher.redactor.redact(&text)),
            (Input::Target { name, arguments }, _) => Input::Target {
                name,
                arguments: shared.launcher.redactor.redact(&arguments),
            },
            (Input::Continue, None) => Input::Continue,
        };
        let target = Target::of(&shared.linked, &input)?;
        if let Some(target) = &target {
            target
                .check(&shared.linked, shared.options.steps)?
                .into_iter()
                .for_each(|warning| shared.notice(warning));
        }
        let as_agent = target
            .as_ref()
            .filter(|target| target.definition.kind == Kind::Agent);
        let definition = as_agent.and_then(|it| {
            Some((
                it.definition.clone(),
                Used::of(&it.called, &it.resolution, &shared.linked)?,
            ))
        });
        let main = match &mut self.main {
            Some(main)
                if definition
                    .as_ref()
                    .is_some_and(|(_, used)| main.transcript.start.name != used.name) =>
            {
                return Err(
                    Error::new(Code::Todo, "a session cannot become another agent")
                        .or_hint("start a new run")
                        .into(),
                );
            }
            Some(main) => main,
            none => none.insert(
                self.parent
                    .clone()
                    .start(Brief {
                        definition,
                        ..Brief::default()
                    })
                    .await?,
            ),
        };
        let (
            facts,
            RunOptions {
                tools,
                disallowed_tools,
                ..
            },
        ) = (shared.linked.facts(), &shared.options);
        let turn = |input: &Input| Record::Turn {
            input: input.clone(),
            language: facts.language.as_ref().map(ToString::to_string),
            changes: facts.changes.clone(),
            kept: Kept {
                model: Some(self.parent.model.clone()),
                tools: tools.clone(),
                disallowed_tools: disallowed_tools.clone(),
            },
        };
        // An interrupted flow comes before anything new. One that failed would only fail again.
        let finishes_flow = input != Input::Continue && shared.options.finishes_flow && {
            let state = main.transcript.state();
            state.flow.is_some() && state.stop != Some(Stop::FlowFailed)
        };
        main.transcript.append(turn(if finishes_flow {
            &Input::Continue
        } else {
            &input
        }))?;
        let mut context = Vec::new();
        if !std::mem::replace(&mut self.is_started, true) {
            let source = if shared.options.resume.is_some() {
                "resume"
            } else {
                "startup"
            };
            context = main
                .hook(
                    "SessionStart",
                    Some(source),
                    None,
                    json!({"source": source}),
                )
                .await?
                .context;
            main.announce();
        }
        if finishes_flow {
            main.go_on().await?;
            main.transcript.append(turn(&input))?;
        }
        if input == Input::Continue {
            main.go_on().await
        } else {
            main.begin(&input, target, context).await
        }
    }
}
