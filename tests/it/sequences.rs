//! Random histories of a project, held against a model of what the user has made: words, links and modes.

use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::support::world::Output;
use crate::support::*;

const BACKUPS: &str = "~/.local/state/skillpm/backups";

#[derive(Clone, Debug)]
enum Action {
    Install,
    Remove,
    Update,
    /// Updates to releases that differ only in the line endings or the mode of a script.
    UpdateForm,
    Override,
    Unbind,
    Patch,
    /// Adds a word to this file, where `{}` is the package.
    Write(&'static str),
    /// Edits both generated copies of an overridden agent, and ejects each.
    Eject,
    /// Writes a package in `.claude/skills/`, installs it from there, and removes it.
    InstallFromInside,
    /// Links a package of the user scope into the project.
    LinkIn,
    /// Commits CLAUDE.md as a link to a file outside the project.
    LinkOut,
    /// Makes a private, read-only folder in an installed one.
    Protect,
    /// Has git ignore a folder that packages have.
    Ignore,
    Revoke,
    DamageCache,
    Clone,
    Merge,
}

fn actions() -> impl Strategy<Value = Vec<(Action, &'static str)>> {
    use Action::*;
    let writes = [
        ".claude/skills/{}/agents/{}-agent.md",
        ".claude/skills/{}/notes.md",
        ".claude/agents/{}-agent.md",
        ".claude/agents/my-{}-one.md",
        "CLAUDE.md",
        "skillpm.toml",
    ];
    let all = [
        vec![
            Install, Install, Remove, Update, Update, UpdateForm, Override, Override, Unbind,
            Patch, Clone, Merge,
        ],
        vec![
            Eject,
            InstallFromInside,
            LinkIn,
            LinkOut,
            Protect,
            Ignore,
            Revoke,
            DamageCache,
        ],
        writes.map(Write).to_vec(),
    ];
    let step = (
        prop::sample::select(all.concat()),
        prop::sample::select(&["alpha", "omega"][..]),
    );
    prop::collection::vec(step, 8..20)
}

struct History {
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
    fn new() -> Self {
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
        if output.err.contains("pass `--force`") && output.code == Some(1) {
            return self
                .world
                .run_unprivileged(&format!("{command} --force"))
                .exits(0);
        }
        assert!([Some(0), Some(1)].contains(&output.code), "{}", output.err);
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

    fn act(&mut self, step: usize, action: &Action, name: &str) {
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
            Action::Write(pattern) => {
                let path = pattern.replace("{}", name);
                let is_in_package = pattern.contains("/agents/{}") || pattern.contains("notes");
                if !self.world.path(&path).is_symlink()
                    && (!is_in_package || self.is_installed(name))
                {
                    self.write(&path, word);
                }
            }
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
            Action::DamageCache => {
                for path in self.world.tree("~/.cache/skillpm").into_keys() {
                    drop(std::fs::remove_file(
                        self.world.path(&format!("~/.cache/skillpm/{path}")),
                    ));
                }
            }
            Action::Clone => self.clone_project(step),
            Action::Merge => self.merge(name, step),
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
        if !self.is_installed(name)
            || self
                .command(&format!("override {name}-agent my-{name}-one"))
                .code
                != Some(0)
        {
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
        let clone = World {
            home: self.world.home.clone(),
            ..self.world.cloned(&format!("clone{step}"), "")
        };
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

    fn require_nothing_lost(&self) {
        let everything: String = self
            .world
            .tree(".")
            .into_values()
            .chain(self.world.tree(BACKUPS).into_values())
            .collect();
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

    fn require_no_approval_returned(&self) {
        for name in self.revoked.iter().filter(|name| self.is_installed(name)) {
            let listed = self.world.ok(&format!("trust --list {name} --json")).json();
            assert_eq!(
                listed["subjects"][0]["approved"], false,
                "`{name}` is approved"
            );
        }
    }

    /// The project that a stranger gets from all that skillpm did not install.
    fn installed_afresh(&self) -> World {
        let is_installed = |(path, text): &(String, String)| {
            let in_package = path.starts_with(".claude/skills/")
                && self.is_installed(path.split('/').nth(2).unwrap());
            (in_package && !path.ends_with("notes.md")) || text.contains("skillpm:generated")
        };
        let mut own = files(&self.world);
        own.retain(|file| !is_installed(file));
        let fresh = self.world.beside("fresh").as_user("stranger");
        fresh.write_all(".", &own).ok("install --locked");
        fresh
    }
}

/// Each file of the project with its text, less links.
fn files(world: &World) -> Files {
    let is_file = |path: &str| world.path(path).is_file() && !world.path(path).is_symlink();
    world
        .tree(".")
        .into_iter()
        .filter(|(path, _)| is_file(path))
        .collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn nothing_is_lost_and_the_result_is_that_of_a_fresh_install(actions in actions()) {
        let mut history = History::new();
        for (step, (action, name)) in (1..).zip(&actions) {
            history.act(step, action, name);
            history.require_nothing_lost();
        }
        history.world.run_unprivileged("install --force").exits(0);
        history.require_nothing_lost();
        history.require_no_approval_returned();
        prop_assert_eq!(files(&history.installed_afresh()), files(&history.world));
    }
}
