//! What may follow `/` in a conversation: its own commands, and the skills.

use std::collections::BTreeSet;

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

use crate::base::name::Scope;
use crate::base::text::{escape_for_terminal, one_line};
use crate::formats::definition::Kind;
use crate::link::Linked;

/// A command of the conversation itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Clear,
    Compact,
    Continue,
    Cost,
    Exit,
    Help,
    Model,
}

/// Each command, with its name and what `/help` says of it.
const COMMANDS: [(Command, &str, &str); 8] = [
    (Command::Clear, "clear", "Starts a new session"),
    (
        Command::Compact,
        "compact",
        "Replaces the history with a summary",
    ),
    (
        Command::Continue,
        "continue",
        "Resumes what was interrupted",
    ),
    (Command::Cost, "cost", "Shows what the session has spent"),
    (
        Command::Exit,
        "exit",
        "Leaves; `skillpm run -ic` comes back",
    ),
    (Command::Help, "help", "Shows this"),
    (
        Command::Model,
        "model",
        "Shows the model; with a name, changes it",
    ),
    (Command::Exit, "quit", "Leaves too"),
];

/// What a typed line asks for.
pub(super) enum Line<'a> {
    /// A command, and the text after its name.
    Command(Command, &'a str),
    /// Words for the model, or a call of a skill.
    Prompt(&'a str),
}

/// The names that the user can type after `/`.
///
/// Where a skill and a command share a name, `/NAME` is one of them and `//NAME` the other.
#[derive(Clone)]
pub(super) struct SlashNames {
    /// Each skill's qualified name, and its description.
    skills: Vec<(String, String)>,
    bare_names: BTreeSet<String>,
}

impl SlashNames {
    /// Returns the names in a conversation with `linked`.
    pub(super) fn of(linked: &Linked) -> Self {
        let mut skills = Vec::new();
        let mut bare_names = BTreeSet::new();
        for definition in linked.definitions() {
            let is_skill = definition.kind != Kind::Agent && definition.scope != Scope::Builtin;
            if is_skill && !definition.skill().is_hidden_from_user {
                skills.push((definition.qualified(), definition.description()));
                bare_names.insert(definition.name.clone());
            }
        }
        Self { skills, bare_names }
    }

    /// Returns what `line`, which is trimmed, asks for.
    pub(super) fn read<'a>(&self, line: &'a str) -> Line<'a> {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        for (command, name, _) in COMMANDS {
            if word == self.spelling_of_command(command, name) {
                return Line::Command(command, rest.trim());
            }
            if word.strip_prefix("//") == Some(name) && self.bare_names.contains(name) {
                return Line::Prompt(&line[1..]);
            }
        }
        Line::Prompt(line)
    }

    /// Returns what to type for each skill and command, and what it does.
    pub(super) fn help(&self) -> Vec<[String; 2]> {
        let mut rows = Vec::new();
        for (name, description) in &self.skills {
            rows.push([self.spelling_of_skill(name), one_line(description, 70)]);
        }
        for (command, name, help) in COMMANDS {
            rows.push([self.spelling_of_command(command, name), help.to_owned()]);
        }
        rows
    }

    /// A skill keeps its name, but cannot take away the means to leave, go on or get help.
    fn spelling_of_command(&self, command: Command, name: &str) -> String {
        let is_essential = matches!(command, Command::Continue | Command::Exit | Command::Help);
        if self.bare_names.contains(name) && !is_essential {
            format!("//{name}")
        } else {
            format!("/{name}")
        }
    }

    fn spelling_of_skill(&self, name: &str) -> String {
        let plain = format!("/{name}");
        match self.read(&plain) {
            Line::Command(..) => format!("//{name}"),
            Line::Prompt(_) => plain,
        }
    }
}

impl Completer for SlashNames {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let mut words = BTreeSet::new();
        for [word, _] in self.help() {
            words.insert(word);
        }
        for name in &self.bare_names {
            words.insert(self.spelling_of_skill(name));
        }

        // The editor prints a candidate as it is.
        let typed = &line[..cursor];
        words.retain(|word| word.starts_with(typed) && escape_for_terminal(word) == *word);
        Ok((0, words.into_iter().collect()))
    }
}

impl Hinter for SlashNames {
    type Hint = String;
}

impl Highlighter for SlashNames {}

impl Validator for SlashNames {}

impl Helper for SlashNames {}
