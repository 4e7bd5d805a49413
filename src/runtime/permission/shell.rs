//! A shell line taken apart into the commands that it would run.

use tree_sitter::{Node, Parser, Tree};

use super::glob::Glob;

/// Programs that run the command in their arguments.
const WRAPPERS: [&str; 19] = [
    "env", "sudo", "doas", "xargs", "nohup", "time", "timeout", "nice", "ionice", "command",
    "builtin", "exec", "stdbuf", "setsid", "watch", "find", "busybox", "flock", "coproc",
];
/// Programs that run text as shell code.
const SHELLS: [&str; 11] = [
    "sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "source", ".", "trap", "alias",
];
/// The options and variables by which a wildcard matches more than it usually does.
const GLOB_SETTINGS: [&str; 5] = ["dotglob", "nocaseglob", "globstar", "extglob", "GLOBIGNORE"];
const MAX_BYTES: usize = 64 << 10;

/// One word of a command, as far as it can be known without running the line.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Word {
    Literal(String),
    /// It has wildcards, so files' names may take its place.
    Glob(Glob),
    /// It has braces, so it is several words.
    Braces(Vec<Glob>),
    /// Only the shell can know it, as with `$X`.
    Unknown,
}

impl Word {
    /// The word as it is written, less its quotes, if a rule can be held against that.
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Glob(glob) => Some(glob.text()),
            Self::Braces(_) | Self::Unknown => None,
        }
    }

    /// Whether the program could get `word` for it.
    pub(super) fn may_become(&self, word: &str) -> bool {
        match self {
            Self::Literal(text) => text == word,
            Self::Glob(glob) => glob.may_become(word),
            Self::Braces(_) | Self::Unknown => true,
        }
    }

    fn is_glob(&self) -> bool {
        matches!(self, Self::Glob(_))
    }
}

/// A command's words.
pub(super) type Words = Vec<Word>;

/// Whether a word of the command cannot be held against a rule.
pub(super) fn has_unknown(words: &[Word]) -> bool {
    words.iter().any(|word| word.text().is_none())
}

#[derive(Debug, Default)]
pub(super) struct Line {
    /// The commands as written.
    pub(super) commands: Vec<Words>,
    /// The commands that those would start in their turn, as `sudo` or `sh -c` do.
    pub(super) inner: Vec<Words>,
    /// The files that it redirects from or to, and whether it writes them.
    pub(super) redirects: Vec<(Word, bool)>,
    /// It has syntax beyond literal commands joined by `;`, `&&`, `||` and `|`, so no pattern approves it.
    pub(super) is_fancy: bool,
    /// It may run a command that cannot be named, so no deny rule can clear it.
    pub(super) is_opaque: bool,
    /// It may change what a wildcard matches, as `shopt -s dotglob` does.
    pub(super) sets_glob_options: bool,
}

impl Line {
    pub(super) fn parse(source: &str) -> Self {
        let mut line = Self::default();
        line.read(source, 0);
        line.is_fancy |= line.is_opaque;
        line.sets_glob_options = GLOB_SETTINGS.iter().any(|setting| source.contains(setting));
        line
    }

    fn read(&mut self, source: &str, depth: usize) {
        // Where this parser and bash could see different words, we do not choose between them.
        let is_odd = source.contains(|c: char| {
            c.is_whitespace() && !" \t\n\u{3000}".contains(c)
                || c.is_control() && !"\t\n".contains(c)
        }) || source.match_indices("\\\n").any(|(at, _)| {
            !source[..at].ends_with(' ') || source[..at].trim_end_matches(' ').ends_with('\\')
        });
        let mut parser = Parser::new();
        let is_readable = depth < 4
            && source.len() <= MAX_BYTES
            && parser
                .set_language(&tree_sitter_bash::LANGUAGE.into())
                .is_ok();
        // The grammar's scanner hands code points to C's `isdigit`, which reads out of bounds. To bash, each
        // byte outside ASCII is part of a word, so a letter can stand in for it.
        let ascii: Vec<u8> = source
            .bytes()
            .map(|byte| if byte.is_ascii() { byte } else { b'x' })
            .collect();
        let tree = is_readable.then(|| parser.parse(ascii, None)).flatten();
        let root = tree.as_ref().map(Tree::root_node);
        self.is_opaque |=
            is_odd || root.is_none_or(|root| root.has_error() || skips_an_escape(root, source));
        let mut pending: Vec<_> = root.into_iter().collect();
        while let Some(node) = pending.pop() {
            match node.kind() {
                // The parser lets a word begin with a newline if a backslash follows, and bash starts a command there.
                "word" if text_of(node, source).contains('\n') => self.is_opaque = true,
                "command" => self.command(node, source, depth),
                "file_redirect" => self.redirect(node, source),
                "program"
                | "list"
                | "pipeline"
                | "redirected_statement"
                | "command_name"
                | "word"
                | "string"
                | "string_content"
                | "raw_string"
                | "number"
                | "concatenation"
                | "comment"
                | "file_descriptor"
                | "\""
                | ";"
                | "&&"
                | "||"
                | "|" => {}
                _ if node
                    .parent()
                    .is_some_and(|parent| parent.kind() == "file_redirect")
                    && !node.is_named() => {}
                // Backticks in a here-document are run, and are not parsed.
                "heredoc_body"
                    if text_of(node, source).contains('`') && !is_quoted_heredoc(node, source) =>
                {
                    self.is_opaque = true
                }
                _ => self.is_fancy = true,
            }
            pending.extend(node.children(&mut node.walk()));
        }
    }

