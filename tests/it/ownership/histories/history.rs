//! A project that actions are done to, with a record of what it must never lose.

use std::collections::BTreeMap;

use super::action::Action;
use crate::support::*;

/// A project, and all that its user has made so far.
pub struct History {
    world: World,
    /// Each word that the user wrote. It must be in the project or in a backup.
    words: Vec<String>,
    /// Files outside the project, with the text that each must keep.
    outside: BTreeMap<String, String>,
    /// The folders that the user protected.
    protected: Vec<String>,
    /// The packages whose approval was revoked, and not given again.
    revoked: Vec<String>,
}

impl History {
    /// Starts with the package `alpha` installed.
    pub fn new() -> Self {
        let world = World::new();
        world.write("skillpm.toml", "").write("extra.md", "");
        let mut history = Self {
            world,
            words: Vec::new(),
            outside: BTreeMap::new(),
            protected: Vec::new(),
            revoked: Vec::new(),
        };
        history.install("alpha", 0);
        history
    }

    fn release(&self, name: &str, step: usize) -> String {
        let files = [
            agent(&format!("{name}-agent"), "", &format!("release {step}")),
            skill(&format!("{name}-flow"), "allowed-tools: Read", "x"),
            file("lib/run.sh", "echo\r\n"),
        ];
        self.world.commit(&format!("../{name}"), &files)
    }

    /// Does as a user would: when a hand edit is in the way, forces it, which keeps a backup.
    fn command(&self, command: &str) -> Output {
        let output = self.world.run_unprivileged(command);
        if output.stderr.contains("pass `--force`") && output.code == Some(1) {
            return self
                .world
                .run_unprivileged(&format!("{command} --force"))
                .exits(0);
        }
        assert!(matches!(output.code, Some(0 | 1)), "{output}");
        output
    }

    fn is_installed(&self, name: &str) -> bool {
        self.world
            .exists(&format!(".claude/skills/{name}/.skillpm.json"))
    }

    fn install(&mut self, name: &str, step: usize) {
        let url = self.release(name, step);
        self.command(&format!("install {url} --yes")).exits(0);
        self.revoked.retain(|revoked| revoked != name);
    }

    fn write(&mut self, path: &str, word: String) {
        self.world.append(path, &format!("\n# {word}\n"));
        self.words.push(word);
    }

    /// Does `action` to the package `name`. A command that makes no sense at this point may fail.
    pub fn act(&mut self, step: usize, action: &Action, name: &str) {
        let word = format!("WORD-{step}-END");
        match action {
            Action::Install => self.install(name, step),
            Action::Remove => drop(self.command(&format!("remove {name}"))),
            Action::Update => {
                self.release(name, step);
                self.command("update").exits(0);
            }
            Action::UpdateForm => self.update_form(name),
            Action::Override => drop(self.command(&format!("override {name}-agent my-{name}-one"))),
            Action::Unbind => drop(self.command(&format!("override {name}-agent --remove"))),
            Action::Patch => {
                self.write("extra.md", word);
                self.command(&format!("patch {name}-agent --append extra.md"));
            }
            Action::Write(pattern) => self.write_by_hand(pattern, name, word),
            Action::Eject => self.eject(name, &word),
            Action::InstallFromInside => {
                let source = format!("own{step}");
                self.write(&format!(".claude/skills/{source}/agents/{source}.md"), word);
                self.world
                    .run(&format!("install ./.claude/skills/{source}"));
                self.world.run(&format!("remove {source}"));
            }
            Action::LinkIn => self.link_in(),
            Action::LinkOut => self.link_out(&word),
            Action::Protect if self.is_installed(name) => {
                let folder = format!(".claude/skills/{name}/cache{step}");
                self.write(&format!("{folder}/notes.md"), word);
                self.world.chmod(&folder, 0o500);
                self.protected.push(folder);
            }
            Action::Ignore => {
                self.world.write(".gitignore", "lib/\n");
                self.command("install").exits(0);
            }
            Action::Revoke if self.is_installed(name) => {
                self.world
                    .ok(&format!("trust --revoke {}", name.to_uppercase()));
                self.revoked.push(name.to_owned());
            }
            Action::Protect | Action::Revoke => {}
            Action::DamageCache => self.delete_cached_files(),
            Action::Clone => self.clone_project(step),
            Action::Merge => self.merge(name, step),
        }
    }

    fn write_by_hand(&mut self, pattern: &str, name: &str, word: String) {
        let path = pattern.replace("{}", name);
        if self.world.path(&path).is_symlink() {
            return;
        }
        let needs_package = pattern.contains("/agents/{}") || pattern.contains("notes");
        if needs_package && !self.is_installed(name) {
            return;
        }
        self.write(&path, word);
    }

    fn delete_cached_files(&self) {
        for path in self.world.paths("~/.cache/skillpm") {
            let path = format!("~/.cache/skillpm/{path}");
            if self.world.path(&path).is_file() {
                self.world.delete(&path);
            }
        }
    }

