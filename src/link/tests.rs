//! The linker's order as a table, and what must hold of any link.

use proptest::prelude::*;

use super::resolution::Rule;
use super::*;
use crate::base::tree::{File, Tree};
use crate::formats::package::Placement;
use crate::host::{Area, Output};
use crate::properties::seeded;

/// An agent whose body says who wrote it.
fn text(name: &str, author: &str, header: &str) -> String {
    format!("---\nname: {name}\ndescription: d\n{header}---\n{author}:{name}\n")
}

fn own(scope: Scope, name: &str, header: &str) -> Arc<Definition> {
    Arc::new(Definition {
        kind: Kind::Agent,
        name: name.to_owned(),
        scope,
        home: Home::File(name.into()),
        shown: format!("{scope}/{name}.md"),
        document: Document::from_text(text(name, &scope.to_string(), header)),
    })
}

fn package(scope: Scope, name: &str, agents: &[&str], manifest: &str) -> Arc<Package> {
    let agents = agents
        .iter()
        .map(|agent| (format!("agents/{agent}.md"), text(agent, name, "")));
    let files = agents.chain([("skillpm.toml".to_owned(), format!("[package]\n{manifest}"))]);
    let tree: Tree = files
        .map(|(path, text)| (RelPath::trusted(path), File::plain(text)))
        .collect();
    let (shown, name) = (format!("{name}/"), PackageName::new(name).unwrap());
    Package::read(
        tree,
        Placement {
            name,
            scope,
            entry: None,
            plain_markdown_is_commands: true,
            shown,
        },
        None,
    )
    .unwrap()
    .into()
}

fn manifest(source: &str) -> Manifest {
    Manifest::parse(source, &"skillpm.toml").unwrap()
}

fn author(resolution: &Resolution) -> &str {
    resolution
        .winner()
        .map_or("nobody", |winner| winner.document.body().trim())
}

#[test]
fn each_rule_beats_all_that_follow_it() {
    use Scope::{Managed, Project, User};
    let order = [
        (Rule::Managed, "managed:n"),
        (Rule::RunOverride, "project:for-the-run"),
        (Rule::Override, "project:for-the-package"),
        (Rule::Override, "project:for-all"),
        (Rule::Project, "project:n"),
        (Rule::Discovery, "project:volunteer"),
        (Rule::UserOverride, "user:favourite"),
        (Rule::User, "user:n"),
        (Rule::Package, "p:n"),
        (Rule::Dependency, "needed:n"),
        (Rule::OtherPackage, "stranger:n"),
        (Rule::Unbound, "nobody"),
    ];
    for (strongest, expected) in order.into_iter().enumerate() {
        let mut inputs = Inputs::default();
        let mut overrides = "[overrides]\n".to_owned();
        inputs.project.own = ["for-the-run", "for-the-package", "for-all"]
            .map(|it| own(Project, it, ""))
            .into();
        let mut shipped = Vec::new();
        for rule in strongest..order.len() {
            match rule {
                0 => inputs.managed.push(own(Managed, "n", "")),
                1 => inputs.run_overrides = [("n".into(), "for-the-run".into())].into(),
                2 => overrides += "'p:n' = 'for-the-package'\n",
                3 => overrides += "n = 'for-all'\n",
                4 => inputs.project.own.push(own(Project, "n", "")),
                5 => inputs
                    .project
                    .own
                    .push(own(Project, "volunteer", "skills: ref-s\n")),
                6 => inputs.user.manifest = manifest("overrides.n = 'favourite'"),
                7 => inputs
                    .user
                    .own
                    .extend(["n", "favourite"].map(|it| own(User, it, ""))),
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
        let linked = Linked::new(inputs);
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

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// Three packages, the project's own agents, and overrides whose targets all exist.
fn projects() -> impl Strategy<Value = Layer> {
    let some = || proptest::sample::subsequence(&NAMES[..], 0..=NAMES.len());
    let key = ("(|p0:|p1:)", proptest::sample::select(&NAMES[..]));
    let overrides = proptest::collection::btree_map(key, "x|y", 0..4);
    (
        proptest::collection::vec((some(), some(), 0..4_usize), 3),
        some(),
        overrides,
    )
        .prop_map(|(packages, mine, overrides)| {
            let package = |(index, (agents, slots, needed)): (usize, (Vec<_>, Vec<_>, _))| {
                let slots: String = slots
                    .iter()
                    .map(|slot| format!("[slots.{slot}]\n"))
                    .collect();
                let declared = format!("[dependencies]\np{needed} = '*'\n{slots}");
                package(Scope::Project, &format!("p{index}"), &agents, &declared)
            };
            let line =
                |((prefix, name), target)| format!("overrides.'{prefix}{name}' = '{target}'\n");
            Layer {
                manifest: manifest(&overrides.into_iter().map(line).collect::<String>()),
                own: mine
                    .into_iter()
                    .chain(["x", "y"])
                    .map(|name| own(Scope::Project, name, ""))
                    .collect(),
                packages: packages.into_iter().enumerate().map(package).collect(),
                ..Layer::default()
            }
        })
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = self.own.iter().chain(
            self.packages
                .iter()
                .flat_map(|package| &package.definitions),
        );
        f.debug_list()
            .entries(all.map(|it| it.qualified()))
            .entry(&self.manifest.overrides)
            .finish()
    }
}

fn link(project: Layer) -> Linked {
    Linked::new(Inputs {
        project,
        ..Inputs::default()
    })
}

fn answers(linked: &Linked) -> Vec<String> {
    let askers = linked.members().map(Some).chain([None]);
    let answer = |from, name| {
        let resolution = linked.resolve(Namespace::Agents, name, from);
        format!("{} {}", resolution.rule, author(&resolution))
    };
    askers
        .flat_map(|from| NAMES.map(|name| answer(from, name)))
        .collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_order_of_packages_and_files_decides_nothing(
        (layer, packages, own) in projects().prop_flat_map(|layer| {
            let shuffled = |length| Just(Vec::from_iter(0..length)).prop_shuffle();
            (Just(layer.clone()), shuffled(layer.packages.len()), shuffled(layer.own.len()))
        })
    ) {
        let shuffled = link(Layer {
            packages: packages.iter().map(|&at| layer.packages[at].clone()).collect(),
            own: own.iter().map(|&at| layer.own[at].clone()).collect(),
            ..layer.clone()
        });
        let linked = link(layer);
        prop_assert_eq!(answers(&linked), answers(&shuffled));
        prop_assert_eq!(Output::of(&linked, Scope::Project), Output::of(&shuffled, Scope::Project));
    }

    #[test]
    fn each_installed_file_holds_the_winner_of_its_name(layer in projects()) {
        let linked = link(layer);
        let output = Output::of(&linked, Scope::Project);
        for Binding { member, resolution, .. } in linked.bindings() {
            let folder = &output.folders[&(Area::Plugins, member.name().to_string())];
            let file = folder.get(&format!("agents/{}.md", resolution.name));
            let document = file.map(|file| Document::parse(&file.bytes, &"").unwrap());
            prop_assert_eq!(document.as_ref().map_or("nobody", |it| it.body().trim()), author(&resolution));
            prop_assert!(document.is_none_or(|it| it.name() == Some(&resolution.name)));
        }
    }
}
