//! The linker's order as a table, and what must hold of any link.

use proptest::prelude::*;

use super::fixtures::{
    NAMES, author, link, link_project, manifest, own_agent, package, shuffled_projects,
};
use super::*;
use crate::base::name::{FOLDS, Scope};
use crate::formats::definition::Namespace;
use crate::properties::seeded;

#[test]
fn each_rule_beats_all_that_follow_it() {
    use Scope::{Managed, Project, User};
    let order = [
        (BindingRule::Managed, "managed:n"),
        (BindingRule::RunOverride, "project:for-the-run"),
        (BindingRule::Override, "project:for-the-package"),
        (BindingRule::Override, "project:for-all"),
        (BindingRule::Project, "project:n"),
        (BindingRule::Discovery, "project:volunteer"),
        (BindingRule::UserOverride, "user:favourite"),
        (BindingRule::User, "user:n"),
        (BindingRule::Package, "p:n"),
        (BindingRule::Dependency, "needed:n"),
        (BindingRule::OtherPackage, "stranger:n"),
        (BindingRule::Unbound, "nobody"),
    ];
    for (strongest, expected) in order.into_iter().enumerate() {
        let mut inputs = LinkInputs::default();
        let mut overrides = "[overrides]\n".to_owned();
        inputs.project.own = ["for-the-run", "for-the-package", "for-all"]
            .map(|name| own_agent(Project, name, ""))
            .into();
        let mut shipped = Vec::new();
        for rule in strongest..order.len() {
            match rule {
                0 => inputs.managed.push(own_agent(Managed, "n", "")),
                1 => inputs.run_overrides = [("n".into(), "for-the-run".into())].into(),
                2 => overrides += "'p:n' = 'for-the-package'\n",
                3 => overrides += "n = 'for-all'\n",
                4 => inputs.project.own.push(own_agent(Project, "n", "")),
                5 => inputs
                    .project
                    .own
                    .push(own_agent(Project, "volunteer", "skills: ref-s\n")),
                6 => inputs.user.manifest = manifest("overrides.n = 'favourite'"),
                7 => inputs
                    .user
                    .own
                    .extend(["n", "favourite"].map(|name| own_agent(User, name, ""))),
                8 => shipped.push("n"),
                9 => inputs
                    .user
                    .packages
                    .push(package(User, "needed", &["n"], "")),
                10 => inputs
                    .project
                    .packages
                    .push(package(Project, "stranger", &["n"], "")),
                _ => {}
            }
        }
        inputs.project.manifest = manifest(&overrides);
        let declared = "[dependencies]\nneeded = '*'\n[slots.n]\ndiscover = 's'";
        inputs
            .user
            .packages
            .push(package(User, "p", &shipped, declared));
        let linked = link(inputs);
        for (written, from) in [
            ("n", linked.member("p")),
            ("p:n", None),
            ("P:N", linked.member("stranger")),
        ] {
            let resolution = linked.resolve(Namespace::Agents, written, from);
            assert_eq!(
                (resolution.rule, author(&resolution)),
                expected,
                "{written}"
            );
        }
    }
}

#[test]
fn the_language_matters_only_where_it_could_choose() {
    let slot = "slots.n.discover = 's'";
    let by_language = "overrides.n = [{ when = { language = 'go' }, use = 'a' }]";
    let by_branch = "overrides.n = [{ when = { changed-language = 'go' }, use = 'a' }]";
    for (settings, listed, expected) in [
        ("", ["", ""], LanguageUse::Unused),
        (by_branch, ["", ""], LanguageUse::Unused),
        (by_language, ["", ""], LanguageUse::Bindings),
        (slot, ["s", ""], LanguageUse::Unused),
        (slot, ["s", "other"], LanguageUse::Runs),
        (slot, ["s", "ref-s"], LanguageUse::Bindings),
        ("", ["s", "ref-s"], LanguageUse::Runs),
    ] {
        let mut project = Layer {
            manifest: manifest(settings),
            ..Layer::default()
        };
        for (name, skill) in ["a", "b"].into_iter().zip(listed) {
            let frontmatter = format!("skills: [{skill}]\n");
            project
                .own
                .push(own_agent(Scope::Project, name, &frontmatter));
        }
        let found = link_project(project).language_use();
        assert_eq!(found, expected, "{settings} with {listed:?}");
    }
}

/// The rule and the winner of each name, as each package and the project itself see it.
fn answers(linked: &Linked) -> Vec<String> {
    let mut answers = Vec::new();
    for from in linked.members().map(Some).chain([None]) {
        for name in NAMES {
            let resolution = linked.resolve(Namespace::Agents, name, from);
            answers.push(format!("{} {}", resolution.rule, author(&resolution)));
        }
    }
    answers
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_order_of_packages_and_files_decides_no_name((layer, shuffled) in shuffled_projects()) {
        prop_assert_eq!(answers(&link_project(layer)), answers(&link_project(shuffled)));
    }
}

/// Returns how many names are folded in checking `count` agents, each overridden and patched.
fn folds_to_check(count: usize) -> usize {
    let names: Vec<_> = (0..count).map(|number| format!("a-{number}")).collect();
    let mut layer = Layer::default();
    let mut rules = String::new();
    for name in &names {
        let own = format!("my-{name}");
        layer.own.push(own_agent(Scope::Project, &own, ""));
        rules += &format!("overrides.{name} = '{own}'\npatches.{name}.model = 'opus'\n");
    }
    let agents: Vec<_> = names.iter().map(String::as_str).collect();
    let kit = package(Scope::Project, "kit", &agents, "");
    layer.packages.push(kit);
    layer.manifest = manifest(&rules);
    let linked = link_project(layer);

    let before = FOLDS.get();
    assert!(report::problems(&linked, Scope::Project).is_empty());
    assert!(report::unmatched_rules(&linked, Scope::Project).is_empty());
    let lost = report::lost_names(
        &linked,
        &linked,
        Scope::Project,
        &"kit".to_owned().try_into().unwrap(),
    );
    assert!(lost.orphans.is_empty());
    FOLDS.get() - before
}

#[test]
fn ten_times_the_rules_take_ten_times_the_work() {
    let (few, many) = (folds_to_check(20), folds_to_check(200));
    assert!(many <= few * 11, "{few} folds, and then {many}");
}
