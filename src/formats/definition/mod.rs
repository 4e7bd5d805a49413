//! One skill, command or agent: a Markdown document, with the name and the place that it was found under.

pub(crate) mod document;
mod field;
mod frontmatter;
mod kind;
pub(crate) mod reference;
mod searches;
mod settings;
pub(crate) mod slash;
pub(crate) mod steps;
mod value;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use self::document::Document;
pub(crate) use self::field::{Field, ValueType};
pub(crate) use self::kind::{Kind, Namespace};
pub(crate) use self::settings::{AgentSettings, SkillSettings};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::digest::Digest;
use crate::base::name::{PackageName, QualifiedName, Scope};
use crate::base::path::RelPath;
use crate::base::text;
use crate::formats::effort::Effort;

/// Claude Code cuts a skill's description at this many characters.
pub(crate) const MAX_LISTED_CHARS: usize = 1536;

/// Where a definition's file is, and so where its supporting files are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Home {
    /// In the package `name`, at `path`.
    Package { name: PackageName, path: RelPath },
    /// In no package: a file of the project's, the user's or an administrator's own.
    File(PathBuf),
    /// In no file: one of the agents that every client has.
    Builtin,
}

/// A skill, a command or an agent.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub(crate) kind: Kind,
    /// Its name as written, with no package prefix. It may hold anything, so it is never used as a path.
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) home: Home,
    /// Its path as messages show it.
    pub(crate) shown: String,
    pub(crate) document: Document,
}

/// A warning about frontmatter that had to be repaired.
pub(crate) struct FlawWarning {
    /// Whether Claude Code would misread the file as it stands.
    pub(crate) is_misread: bool,
    pub(crate) warning: Diagnostic,
}

impl Definition {
    /// Returns the package that it is in, if it is in one.
    pub(crate) fn package(&self) -> Option<&PackageName> {
        match &self.home {
            Home::Package { name, .. } => Some(name),
            Home::File(_) | Home::Builtin => None,
        }
    }

    /// Returns its path in its package, if it is in one.
    pub(crate) fn path(&self) -> Option<&RelPath> {
        match &self.home {
            Home::Package { path, .. } => Some(path),
            Home::File(_) | Home::Builtin => None,
        }
    }

    /// Returns `package:name`, or the name alone outside a package.
    pub(crate) fn qualified(&self) -> String {
        QualifiedName::new(self.package(), &self.name).to_string()
    }

