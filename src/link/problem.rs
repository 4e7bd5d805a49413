//! What is wrong with a link, each with its line and its fix.

use std::sync::Arc;

use super::flow::Plan;
use super::resolution::{Outcome, Resolution, Rule};
use super::uses::Use;
use super::{Layer, Linked};
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::name::{Scope, fold, slug};
use crate::base::text::{quoted, shell_word};
use crate::bundle::definition::{Definition, Kind, Space};
use crate::bundle::reference::Via;

impl Layer {
    /// The line of the manifest that holds `text`.
    pub(crate) fn locate(&self, text: &str) -> Option<Location> {
        let (path, source) = &self.source;
        let spellings = [(format!("\"{text}\""), 1), (format!("\n{text} "), 1), (text.to_owned(), 0)];
        let at = spellings.iter().find_map(|(spelling, skip)| Some(source.find(spelling)? + skip))?;
        Some(Location::new(path, source, at..at + text.len()))
    }
}

impl Linked {
    /// What `scope` would run: its own definitions and the winner of each name of its packages.
    pub(crate) fn in_effect(&self, scope: Scope) -> Vec<Arc<Definition>> {
        let members = self.members().filter(|member| member.package.scope == scope);
        let winners = members
            .flat_map(|member| self.bindings_of(member))
            .filter_map(|binding| binding.resolution.winner().cloned());
        let mut all: Vec<_> = winners.chain(self.layer(scope).own.iter().cloned()).collect();
        all.sort_by(|a, b| a.shown.cmp(&b.shown));
        all.dedup_by(|a, b| a.is(b));
        all
    }

    /// Every problem of `scope`. Those that are errors fail `check`, and only warn in `install`.
    pub(crate) fn problems(&self, scope: Scope) -> Vec<Diagnostic> {
        let mut problems = self.rule_problems(scope);
        problems.extend(self.bindings().filter_map(|binding| self.lost_flow(&binding)));
        problems.extend(self.in_effect(scope).iter().flat_map(|definition| self.problems_of(definition)));
        Diagnostic::distinct(problems)
    }

    /// The names that `definition` uses and cannot have, and the faults of its flow.
    pub(crate) fn problems_of(&self, definition: &Definition) -> Vec<Diagnostic> {
        let open = self.open_uses(definition).into_iter().map(|(_, problem)| problem);
        open.chain(self.flow_problems(definition)).collect()
    }

    pub(crate) fn open_uses(&self, definition: &Definition) -> Vec<(Outcome, Diagnostic)> {
        let open = self.distinct_uses(definition).into_iter().filter(|it| it.resolution.is_open());
        open.map(|it| (it.resolution.outcome.clone(), self.open_use(definition, &it))).collect()
    }

    pub(crate) fn flow_problems(&self, definition: &Definition) -> Vec<Diagnostic> {
        match self.flow_of(definition).map(|flow| Plan::new(definition, flow)) {
            None => Vec::new(),
            Some(Ok(plan)) => plan.faults(),
            Some(Err(error)) => error.diagnostics().to_vec(),
        }
    }

    /// A warning if a skill that runs as a flow gives way to one that does not.
    fn lost_flow(&self, binding: &super::Binding) -> Option<Diagnostic> {
        let (original, winner) = (binding.original?, binding.resolution.winner()?);
        (self.flow_of(original).is_some() && self.flow_of(winner).is_none()).then(|| {
            Diagnostic::warning(format!(
                "`{}` is a flow, and `{}` in its place runs as prose",
                original.qualified(),
                winner.qualified()
            ))
            .hint(format!("to run it step by step, declare `[flows.{}]` in `skillpm.toml`", winner.name))
        })
    }

    fn open_use(&self, user: &Definition, Use { reference, resolution }: &Use) -> Diagnostic {
        if matches!(resolution.outcome, Outcome::Broken(_)) {
            return self.explain(resolution, "");
        }
        let who = user.package().map_or_else(|| user.name.clone(), ToString::to_string);
        let verb = match reference.via {
            Via::Preload => "preloads",
            Via::Likely => "seems to call",
            _ => "calls",
        };
        let problem = self
            .explain(resolution, &format!("`{who}` {verb} the {} `{}`", resolution.space, reference.name));
        let problem = problem.at((!reference.span.is_empty()).then(|| user.locate(reference.span.clone())));
        let may_yet_bind = resolution.varies && self.facts.changes.is_none();
        if reference.via == Via::Likely || may_yet_bind { problem.tolerated() } else { problem }
    }

