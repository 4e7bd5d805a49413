//! `check`: everything that CI should stop on, in a project or in a package. It changes nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::inventory::Inventory;
use super::load::{self, Branch};
use super::sync::{Options, Plan, Transaction};
use crate::apply::Verb;
use crate::base::diagnostic::{Diagnostic, Location, Result};
use crate::base::name::{PackageName, Scope, slug};
use crate::base::text;
use crate::base::tree::Tree;
use crate::bundle::definition::{Definition, Home, Kind, Space};
use crate::bundle::document::Document;
use crate::bundle::{About, Package, Placement, plugin};
use crate::instructions::{self, Instructions};
use crate::link::{Layer, Linked};
use crate::project::Project;
use crate::source::folder;

#[derive(Default, Serialize)]
pub(crate) struct Verdict {
    pub(crate) ok: bool,
    /// An estimate of the tokens that the scope adds to every conversation.
    pub(crate) tokens: usize,
    pub(crate) token_budget: Option<usize>,
    pub(crate) packages: usize,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Verdict {
    fn add(&mut self, found: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in found {
            if !self.diagnostics.contains(&diagnostic) {
                self.diagnostics.push(diagnostic);
            }
        }
    }

    fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add(error.diagnostics().iter().cloned())).ok()
    }

    fn of_project(&mut self, project: &Project) -> Option<()> {
        let options = Options { locked: true, dry_run: true, force: false };
        if let Some(plan) = self.attempt(Transaction::begin(project, options).and_then(Transaction::plan)) {
            self.add(installed_files(project, &plan));
        }
        let linked = self.attempt(load::link(project, BTreeMap::new(), Branch::Ignore))?;
        let (layer, inventory) = (linked.layer(project.scope), Inventory::of(&linked, project.scope));
        (self.tokens, self.token_budget, self.packages) =
            (inventory.tokens(), layer.manifest.project.token_budget, inventory.packages.len());
        self.attempt(load::require_policy(project, &linked));
        self.add(linked.problems(project.scope));
        if let Some(budget) = self.token_budget.filter(|budget| self.tokens > *budget) {
            let over = Diagnostic::error(format!(
                "about {} tokens are loaded in every conversation, over the budget of {budget}",
                self.tokens
            ));
            self.add([over
                .at(layer.locate("token-budget"))
                .hint("see the costs with `skillpm list`, and cut them with `skillpm disable <NAME>`")]);
        }
        self.add(
            layer
                .own
                .iter()
                .flat_map(|own| own.flaws())
                .filter(|(misread, _)| *misread)
                .map(|(_, flaw)| flaw),
        );
        self.add(linked.hidden_in_client().into_iter().chain(linked.overflow(&[project.scope])));
        self.add(rules_by_hand(project, &linked));
        Some(())
    }
}

pub(crate) fn check(project: &Project, cwd: &Path) -> Verdict {
    let mut verdict = Verdict::default();
    let declares = |folder: &&Path| {
        *folder == project.root
            && project.editor().and_then(|editor| editor.manifest()).is_ok_and(|it| it.package.is_some())
    };
    let is_package = |folder: &&Path| {
        (folder.join(plugin::FILE).exists() || folder.join("SKILL.md").exists())
            && !folder.starts_with(project.claude_dir())
            || declares(folder)
    };
    let package = cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(&project.root))
        .find(is_package)
        .filter(|_| project.scope == Scope::Project);
    if let Some(package) =
        package.and_then(|root| verdict.attempt(folder::read(root).and_then(|tree| read_package(root, tree))))
    {
        (verdict.packages, verdict.tokens) =
            (1, package.definitions.iter().map(|it| it.listed_tokens()).sum());
        verdict.add(lint(&package));
    }
    if package.is_none_or(|package| package == project.root && project.lock_path().exists()) {
        verdict.of_project(project);
    }
    verdict.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    verdict.ok = !verdict.diagnostics.iter().any(Diagnostic::is_error);
    verdict
}

/// Installed files may be git-ignored, so where any package's folder is absent, so may other files be.
fn installed_files(project: &Project, plan: &Plan) -> Vec<Diagnostic> {
    let summary = plan.changes.summary();
    let is_ignored = summary.iter().any(|(verb, _, is_folder)| *verb == Verb::Create && *is_folder);
    let stale =
        summary.iter().filter(|(verb, ..)| *verb != Verb::Create || !is_ignored).map(|(verb, path, _)| {
            let state = match verb {
                Verb::Create => "is missing",
                Verb::Update => "is out of date",
                Verb::Delete => "is left over",
            };
            Diagnostic::error(format!("`{}` {state}", project.show(path)))
                .hint(format!("run `skillpm install{}`", project.flag()))
        });
    stale.chain(plan.changes.conflicts.iter().chain(&plan.changes.edits).cloned()).collect()
}

