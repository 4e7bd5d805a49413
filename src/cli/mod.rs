//! The command line. It alone prints, prompts, exits and reads the environment.

mod args;
mod author;
mod change;
mod graph;
mod history;
mod inspect;
#[cfg(test)]
mod reference;
mod run;
mod terminal;
mod trust;

use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{CacheCommand, Cli, Command, RegistryCommand, ScopeArgs};
use self::terminal::Terminal;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::Scope;
use crate::base::text::one_line;
use crate::ops;
use crate::project::Project;
use crate::sys::settings::Settings;

/// The process's surroundings, read once.
struct Shell {
    terminal: Terminal,
    settings: Settings,
    cwd: PathBuf,
    json: bool,
}

/// Whether a command that has already said why is to exit with 1.
#[derive(PartialEq)]
enum Exit {
    Success,
    Failure,
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    // The hook runs before every delegation, and building the whole parser would be much of its time.
    let is_hook = std::env::args_os().skip(1).eq(["hook"]);
    let parsed = if is_hook {
        Ok(Cli {
            command: Command::Hook,
            json: false,
            quiet: true,
            offline: true,
        })
    } else {
        Cli::try_parse()
    };
    let cli = parsed.unwrap_or_else(|error| exit_with_usage(&error));

    let terminal = Terminal::new(cli.quiet);
    let mut owes_json = cli.json;
    let ended = match cli.command {
        Command::Hook => hook(terminal),
        _ => Shell::new(&cli, terminal).and_then(|shell| {
            // A run reports its own failure, in the result that its callers read.
            if matches!(&cli.command, Command::Run(args) if !args.dry_run) {
                owes_json = false;
            }
            shell.dispatch(cli.command)
        }),
    };

    match ended {
        Ok(Exit::Success) => ExitCode::SUCCESS,
        Ok(Exit::Failure) => ExitCode::FAILURE,
        Err(error) => {
            terminal.error(&error);
            if owes_json {
                terminal.json_error(&error);
            }
            ExitCode::FAILURE
        }
    }
}

/// Ends the process as clap does: with the help or the version and 0, or with a usage error and 2.
fn exit_with_usage(error: &clap::Error) -> ! {
    let mut flags = std::env::args_os()
        .skip(1)
        .take_while(|argument| argument != "--");
    if error.use_stderr() && flags.any(|flag| flag == "--json") {
        Terminal::new(false).json_error(&usage_diagnostic(error).into());
    }
    error.exit()
}

/// A usage error in the shape of our own: clap's first paragraph is the message, and its tips are hints.
fn usage_diagnostic(error: &clap::Error) -> Diagnostic {
    let rendered = error.render().to_string();
    let (message, rest) = rendered.split_once("\n\n").unwrap_or((&rendered, ""));
    // Where a command lacks its subcommand, clap gives the help and no message.
    let message = message
        .strip_prefix("error: ")
        .unwrap_or("a subcommand is missing");

    let mut diagnostic = Diagnostic::error(Code::Todo, one_line(message, usize::MAX));
    for tip in rest
        .lines()
        .filter_map(|line| line.trim().strip_prefix("tip: "))
    {
        diagnostic = diagnostic.hint(tip);
    }
    diagnostic.hint("see the usage with `--help`")
}

fn settings() -> Result<Settings> {
    let home = dirs::home_dir()
        .ok_or_else(|| Error::new(Code::Todo, "there is no home folder").or_hint("set `HOME`"))?;
    Settings::new(home, std::env::vars_os())
}

fn hook(terminal: Terminal) -> Result<Exit> {
    let mut input = Vec::new();
    std::io::stdin().take(64 << 20).read_to_end(&mut input)?;
    let event: serde_json::Value = crate::base::format::json(&input, &"the hook's input")?;
    let project = || {
        let settings = settings()?;
        Project::open(
            settings
                .var("CLAUDE_PROJECT_DIR")
                .or(event["cwd"].as_str())
                .unwrap_or("."),
            &settings,
        )
    };
    ops::hook::answer(&event, project)
        .map_or(Ok(()), |answer| terminal.json_line(&answer))
        .map(|()| Exit::Success)
}