    /// Whether both come from one file, whatever patches have made of it.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.scope == other.scope && self.home == other.home && self.name == other.name
    }

    /// Returns the second name of a skill whose `name` field differs from its directory's name.
    pub(crate) fn alias(&self) -> Option<String> {
        let name = self.document.name()?;
        if self.kind == Kind::Skill && name != self.name {
            Some(name.to_owned())
        } else {
            None
        }
    }

    /// Returns the digest of its text.
    pub(crate) fn digest(&self) -> Digest {
        Digest::of(self.document.text())
    }

    /// Returns its settings as an agent. Those of a skill or a command are all defaults.
    pub(crate) fn agent(&self) -> &AgentSettings {
        static DEFAULTS: LazyLock<AgentSettings> = LazyLock::new(AgentSettings::default);
        match self.kind {
            Kind::Agent => &self.document.settings().agent,
            Kind::Skill | Kind::Command => &DEFAULTS,
        }
    }

    /// Returns its settings as a skill or a command. Those of an agent are all defaults.
    pub(crate) fn skill(&self) -> &SkillSettings {
        static DEFAULTS: LazyLock<SkillSettings> = LazyLock::new(SkillSettings::default);
        match self.kind {
            Kind::Skill | Kind::Command => &self.document.settings().skill,
            Kind::Agent => &DEFAULTS,
        }
    }

    /// Returns the model that it asks for: an alias, an id, or `inherit`.
    pub(crate) fn model(&self) -> Option<&str> {
        self.document.settings().model.as_deref()
    }

    /// Returns how hard it asks its model to think.
    pub(crate) fn effort(&self) -> Option<Effort> {
        self.document.settings().effort
    }

    /// Returns what a model is told of it before using it.
    ///
    /// That is its `description`, or else the first line of its body, and then its `when_to_use`.
    pub(crate) fn description(&self) -> String {
        let settings = self.document.settings();
        let mut parts = Vec::new();
        parts.extend(settings.description.clone().or_else(|| self.first_line()));
        parts.extend(settings.when_to_use.clone());
        parts.join(" ")
    }

    fn first_line(&self) -> Option<String> {
        let lines = self.document.body().lines();
        let first = lines
            .map(|line| line.trim_matches(['#', ' ']))
            .find(|line| !line.is_empty())?;
        Some(text::one_line(first, 200))
    }

    /// Whether a model is told of it, and may choose it.
    pub(crate) fn is_listed(&self) -> bool {
        !self.skill().is_hidden_from_model
    }

    /// Estimates the tokens that it costs in every conversation.
    pub(crate) fn listed_tokens(&self) -> usize {
        if self.is_listed() {
            text::tokens(self.qualified().len() + self.description().len())
        } else {
            0
        }
    }

    /// Estimates the tokens that it costs when it is used.
    pub(crate) fn body_tokens(&self) -> usize {
        text::tokens(self.document.body().len())
    }

    /// Returns the tools that it can use and `old` could not. Only an agent gains any.
    pub(crate) fn tools_gained_over(&self, old: &Self) -> Vec<String> {
        self.agent().tools_gained_over(old.agent())
    }

    /// Returns the location of the bytes `span` of its text.
    pub(crate) fn locate(&self, span: Range<usize>) -> Location {
        Location::new(&self.shown, self.document.text(), span)
    }

    /// Whether its file could be read. If not, it still holds its name against other definitions.
    pub(crate) fn is_readable(&self) -> bool {
        self.document.defect().is_none()
    }

    /// Returns an error that says `consequence` and then why its file cannot be read, if it cannot.
    pub(crate) fn read_error(&self, consequence: &str) -> Option<Diagnostic> {
        let mut error = self.document.defect()?.clone();
        error.message = match self.package() {
            Some(package) => format!("{consequence}: in `{package}`, {}", error.message),
            None => format!("{consequence}: {}", error.message),
        };
        if error.hints.is_empty() {
            error = error.hint("fix the file, or remove it");
        }
        Some(error)
    }

    /// Returns a warning that it is left out, if its file cannot be read.
    pub(crate) fn left_out(&self) -> Option<Diagnostic> {
        let consequence = format!("the {} `{}` is left out", self.kind, self.name);
        self.read_error(&consequence).map(Diagnostic::tolerated)
    }

    /// Returns a warning for each flaw that was repaired in reading its frontmatter.
    pub(crate) fn flaws(&self) -> Vec<FlawWarning> {
        const HINT: &str =
            "save it as UTF-8, with the header between two `---` lines and prose in double quotes";

        let mut warnings = Vec::new();
        for flaw in self.document.flaws() {
            let mut problem = flaw.problem.clone();
            if flaw.is_misread {
                problem.push_str(", so Claude Code would misread it");
            }
            warnings.push(FlawWarning {
                is_misread: flaw.is_misread,
                warning: self.frontmatter_warning(flaw.line, &problem).hint(HINT),
            });
        }
        warnings
    }

    /// Returns a warning for each setting that has no effect because its value cannot be read.
    pub(crate) fn invalid_settings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for invalid in &self.document.settings().invalid {
            let field = invalid.field;
            if field.applies_to(self.kind.namespace()) {
                let problem = format!("`{field}` is ignored, as it is not {}", invalid.expected);
                let hint = format!("correct `{field}` in the file, or in the patch that sets it");
                warnings.push(self.frontmatter_warning(invalid.line, &problem).hint(hint));
            }
        }
        warnings
    }

    /// Makes a warning about the line of its file that has the index `line`.
    fn frontmatter_warning(&self, line: usize, problem: &str) -> Diagnostic {
        let message = format!("in `{}`, {problem}", self.qualified());
        let location = Location::line(&self.shown, self.document.text(), line + 1);
        Diagnostic::warning(Code::InvalidFrontmatter, message).at(location)
    }
}