    fn command(&mut self, node: Node, source: &str, depth: usize) {
        let mut cursor = node.walk();
        let parts = node
            .child_by_field_name("name")
            .into_iter()
            .chain(node.children_by_field_name("argument", &mut cursor));
        let mut words: Words = parts.map(|part| word(part, source)).collect();
        // The parser gives the words after a redirection to the redirection, and bash to the command.
        let statement = std::iter::successors(node.parent(), Node::parent).take_while(|above| {
            above.end_byte() == node.end_byte() || above.kind() == "redirected_statement"
        });
        for redirect in statement
            .flat_map(|above| above.children(&mut above.walk()).collect::<Vec<_>>())
            .filter(|child| child.kind() == "file_redirect")
        {
            words.extend(
                redirect
                    .children_by_field_name("destination", &mut redirect.walk())
                    .skip(1)
                    .map(|part| word(part, source)),
            );
        }
        self.is_fancy |= has_unknown(&words);
        self.unwrap(&words, depth);
        if depth == 0 {
            &mut self.commands
        } else {
            &mut self.inner
        }
        .push(words);
    }

    fn unwrap(&mut self, words: &[Word], depth: usize) {
        let is_wrapper = program(words).is_some_and(|name| WRAPPERS.contains(&name));
        for start in 0..if is_wrapper {
            words.len().min(64)
        } else {
            words.len().min(1)
        } {
            let rest = &words[start..];
            if let Some(Word::Glob(glob)) = rest.first() {
                self.is_opaque |= start == 0
                    || SHELLS
                        .iter()
                        .any(|shell| *shell != "." && glob.may_run(shell));
            }
            match program(rest) {
                None => self.is_opaque = true,
                Some(name) if SHELLS.contains(&name) && (start == 0 || name != ".") => {
                    let takes_code = ["eval", "trap"].contains(&name)
                        || rest
                            .iter()
                            .filter_map(Word::text)
                            .any(|word| word.starts_with('-') && word.ends_with('c'));
                    self.is_opaque |=
                        !takes_code || has_unknown(rest) || rest.iter().any(Word::is_glob);
                    let code = rest[1..]
                        .iter()
                        .filter_map(Word::text)
                        .skip_while(|word| word.starts_with('-'));
                    self.read(&code.collect::<Vec<_>>().join(" "), depth + 1);
                }
                Some(text) if start > 0 && text.contains(' ') => self.read(text, depth + 1),
                Some(_) => {}
            }
            self.inner.extend((start > 0).then(|| rest.to_vec()));
        }
    }

    fn redirect(&mut self, node: Node, source: &str) {
        let target = node
            .child_by_field_name("destination")
            .map(|target| word(target, source));
        let operator = node
            .children(&mut node.walk())
            .find(|child| !child.is_named())
            .map_or("", |child| child.kind());
        match target {
            Some(Word::Literal(path))
                if path == "/dev/null"
                    || operator.ends_with('&')
                        && path.bytes().all(|byte| byte.is_ascii_digit()) => {}
            Some(path) => {
                self.is_fancy = true;
                self.redirects.push((path, operator.contains('>')));
            }
            None => self.is_fancy = true,
        }
    }
}

/// A node that ends inside a character reads as an expansion, which no rule approves.
fn text_of<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or("`")
}

/// Whether the parser took an escaped space for a gap between words. To bash it is part of one.
fn skips_an_escape(root: Node, source: &str) -> bool {
    let mut escapes = source
        .match_indices("\\ ")
        .chain(source.match_indices("\\\t"));
    escapes.any(|(at, _)| {
        root.descendant_for_byte_range(at, at + 1)
            .is_none_or(|node| node.child_count() > 0 || node == root)
    })
}

fn is_quoted_heredoc(body: Node, source: &str) -> bool {
    let start = body.parent().and_then(|redirect| {
        redirect
            .children(&mut redirect.walk())
            .find(|child| child.kind() == "heredoc_start")
    });
    start.is_some_and(|start| text_of(start, source).contains(['\'', '"']))
}

/// The name of the program, without its folder.
pub(super) fn program(words: &[Word]) -> Option<&str> {
    let first = words.first()?.text()?;
    if first.contains(' ') {
        Some(first)
    } else {
        first.rsplit('/').next()
    }
}

/// The word that `node` is once its quotes are gone.
fn word(node: Node, source: &str) -> Word {
    let text = text_of(node, source);
    if !is_spelled_out(node, source) {
        return Word::Unknown;
    }
    let (Some(split), Some(mut globs)) = (shlex::split(text), Glob::all_in(text)) else {
        return Word::Unknown;
    };
    let [unquoted] = &split[..] else {
        return Word::Unknown;
    };

    match &globs[..] {
        [only] if only.text() == unquoted && only.has_wildcard() => Word::Glob(globs.remove(0)),
        [only] if only.text() == unquoted => Word::Literal(unquoted.clone()),
        _ => Word::Braces(globs),
    }
}

/// Whether `node` is free of variables and substitutions.
fn is_spelled_out(node: Node, source: &str) -> bool {
    match node.kind() {
        "raw_string" | "number" | "brace_expression" => true,
        "word" => !text_of(node, source)
            .replace("\\$", "")
            .replace("\\`", "")
            .contains(['$', '`']),
        "string" | "concatenation" | "command_name" => node
            .named_children(&mut node.walk())
            .all(|part| part.kind() == "string_content" || is_spelled_out(part, source)),
        _ => false,
    }
}
