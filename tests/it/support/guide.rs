//! Running a page of the manual as its reader would, from top to bottom.
//!
//! In a `console` block, each `$ COMMAND` is run by bash, and must print the lines below it, where
//! `…` is any text in a line. Its exit code must be the one that those lines tell of.
//! A block that opens with `LANGUAGE append=PATH` is added to that file. `SNAPSHOTS=overwrite` puts
//! the real output in the page wherever it differs.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::output::Output;
use super::world::{BINARY, World};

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
            } else if let Some((opening, content)) = part.split_once('\n')
                && let Some((_, path)) = opening.split_once(" append=")
            {
                self.world.append(&self.real(path), &self.real(content));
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
        for example in session.trim_end().split("\n$ ").skip(1) {
            let example = format!("{example}\n");
            let (command, shown) = example.split_once('\n').unwrap();
            let printed = self.run(command);

            let pattern = regex::escape(shown).replace('…', ".*");
            let is_as_shown = Regex::new(&format!("^{pattern}$"))
                .unwrap()
                .is_match(&printed);
            let output = if is_as_shown { shown } else { &printed };
            real += &format!("$ {command}\n{output}");
        }
        real
    }

    /// Runs one command, and returns what a terminal would show, in the page's words.
    fn run(&mut self, command: &str) -> String {
        if let Some(directory) = command.strip_prefix("cd ") {
            self.world = self.world.at(directory);
            return String::new();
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

        output.exits(exit_code_of(&printed));
        printed
    }

    fn real(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (shown, real) in &self.stand_ins {
            text = text.replace(shown, real);
        }
        text
    }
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
