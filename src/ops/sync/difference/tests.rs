//! What is said of an update to a small package, and when it needs the user's consent.

use std::sync::Arc;

use super::*;
use crate::base::name::{PackageName, Scope};
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::lockfile::{Locked, PackageSource, Pin};
use crate::formats::manifest::Manifest;
use crate::formats::package::{Package, Placement};
use crate::link::Layer;
use crate::ops::load;

/// A file of a package: its path and its text.
type TestFile = (&'static str, &'static str);

const SKILL: TestFile = ("skills/s/SKILL.md", "---\ndescription: d\n---\nOne.\n");
const REWORDED_SKILL: TestFile = (SKILL.0, "---\ndescription: d\n---\nTwo.\n");
const GRANTING_SKILL: TestFile = (SKILL.0, "---\nallowed-tools: Bash\n---\nOne.\n");
const OTHER_GRANTING_SKILL: TestFile = ("skills/t/SKILL.md", GRANTING_SKILL.1);
const READER: TestFile = ("agents/a.md", "---\nname: a\ntools: Read\n---\nWork.\n");
const WRITER: TestFile = (READER.0, "---\nname: a\ntools: Read, Edit\n---\nWork.\n");
const HOOK: TestFile = (
    "hooks/hooks.json",
    r#"{"hooks": {"Stop": [{"hooks": [
        {"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/stop.sh"}
    ]}]}}"#,
);
const SCRIPT: TestFile = ("stop.sh", "echo one\n");
const NEW_SCRIPT: TestFile = (SCRIPT.0, "echo two\n");
const OPTIONS: TestFile = (
    ".claude-plugin/plugin.json",
    r#"{"name": "kit", "userConfig": {"level": {"default": "low"}}}"#,
);

/// The package `kit` with some files, and its entry in a lock.
struct Kit {
    locked: Locked,
    package: Arc<Package>,
}

impl Kit {
    fn new(files: &[TestFile]) -> Self {
        let tree: Tree = files
            .iter()
            .map(|(path, text)| (RelPath::trusted(*path), File::plain(text)))
            .collect();
        let placement = Placement {
            name: PackageName::new("kit").unwrap(),
            scope: Scope::Project,
            entry: None,
            plain_markdown_is_commands: false,
            shown: String::new(),
        };
        let package = Package::read(tree, placement, None).unwrap();

        let capabilities = package.capabilities();
        let locked = Locked {
            name: package.name.clone(),
            package: None,
            version: None,
            source: PackageSource::Builtin,
            pin: Pin::Registry {},
            digest: Some(package.tree.digest()),
            entry: None,
            dependencies: Vec::new(),
            capabilities: capabilities.iter().map(ToString::to_string).collect(),
            baseline: None,
            is_agent_plugin: false,
            unknown: toml::Table::new(),
        };
        Self {
            locked,
            package: Arc::new(package),
        }
    }

    fn with_files(&self) -> Option<PackageState<'_>> {
        Some(PackageState {
            locked: &self.locked,
            package: Some(self.package.clone()),
        })
    }

    fn without_files(&self) -> Option<PackageState<'_>> {
        Some(PackageState {
            locked: &self.locked,
            package: None,
        })
    }
}

/// Returns the change from `old` to `new` in a project that has `manifest`.
fn change(old: Option<PackageState>, new: Option<PackageState>, manifest: &str) -> PackageChange {
    let layer = Layer {
        manifest: Manifest::parse(manifest, &"skillpm.toml").unwrap(),
        packages: new.iter().flat_map(|new| new.package.clone()).collect(),
        ..Layer::default()
    };
    let linked = load::link_without_project(Scope::Project, layer);
    PackageChange::between(&PackageName::new("kit").unwrap(), old, new, &linked)
}

fn update(before: &[TestFile], after: &[TestFile]) -> PackageChange {
    change(
        Kit::new(before).with_files(),
        Kit::new(after).with_files(),
        "",
    )
}