    fn update_form(&mut self, name: &str) {
        if !self.is_installed(name) {
            return;
        }
        let upstream = format!("../{name}/lib/run.sh");
        let installed = format!(".claude/skills/{name}/lib/run.sh");
        for (text, mode) in [("echo\r\n", 0o755), ("echo\n", 0o755), ("echo\n", 0o644)] {
            self.world
                .write(&upstream, text)
                .chmod(&upstream, mode)
                .commit(&format!("../{name}"), &[]);
            self.command("update").exits(0);
            assert_eq!(self.world.read(&installed), text);
            assert_eq!(self.world.mode(&installed) & 0o100, mode & 0o100);
        }
    }

    fn eject(&mut self, name: &str, word: &str) {
        if !self.is_installed(name) {
            return;
        }
        let bound = self.command(&format!("override {name}-agent my-{name}-one"));
        if bound.code != Some(0) {
            return;
        }

        let copies = [
            format!(".claude/agents/{name}-agent.md"),
            format!(".claude/skills/{name}/agents/{name}-agent.md"),
        ];
        for (index, copy) in copies.iter().enumerate() {
            self.write(copy, format!("{word}-{index}"));
        }
        for copy in copies {
            self.world.run(&format!("eject {copy}"));
        }
    }

    fn link_in(&mut self) {
        if self.world.path(".claude/skills/test-runner").is_symlink() {
            return;
        }
        self.world.ok("install -g test-runner");
        self.world.link(
            ".claude/skills/test-runner",
            self.world.path("~/.claude/skills/test-runner"),
        );
        let agent = "~/.claude/skills/test-runner/agents/test-runner.md";
        self.outside
            .insert(agent.to_owned(), self.world.read(agent));
    }

    fn link_out(&mut self, word: &str) {
        if self.world.exists("CLAUDE.md") {
            return;
        }
        self.world
            .write("../notes.txt", word)
            .link("CLAUDE.md", "../notes.txt")
            .commit(".", &[]);
        self.outside
            .insert("../notes.txt".to_owned(), word.to_owned());
    }

    fn clone_project(&mut self, step: usize) {
        let mut clone = self.world.cloned(&format!("clone{step}"), "");
        clone.home = self.world.home.clone();
        assert_eq!(files(&clone), files(&self.world));
        self.world = clone;
        // git keeps no folder's mode.
        self.protected.clear();
    }

    fn merge(&mut self, name: &str, step: usize) {
        self.world.commit(".", &[]);
        self.world.git(".", &format!("checkout -q -b side{step}"));
        self.install(name, step);
        self.world.commit(".", &[]);
        self.world.git(".", "checkout -q -");
        self.world
            .commit(".", &[file(&format!("merged{step}"), "")]);
        self.world
            .git(".", &format!("merge -q -m merge side{step}"));
    }

    /// Brings the project up to date, whatever is in the way.
    pub fn force_install(&self) {
        self.world.run_unprivileged("install --force").exits(0);
    }

    /// Asserts that every word, outside file and protected mode is still there.
    pub fn assert_nothing_lost(&self) {
        let everything = self.world.all_text(".") + &self.world.all_text(BACKUPS);
        for word in &self.words {
            assert!(everything.contains(word), "`{word}` is lost");
        }
        for (path, text) in &self.outside {
            assert_eq!(&self.world.read(path), text, "{path} has changed");
        }
        for folder in &self.protected {
            assert_eq!(
                self.world.mode(folder),
                0o500,
                "the mode of {folder} has changed"
            );
        }
    }

    /// Asserts that no revoked package has become approved without a yes.
    pub fn assert_no_approval_returned(&self) {
        for name in self.revoked.iter().filter(|name| self.is_installed(name)) {
            let listed = self.world.ok(&format!("trust --list {name} --json")).json();
            assert_eq!(
                only(&listed["subjects"])["approved"],
                false,
                "`{name}` is approved"
            );
        }
    }

    /// Asserts that a stranger gets the same project from the files that skillpm did not install.
    pub fn assert_same_as_fresh_install(&self) {
        let mut own = files(&self.world);
        own.retain(|(path, text)| !self.is_written_by_skillpm(path, text));
        let fresh = self.world.beside("fresh").as_user("stranger");
        fresh.write_all(".", &own).ok("install --locked");
        assert_eq!(files(&fresh), files(&self.world));
    }

    fn is_written_by_skillpm(&self, path: &str, text: &str) -> bool {
        if text.contains("skillpm:generated") {
            return true;
        }
        let Some(inside) = path.strip_prefix(".claude/skills/") else {
            return false;
        };
        let package = inside.split('/').next().unwrap();
        self.is_installed(package) && !path.ends_with("notes.md")
    }
}

/// Returns each file of the project with its text, less links.
fn files(world: &World) -> Files {
    let mut files = Files::from_iter(world.tree("."));
    files.retain(|(path, _)| world.path(path).symlink_metadata().unwrap().is_file());
    files
}
