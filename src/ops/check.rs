//! `check`: everything that CI should stop on, in a project or in a package. It changes nothing.

use std::path::Path;

use serde::Serialize;

use super::inventory::Inventory;
use super::lint::{lint, read_package};
use super::load::{self, LinkRequest};
use super::sync::{Options, Plan, Transaction};
use super::{enabled_plugins, stamp};
use crate::apply::{self, Cause, PathChange, Verb};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location, Result};
use crate::base::name::Scope;
use crate::formats::claude_md::{self, Instructions};
use crate::formats::package::plugin;
use crate::host::claude::{listing, shadowed_in_client};
use crate::link::{Linked, report};
use crate::project::Project;
use crate::source::folder;
use crate::sys::fs;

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
        self.diagnostics.extend(found);
    }

    fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| self.add(error.diagnostics().iter().cloned()))
            .ok()
    }

    fn of_project(&mut self, project: &Project) -> Option<()> {
        let options = Options {
            locked: true,
            dry_run: true,
            ..Options::default()
        };
        if let Some(plan) =
            self.attempt(Transaction::begin(project, options).and_then(Transaction::plan))
        {
            self.add(installed_files(project, &plan));
        }
        let linked = self.attempt(load::link(project, &LinkRequest::default()))?;
        let (layer, inventory) = (
            linked.layer(project.scope),
            Inventory::of(&linked, project.scope),
        );
        (self.tokens, self.token_budget, self.packages) = (
            inventory.tokens(),
            layer.manifest.project.token_budget,
            inventory.packages.len(),
        );
        self.attempt(super::policy::require(project, &linked));
        self.add(report::problems(&linked, project.scope));
        if let Some(budget) = self.token_budget.filter(|budget| self.tokens > *budget) {
            let over = Diagnostic::error(
                Code::Todo,
                format!(
                    "about {} tokens are loaded in every conversation, over the budget of {budget}",
                    self.tokens
                ),
            );
            self.add([over.at(layer.locate("token-budget")).hint(
                "see the costs with `skillpm list`, and cut them with `skillpm disable <NAME>`",
            )]);
        }
        self.add(
            layer
                .own
                .iter()
                .flat_map(|own| own.flaws())
                .filter(|flaw| flaw.is_misread)
                .map(|flaw| flaw.warning),
        );
        self.add(invalid_settings(project, &linked));
        self.add(
            shadowed_in_client(&linked)
                .into_iter()
                .chain(listing::overflow(&linked, project.scope)),
        );
        self.add(enabled_plugins::shadowing(project, &linked));
        self.add(rules_by_hand(project, &linked));
        Some(())
    }
}

/// Warns of the settings that have no effect in the scope's own definitions, and in those it patches.
fn invalid_settings(project: &Project, linked: &Linked) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for own in &linked.layer(project.scope).own {
        warnings.extend(own.invalid_settings());
    }
    for binding in linked.bindings() {
        if let Some(winner) = binding.resolution.winner()
            && !binding.resolution.patches.is_empty()
        {
            warnings.extend(winner.invalid_settings());
        }
    }
    Diagnostic::distinct(warnings)
}

pub(crate) fn check(project: &Project, cwd: &Path) -> Verdict {
    let mut verdict = Verdict::default();
    let declares = |folder: &&Path| {
        *folder == project.root
            && project
                .editor()
                .and_then(|editor| editor.manifest())
                .is_ok_and(|it| it.package.is_some())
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
    if let Some(package) = package.and_then(|root| {
        verdict.attempt(folder::read(root).and_then(|tree| read_package(root, tree)))
    }) {
        (verdict.packages, verdict.tokens) = (
            1,
            package
                .definitions
                .iter()
                .map(|it| it.listed_tokens())
                .sum(),
        );
        verdict.add(lint(&package));
    }
    if package.is_none_or(|package| package == project.root && project.lock_path().exists()) {
        verdict.of_project(project);
    }
    verdict.diagnostics = Diagnostic::distinct(verdict.diagnostics);
    verdict
        .diagnostics
        .sort_by_key(|diagnostic| diagnostic.severity);
    verdict.ok = !verdict.diagnostics.iter().any(Diagnostic::is_error);
    verdict
}

/// How the installed files differ from what the lock and the manifest ask for.
fn installed_files(project: &Project, plan: &Plan) -> Vec<Diagnostic> {
    let changes = &plan.changes;
    let summary = changes.summary();
    if !summary.is_empty() {
        stamp::forget(project);
    }

    // A fresh clone lacks what git ignores. With no package on disk at all, it may lack anything.
    let lacks_folders = summary
        .iter()
        .any(|change| change.verb == Verb::Create && change.is_folder);
    let may_be_absent = |change: &PathChange| {
        lacks_folders && (!changes.has_installed_folders || apply::is_ignored(project, change.path))
    };
    let stale = summary
        .iter()
        .filter(|change| change.verb != Verb::Create || !may_be_absent(change));

    let mut found: Vec<_> = stale.map(|change| difference(project, change)).collect();
    found.extend(
        changes
            .conflicts
            .iter()
            .chain(&changes.edits)
            .chain(&changes.warnings)
            .cloned(),
    );
    found
}

fn difference(project: &Project, change: &PathChange) -> Diagnostic {
    let shown = project.show(change.path);
    let found = match (change.cause, change.verb) {
        (Cause::Content, Verb::Create) => {
            Diagnostic::error(Code::Todo, format!("`{shown}` is missing"))
        }
        (Cause::Content, Verb::Update) => {
            Diagnostic::error(Code::Todo, format!("`{shown}` is out of date"))
        }
        (Cause::Content, Verb::Delete) => {
            Diagnostic::error(Code::Todo, format!("`{shown}` is left over"))
        }
        (Cause::Form, _) => Diagnostic::warning(
            Code::Todo,
            format!(
                "`{shown}` has other line endings, or other git files, than skillpm would write"
            ),
        ),
        (Cause::EarlierRelease, _) => Diagnostic::note(
            Code::Todo,
            "some installed files are as an earlier skillpm wrote them",
        ),
        (Cause::HidesInstructions, _) => Diagnostic::warning(
            Code::Todo,
            "the CLAUDE.md that skillpm wrote can keep Claude Code from reading an AGENTS.md",
        ),
    };
    found.hint(format!("run `skillpm install{}`", project.flag()))
}

fn rules_by_hand(project: &Project, linked: &Linked) -> Vec<Diagnostic> {
    let path = project.instructions_path();
    let source = fs::read_text(&path).ok().flatten().unwrap_or_default();
    let rest = Instructions::parse(&source, &"")
        .ok()
        .and_then(|file| file.rest)
        .unwrap_or_default();
    let warning = |rule: claude_md::HandRule| {
        let at = source
            .rfind(&rest[rule.span])
            .map(|at| Location::new(project.show(&path), &source, at..source.len()));
        Diagnostic::warning(
            Code::Todo,
            format!(
                "this rule asks the model to replace `{}`, and nothing makes it",
                rule.name
            ),
        )
        .at(at)
        .hint("make it an override with `skillpm import`")
    };
    super::import::rules_about_agents(&rest, linked)
        .into_iter()
        .map(warning)
        .collect()
}