#[test]
fn an_update_needs_consent_only_if_the_package_could_do_more() {
    let cases: [(&str, &[TestFile], &[TestFile], bool); 11] = [
        ("new wording", &[SKILL], &[REWORDED_SKILL], false),
        ("a tool gained", &[READER], &[WRITER], true),
        ("a tool lost", &[WRITER], &[READER], false),
        ("a grant gained", &[SKILL], &[GRANTING_SKILL], true),
        ("a grant lost", &[GRANTING_SKILL], &[SKILL], false),
        (
            "a grant that another skill had",
            &[SKILL, OTHER_GRANTING_SKILL],
            &[GRANTING_SKILL, OTHER_GRANTING_SKILL],
            true,
        ),
        ("a hook gained", &[SKILL], &[SKILL, HOOK], true),
        (
            "a hook's script",
            &[HOOK, SCRIPT],
            &[HOOK, NEW_SCRIPT],
            true,
        ),
        ("an idle script", &[SCRIPT], &[NEW_SCRIPT], false),
        ("a hook's options", &[HOOK], &[HOOK, OPTIONS], true),
        ("idle options", &[SKILL], &[SKILL, OPTIONS], false),
    ];
    for (what, before, after, expected) in cases {
        assert_eq!(update(before, after).needs_consent, expected, "{what}");
    }
}

#[test]
fn a_new_package_needs_consent_only_for_what_starts_by_itself() {
    for (file, expected) in [(WRITER, false), (GRANTING_SKILL, false), (HOOK, true)] {
        let added = change(None, Kit::new(&[file]).with_files(), "");
        assert_eq!(added.action, ChangeAction::Add);
        assert_eq!(added.needs_consent, expected, "{}", file.0);
    }
}

#[test]
fn a_removal_loses_every_capability_without_consent() {
    let kit = Kit::new(&[GRANTING_SKILL]);
    let removed = change(kit.without_files(), None, "");
    assert_eq!(removed.action, ChangeAction::Remove);
    assert_eq!(removed.capabilities_lost, ["allowed-tools Bash"]);
    assert!(!removed.needs_consent);
}

#[test]
fn without_the_old_files_an_agent_or_a_hook_needs_consent() {
    for (file, expected) in [(SKILL, false), (READER, true), (HOOK, true)] {
        let old = Kit::new(&[file]);
        let new = Kit::new(&[file, ("README.md", "New.")]);
        let updated = change(old.without_files(), new.with_files(), "");
        assert_eq!(updated.needs_consent, expected, "{}", file.0);
    }
}

#[test]
fn only_an_entry_that_had_a_digest_can_move_its_pin() {
    let new = Kit::new(&[REWORDED_SKILL]);
    let mut old = Kit::new(&[SKILL]);
    assert!(change(old.without_files(), new.with_files(), "").moves_pin);

    old.locked.digest = None;
    assert!(!change(old.without_files(), new.with_files(), "").moves_pin);
}

#[test]
fn each_definition_that_differs_is_listed_with_its_action() {
    let cases: [(&[TestFile], &[TestFile], ChangeAction); 3] = [
        (&[READER], &[READER, SKILL], ChangeAction::Add),
        (
            &[READER, SKILL],
            &[READER, REWORDED_SKILL],
            ChangeAction::Update,
        ),
        (&[READER, SKILL], &[READER], ChangeAction::Remove),
    ];
    for (before, after, expected) in cases {
        let definitions = update(before, after).definitions;
        let listed: Vec<_> = definitions
            .iter()
            .map(|changed| (changed.name.as_str(), changed.action))
            .collect();
        assert_eq!(listed, [("s", expected)]);
    }
}

#[test]
fn a_changed_definition_says_what_the_project_does_to_it() {
    let old = Kit::new(&[READER]);
    let new = Kit::new(&[WRITER]);
    for (manifest, overridden_by, patched) in [
        ("", None, false),
        ("overrides.a = 'Plan'", Some("Plan"), false),
        ("patches.a.model = 'opus'", None, true),
    ] {
        let updated = change(old.with_files(), new.with_files(), manifest);
        let agent = &updated.definitions[0];
        assert_eq!(agent.overridden_by.as_deref(), overridden_by, "{manifest}");
        assert_eq!(agent.patched, patched, "{manifest}");
    }
}

#[test]
fn the_other_files_leave_out_the_definitions() {
    let updated = update(&[SKILL, SCRIPT], &[REWORDED_SKILL, NEW_SCRIPT]);
    assert_eq!(updated.files, [RelPath::trusted("stop.sh")]);
}

#[test]
fn the_diff_is_unified() {
    let expected = "--- a/kit/stop.sh\n+++ b/kit/stop.sh\n@@ -1 +1 @@\n-echo one\n+echo two\n";
    assert_eq!(
        update(&[SKILL, SCRIPT], &[SKILL, NEW_SCRIPT]).diff(),
        expected
    );
}
