//! One permission rule, such as `Edit`, `Read(./.env)` or `Bash(git diff:*)`, and what it matches.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::paths::PathPattern;
use super::shell::{Words, program};
use crate::base::diagnostic::{Result, bail};

/// Options by which a git command that only reads would write a file, read any file or run a program.
const GIT_ESCAPES: [&str; 8] = [
    "--output",
    "--ext-diff",
    "--no-index",
    "--open-files-in-pager",
    "--upload-pack",
    "--exec",
    "--contents",
    "--receive-pack",
];

/// The same for `find`.
const FIND_ACTIONS: [&str; 5] = ["-exec", "-ok", "-delete", "-fprint", "-fls"];

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    tool: String,
    pub(super) pattern: Option<String>,
    /// The pattern as one for files, compiled when first needed.
    paths: Arc<OnceLock<PathPattern>>,
}

/// The name of the tool that does what `name` does in Claude Code.
pub(crate) fn canonical(name: &str) -> &str {
    const OTHER_NAMES: [(&str, &str); 5] = [
        ("Task", "Agent"),
        ("MultiEdit", "Edit"),
        ("LS", "Glob"),
        ("NotebookRead", "Read"),
        ("SlashCommand", "Skill"),
    ];
    let own = crate::runtime::tools::NAMES.iter().map(|tool| (*tool, *tool));
    own.chain(OTHER_NAMES).find(|(other, _)| other.eq_ignore_ascii_case(name)).map_or(name, |(_, tool)| tool)
}

impl Rule {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (tool, pattern) = match text.split_once('(') {
            Some((tool, rest)) => (tool.trim(), rest.strip_suffix(')').map(str::trim)),
            None => (text, Some("")),
        };
        match pattern {
            Some(pattern) if !tool.is_empty() && !tool.contains([' ', ')']) => Ok(Self {
                tool: canonical(tool).to_owned(),
                pattern: (!matches!(pattern, "" | "*" | ":*")).then(|| pattern.to_owned()),
                paths: Arc::default(),
            }),
            _ => {
                bail!(
                    "`{text}` is not a permission rule";
                    "write it like `Edit`, `Read(./docs/**)` or `Bash(git diff:*)`"
                )
            }
        }
    }

    /// The rules of a definition's header. One that is malformed names no tool, and so gives nothing.
    pub(crate) fn all(written: &[String]) -> Vec<Self> {
        written.iter().flat_map(|text| Self::parse(text)).collect()
    }

    /// Rules that take something away. One that is malformed takes away its whole tool.
    pub(crate) fn all_denials(written: &[String]) -> Vec<Self> {
        written
            .iter()
            .flat_map(|text| {
                Self::parse(text).or_else(|_| Self::parse(text.split(['(', ' ']).next().unwrap_or_default()))
            })
            .collect()
    }

    /// Whether it names `tool`. `mcp__server` names every tool of that server.
    pub(crate) fn names(&self, tool: &str) -> bool {
        wildcard(&self.tool, tool)
            || self.tool.starts_with("mcp__")
                && tool.strip_prefix(&self.tool).is_some_and(|rest| rest.starts_with("__"))
    }

    /// Whether it has a say in a call of `tool`: a path rule for one file tool binds its kin too.
    pub(super) fn governs(&self, tool: &str) -> bool {
        let kin = |family: &[&str]| family.contains(&&*self.tool) && family.contains(&tool);
        self.names(tool)
            || self.pattern.is_some()
                && (kin(&["Edit", "Write"]) || self.tool == "Read" && kin(&["Read", "Glob", "Grep"]))
    }

    pub(crate) fn takes_all_of(&self, tool: &str) -> bool {
        self.pattern.is_none() && self.names(tool)
    }

    /// Whether `words`, exactly as written, is a command that this rule approves.
    pub(super) fn approves_command(&self, words: &Words) -> bool {
        let Some(pattern) = &self.pattern else { return true };
        let Some(words) = words.iter().map(Option::as_deref).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let escapes = |word: &&str| {
            let option = word.split('=').next().unwrap_or(word);
            let is_escape = option.len() > 3 && GIT_ESCAPES.iter().any(|escape| escape.starts_with(option))
                || option.starts_with("-O");
            // Given a path outside the repository, `git diff` reads it as with `--no-index`.
            let is_outside = words.get(1) == Some(&"diff")
                && (word.starts_with(['/', '~']) || word.split('/').any(|part| part == ".."));
            (is_escape || is_outside) && !pattern.contains(option)
        };
        let acts = |word: &&str| {
            FIND_ACTIONS.iter().any(|action| word.starts_with(action)) && !pattern.contains(word)
        };
        !(words.first() == Some(&"git") && words.iter().any(escapes)
            || words.first() == Some(&"find") && words.iter().any(acts))
            && command_matches(pattern, &words.join(" "))
    }

    /// Whether `words` could be a command that this rule is about, however it is dressed up.
    pub(super) fn catches_command(&self, words: &Words) -> bool {
        let Some(pattern) = &self.pattern else { return true };
        let spelled = |program: Option<&str>| {
            program
                .into_iter()
                .chain(words.iter().skip(1).flatten().map(String::as_str))
                .collect::<Vec<_>>()
                .join(" ")
        };
        if [program(words), words.first().and_then(Option::as_deref)]
            .into_iter()
            .any(|name| command_matches(pattern, &spelled(name)))
        {
            return true;
        }
        // `git -C . push` and `git $X` are both `git push`, for all that we can tell.
        let prefix = pattern.strip_suffix(":*").or(pattern.strip_suffix(" *"));
        let mut wanted = prefix.unwrap_or(pattern).split_whitespace();
        let mut given = words.iter().skip(1);
        wanted.next() == program(words)
            && (words.contains(&None)
                || prefix.is_some()
                    && wanted.all(|word| {
                        given.any(|other| other.as_deref().is_some_and(|other| wildcard(word, other)))
                    }))
    }

    pub(super) fn matches_path(&self, path: &Path, root: &Path, home: &Path) -> bool {
        let Some(pattern) = &self.pattern else { return true };
        self.paths.get_or_init(|| PathPattern::new(pattern)).matches(path, root, home)
    }

    /// For `Agent(a, b)`, `Skill(a)` and `WebFetch(domain:a)`. Any of `names` may match.
    pub(super) fn matches_name(&self, names: &[String]) -> bool {
        let Some(pattern) = &self.pattern else { return true };
        let fold = |name: &str| {
            if self.tool == "WebFetch" { name.to_lowercase() } else { crate::base::name::fold(name) }
        };
        let listed =
            pattern.split(',').map(|one| one.trim().trim_start_matches("domain:").trim_end_matches(" *"));
        listed
            .flat_map(|one| [one, one.trim_end_matches(":*")])
            .any(|one| names.iter().any(|name| wildcard(&fold(one), &fold(name))))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tool)?;
        self.pattern.iter().try_for_each(|pattern| write!(f, "({pattern})"))
    }
}

/// `git diff:*` and `git diff *` match `git diff` with any further words, and not `git difftool`.
fn command_matches(pattern: &str, command: &str) -> bool {
    let unquoted = |text: &str| shlex::split(text).map_or(text.to_owned(), |words| words.join(" "));
    match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")).map(unquoted) {
        Some(prefix) => ["", " *", ":*"].iter().any(|rest| wildcard(&format!("{prefix}{rest}"), command)),
        None => wildcard(&unquoted(pattern), command),
    }
}

/// `*` stands for any text.
fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    inside
        .and_then(|inside| middle.split('*').try_fold(inside, |left, piece| Some(left.split_once(piece)?.1)))
        .is_some()
}
