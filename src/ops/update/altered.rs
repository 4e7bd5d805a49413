//! The hooks and servers that an update keeps, with other settings.

use std::collections::BTreeSet;

use crate::formats::package::Package;
use crate::formats::package::capability::{self, Capability, CapabilityKind};

/// The hooks and servers that run what they ran before, in another way.
#[derive(Default)]
pub(super) struct Altered {
    /// Each one's line, and what is different about it.
    pub(super) descriptions: Vec<String>,
    /// The lines of the capabilities gained and lost that `descriptions` account for.
    pub(super) lines: BTreeSet<String>,
}

/// One hook or server, as the capabilities that it is made of.
#[derive(PartialEq)]
struct Program {
    main: Capability,
    /// The lines of the settings that `main` does not show.
    settings: BTreeSet<String>,
}

impl Altered {
    /// Compares two releases of a package.
    pub(super) fn between(before: &Package, after: &Package) -> Self {
        let mut gone = programs(before);
        let mut come = programs(after);
        come.retain(|new| !gone.contains(new));
        let kept = programs(after);
        gone.retain(|old| !kept.contains(old));

        let mut altered = Self::default();
        let mut unpaired = Vec::new();
        for new in come {
            let line = new.main.to_string();
            match gone.iter().position(|old| old.main.to_string() == line) {
                Some(index) => altered.add(&gone.remove(index), &new),
                None => unpaired.push(new),
            }
        }

        // A line that a new or a removed one has too is still a gain or a loss.
        for program in unpaired.iter().chain(&gone) {
            altered.lines.remove(&program.main.to_string());
            altered
                .lines
                .retain(|line| !program.settings.contains(line));
        }
        altered
    }

    fn add(&mut self, old: &Program, new: &Program) {
        let mut differences = Vec::new();
        for line in new.settings.difference(&old.settings) {
            differences.push(format!("now {}", setting_in(line)));
        }
        for line in old.settings.difference(&new.settings) {
            differences.push(format!("no longer {}", setting_in(line)));
        }
        if differences.is_empty() {
            differences.push("see the diff for its settings".to_owned());
        }

        self.descriptions
            .push(format!("{} ({})", new.main, differences.join("; ")));
        self.lines.insert(new.main.to_string());
        self.lines.extend(&old.settings ^ &new.settings);
    }
}

/// Returns the line of a setting, less the hook or the server that it begins with.
fn setting_in(line: &str) -> &str {
    line.split_once(": ").map_or(line, |(_, setting)| setting)
}

fn programs(package: &Package) -> Vec<Program> {
    let extensions = &package.extensions;
    let mut groups: Vec<_> = extensions.hooks.iter().map(capability::of_hook).collect();
    for (name, server) in &extensions.servers {
        groups.push(capability::of_server(
            CapabilityKind::McpServer,
            name,
            server,
        ));
    }
    for (name, server) in &extensions.language_servers {
        groups.push(capability::of_server(
            CapabilityKind::LanguageServer,
            name,
            server,
        ));
    }

    let mut programs = Vec::new();
    for mut group in groups {
        // The capability to run it comes after those of its settings.
        if let Some(main) = group.pop() {
            let settings = group.iter().map(ToString::to_string).collect();
            programs.push(Program { main, settings });
        }
    }
    programs
}
