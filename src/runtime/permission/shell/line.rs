//! A shell line taken apart into the commands that it would run.

use tree_sitter::Node;

use super::syntax;
use super::word::{Word, has_unknown, program};

/// Programs that run the command in their arguments.
const WRAPPERS: [&str; 19] = [
    "env", "sudo", "doas", "xargs", "nohup", "time", "timeout", "nice", "ionice", "command",
    "builtin", "exec", "stdbuf", "setsid", "watch", "find", "busybox", "flock", "coproc",
];
/// Programs that run text as shell code. So does `.`, where it is a command's first word.
const SHELLS: [&str; 10] = [
    "sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "source", "trap", "alias",
];
/// The options and variables by which a wildcard matches more than it usually does.
const GLOB_SETTINGS: [&str; 5] = ["dotglob", "nocaseglob", "globstar", "extglob", "GLOBIGNORE"];

/// How deep code inside code is followed, as in `sh -c "sh -c …"`.
const MAX_NESTING: usize = 4;
/// How many of a wrapper's words are tried as the start of the command that it runs.
const MAX_WRAPPER_WORDS: usize = 64;

/// A file that a line redirects from or to.
pub(super) struct Redirect {
    pub(super) target: Word,
    pub(super) is_output: bool,
}

/// What a shell line runs, and how much of that can be known.
#[derive(Default)]
pub(crate) struct ShellLine {
    /// The commands as written, from the last to the first.
    pub(crate) commands: Vec<Vec<Word>>,
    /// The commands that those would start in their turn, as `sudo` or `sh -c` do.
    pub(crate) inner_commands: Vec<Vec<Word>>,
    pub(super) redirects: Vec<Redirect>,
    /// It has more than literal commands joined by `;`, `&&`, `||` and `|`, so no pattern approves
    /// it.
    pub(crate) has_complex_syntax: bool,
    /// It may run a command that cannot be named, so no deny rule can clear it.
    pub(crate) is_opaque: bool,
    /// It may change what a wildcard matches, as `shopt -s dotglob` does.
    pub(super) sets_glob_options: bool,
}

impl ShellLine {
    /// Reads `source` as bash would.
    pub(crate) fn parse(source: &str) -> Self {
        let mut line = Self::default();
        line.read(source, 0);
        line.has_complex_syntax |= line.is_opaque;
        line.sets_glob_options = GLOB_SETTINGS.iter().any(|setting| source.contains(setting));
        line
    }

    /// Adds what `source` runs. It is code inside `nesting` other commands.
    fn read(&mut self, source: &str, nesting: usize) {
        if nesting >= MAX_NESTING {
            self.is_opaque = true;
            return;
        }
        let Some(tree) = syntax::parse(source) else {
            self.is_opaque = true;
            return;
        };
        self.is_opaque |= syntax::may_be_misread(tree.root_node(), source);

        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            self.is_opaque |= syntax::hides_a_command(node, source);
            self.has_complex_syntax |= !syntax::is_plain(node);
            match node.kind() {
                "command" => self.add_command(syntax::command_words(node, source), nesting),
                "file_redirect" => self.add_redirect(node, source),
                _ => {}
            }
            pending.extend(node.children(&mut node.walk()));
        }
    }

    fn add_command(&mut self, words: Vec<Word>, nesting: usize) {
        self.has_complex_syntax |= has_unknown(&words);

        if let Some(first) = words.first() {
            self.is_opaque |= first.is_glob();
            match program(&words) {
                None => self.is_opaque = true,
                Some(name) if SHELLS.contains(&name) || name == "." => {
                    self.add_shell_code(name, &words, nesting);
                }
                Some(name) if WRAPPERS.contains(&name) => {
                    // Its options are not known, so any word may start the command that it runs.
                    for start in 1..words.len().min(MAX_WRAPPER_WORDS) {
                        self.add_wrapped(&words[start..], nesting);
                    }
                }
                Some(_) => {}
            }
        }

        if nesting == 0 {
            self.commands.push(words);
        } else {
            self.inner_commands.push(words);
        }
    }

    /// Adds `words` as a command that a wrapper may run.
    fn add_wrapped(&mut self, words: &[Word], nesting: usize) {
        if let Some(Word::Glob(glob)) = words.first() {
            self.is_opaque |= SHELLS.iter().any(|shell| glob.may_run(shell));
        }
        match program(words) {
            None => self.is_opaque = true,
            Some(name) if SHELLS.contains(&name) => self.add_shell_code(name, words, nesting),
            Some(code) if code.contains(' ') => self.read(code, nesting + 1),
            Some(_) => {}
        }
        self.inner_commands.push(words.to_vec());
    }

    /// Adds what the command `words` would have the shell `name` run.
    fn add_shell_code(&mut self, name: &str, words: &[Word], nesting: usize) {
        let mut texts = words.iter().filter_map(Word::text);
        let has_code_option = texts.any(|word| word.starts_with('-') && word.ends_with('c'));
        // Otherwise it runs a file or its input.
        let has_code_in_arguments = has_code_option || matches!(name, "eval" | "trap");
        if !has_code_in_arguments || has_unknown(words) || words.iter().any(Word::is_glob) {
            self.is_opaque = true;
        }

        let arguments = words[1..].iter().filter_map(Word::text);
        let code: Vec<_> = arguments.skip_while(|word| word.starts_with('-')).collect();
        self.read(&code.join(" "), nesting + 1);
    }

    fn add_redirect(&mut self, redirect: Node, source: &str) {
        let Some(destination) = redirect.child_by_field_name("destination") else {
            self.has_complex_syntax = true;
            return;
        };
        let target = syntax::word(destination, source);
        let operator = redirect
            .children(&mut redirect.walk())
            .find(|child| !child.is_named())
            .map_or("", |child| child.kind());

        if let Word::Literal(path) = &target {
            let is_descriptor =
                operator.ends_with('&') && path.bytes().all(|byte| byte.is_ascii_digit());
            if is_descriptor || path == "/dev/null" {
                return;
            }
        }
        self.has_complex_syntax = true;
        self.redirects.push(Redirect {
            target,
            is_output: operator.contains('>'),
        });
    }
}

/// Returns the name of the program that the shell line `source` ends with.
pub(crate) fn last_program(source: &str) -> Option<String> {
    let line = ShellLine::parse(source);
    program(line.commands.first()?).map(str::to_owned)
}
