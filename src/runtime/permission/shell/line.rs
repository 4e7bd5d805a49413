//! A shell line taken apart into the commands that it would run.

use tree_sitter::Node;

use super::heredoc::Rewritten;
use super::syntax;
use super::word::{Word, has_unknown, program};
use super::wrapper::wrapped_commands;

/// Programs that run text as shell code. So does `.`, where it is a command's first word.
const SHELLS: [&str; 10] = [
    "sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "source", "trap", "alias",
];
/// The options and variables by which a wildcard matches more than it usually does.
const GLOB_SETTINGS: [&str; 5] = ["dotglob", "nocaseglob", "globstar", "extglob", "GLOBIGNORE"];

/// How deep code inside code is followed, as in `sh -c "sh -c …"`.
const MAX_NESTING: usize = 4;

/// A file that a line redirects from or to.
pub(crate) struct Redirect {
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
    pub(crate) redirects: Vec<Redirect>,
    /// Its first command always runs, and in the shell that runs the others.
    pub(super) first_command_lasts: bool,
    /// It has more than literal commands joined by `;`, `&&`, `||`, `|` and `if`, so no pattern
    /// approves it.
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
        if let Some(rewritten) = Rewritten::of(source)
            && let Some(tree) = syntax::parse(&rewritten.source)
            && rewritten.holds_in(tree.root_node())
        {
            self.read_tree(tree.root_node(), &rewritten.source, nesting);
        } else if let Some(tree) = syntax::parse(source) {
            self.read_tree(tree.root_node(), source, nesting);
        } else {
            self.is_opaque = true;
        }
    }

    fn read_tree(&mut self, root: Node, source: &str, nesting: usize) {
        self.is_opaque |= syntax::may_be_misread(root, source);

        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if syntax::is_harmless_assignment(node, source) {
                continue;
            }
            if let Some(words) = syntax::test_words(node, source) {
                self.add_command(words, nesting);
                continue;
            }

            self.is_opaque |= syntax::hides_a_command(node, source);
            self.has_complex_syntax |= !syntax::is_plain(node);
            match node.kind() {
                "command" => {
                    self.first_command_lasts |= nesting == 0 && syntax::runs_first(node, source);
                    self.add_command(syntax::command_words(node, source), nesting);
                }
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
                Some(_) => {
                    for wrapped in wrapped_commands(&words) {
                        self.add_wrapped(wrapped, nesting);
                    }
                }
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
        // A script is a program like any other, whose inside no rule sees.
        if let Some(script) = script_command(name, words) {
            self.inner_commands.push(script.to_vec());
            return;
        }

        let mut texts = words.iter().filter_map(Word::text);
        let has_code_option = texts.any(|word| word.starts_with('-') && word.ends_with('c'));
        // Otherwise it may run its input.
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

        // `{NAME}>…` sets the variable `NAME`, which the parser takes for an argument.
        let before = source.get(..redirect.start_byte()).unwrap_or("}");
        self.has_complex_syntax |= before.ends_with('}');

        if let Word::Literal(path) = &target {
            let is_descriptor =
                operator.ends_with('&') && path.bytes().all(|byte| byte.is_ascii_digit());
            if is_descriptor || path == "/dev/null" {
                return;
            }
        }
        // Bash expands the word after `>&` twice.
        self.has_complex_syntax |= operator.ends_with('&') || target.literal().is_none();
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

/// Returns the script and its arguments, if the command `words` has the shell `name` run a file.
fn script_command<'a>(name: &str, words: &'a [Word]) -> Option<&'a [Word]> {
    if matches!(name, "eval" | "trap" | "alias") {
        return None;
    }
    let options = words[1..].iter().map_while(Word::literal);
    let start = 1 + options.take_while(|word| is_script_option(word)).count();

    let script = words.get(start)?.literal()?;
    let is_input =
        script.split('/').any(|part| matches!(part, "dev" | "proc")) && !script.ends_with(".sh");
    if script.starts_with(['-', '+']) || is_input {
        return None;
    }
    Some(&words[start..])
}

/// Returns whether `word` is options that change only how a shell traces or checks its script.
fn is_script_option(word: &str) -> bool {
    word.strip_prefix('-')
        .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|c| "elnuvx".contains(c)))
}
