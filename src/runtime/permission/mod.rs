//! Whether a tool call may go ahead. Denials come first, and nothing approves what they catch.

mod rule;
mod shell;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use self::rule::{Rule, canonical};
use self::shell::{Line, program};
use crate::base::path::resolved;

/// Programs that change the files in their arguments.
const WRITERS: [&str; 13] =
    ["rm", "mv", "cp", "tee", "touch", "mkdir", "rmdir", "ln", "chmod", "truncate", "sed", "install", "dd"];

/// What happens to a call that no rule settles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "camelCase")]
pub(crate) enum Mode {
    /// Ask; with no terminal, deny
    #[default]
    Default,
    /// Also allow edits in the project
    AcceptEdits,
    /// Deny every edit, and never ask
    Plan,
    /// Never ask
    DontAsk,
    /// Allow all that is not denied
    BypassPermissions,
}

/// What a call would do, as far as rules care.
#[derive(Clone, Debug)]
pub(super) enum Action {
    /// The path is absolute, but may hold links and `..`.
    Read(PathBuf),
    Write(PathBuf),
    Shell(String),
    /// The host.
    Fetch(String),
    /// An agent or skill, by every name that it has.
    Call(Vec<String>),
    /// A tool that touches nothing.
    Harmless,
    /// An MCP tool, of which we know only the name.
    Foreign,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Allow,
    Ask,
    /// With the reason.
    Deny(String),
}

/// The folders that decide what needs approval. All have their links resolved.
#[derive(Clone, Default)]
pub(super) struct Territory {
    pub(super) root: PathBuf,
    pub(super) home: PathBuf,
    /// Readable besides the root: installed packages and the like.
    pub(super) readable: Vec<PathBuf>,
    /// Free to read and write.
    pub(super) hand_over: PathBuf,
    /// Never changed unasked, in any mode.
    pub(super) protected: Vec<PathBuf>,
}

/// All the rules that bind one agent.
#[derive(Clone, Default)]
pub(super) struct Rules {
    pub(super) mode: Mode,
    pub(super) allow: Vec<Rule>,
    pub(super) ask: Vec<Rule>,
    pub(super) deny: Vec<Rule>,
    /// The `tools:` of the agent and of each above it. A call must be within them all.
    pub(super) limits: Vec<Vec<Rule>>,
}

/// One call, ready to be held against rules.
struct Subject<'a> {
    tool: &'a str,
    action: &'a Action,
    line: Line,
    territory: &'a Territory,
}

impl Rules {
    /// Whether any call of `tool` could be allowed, and so whether to offer it.
    pub(super) fn offers(&self, tool: &str) -> bool {
        !self.deny.iter().any(|rule| rule.takes_all_of(tool))
            && self.limits.iter().all(|limit| limit.iter().any(|rule| rule.names(tool)))
    }

    pub(super) fn judge(&self, tool: &str, action: &Action, territory: &Territory) -> Verdict {
        let line = if let Action::Shell(source) = action { Line::parse(source) } else { Line::default() };
        let call = Subject { tool, action, line, territory };
        if let Some(rule) = self.deny.iter().find(|rule| call.is_caught_by(rule)) {
            return Verdict::Deny(format!("the rule `{rule}` denies it"));
        }
        if !self.limits.iter().all(|limit| call.is_approved_by(limit)) {
            return Verdict::Deny("it is outside this agent's `tools:`".to_owned());
        }
        let is_hand_over = matches!(action, Action::Read(path) | Action::Write(path) if resolved(path).starts_with(&territory.hand_over));
        if self.mode == Mode::Plan && matches!(action, Action::Write(_)) && !is_hand_over {
            return Verdict::Deny("plan mode makes no edits".to_owned());
        }
        let may_hide_a_denial =
            call.line.is_opaque && self.deny.iter().chain(&self.ask).any(|rule| rule.governs(tool));
        if may_hide_a_denial && self.deny.iter().any(|rule| rule.governs(tool)) {
            return Verdict::Deny("it runs a command that cannot be checked against the deny rules; write the command out plainly".to_owned());
        }
        let must_ask = may_hide_a_denial
            || !is_hand_over && call.changes_protected()
            || self.ask.iter().any(|rule| call.is_caught_by(rule));
        let is_free = match action {
            Action::Read(path) => [&territory.root]
                .into_iter()
                .chain(&territory.readable)
                .any(|folder| resolved(path).starts_with(folder)),
            Action::Write(path) => {
                self.mode == Mode::AcceptEdits && resolved(path).starts_with(&territory.root)
            }
            Action::Call(_) | Action::Harmless => true,
            Action::Shell(_) | Action::Fetch(_) | Action::Foreign => false,
        };
        match self.mode {
            _ if !must_ask && (is_free || is_hand_over || call.is_approved_by(&self.allow)) => Verdict::Allow,
            Mode::BypassPermissions if !must_ask => Verdict::Allow,
            Mode::Plan | Mode::DontAsk => {
                Verdict::Deny("it needs approval, and this mode never asks".to_owned())
            }
            _ => Verdict::Ask,
        }
    }

    /// Whether a search may look into the file at `path`.
    pub(super) fn may_search(&self, path: &Path, territory: &Territory) -> bool {
        let mut rules =
            self.deny.iter().chain(&self.ask).filter(|rule| rule.governs("Grep") && rule.pattern.is_some());
        !rules.any(|rule| rule.matches_path(path, &territory.root, &territory.home))
    }
}

