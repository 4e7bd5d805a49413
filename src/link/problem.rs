//! What is wrong with a link, each with its line and its fix.

use std::sync::Arc;

use super::resolution::{Outcome, Resolution, Rule};
use super::uses::Use;
use super::{Layer, Linked, by_name};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::name::{Scope, is_same_name, slug};
use crate::base::text::{quoted, shell_word};
use crate::flow::{FlowPlan, reachability_errors};
use crate::formats::definition::reference::Via;
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::formats::manifest::Host;

impl Linked {
    /// What `scope` would run: its own definitions and the winner of each name of its packages.
    pub(crate) fn in_effect(&self, scope: Scope) -> Vec<Arc<Definition>> {
        let members = self
            .members()
            .filter(|member| member.package.scope == scope);
        let winners = members
            .flat_map(|member| self.bindings_of(member))
            .filter_map(|binding| binding.resolution.winner().cloned());
        let own = self.layer(scope).own.iter().filter(|own| own.is_readable());
        let mut all: Vec<_> = winners.chain(own.cloned()).collect();
        all.sort_by(|a, b| a.shown.cmp(&b.shown));
        all.dedup_by(|a, b| a.is(b));
        all
    }

    /// Every problem of `scope`. Those that are errors fail `check`, and only warn in `install`.
    pub(crate) fn problems(&self, scope: Scope) -> Vec<Diagnostic> {
        let mut problems = self.rule_problems(scope);
        problems.extend(
            self.unreadable()
                .filter_map(|definition| definition.left_out()),
        );
        for binding in self.bindings() {
            problems.extend(self.lost_flow(&binding));
            if binding.member.package.scope == scope {
                problems.extend(self.unreadable_replacement(&binding.resolution));
            }
        }

        let has_claude_code = self
            .layer(scope)
            .manifest
            .project
            .hosts
            .contains(&Host::Claude);
        for definition in self.in_effect(scope) {
            if has_claude_code {
                problems.extend(
                    self.open_uses(&definition)
                        .into_iter()
                        .map(|(_, problem)| problem),
                );
                problems.extend(self.flow_problems(&definition));
            } else {
                problems.extend(self.problems_of(&definition));
            }
        }
        Diagnostic::distinct(problems)
    }

    /// The names that `definition` uses and cannot have outside Claude Code, and the faults of its flow.
    pub(crate) fn problems_of(&self, definition: &Definition) -> Vec<Diagnostic> {
        let open = self
            .distinct_uses(definition)
            .into_iter()
            .filter(|it| it.resolution.is_open());
        open.map(|it| self.open_use(definition, &it))
            .chain(self.flow_problems(definition))
            .collect()
    }

    /// The names that `definition` uses and nothing fills, less calls to Claude Code's own agents.
    ///
    /// Its own skills are still named: a missing dependency is as likely to be called `code-review`.
    pub(crate) fn open_uses(&self, definition: &Definition) -> Vec<(Outcome, Diagnostic)> {
        let mut open = self.distinct_uses(definition);
        open.retain(|it| it.resolution.is_open());
        open.retain(|it| !(it.needs_claude_code() && it.resolution.space == Namespace::Agents));
        open.iter()
            .map(|it| (it.resolution.outcome.clone(), self.open_use(definition, it)))
            .collect()
    }

    pub(crate) fn flow_problems(&self, definition: &Definition) -> Vec<Diagnostic> {
        match self
            .flow_of(definition)
            .map(|flow| FlowPlan::new(definition, flow))
        {
            None => Vec::new(),
            Some(Ok(plan)) => reachability_errors(&plan),
            Some(Err(error)) => error.diagnostics().to_vec(),
        }
    }

    /// An error if a package's name is taken by a file that cannot be read. An override has its own error.
    fn unreadable_replacement(&self, resolution: &Resolution) -> Option<Diagnostic> {
        if resolution.unreadable.is_none() || resolution.rule.is_override() {
            return None;
        }
        let subject = format!(
            "the {} `{}` is replaced",
            resolution.space,
            resolution.qualified()
        );
        Some(self.explain(resolution, &subject))
    }