    /// Why an open `resolution` has no winner. `subject` says who wants it.
    pub(crate) fn explain(&self, resolution: &Resolution, subject: &str) -> Diagnostic {
        let Resolution { space, name, .. } = resolution;
        match &resolution.outcome {
            Outcome::Broken(target) => {
                let scope = if resolution.rule == Rule::UserOverride { Scope::User } else { Scope::Project };
                self.missing_target(
                    target,
                    self.layer(scope).locate(target).filter(|_| resolution.rule != Rule::RunOverride),
                )
            }
            Outcome::Ambiguous(rivals) => {
                let names: Vec<_> = rivals.iter().map(|rival| rival.qualified()).collect();
                Diagnostic::error(format!("{subject}, which could be any of {}", quoted(&names)))
                    .detail([resolution.reason.clone()])
                    .hint(format!(
                        "choose one: `skillpm override {} {}`",
                        shell_word(name),
                        shell_word(&names[0])
                    ))
            }
            _ => {
                let file = match space {
                    Space::Agents => format!(".claude/agents/{}.md", slug(name)),
                    Space::Skills => format!(".claude/skills/{}/SKILL.md", slug(name)),
                };
                let elsewhere =
                    if resolution.varies { " unless a condition on the branch holds" } else { "" };
                Diagnostic::error(format!("{subject}, which nothing provides{elsewhere}"))
                    .hint(format!("add `{file}`, or run `{}`", resolution.fix()))
            }
        }
    }

    fn missing_target(&self, target: &str, at: Option<Location>) -> Diagnostic {
        Diagnostic::error(format!(
            "an override names `{target}`, and nothing of the right kind has that name"
        ))
        .at(at)
        .suggest(
            target,
            self.definitions().map(|definition| &definition.name),
            format!(
                "add `.claude/agents/{}.md`, or undo it with `skillpm override --remove <NAME>`",
                slug(target)
            ),
        )
    }

    /// Overrides whose target is missing, and entries that name nothing.
    fn rule_problems(&self, scope: Scope) -> Vec<Diagnostic> {
        let layer = self.layer(scope);
        let manifest = &layer.manifest;
        let mut problems = Vec::new();
        for (name, rule) in &manifest.overrides {
            for target in rule.0.iter().map(|arm| &arm.target) {
                match Space::BOTH.iter().find_map(|space| self.find(*space, target)) {
                    None => problems.push(self.missing_target(target, layer.locate(target))),
                    Some(Outcome::Ambiguous(rivals)) => problems.push(
                        Diagnostic::error(format!(
                            "the override of `{name}` could mean any of {}",
                            quoted(rivals.iter().map(|it| it.qualified()))
                        ))
                        .at(layer.locate(target))
                        .hint("write the target as `PACKAGE:NAME`"),
                    ),
                    Some(_) => {}
                }
            }
        }
        let all = || {
            layer
                .packages
                .iter()
                .chain(&self.inputs.user.packages)
                .flat_map(|package| &package.definitions)
                .chain(self.loose())
        };
        let is_defined =
            |key: &str| all().any(|it| fold(&it.name) == fold(key) || fold(&it.qualified()) == fold(key));
        let entries = [
            ("patch", manifest.patches.keys().collect::<Vec<_>>()),
            ("flow", manifest.flows.keys().collect()),
            ("`disable` entry", manifest.project.disable.iter().collect()),
        ];
        for (what, key) in entries.iter().flat_map(|(what, keys)| keys.iter().map(move |key| (what, key))) {
            if !is_defined(key) && self.resolve(Space::Agents, key, None).is_open() {
                let idle = Diagnostic::warning(format!("the {what} for `{key}` matches no definition"))
                    .at(layer.locate(key));
                problems.push(idle.suggest(
                    key,
                    all().map(|it| it.qualified()),
                    "remove it, or install the package that defines it",
                ));
            }
        }
        problems
    }

    /// For each agent that a definition of the scope's own replaces by name: what it gains, and the way out.
    pub(crate) fn replacements(&self) -> Vec<Diagnostic> {
        let replaced = self.bindings().filter(|binding| {
            matches!(binding.resolution.rule, Rule::Project | Rule::User | Rule::Discovery)
        });
        let note = |binding: super::Binding| {
            let (original, winner) = (binding.original?, binding.resolution.winner()?);
            let (name, gained) = (original.qualified(), winner.tools_gained_over(original));
            let gains =
                if gained.is_empty() { String::new() } else { format!(", and gains {}", gained.join(", ")) };
            let flag = if original.scope == Scope::User && original.kind == Kind::Agent { " -g" } else { "" };
            let keep =
                format!("to keep the original, run `skillpm override{flag} {0} {0}`", shell_word(&name));
            Some(
                Diagnostic::note(format!(
                    "`{}` replaces the {} `{name}`{gains}",
                    winner.shown, original.kind
                ))
                .hint(keep),
            )
        };
        replaced.filter_map(note).collect()
    }
}