impl Subject<'_> {
    fn is_caught_by(&self, rule: &Rule) -> bool {
        let Territory { root, home, .. } = self.territory;
        // Both as written and as resolved, so that neither a link to it nor its being a link gets round a rule.
        let catches = |path: &Path| {
            [path.to_owned(), resolved(path)].iter().any(|path| rule.matches_path(path, root, home))
        };
        match self.action {
            Action::Shell(_) if rule.governs(self.tool) => {
                rule.pattern.is_none()
                    || self
                        .line
                        .commands
                        .iter()
                        .chain(&self.line.inner)
                        .any(|words| rule.catches_command(words))
            }
            // A path rule also holds for the files that a shell line plainly names.
            Action::Shell(_) if rule.pattern.is_some() => {
                let is_write_rule = rule.governs("Write");
                (is_write_rule || rule.governs("Read"))
                    && self.paths(is_write_rule).iter().any(|path| catches(path))
            }
            _ if !rule.governs(self.tool) => false,
            Action::Read(path) | Action::Write(path) => catches(path),
            Action::Fetch(host) => rule.matches_name(std::slice::from_ref(host)),
            Action::Call(names) => rule.matches_name(names),
            Action::Shell(_) | Action::Harmless | Action::Foreign => true,
        }
    }

    fn is_approved_by(&self, rules: &[Rule]) -> bool {
        let Territory { root, home, .. } = self.territory;
        let mut rules = rules.iter().filter(|rule| rule.governs(self.tool));
        match self.action {
            _ if rules.clone().any(|rule| rule.pattern.is_none()) => true,
            Action::Shell(_) => {
                let Line { commands, is_fancy, .. } = &self.line;
                !is_fancy
                    && !commands.is_empty()
                    && commands.iter().all(|words| rules.clone().any(|rule| rule.approves_command(words)))
            }
            Action::Read(path) | Action::Write(path) => {
                rules.any(|rule| rule.matches_path(&resolved(path), root, home))
            }
            Action::Fetch(host) => rules.any(|rule| rule.matches_name(std::slice::from_ref(host))),
            Action::Call(names) => rules.any(|rule| rule.matches_name(names)),
            Action::Harmless | Action::Foreign => false,
        }
    }

    /// The words of a shell line that may be files: all of them, or just those that it may write.
    fn paths(&self, written: bool) -> Vec<PathBuf> {
        let writes = |words: &&shell::Words| program(words).is_some_and(|name| WRITERS.contains(&name));
        let commands =
            self.line.commands.iter().chain(&self.line.inner).filter(|words| !written || writes(words));
        let redirects =
            self.line.redirects.iter().filter(|(_, writes)| *writes || !written).map(|(path, _)| path);
        let place = |word: &String| {
            word.strip_prefix("~/")
                .map_or_else(|| self.territory.root.join(word), |rest| self.territory.home.join(rest))
        };
        commands
            .flat_map(|words| words.iter().skip(1).flatten())
            .chain(redirects)
            .filter(|word| word.len() < 1024)
            .map(place)
            .collect()
    }

    fn changes_protected(&self) -> bool {
        let Territory { root, protected, hand_over, .. } = self.territory;
        let is_protected = |path: &PathBuf| {
            let real = resolved(path);
            let is_config = |part: &std::ffi::OsStr| {
                [".claude", ".git"].iter().any(|name| part.eq_ignore_ascii_case(name))
            };
            let in_config = [path, &real]
                .iter()
                .any(|path| path.strip_prefix(root).is_ok_and(|inside| inside.iter().any(is_config)));
            let lower = PathBuf::from(real.as_os_str().to_ascii_lowercase());
            !real.starts_with(hand_over)
                && (in_config
                    || protected
                        .iter()
                        .any(|folder| lower.starts_with(folder.as_os_str().to_ascii_lowercase())))
        };
        match self.action {
            Action::Write(path) => is_protected(path),
            _ => self.paths(true).iter().any(is_protected),
        }
    }
}

/// The rules that an answer of "always" adds: calls like this one, and no others.
pub(super) fn rules_like(tool: &str, action: &Action, territory: &Territory) -> Vec<Rule> {
    let patterns = match action {
        Action::Shell(source) => {
            let line = Line::parse(source);
            let exact = |words: &shell::Words| {
                shlex::try_join(words.iter().flatten().map(String::as_str))
                    .ok()
                    .filter(|text| !text.contains('*'))
            };
            line.commands
                .iter()
                .rev()
                .map(exact)
                .collect::<Option<Vec<_>>>()
                .filter(|_| !line.is_fancy)
                .unwrap_or_default()
        }
        Action::Write(path) if resolved(path).starts_with(&territory.root) => vec!["./**".to_owned()],
        Action::Read(path) | Action::Write(path) => {
            vec![format!("/{}", globset::escape(&resolved(path).to_string_lossy()))]
        }
        Action::Fetch(host) => vec![format!("domain:{host}")],
        Action::Call(_) | Action::Harmless | Action::Foreign => vec![String::new()],
    };
    patterns.iter().flat_map(|pattern| Rule::parse(&format!("{tool}({pattern})"))).collect()
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        clap::ValueEnum::to_possible_value(self).map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}