    /// A warning if a skill that runs as a flow gives way to one that does not.
    fn lost_flow(&self, binding: &super::Binding) -> Option<Diagnostic> {
        let (original, winner) = (binding.original?, binding.resolution.winner()?);
        (self.flow_of(original).is_some() && self.flow_of(winner).is_none()).then(|| {
            Diagnostic::warning(
                Code::Todo,
                format!(
                    "`{}` is a flow, and `{}` in its place runs as prose",
                    original.qualified(),
                    winner.qualified()
                ),
            )
            .hint(format!(
                "to run it step by step, declare `[flows.{}]` in `skillpm.toml`",
                winner.name
            ))
        })
    }

    fn open_use(&self, user: &Definition, open: &Use) -> Diagnostic {
        let Use {
            reference,
            resolution,
        } = open;
        if matches!(resolution.outcome, Outcome::Broken(_)) && resolution.unreadable.is_none() {
            return self.explain(resolution, "");
        }
        let who = user
            .package()
            .map_or_else(|| user.name.clone(), ToString::to_string);
        let verb = match reference.via {
            Via::Preload => "preloads",
            Via::Likely => "seems to call",
            _ => "calls",
        };
        let problem = self.explain(
            resolution,
            &format!(
                "`{who}` {verb} the {} `{}`",
                resolution.space, reference.name
            ),
        );
        let problem =
            problem.at((!reference.span.is_empty()).then(|| user.locate(reference.span.clone())));
        let may_yet_bind = resolution.varies && self.facts.changes.is_none();
        if reference.via == Via::Likely || may_yet_bind || open.needs_claude_code() {
            problem.tolerated()
        } else {
            problem
        }
    }

    /// Why an open `resolution` has no winner. `subject` says who wants it.
    pub(crate) fn explain(&self, resolution: &Resolution, subject: &str) -> Diagnostic {
        let Resolution { space, name, .. } = resolution;
        let consequence = format!("{subject}, but its definition cannot be read");
        if let Some(error) = resolution
            .unreadable
            .as_ref()
            .and_then(|it| it.read_error(&consequence))
        {
            return error;
        }

        match &resolution.outcome {
            Outcome::Broken(target) => self.missing_target(target, self.locate_override(resolution, target)),
            Outcome::Unbound if resolution.is_claude_codes() => Diagnostic::error(Code::Todo, format!(
                "{subject}, which is Claude Code's own: `skillpm run` and other clients do not have it"
            ))
            .hint(format!(
                "where it is needed, use `skillpm run --via claude`, or run `{}`",
                resolution.fix()
            )),
            Outcome::Ambiguous(rivals) => {
                let names: Vec<_> = rivals.iter().map(|rival| rival.qualified()).collect();
                Diagnostic::error(Code::Todo, format!("{subject}, which could be any of {}", quoted(&names)))
                    .detail([resolution.reason.clone()])
                    .hint(format!(
                        "choose one: `skillpm override {} {}`",
                        shell_word(name),
                        shell_word(&names[0])
                    ))
            }
            _ => {
                let file = match space {
                    Namespace::Agents => format!(".claude/agents/{}.md", slug(name)),
                    Namespace::Skills => format!(".claude/skills/{}/SKILL.md", slug(name)),
                };
                let elsewhere =
                    if resolution.varies { " unless a condition on the branch holds" } else { "" };
                Diagnostic::error(Code::Todo, format!("{subject}, which nothing provides{elsewhere}"))
                    .hint(format!("add `{file}`, or run `{}`", resolution.fix()))
            }
        }
    }

    /// Where the override that decided `resolution` names `target`.
    fn locate_override(&self, resolution: &Resolution, target: &str) -> Option<Location> {
        if resolution.rule == Rule::RunOverride {
            return None;
        }
        let layer = self.layer(if resolution.rule == Rule::UserOverride {
            Scope::User
        } else {
            Scope::Project
        });
        let overrides = &layer.manifest.overrides;

        let spellings = [resolution.qualified(), resolution.name.clone()];
        let own_keys = spellings
            .iter()
            .filter_map(|name| by_name(overrides, name))
            .map(|(key, _)| key);
        // A name that is borrowed may have been decided under the key of another package.
        own_keys
            .chain(overrides.keys())
            .find_map(|key| layer.source.override_target(key, target))
    }

