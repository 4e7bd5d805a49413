//! Making a hook, a server or a skill's command run the scripts of the commit that the configuration is from.
//!
//! It still starts in the checkout, whose files it is there to look at. So only the words that name
//! its own code are changed, and not those that name what it works on.

use std::ops::Range;
use std::path::{Path, PathBuf};

use tree_sitter::Node;

use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::text::shell_word;
use crate::formats::bash;
use crate::formats::package::extension::Hook;
use crate::project::Project;
use crate::project::trust::{changed_script, has_script_extension};
use crate::sys::fs::canonicalize_lenient;

/// Programs that run the program or the script that follows them, without their version numbers.
const LAUNCHERS: [&str; 24] = [
    ".", "bash", "bun", "command", "dash", "deno", "env", "exec", "java", "node", "nohup", "npx",
    "perl", "php", "poetry", "pwsh", "python", "ruby", "sh", "source", "timeout", "tsx", "uv",
    "zsh",
];

/// The ways in which a command names the project's root.
const ROOT_SPELLINGS: [&str; 5] = [
    "$CLAUDE_PROJECT_DIR",
    "${CLAUDE_PROJECT_DIR}",
    "${CLAUDE_PROJECT_DIR:-.}",
    "$PWD",
    "${PWD}",
];

/// Which of the files that a command names are to be the commit's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Redirected {
    /// The code that it runs, and the files in a `.claude` directory.
    AllCode,
    /// Only those in a `.claude` directory. This is for a check, which must test the checkout's code.
    ClientFiles,
}

/// Returns the shell `line` with the `redirected` files of the commit that `project` is read from.
pub(crate) fn redirect_command(
    project: &Project,
    line: &str,
    redirected: Redirected,
) -> Result<String> {
    let Some(mut redirection) = ScriptRedirection::of(project) else {
        return Ok(line.to_owned());
    };
    redirection.redirected = redirected;
    redirection.redirect_line(line)
}

/// Points the commands of one hook, server or skill at a commit's scripts.
pub(crate) struct ScriptRedirection<'a> {
    project: &'a Project,
    /// The project's root in the checkout.
    root: PathBuf,
    redirected: Redirected,
    /// The parts of the commands that were left as they are.
    untouched: Vec<String>,
}

impl<'a> ScriptRedirection<'a> {
    /// Returns one for the commit that `project` is read from, or `None` if it is read from disk.
    pub(crate) fn of(project: &'a Project) -> Option<Self> {
        project.commit()?;
        Some(Self {
            project,
            root: project.files.in_checkout(project.root()),
            redirected: Redirected::AllCode,
            untouched: Vec::new(),
        })
    }

    /// Changes the command of `hook`.
    pub(crate) fn redirect_hook(&mut self, hook: &mut Hook) -> Result<()> {
        let Some(arguments) = &hook.args else {
            hook.command = self.redirect_line(&hook.command)?;
            return Ok(());
        };
        let mut words = vec![hook.command.clone()];
        words.extend_from_slice(arguments);
        self.redirect_words(&mut words)?;
        hook.command = words.remove(0);
        hook.args = Some(words);
        Ok(())
    }

    /// Changes a program and its arguments, which no shell will read.
    pub(crate) fn redirect_words(&mut self, words: &mut [String]) -> Result<()> {
        let copies = self.copies_for(words, Some(&self.root))?;
        for (word, copy) in words.iter_mut().zip(copies) {
            match copy {
                Some(copy) => *word = copy,
                None => self.untouched.push(word.clone()),
            }
        }
        Ok(())
    }

    /// Fails if what was left as it is names a script that the checkout has changed.
    ///
    /// It cannot be told whether that would be run, and nobody has approved it.
    pub(crate) fn require_rest_unchanged(&self) -> Result<()> {
        if let Some(script) = changed_script(self.project, &self.untouched.join(" ")) {
            bail!(
                Code::NotApproved,
                "it may run the checkout's `{}`, which differs from the commit's",
                self.project.show(&script)
            );
        }
        Ok(())
    }

    fn redirect_line(&mut self, line: &str) -> Result<String> {
        let mut changes = Vec::new();
        if let Some(tree) = bash::parse(line) {
            let mut directory = Some(self.root.clone());
            self.visit(tree.root_node(), line, &mut directory, &mut changes)?;
        }
        changes.sort_by_key(|(span, _)| span.start);

        let mut redirected = String::new();
        let mut done = 0;
        for (span, copy) in changes {
            self.untouched.push(line[done..span.start].to_owned());
            redirected += &line[done..span.start];
            redirected += &shell_word(&copy);
            done = span.end;
        }
        self.untouched.push(line[done..].to_owned());
        Ok(redirected + &line[done..])
    }