fn rules_by_hand(project: &Project, linked: &Linked) -> Vec<Diagnostic> {
    let path = project.instructions_path();
    let source = text::read(&path).ok().flatten().unwrap_or_default();
    let rest = Instructions::parse(&source, &"").ok().and_then(|file| file.rest).unwrap_or_default();
    let warning = |rule: instructions::HandRule| {
        let at = source
            .rfind(&rest[rule.span])
            .map(|at| Location::new(project.show(&path), &source, at..source.len()));
        Diagnostic::warning(format!(
            "this rule asks the model to replace `{}`, and nothing makes it",
            rule.name
        ))
        .at(at)
        .hint("make it an override with `skillpm import`")
    };
    super::import::rules_about_agents(&rest, linked).into_iter().map(warning).collect()
}

/// The package whose source is in `root`.
pub(super) fn read_package(root: &Path, tree: Tree) -> Result<Arc<Package>> {
    let folder = slug(&root.file_name().unwrap_or_default().to_string_lossy());
    let name = PackageName::new(About::read(&tree, None)?.name().unwrap_or(&folder))?;
    Package::read(
        tree,
        Placement { name, scope: Scope::Project, entry: None, pointed_at: true, shown: String::new() },
    )
    .map(Arc::new)
}

/// What a package's author should mend. Its dependencies are not fetched, and its slots count as filled.
pub(super) fn lint(package: &Arc<Package>) -> Vec<Diagnostic> {
    let manifest = package.manifest();
    let is_empty = |slot: &&String| package.of_kind(Kind::Agent).all(|agent| agent.name != **slot);
    let stand_in = |name: &String| {
        Arc::new(Definition {
            kind: Kind::Agent,
            name: name.clone(),
            scope: Scope::Project,
            home: Home::Builtin,
            shown: String::new(),
            document: Document::from_text(String::new()),
        })
    };
    let own = manifest.slots.keys().filter(is_empty).map(stand_in).collect();
    let linked =
        load::alone(Scope::Project, Layer { packages: vec![package.clone()], own, ..Layer::default() });

    let mut found = package.warnings();
    for definition in &package.definitions {
        found.extend(definition.flaws().map(|(_, flaw)| flaw));
        if definition.kind != Kind::Command && definition.document.string("description").is_none() {
            found.push(
                Diagnostic::warning(format!(
                    "`{}` has no `description`, so no model will choose it",
                    definition.shown
                ))
                .hint("add one to its header"),
            );
        }
        let may_be_needed = |problem: &Diagnostic| {
            !manifest.dependencies.is_empty() && problem.message.ends_with("nothing provides")
        };
        found.extend(
            linked.problems_of(definition).into_iter().filter(|problem| !may_be_needed(problem)).map(
                |problem| match problem.message.ends_with("nothing provides") {
                    true => Diagnostic { hints: Vec::new(), ..problem }
                        .hint("add it to the package, or declare it under `[slots]` for projects to fill"),
                    false => problem,
                },
            ),
        );
    }
    let member = linked.member(package.name.as_str());
    let names = package
        .entry()
        .map(|name| ("entry", name))
        .into_iter()
        .chain(manifest.flows.keys().map(|name| ("flow", name.as_str())));
    for (what, name) in names.filter(|(_, name)| {
        !Space::BOTH.iter().any(|space| member.is_some_and(|member| member.get(*space, name).is_some()))
    }) {
        let unknown =
            Diagnostic::error(format!("the {what} `{name}` in `skillpm.toml` is not in the package"));
        found.push(unknown.suggest(
            name,
            package.definitions.iter().map(|it| &it.name),
            "name one of its skills",
        ));
    }
    if package.definitions.is_empty() && package.capabilities().is_empty() && manifest.dependencies.is_empty()
    {
        found.push(
            Diagnostic::error(format!("`{}` has no skill, agent or command", package.name))
                .hint("add `skills/NAME/SKILL.md` or `agents/NAME.md`"),
        );
    }
    found.into_iter().chain(linked.advice(&package.definitions)).collect()
}