    fn missing_target(&self, target: &str, at: Option<Location>) -> Diagnostic {
        Diagnostic::error(
            Code::Todo,
            format!("an override names `{target}`, and nothing of the right kind has that name"),
        )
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

    /// Overrides whose target cannot be had, and entries that name nothing.
    fn rule_problems(&self, scope: Scope) -> Vec<Diagnostic> {
        let Layer {
            manifest, source, ..
        } = self.layer(scope);
        let mut problems = Vec::new();
        for (name, rule) in &manifest.overrides {
            for arm in &rule.0 {
                if let Some(problem) = self.target_problem(name, &arm.target) {
                    problems.push(problem.at(source.override_target(name, &arm.target)));
                }
            }
        }

        for key in manifest.patches.keys() {
            problems.extend(
                self.idle_entry(scope, "patch", key)
                    .map(|it| it.at(source.key("patches", key))),
            );
        }
        for key in manifest.flows.keys() {
            problems.extend(
                self.idle_entry(scope, "flow", key)
                    .map(|it| it.at(source.key("flows", key))),
            );
        }
        for name in &manifest.project.disable {
            problems.extend(
                self.idle_entry(scope, "`disable` entry", name)
                    .map(|it| it.at(source.disabled(name))),
            );
        }
        problems
    }

    /// Why the override of `name` cannot have `target`, if it cannot.
    fn target_problem(&self, name: &str, target: &str) -> Option<Diagnostic> {
        match Namespace::BOTH
            .iter()
            .find_map(|space| self.find(*space, target))
        {
            None => Some(self.missing_target(target, None)),
            Some(Outcome::Ambiguous(rivals)) => {
                let rivals = quoted(rivals.iter().map(|it| it.qualified()));
                let problem = Diagnostic::error(
                    Code::Todo,
                    format!("the override of `{name}` could mean any of {rivals}"),
                );
                Some(problem.hint("write the target as `PACKAGE:NAME`"))
            }
            Some(Outcome::Bound(found)) => {
                found.read_error(&format!("the override of `{name}` cannot use `{target}`"))
            }
            Some(Outcome::Main | Outcome::Broken(_) | Outcome::Unbound) => None,
        }
    }

    /// A warning if `key`, which is that of a patch, a flow or the like, matches no definition.
    fn idle_entry(&self, scope: Scope, what: &str, key: &str) -> Option<Diagnostic> {
        let packages = self
            .layer(scope)
            .packages
            .iter()
            .chain(&self.inputs.user.packages);
        let shipped =
            packages.flat_map(|package| package.definitions.iter().chain(&package.unreadable));
        let all: Vec<_> = shipped
            .chain(self.loose())
            .chain(self.unreadable())
            .collect();

        let is_defined = all
            .iter()
            .any(|it| is_same_name(&it.name, key) || is_same_name(&it.qualified(), key));
        if is_defined || !self.resolve(Namespace::Agents, key, None).is_open() {
            return None;
        }
        let idle = Diagnostic::warning(
            Code::Todo,
            format!("the {what} for `{key}` matches no definition"),
        );
        Some(idle.suggest(
            key,
            all.iter().map(|it| it.qualified()),
            "remove it, or install the package that defines it",
        ))
    }

    /// For each agent that a definition of the scope's own replaces by name: what it gains, and the way out.
    pub(crate) fn replacements(&self) -> Vec<Diagnostic> {
        let replaced = self.bindings().filter(|binding| {
            matches!(
                binding.resolution.rule,
                Rule::Project | Rule::User | Rule::Discovery
            )
        });
        let note = |binding: super::Binding| {
            let (original, winner) = (binding.original?, binding.resolution.winner()?);
            let (name, gained) = (original.qualified(), winner.tools_gained_over(original));
            let gains = if gained.is_empty() {
                String::new()
            } else {
                format!(", and gains {}", gained.join(", "))
            };
            let flag = if original.scope == Scope::User && original.kind == Kind::Agent {
                " -g"
            } else {
                ""
            };
            let keep = format!(
                "to keep the original, run `skillpm override{flag} {0} {0}`",
                shell_word(&name)
            );
            Some(
                Diagnostic::note(
                    Code::Todo,
                    format!(
                        "`{}` replaces the {} `{name}`{gains}",
                        winner.shown, original.kind
                    ),
                )
                .hint(keep),
            )
        };
        replaced.filter_map(note).collect()
    }
}
