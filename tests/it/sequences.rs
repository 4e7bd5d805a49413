//! Random histories of a project, held against a model: the words that the user has written.

use proptest::prelude::*;

use crate::support::*;

#[derive(Clone, Debug)]
enum Action {
    Install,
    Remove,
    Update,
    Override,
    Unbind,
    Patch,
    /// Adds a word to this file, where `{}` is the package.
    Write(&'static str),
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
            Install, Install, Install, Remove, Update, Update, Override, Override, Unbind, Patch, Clone,
            Merge,
        ],
        writes.map(Write).to_vec(),
    ]
    .concat();
    prop::collection::vec((prop::sample::select(all), prop::sample::select(&["alpha", "omega"][..])), 8..20)
}

struct History {
    world: World,
    written: Vec<String>,
}

impl History {
    fn release(&self, name: &str, step: usize) -> String {
        self.world.commit(
            &format!("../{name}"),
            &[agent(&format!("{name}-agent"), "", &format!("release {step}")), skill("flow", "", "x")],
        )
    }

    /// Does as a user would: when a hand edit is in the way, forces it, which keeps a backup.
    fn command(&self, command: &str) {
        let output = self.world.run(command);
        if output.err.contains("--force") && output.code == Some(1) {
            self.world.ok(&format!("{command} --force"));
        }
        assert!([Some(0), Some(1)].contains(&output.code), "{}", output.err);
    }

    fn act(&mut self, step: usize, action: &Action, name: &str) {
        let (world, word) = (&self.world, format!("WORD-{step}-END"));
        match action {
            Action::Install => self.command(&format!("install {}", self.release(name, step))),
            Action::Remove => self.command(&format!("remove {name}")),
            Action::Update => {
                self.release(name, step);
                self.command("update");
            }
            Action::Override => self.command(&format!("override {name}-agent my-{name}-one")),
            Action::Unbind => self.command(&format!("override {name}-agent --remove")),
            Action::Patch => {
                world.append("extra.md", &word);
                self.command(&format!("patch {name}-agent --append extra.md"));
                self.written.push(word);
            }
            Action::Write(path)
                if world.exists(&path.replace("{}", name))
                    || !path.contains("/agents/{}") && !path.contains("notes")
                    || world.exists(&format!(".claude/skills/{name}")) =>
            {
                world.append(&path.replace("{}", name), &format!("\n# {word}\n"));
                self.written.push(word);
            }
            Action::Write(_) => {}
            Action::Clone => {
                self.world = World { home: world.home.clone(), ..world.cloned(&format!("clone{step}"), "") }
            }
            Action::Merge => {
                world.commit(".", &[]);
                world.git(".", &format!("checkout -q -b side{step}"));
                self.command(&format!("install {}", self.release(name, step)));
                world.commit(".", &[]);
                world.git(".", "checkout -q -");
                world.commit(".", &[file(&word, "")]);
                world.git(".", &format!("merge -q -m merge side{step}"));
            }
        }
    }

    fn require_nothing_lost(&self) {
        let everything: String = self
            .world
            .tree(".")
            .into_values()
            .chain(self.world.tree("~/.local/state/skillpm/backups").into_values())
            .collect();
        for word in &self.written {
            everything.has(word);
        }
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn no_word_is_lost_and_the_result_is_that_of_a_fresh_install(actions in actions()) {
        let mut history = History { world: World::new(), written: Vec::new() };
        history.world.write("skillpm.toml", "").write("extra.md", "");
        for (step, (action, name)) in actions.iter().enumerate() {
            history.act(step, action, name);
            history.require_nothing_lost();
        }
        history.world.ok("install --force");
        history.require_nothing_lost();

        // What is left in a removed package's folder is the user's.
        let has_record = |path: &str| {
            history.world.exists(&format!("{}/.skillpm.json", path.split('/').take(3).collect::<Vec<_>>().join("/")))
        };
        let is_installed =
            |path: &str, text: &str| has_record(path) && !path.ends_with("notes.md") || text.contains("skillpm:generated");
        let files = |world: &World| world.tree(".").into_iter().filter(|(path, _)| world.path(path).is_file()).collect::<Vec<_>>();
        let fresh = history.world.beside("fresh").as_user("stranger");
        fresh.write_all(".", &files(&history.world).into_iter().filter(|(path, text)| !is_installed(path, text)).collect::<Vec<_>>());
        fresh.ok("install --locked");
        prop_assert_eq!(files(&fresh), files(&history.world));
    }
}
