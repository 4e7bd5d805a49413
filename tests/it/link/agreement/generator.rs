//! Random projects, and how each is put on disk.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::*;

/// The agents that each of the packages `p` and `q` ships.
const NAMES: [&str; 2] = ["a", "b"];

/// Every name that the packages provide.
pub(super) const QUALIFIED: [&str; 4] = ["p:a", "p:b", "q:a", "q:b"];

/// The prompt file of each package's skill `s`.
pub(super) const PROMPTS: [&str; 2] = ["p:skills/s/prompt.md", "q:skills/s/prompt.md"];

/// What one project chooses. Every agent in it has its full name as its identity.
#[derive(Clone, Debug)]
pub(super) struct RandomProject {
    /// The names that it has agents of its own for, besides `mine`.
    own_agents: Vec<&'static str>,
    /// The packages' agents that it has saved an edit of.
    edited: Vec<&'static str>,
    /// The target of each key of `[overrides]`.
    overrides: BTreeMap<&'static str, &'static str>,
    /// The key and the target of each `also` arm.
    also: Vec<(&'static str, &'static str)>,
    /// The file or the agent that replaces each of some prompt files.
    file_overrides: BTreeMap<&'static str, &'static str>,
    /// The overrides of the baseline `base`, which depends on `p` and ships the agent `c`.
    baseline: BTreeMap<&'static str, &'static str>,
    /// Whether the baseline puts the body of `c` in place of the prompt file of `p`.
    has_baseline_file: bool,
    /// Whether `p` once called its `a` by the name `old`, for which the project has an override.
    is_renamed: bool,
}

prop_compose! {
    pub(super) fn projects()(
        own_agents in subsequence(&NAMES[..], 0..=2),
        edited in subsequence(&QUALIFIED[..], 0..=2),
        overrides in prop::collection::btree_map(keys(), targets(), 0..4),
        also in prop::collection::vec((keys(), targets()), 0..3),
        file_overrides in prop::collection::btree_map(select(&PROMPTS[..]), file_targets(), 0..3),
        baseline in prop::collection::btree_map(keys(), select(&["c", "p:b"][..]), 0..3),
        has_baseline_file in any::<bool>(),
        is_renamed in any::<bool>(),
    ) -> RandomProject {
        RandomProject {
            own_agents,
            edited,
            overrides,
            also,
            file_overrides,
            baseline,
            has_baseline_file,
            is_renamed,
        }
    }
}

fn keys() -> impl Strategy<Value = &'static str> {
    select([&NAMES[..], &QUALIFIED].concat())
}

fn targets() -> impl Strategy<Value = &'static str> {
    select([&["mine"][..], &QUALIFIED].concat())
}

fn file_targets() -> impl Strategy<Value = &'static str> {
    select([&["ours.md", "mine"][..], &QUALIFIED].concat())
}

impl RandomProject {
    /// A world in which the project has installed `p` and `q`.
    pub(super) fn install(&self) -> World {
        let world = World::new();
        for package in ["p", "q"] {
            let agents = NAMES.map(|name| agent(name, "", &format!("IDENTITY={package}:{name}")));
            world.write_all(&format!("../{package}"), &agents);
            let prompt = format!("IDENTITY={package}:skills/s/prompt.md\n");
            let with_prompt = [
                skill("s", "", "Read <${CLAUDE_SKILL_DIR}/prompt.md>."),
                file("skills/s/prompt.md", prompt),
            ];
            world.write_all(&format!("../{package}"), &with_prompt);
        }
        self.save_edits(&world);
        for name in self.own_agents.iter().chain(&["mine"]) {
            world.own_agent(name, "", &format!("IDENTITY={name}"));
        }

        world.write("ours.md", "IDENTITY=ours.md\n");
        world.write_all("../base", &self.baseline_files());
        if self.is_renamed {
            world.write("../p/skillpm.toml", "renamed.old = 'a'");
        }

        world.write("skillpm.toml", self.manifest());
        world.ok("install ../p ../q ../base");
        world
    }

    /// Saves its edits, while each name's file still holds the package's own agent.
    fn save_edits(&self, world: &World) {
        if !self.edited.is_empty() {
            world.ok("install ../p ../q");
        }
        for name in &self.edited {
            let installed = format!(".claude/skills/{}.md", name.replace(':', "/agents/"));
            world.append(&installed, "EDITED\n");
            world.ok(&format!("patch {installed}"));
        }
    }

    fn baseline_files(&self) -> Files {
        let mut declared = "[dependencies]\np = { path = '../p' }\n[overrides]\n".to_owned();
        for (key, target) in &self.baseline {
            declared += &format!("'{key}' = '{target}'\n");
        }
        if self.has_baseline_file {
            declared += "'p:prompt.md' = 'c'\n";
        }
        vec![
            package("base", "1.0.0", &declared),
            agent("c", "", "IDENTITY=base:c"),
        ]
    }

    fn manifest(&self) -> String {
        let mut arms = BTreeMap::<_, Vec<_>>::new();
        for (key, target) in &self.also {
            arms.entry(key)
                .or_default()
                .push(format!("{{ use = '{target}', also = true }}"));
        }
        for (key, target) in self.overrides.iter().chain(&self.file_overrides) {
            arms.entry(key)
                .or_default()
                .push(format!("{{ use = '{target}' }}"));
        }

        let mut manifest = String::new();
        if self.is_renamed {
            manifest += "overrides.'p:old' = 'mine'\n";
        }
        for (key, arms) in arms {
            manifest += &format!("overrides.'{key}' = [{}]\n", arms.join(", "));
        }
        manifest
    }
}
