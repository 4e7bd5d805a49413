//! Running a page of the manual as its reader would, from top to bottom.
//!
//! In a `console` block, each `$ COMMAND` is run by bash, and must print the lines below it, where
//! `…` is any text in a line. Its exit code must be the one that those lines tell of, or the one that
//! an `echo $?` after it shows. A block that opens with `LANGUAGE file=PATH` becomes that file, and one
//! with `append=PATH` is added to it. `SNAPSHOTS=overwrite` puts the real output in the page wherever
//! it differs.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::output::Output;
use super::world::{BINARY, World};

/// The command with which a page shows an exit code.
const SHOW_EXIT_CODE: &str = "echo $?";

/// A page, and the reader who follows it.
pub struct Guide {
    page: PathBuf,
    /// Where the reader is. `cd` moves them.
    world: World,
    /// Each text of the page, with what the test uses in its place.
    stand_ins: Vec<(String, String)>,
}

impl Guide {
    /// Prepares to follow `page`, a path from the repository's root, in `world`.
    pub fn new(page: &str, world: &World) -> Self {
        let binaries = Path::new(BINARY).parent().unwrap();
        Self {
            page: Path::new(env!("CARGO_MANIFEST_DIR")).join(page),
            world: world.first_on_path(binaries.to_str().unwrap()),
            stand_ins: Vec::new(),
        }
    }

    /// Uses `real` wherever the page says `shown`, such as an address that only the reader has.
    #[must_use]
    pub fn with(mut self, shown: &str, real: impl ToString) -> Self {
        self.stand_ins.push((shown.to_owned(), real.to_string()));
        self
    }

    /// Leaves only skillpm, the shells and `programs` on `PATH`, for commands that say what else is there.
    #[must_use]
    pub fn with_only(mut self, programs: &[&str]) -> Self {
        let binaries = self.world.root.join("bin");
        std::fs::create_dir(&binaries).unwrap();
        symlink(BINARY, binaries.join("skillpm")).unwrap();

        let path = std::env::var_os("PATH").unwrap();
        for program in ["bash", "sh"].iter().chain(programs) {
            let real = std::env::split_paths(&path)
                .map(|directory| directory.join(program))
                .find(|candidate| candidate.is_file());
            symlink(real.unwrap(), binaries.join(program)).unwrap();
        }

        self.world = self.world.env("PATH", binaries.display());
        self
    }

    /// Follows the page. `at_heading` gets each `##` title, to do what others have done meanwhile.
    #[track_caller]
    pub fn follow(mut self, mut at_heading: impl FnMut(&str)) {
        let text = std::fs::read_to_string(&self.page).unwrap();
        assert!(text.contains("```console\n$ "), "the page has no command");

        let mut parts = Vec::new();
        for (index, part) in text.split("```").enumerate() {
            let mut real = part.to_owned();
            if index % 2 == 0 {
                for title in part.lines().filter_map(|line| line.strip_prefix("## ")) {
                    at_heading(title);
                }
            } else if let Some(session) = part.strip_prefix("console") {
                real = format!("console\n{}", self.run_session(session));
            } else if let Some((opening, content)) = part.split_once('\n') {
                if let Some((_, path)) = opening.split_once(" append=") {
                    self.world.append(&self.real(path), &self.real(content));
                } else if let Some((_, path)) = opening.split_once(" file=") {
                    self.world.write(&self.real(path), self.real(content));
                }
            }
            parts.push(real);
        }

        let format = Some(snapbox::data::DataFormat::Text);
        let page = snapbox::Data::read_from(&self.page, format).raw();
        snapbox::assert_data_eq!(parts.join("```"), page);
    }

    /// Runs the commands of one block, and returns it with the real output wherever that differs.
    fn run_session(&mut self, session: &str) -> String {
        let mut real = String::new();
        let mut examples = session.trim_end().split("\n$ ").skip(1).peekable();
        while let Some(example) = examples.next() {
            let (command, shown) = split_example(example);
            let (printed, exit_code) = self.run(command);
            real += &format!("$ {command}\n{}", with_wildcards_of(shown, &printed));

            let shows_exit_code = examples.next_if(|next| next.starts_with(SHOW_EXIT_CODE));
            if shows_exit_code.is_some() {
                real += &format!("$ {SHOW_EXIT_CODE}\n{exit_code}\n");
            } else {
                assert_eq!(exit_code, exit_code_of(&printed), "$ {command}\n{printed}");
            }
        }
        real
    }

    /// Runs one command. Returns what a terminal would show, in the page's words, and the exit code.
    fn run(&mut self, command: &str) -> (String, i32) {
        if let Some(directory) = command.strip_prefix("cd ") {
            self.world = self.world.at(directory);
            return (String::new(), 0);
        }

        let script = format!("exec 2>&1; {}", self.real(command));
        let mut bash = self.world.program("bash", "-c");
        let output = Output::of(bash.arg(script).spawn().unwrap());
        let mut printed = String::new();
        for line in output.stdout.trim_end().lines() {
            printed += &format!("{}\n", line.trim_end());
        }
        for (shown, real) in &self.stand_ins {
            printed = printed.replace(real, shown);
        }

        (printed, output.code.unwrap())
    }

    fn real(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (shown, real) in &self.stand_ins {
            text = text.replace(shown, real);
        }
        text
    }
}

/// Splits an example into its command, which goes on after a backslash, and the output that it shows.
fn split_example(example: &str) -> (&str, &str) {
    for (end, _) in example.match_indices('\n') {
        if !example[..end].ends_with('\\') {
            return (&example[..end], &example[end + 1..]);
        }
    }
    (example, "")
}

/// Returns `printed`, with each line that a `…` line of `shown` matches in that form.
fn with_wildcards_of(shown: &str, printed: &str) -> String {
    let mut wildcards = Vec::new();
    for line in shown.lines().filter(|line| line.contains('…')) {
        let pattern = regex::escape(line).replace('…', ".*");
        wildcards.push((Regex::new(&format!("^{pattern}$")).unwrap(), line));
    }

    let mut text = String::new();
    for line in printed.lines() {
        let wildcard = wildcards.iter().find(|(pattern, _)| pattern.is_match(line));
        text += wildcard.map_or(line, |(_, shown)| shown);
        text.push('\n');
    }
    text
}

/// Returns the exit code that a reader expects of a command that has `printed` this.
fn exit_code_of(printed: &str) -> i32 {
    let mut code = 0;
    for line in printed.lines() {
        if line.starts_with("error:") {
            return 1;
        }
        if line.trim_start().starts_with("Failed ") {
            code = 3;
        }
    }
    code
}
