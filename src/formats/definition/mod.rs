//! One skill, command or agent.

pub(crate) mod document;
pub(crate) mod frontmatter;
pub(crate) mod reference;
pub(crate) mod steps;

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::document::Document;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, Scope, qualified};
use crate::base::path::RelPath;
use crate::base::text;

/// Claude Code cuts a skill's description at this many characters.
pub(crate) const MAX_LISTED_CHARS: usize = 1536;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Skill,
    Command,
    Agent,
}

/// Skills and commands are called by one tool, so they share their names. Agents have their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Namespace {
    Agents,
    Skills,
}

impl Kind {
    pub(crate) fn space(self) -> Namespace {
        if self == Self::Agent {
            Namespace::Agents
        } else {
            Namespace::Skills
        }
    }
}

impl Namespace {
    pub(crate) const BOTH: [Self; 2] = [Self::Agents, Self::Skills];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Skill => "skill",
            Self::Command => "command",
            Self::Agent => "agent",
        })
    }
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Agents {
            "agent"
        } else {
            "skill"
        })
    }
}

/// Whose definition it is, and so where its neighbouring files are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Home {
    Package {
        name: PackageName,
        path: RelPath,
    },
    /// A file of the scope's own.
    File(PathBuf),
    Builtin,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub(crate) kind: Kind,
    /// As written, with no package prefix. It may hold anything, so it is never used as a path.
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) home: Home,
    /// Its path for a person to read.
    pub(crate) shown: String,
    pub(crate) document: Document,
}

impl Definition {
    pub(crate) fn package(&self) -> Option<&PackageName> {
        match &self.home {
            Home::Package { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Its path in its package.
    pub(crate) fn path(&self) -> Option<&RelPath> {
        match &self.home {
            Home::Package { path, .. } => Some(path),
            _ => None,
        }
    }

    pub(crate) fn qualified(&self) -> String {
        qualified(self.package(), &self.name)
    }

    /// Whether both come from one file, whatever patches have made of it.
    pub(crate) fn is(&self, other: &Self) -> bool {
        (self.scope, &self.home, &self.name) == (other.scope, &other.home, &other.name)
    }

    /// Whether its file could be read. If not, it only holds its name, which then means no other definition.
    pub(crate) fn is_readable(&self) -> bool {
        self.document.defect().is_none()
    }

    /// An error that says `consequence`, and then why its file cannot be read. `None` if it can.
    pub(crate) fn read_error(&self, consequence: &str) -> Option<Diagnostic> {
        let defect = self.document.defect()?;
        let message = match self.package() {
            Some(package) => format!("{consequence}: in `{package}`, {}", defect.message),
            None => format!("{consequence}: {}", defect.message),
        };

        let error = Diagnostic {
            message,
            ..defect.clone()
        };
        if error.hints.is_empty() {
            Some(error.hint("mend the file, or remove it"))
        } else {
            Some(error)
        }
    }

    /// A warning that it is left out, if its file cannot be read.
    pub(crate) fn left_out(&self) -> Option<Diagnostic> {
        let error = self.read_error(&format!("the {} `{}` is left out", self.kind, self.name))?;
        Some(error.tolerated())
    }

    /// A skill is named after its folder, and also answers to the `name` in its header.
    pub(crate) fn alias(&self) -> Option<String> {
        self.document
            .string("name")
            .filter(|alias| self.kind == Kind::Skill && *alias != self.name)
    }

    pub(crate) fn digest(&self) -> Digest {
        Digest::of(self.document.text())
    }

    /// What a model is told of it before using it.
    pub(crate) fn description(&self) -> String {
        let first_line = || {
            self.document
                .body()
                .lines()
                .map(|line| line.trim_matches(['#', ' ']))
                .find(|line| !line.is_empty())
        };
        let description = self
            .document
            .string("description")
            .or_else(|| first_line().map(|line| text::one_line(line, 200)));
        description
            .into_iter()
            .chain(self.document.string("when_to_use"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Whether a model may choose it.
    pub(crate) fn is_listed(&self) -> bool {
        self.kind == Kind::Agent || self.document.flag("disable-model-invocation") != Some(true)
    }

    /// An estimate of the tokens that it costs in every conversation.
    pub(crate) fn listed_tokens(&self) -> usize {
        if self.is_listed() {
            text::tokens(self.qualified().len() + self.description().len())
        } else {
            0
        }
    }

    /// An estimate of the tokens that it costs when used.
    pub(crate) fn body_tokens(&self) -> usize {
        text::tokens(self.document.body().len())
    }

    /// The tools that an agent is limited to. `None` is no limit.
    pub(crate) fn tools(&self) -> Option<Vec<String>> {
        self.document
            .list("tools")
            .filter(|tools| self.kind == Kind::Agent && !tools.iter().any(|tool| tool == "*"))
    }

    pub(crate) fn disallowed_tools(&self) -> Vec<String> {
        self.document.list("disallowedTools").unwrap_or_default()
    }

    /// The permission rules that a skill grants. On an agent the field does nothing.
    pub(crate) fn allowed_tools(&self) -> Vec<String> {
        self.document
            .list("allowed-tools")
            .filter(|_| self.kind != Kind::Agent)
            .unwrap_or_default()
    }

    /// The skills that an agent starts with.
    pub(crate) fn preloads(&self) -> Vec<String> {
        self.document
            .list("skills")
            .filter(|_| self.kind == Kind::Agent)
            .unwrap_or_default()
    }

    /// The agent that a skill with `context: fork` runs in.
    pub(crate) fn fork_agent(&self) -> Option<String> {
        let forks = self.kind != Kind::Agent
            && self
                .document
                .string("context")?
                .eq_ignore_ascii_case("fork");
        forks.then(|| {
            self.document
                .string("agent")
                .unwrap_or_else(|| "general-purpose".to_owned())
        })
    }

    pub(crate) fn locate(&self, span: Range<usize>) -> Location {
        Location::new(&self.shown, self.document.text(), span)
    }

    /// A warning for each flaw of its header.
    pub(crate) fn flaws(&self) -> impl Iterator<Item = (bool, Diagnostic)> {
        self.document.flaws().iter().map(|flaw| {
            let at = Location::line(&self.shown, self.document.text(), flaw.line + 1);
            let effect = if flaw.misread { ", so Claude Code would misread it" } else { "" };
            let message = format!("in `{}`, {}{effect}", self.qualified(), flaw.problem);
            (
                flaw.misread,
                Diagnostic::warning(Code::Todo, message).at(at).hint(
                    "save it as UTF-8, with the header between two `---` lines and prose in double quotes",
                ),
            )
        })
    }

    /// The tools that `self` can use and `old` could not, if both are agents.
    pub(crate) fn tools_gained_over(&self, old: &Self) -> Vec<String> {
        let covers = |rules: &[String], tool: &String| {
            rules
                .iter()
                .any(|rule| rule == tool || tool.split('(').next() == Some(rule))
        };
        let (denied, was_denied) = (self.disallowed_tools(), old.disallowed_tools());
        let mut gained = match (self.tools(), old.tools()) {
            (None, Some(_)) => return vec!["every tool".to_owned()],
            (None, None) => was_denied,
            (Some(now), before) => {
                let had = |tool: &String| {
                    before.as_ref().is_none_or(|before| covers(before, tool))
                        && !covers(&was_denied, tool)
                };
                now.into_iter().filter(|tool| !had(tool)).collect()
            }
        };
        gained.retain(|tool| self.kind == Kind::Agent && !covers(&denied, tool));
        gained
    }
}
