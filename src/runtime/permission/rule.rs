//! One permission rule, such as `Edit`, `Read(./.env)` or `Bash(git diff:*)`, and what it matches.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::escape::escapes;
use super::paths::{PathPattern, Purpose};
use super::shell::{Word, Words, has_unknown, program};
use crate::base::diagnostic::Result;
use crate::base::name::NameKey;
use crate::base::text::wildcard;
use crate::formats::tool::{BuiltinTool, ToolRule};

/// A [`ToolRule`], ready to be held against calls.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    rule: ToolRule,
    /// The pattern as one for files, for each [`Purpose`], compiled when first needed.
    paths: Arc<[OnceLock<PathPattern>; 2]>,
}

impl From<ToolRule> for Rule {
    fn from(rule: ToolRule) -> Self {
        Self {
            rule,
            paths: Arc::default(),
        }
    }
}

impl Rule {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        ToolRule::parse(text).map(Self::from)
    }

    /// Rules that give something. One that is malformed gives nothing.
    pub(crate) fn all(written: &[String]) -> Vec<Self> {
        ToolRule::grants(written)
            .into_iter()
            .map(Self::from)
            .collect()
    }

    /// Rules that take something away. One that is malformed takes away its whole tool.
    pub(crate) fn all_denials(written: &[String]) -> Vec<Self> {
        ToolRule::denials(written)
            .into_iter()
            .map(Self::from)
            .collect()
    }

    pub(super) fn pattern(&self) -> Option<&str> {
        self.rule.pattern()
    }

    /// Whether it names `tool`. `mcp__server` names every tool of that server.
    pub(crate) fn names(&self, tool: &str) -> bool {
        self.rule.names(tool)
    }

    /// Whether it has a say in a call of `tool`: a path rule for one file tool binds its kin too.
    pub(super) fn governs(&self, tool: &str) -> bool {
        let is_kin = matches!(
            (self.rule.tool(), tool),
            ("Edit" | "Write", "Edit" | "Write") | ("Read", "Glob" | "Grep")
        );
        self.names(tool) || (self.pattern().is_some() && is_kin)
    }

    pub(crate) fn takes_all_of(&self, tool: &str) -> bool {
        self.pattern().is_none() && self.names(tool)
    }

    /// Whether `words`, exactly as written, is a command that this rule approves.
    pub(super) fn approves_command(&self, words: &Words) -> bool {
        let Some(pattern) = self.pattern() else {
            return true;
        };
        let Some(spelled) = words.iter().map(Word::text).collect::<Option<Vec<_>>>() else {
            return false;
        };
        !escapes(words, pattern) && command_matches(pattern, &spelled.join(" "))
    }

    /// Whether `words` could be a command that this rule is about, however it is dressed up.
    pub(super) fn catches_command(&self, words: &Words) -> bool {
        let Some(pattern) = self.pattern() else {
            return true;
        };
        let spelled = |program: Option<&str>| {
            program
                .into_iter()
                .chain(words.iter().skip(1).filter_map(Word::text))
                .collect::<Vec<_>>()
                .join(" ")
        };
        if [program(words), words.first().and_then(Word::text)]
            .into_iter()
            .any(|name| command_matches(pattern, &spelled(name)))
        {
            return true;
        }
        // `git -C . push` and `git $X` are both `git push`, for all that we can tell.
        let prefix = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *"));
        let wanted: Vec<_> = prefix.unwrap_or(pattern).split_whitespace().collect();
        let ([wanted_program, wanted @ ..], [first, arguments @ ..]) = (&wanted[..], &words[..])
        else {
            return false;
        };
        let is_glob_for_program = matches!(first, Word::Glob(glob) if glob.may_run(wanted_program));
        if program(words) != Some(wanted_program) && !is_glob_for_program {
            return false;
        }

        let mut given = arguments.iter().filter_map(Word::text);
        let has_all = wanted
            .iter()
            .all(|word| given.any(|other| wildcard(word, other)));
        has_unknown(words)
            || (has_all && (prefix.is_some() || is_glob_for_program))
            || (!wanted.is_empty() && may_expand_to(arguments, wanted))
    }

    pub(super) fn matches_path(
        &self,
        purpose: Purpose,
        path: &Path,
        root: &Path,
        home: &Path,
    ) -> bool {
        let Some(pattern) = self.pattern() else {
            return true;
        };
        self.paths[purpose as usize]
            .get_or_init(|| PathPattern::new(pattern, purpose))
            .matches(path, root, home)
    }

    /// Whether it is a rule on a parameter, such as `Agent(model:opus)`, and `input` has that value.
    pub(crate) fn catches_input(&self, tool: &str, input: &Value) -> bool {
        let Some((parameter, wanted)) = self.pattern().and_then(|pattern| pattern.split_once(':'))
        else {
            return false;
        };
        // `Bash(command:*)` is about the shell's `command`.
        if !self.names(tool) || (tool == "Bash" && parameter.trim() == "command") {
            return false;
        }
        match &input[parameter.trim()] {
            Value::String(given) => wildcard(wanted.trim(), given.trim()),
            given @ (Value::Bool(_) | Value::Number(_)) => {
                wildcard(wanted.trim(), &given.to_string())
            }
            Value::Null | Value::Array(_) | Value::Object(_) => false,
        }
    }

    /// For `Agent(a, b)`, `Skill(a)` and `WebFetch(domain:a)`. Any of `names` may match.
    pub(super) fn matches_name(&self, names: &[String]) -> bool {
        let Some(pattern) = self.pattern() else {
            return true;
        };
        let fold = |name: &str| {
            if self.rule.builtin() == Some(BuiltinTool::WebFetch) {
                name.to_lowercase()
            } else {
                NameKey::new(name).as_str().to_owned()
            }
        };
        let listed = pattern.split(',').map(|one| {
            one.trim()
                .trim_start_matches("domain:")
                .trim_end_matches(" *")
        });
        listed
            .flat_map(|one| [one, one.trim_end_matches(":*")])
            .any(|one| names.iter().any(|name| wildcard(&fold(one), &fold(name))))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rule.fmt(f)
    }
}

/// Whether files' names could make `arguments` begin with the words `wanted`, but for options and their values.
fn may_expand_to(arguments: &[Word], mut wanted: &[&str]) -> bool {
    if !arguments
        .iter()
        .any(|argument| matches!(argument, Word::Glob(_)))
    {
        return false;
    }
    let mut follows_option = false;
    for argument in arguments {
        let text = argument.text().unwrap_or_default();
        let matched = match argument {
            Word::Glob(glob) => wanted
                .iter()
                .take_while(|word| glob.may_become(word))
                .count(),
            Word::Literal(_) | Word::Braces(_) | Word::Unknown => wanted
                .iter()
                .take(1)
                .filter(|word| wildcard(word, text))
                .count(),
        };
        if matched == 0 && !follows_option && !text.starts_with('-') {
            break;
        }
        wanted = &wanted[matched..];
        follows_option = text.starts_with('-');
    }
    wanted.is_empty()
}

/// `git diff:*` and `git diff *` match `git diff` with any further words, and not `git difftool`.
fn command_matches(pattern: &str, command: &str) -> bool {
    let unquoted = |text: &str| shlex::split(text).map_or(text.to_owned(), |words| words.join(" "));
    match pattern
        .strip_suffix(":*")
        .or(pattern.strip_suffix(" *"))
        .map(unquoted)
    {
        Some(prefix) => ["", " *", ":*"]
            .iter()
            .any(|rest| wildcard(&format!("{prefix}{rest}"), command)),
        None => wildcard(&unquoted(pattern), command),
    }
}