impl Shell {
    fn new(cli: &Cli, terminal: Terminal) -> Result<Self> {
        let mut settings = settings()?
            .offline(cli.offline)
            .on_progress(move |verb, object| terminal.status(verb, object));
        settings.interactive = terminal.can_ask();
        let cwd = std::env::current_dir()
            .map_err(|error| Error::caused(Code::Todo, "cannot read the working folder", &error))?;
        Ok(Self {
            terminal,
            settings,
            cwd,
            json: cli.json,
        })
    }

    fn here(&self) -> Result<Project> {
        Project::open(&self.cwd, &self.settings)
    }

    fn project(&self, scope: &ScopeArgs) -> Result<Project> {
        if scope.chosen() == Some(Scope::User) {
            Ok(Project::user(&self.settings))
        } else {
            self.here()
        }
    }

    /// The scope that was asked for, or else both.
    fn scopes(&self, scope: &ScopeArgs) -> Result<Vec<Project>> {
        let here = self.here()?;
        let user = here.user_scope();
        let mut scopes = vec![here, user];
        scopes.retain(|project| {
            !project.overlaps_user_scope()
                && scope.chosen().is_none_or(|chosen| chosen == project.scope)
        });
        Ok(scopes)
    }

    /// What `list` finds in each of those scopes.
    fn across<T>(&self, scope: &ScopeArgs, list: fn(&Project) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for project in self.scopes(scope)? {
            all.extend(list(&project)?);
        }
        Ok(all)
    }

    fn dispatch(&self, command: Command) -> Result<Exit> {
        let cwd = &self.cwd;
        match command {
            Command::Install(args) => self.install(args),
            Command::Remove { names, change } => self.change(&change, |it| {
                names.iter().try_for_each(|name| it.remove(name))
            }),
            Command::Update {
                names,
                diff,
                change,
            } => self.change_showing(&change, diff, |it| it.update(&names)),
            Command::Outdated { names, diff, scope } => self.outdated(&names, diff, &scope),
            Command::Override(args) => self.bind(args),
            Command::Patch(args) => self.patch(args),
            Command::Disable { names, change } => self.change(&change, |it| {
                names.iter().try_for_each(|name| it.disable(name))
            }),
            Command::Enable { names, change } => self.change(&change, |it| {
                names.iter().try_for_each(|name| it.enable(name))
            }),
            Command::Eject { name, change } => self.change(&change, |it| it.eject(&name, cwd)),
            Command::Import { change } => self.change(&change, |it| it.import()),
            Command::Registry(RegistryCommand::Add {
                first,
                source,
                change,
            }) => self.change(&change, |it| {
                it.add_registry(
                    source.as_ref().map(|_| first.as_str()),
                    source.as_ref().unwrap_or(&first),
                    cwd,
                )
            }),
            Command::Registry(RegistryCommand::Remove { name, change }) => {
                self.change(&change, |it| it.remove_registry(&name))
            }
            Command::Registry(RegistryCommand::List { scope }) => self.registries(&scope),
            Command::List { scope } => self.list(&scope),
            Command::Info { package, scope } => self.info(&package, &scope),
            Command::Search { words, registry } => self.search(&words, registry.as_deref()),
            Command::Why { name, scope } => self.why(&name, &scope),
            Command::Graph {
                name,
                format,
                mermaid,
                scope,
            } => self.graph(
                name.as_deref(),
                if mermaid {
                    graph::Format::Mermaid
                } else {
                    format
                },
                &scope,
            ),
            Command::Check { scope, .. } => return self.check(&scope),
            Command::Run(args) => return self.run(*args),
            Command::Sessions => self.sessions(),
            Command::Audit { session, all } => self.audit(session.as_deref(), all),
            Command::Trust {
                names,
                list,
                revoke,
                yes,
            } => self.trust(&names, list, revoke, yes),
            Command::New { folder } => self.scaffold(&folder),
            Command::Publish {
                folder,
                registry,
                dry_run,
            } => self.publish(folder.as_deref(), &registry, dry_run),
            Command::Yank {
                release,
                registry,
                undo,
            } => self.yank(&release, &registry, undo),
            Command::Cache(CacheCommand::Prune { all, dry_run }) => self.prune(all, dry_run),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "skillpm", &mut script);
                self.terminal
                    .print(String::from_utf8_lossy(&script).trim_end())
            }
            Command::Hook => return hook(self.terminal),
        }
        .map(|()| Exit::Success)
    }
}