    /// Adds to `changes` those below `node`. `directory` is where the shell is, if that can be told.
    fn visit(
        &self,
        node: Node,
        line: &str,
        directory: &mut Option<PathBuf>,
        changes: &mut Vec<(Range<usize>, String)>,
    ) -> Result<()> {
        let before = directory.clone();
        for child in node.children(&mut node.walk()) {
            self.visit(child, line, directory, changes)?;
        }
        if matches!(node.kind(), "subshell" | "command_substitution") {
            *directory = before;
        }
        if node.kind() != "command" {
            return Ok(());
        }

        let mut nodes = Vec::from_iter(node.child_by_field_name("name"));
        nodes.extend(node.children_by_field_name("argument", &mut node.walk()));
        let mut words = Vec::new();
        for word in &nodes {
            words.push(unquoted(&line[word.byte_range()]));
        }

        if matches!(words.first().map(String::as_str), Some("cd" | "pushd")) {
            let target = words.get(1).filter(|word| !word.starts_with('-'));
            *directory = target.and_then(|word| self.path_of(word, directory.as_deref()));
            return Ok(());
        }
        let copies = self.copies_for(&words, directory.as_deref())?;
        for (word, copy) in nodes.iter().zip(copies) {
            changes.extend(copy.map(|copy| (word.byte_range(), copy)));
        }
        Ok(())
    }

    /// Returns, for each word of one command, the path of the commit's file to put in its place.
    fn copies_for(
        &self,
        words: &[String],
        directory: Option<&Path>,
    ) -> Result<Vec<Option<String>>> {
        let files = &self.project.files;
        let code = code_positions(words);
        let mut copies = vec![None; words.len()];

        for (position, word) in words.iter().enumerate() {
            let Some(path) = self.path_of(word, directory) else {
                continue;
            };
            let Some(inside) = files.in_commit(&path) else {
                continue;
            };
            let is_client_file = inside.parts().any(|part| part == ".claude");
            if !is_client_file && self.redirected == Redirected::ClientFiles {
                continue;
            }
            // Code that the commit lacks is redirected too, or the change could supply it.
            if code.contains(&position) || (is_client_file && files.file(&path)?.is_file()) {
                let copy = self.with_neighbours(&path)?;
                copies[position] = Some(copy.display().to_string());
            }
        }
        Ok(copies)
    }

    /// Returns the path that `word` is, unless only the shell could tell.
    fn path_of(&self, word: &str, directory: Option<&Path>) -> Option<PathBuf> {
        let mut base = directory;
        let mut rest = word;
        for spelling in ROOT_SPELLINGS {
            if let Some(after) = word.strip_prefix(spelling)
                && (after.is_empty() || after.starts_with('/'))
            {
                if !spelling.contains("PWD") {
                    base = Some(&self.root);
                }
                rest = after.trim_start_matches('/');
            }
        }

        if rest.contains(['$', '`', '*', '?', '(']) || rest.starts_with('~') {
            return None;
        }
        if Path::new(rest).is_absolute() {
            return Some(rest.into());
        }
        Some(base?.join(rest))
    }

    /// Returns the copy of the script at `path`, with the files beside it, which it may load.
    fn with_neighbours(&self, path: &Path) -> Result<PathBuf> {
        let files = &self.project.files;
        let script = files.file(path)?;
        let real = canonicalize_lenient(&script);

        for dir in [script.parent(), real.parent()].into_iter().flatten() {
            // All that is below the root would be the whole repository.
            if !self.project.root().starts_with(dir) {
                files.tree(dir)?;
            } else if let (Some(copy), Some(inside)) = (files.copy(), files.in_commit(dir)) {
                copy.write(copy.files_in(&inside))?;
            }
        }
        Ok(script)
    }
}

/// Returns the positions of the words of one command that are paths of code which it runs.
fn code_positions(words: &[String]) -> Vec<usize> {
    let mut positions = Vec::new();
    for (position, word) in words.iter().enumerate() {
        // What follows these is code itself, or the name of a module.
        if matches!(word.as_str(), "-c" | "-m") {
            break;
        }
        let is_duration = word.trim_end_matches('s').parse::<u32>().is_ok();
        if word.starts_with('-') || word.contains('=') || word == "run" || is_duration {
            continue;
        }

        // `@scope/name` is a package of npm's.
        let is_path = word.contains('/') && !word.starts_with('@') && !word.contains(':');
        let is_code = if position == 0 {
            is_path
        } else {
            has_script_extension(Path::new(word)) || (is_path && !word.contains(' '))
        };
        if is_code {
            positions.push(position);
        }
        if !is_launcher(word) {
            break;
        }
    }
    positions
}

fn is_launcher(word: &str) -> bool {
    let program = word.rsplit('/').next().unwrap_or(word);
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    LAUNCHERS.contains(&program) || LAUNCHERS.contains(&name)
}

/// Returns one word of a shell line without its quotes. Its variables stay as they are written.
fn unquoted(written: &str) -> String {
    match shlex::split(written).as_deref() {
        Some([word]) => word.clone(),
        Some(_) | None => written.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_told_from_what_it_works_on() {
        for (line, expected) in [
            ("./check.sh src/a.py", &["./check.sh"][..]),
            ("python3.12 -u check.py src/a.py", &["check.py"]),
            ("env A=b/c timeout 5 uv run tools/check", &["tools/check"]),
            (".venv/bin/python a.py", &[".venv/bin/python", "a.py"]),
            ("bash 'my hooks/a.sh'", &["my hooks/a.sh"]),
            ("ruff check src/a.py", &[]),
            ("python -m pytest tests/a.py", &[]),
            ("npx -y @scope/lint src/a.js", &[]),
            ("node -e 'print(4 / 2)'", &[]),
        ] {
            let words = shlex::split(line).unwrap();
            let code: Vec<_> = code_positions(&words)
                .into_iter()
                .map(|position| words[position].as_str())
                .collect();
            assert_eq!(code, expected, "{line}");
        }
    }
}
