//! The order in which rules claim a name. The numbers are those of `docs/overriding.md`.

use std::sync::Arc;

use super::resolution::{Claim, Outcome, Resolution, Rule};
use super::{Linked, Member, by_name};
use crate::base::name::{NameKey, QualifiedName, Scope};
use crate::formats::definition::{Definition, Namespace};
use crate::formats::manifest::rules::{Fallback, Slot, When};

/// A name, and the package that asks for it.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub(super) space: Namespace,
    pub(super) name: &'a str,
    pub(super) member: Option<&'a Member>,
    /// The `P` of `P:N`. The package may not be installed.
    pub(super) prefix: Option<&'a str>,
}

impl<'a> Query<'a> {
    fn asked_by(self, member: &'a Member) -> Self {
        Self {
            member: Some(member),
            prefix: Some(member.name().as_str()),
            ..self
        }
    }

    /// The manifest keys that apply to it, the more specific first.
    pub(super) fn keys(self) -> impl DoubleEndedIterator<Item = String> {
        self.prefix
            .map(|prefix| QualifiedName::in_package(prefix, self.name).to_string())
            .into_iter()
            .chain([self.name.to_owned()])
    }

    pub(super) fn is_users(self) -> bool {
        self.member
            .is_some_and(|member| member.package.scope == Scope::User)
    }
}

fn bound(rule: Rule, definition: &Arc<Definition>, reason: impl Into<String>) -> Claim {
    Claim {
        rule,
        outcome: Outcome::Bound(definition.clone()),
        reason: reason.into(),
    }
}

impl Linked {
    /// What `written`, bare or as `P:N`, means when `from` uses it.
    pub(crate) fn resolve(
        &self,
        space: Namespace,
        written: &str,
        from: Option<&Member>,
    ) -> Resolution {
        let written = written
            .trim()
            .trim_start_matches('/')
            .replace("::", ":")
            .replace('：', ":");
        let bare = Query {
            space,
            name: &written,
            member: None,
            prefix: None,
        };
        let bare = from.map_or(bare, |from| bare.asked_by(from));
        let QualifiedName {
            package: Some(prefix),
            name,
        } = QualifiedName::parse(&written)
        else {
            return self.settle(bare);
        };
        // A package installed under another name still calls itself by its own.
        let itself = from.filter(|from| from.package.metadata.name() == Some(prefix));
        match itself.or_else(|| self.member(prefix)) {
            Some(member) => self.settle(Query { name, ..bare }.asked_by(member)),
            None if self.find(space, &written).is_some() => self.settle(bare),
            None => self.settle(Query {
                space,
                name,
                member: None,
                prefix: Some(prefix),
            }),
        }
    }

    pub(super) fn resolve_as(&self, space: Namespace, name: &str, member: &Member) -> Resolution {
        self.settle(
            Query {
                space,
                name,
                member: None,
                prefix: None,
            }
            .asked_by(member),
        )
    }

    fn settle(&self, asked: Query) -> Resolution {
        // A loose spelling or an alias stands for the name as it was defined.
        let defined = asked
            .member
            .into_iter()
            .chain(self.providers(asked))
            .find_map(|member| member.get(asked.space, asked.name));
        let asked = Query {
            name: defined.map_or(asked.name, |definition| &definition.name),
            ..asked
        };

        let mut claims = self.direct_claims(asked);
        let mut owner = asked;
        if !asked
            .member
            .is_some_and(|member| member.provides(asked.space, asked.name))
        {
            let (provider, borrowed) = self.borrowed_claims(asked);
            owner = provider.map_or(asked, |provider| asked.asked_by(provider));
            claims.extend(borrowed);
        } else if asked
            .member
            .is_some_and(|member| member.get(asked.space, asked.name).is_none())
        {
            claims.extend(self.borrowed_claims(asked).1);
        }
        // Rule 8. A user's override of a bare name comes here too, so that it can replace a built-in agent.
        if asked.member.is_none() {
            claims.extend(self.overridden(Scope::User, asked));
        }
        claims.extend(
            self.user
                .get(asked.space, asked.name)
                .map(|it| bound(Rule::User, it, "the user has their own")),
        );
        claims.extend(
            self.builtin
                .get(asked.space, asked.name)
                .map(|it| bound(Rule::Builtin, it, "it is built in")),
        );

        let slot = self.slot(asked).or_else(|| self.slot(owner));
        let mut claims = claims.into_iter();
        let first = claims
            .next()
            .unwrap_or_else(|| match slot.and_then(|slot| slot.fallback) {
                Some(Fallback::Main) => Claim {
                    rule: Rule::Fallback,
                    outcome: Outcome::Main,
                    reason: "nothing fills the slot, so the main agent does its work".into(),
                },
                None => Claim {
                    rule: Rule::Unbound,
                    outcome: Outcome::Unbound,
                    reason: "nothing provides it".into(),
                },
            });
        let mut resolution = Resolution {
            space: asked.space,
            name: asked.name.to_owned(),
            package: owner.member.map(|member| member.name().clone()),
            rule: first.rule,
            outcome: first.outcome,
            reason: first.reason,
            unreadable: None,
            patches: Vec::new(),
            shadowed: Vec::new(),
            is_slot: slot.is_some(),
            varies: self.varies(asked) || self.varies(owner),
        };
        if let Some(winner) = resolution
            .winner()
            .filter(|winner| !winner.is_readable())
            .cloned()
        {
            resolution.outcome = Outcome::Broken(winner.shown.clone());
            resolution.unreadable = Some(winner);
        }
        for claim in claims {
            let losers = match claim.outcome {
                Outcome::Bound(loser) => vec![loser],
                Outcome::Ambiguous(losers) if !resolution.is_open() => losers,
                _ => Vec::new(),
            };
            for loser in losers.into_iter().filter(|loser| loser.is_readable()) {
                if !resolution
                    .shadowed
                    .iter()
                    .map(|(_, seen)| seen)
                    .chain(resolution.winner())
                    .any(|seen| seen.is(&loser))
                {
                    resolution.shadowed.push((claim.rule, loser));
                }
            }
        }
        self.patch(&mut resolution, [owner, asked]);
        resolution
    }

    /// Rules 1 to 6: every claim up to and including the package's own definition.
    fn direct_claims(&self, query: Query) -> Vec<Claim> {
        let Query {
            space,
            name,
            member,
            ..
        } = query;
        let mut claims = Vec::new();
        claims.extend(
            self.managed
                .get(space, name)
                .map(|it| bound(Rule::Managed, it, "an administrator manages it")),
        );
        let for_this_run = query
            .keys()
            .find_map(|key| by_name(&self.inputs.run_overrides, &key));
        claims.extend(for_this_run.and_then(|(_, target)| {
            self.aim(
                Rule::RunOverride,
                query,
                target,
                "`--override` binds it for this run".into(),
            )
        }));
        claims.extend(self.overridden(Scope::Project, query));
        claims.extend(
            self.project
                .get(space, name)
                .map(|it| bound(Rule::Project, it, "the project has its own")),
        );
        claims.extend(
            self.slot(query)
                .and_then(|slot| self.discover(slot.discover.as_deref()?)),
        );
        if query.is_users() {
            claims.extend(self.overridden(Scope::User, query));
            claims.extend(
                self.user
                    .get(space, name)
                    .map(|it| bound(Rule::User, it, "the user has their own")),
            );
        }
        claims.extend(member.and_then(|member| {
            Some(bound(
                Rule::Package,
                member.get(space, name)?,
                format!("`{}` ships it", member.name()),
            ))
        }));
        claims
    }

    /// Rule 7. What other packages offer: dependencies first, then the project's packages, then the user's.
    ///
    /// A name that is borrowed means what it means in its own package, as it does in that package's files.
    fn borrowed_claims<'a>(&'a self, query: Query<'a>) -> (Option<&'a Member>, Vec<Claim>) {
        let is_dependency = |other: &Member| {
            query.member.is_some_and(|member| {
                member
                    .package
                    .manifest()
                    .dependencies
                    .contains_key(other.name())
            })
        };
        let tier = |other: &Member| (!is_dependency(other), other.package.scope);
        let others = self.providers(query).filter(|other| {
            query
                .member
                .is_none_or(|member| member.name() != other.name())
        });
        let mut offers: Vec<_> = others
            .map(|other| (other, self.direct_claims(query.asked_by(other))))
            .collect();
        offers.sort_by_key(|(other, claims)| (claims.is_empty(), tier(other)));
        let Some(&(nearest, _)) = offers.first() else {
            return (None, Vec::new());
        };

        let rivals = offers
            .iter()
            .filter(|(other, _)| tier(other) == tier(nearest));
        let rivals: Vec<_> = rivals
            .filter_map(|(_, claims)| match &claims.first()?.outcome {
                Outcome::Bound(definition) => Some(definition.clone()),
                _ => None,
            })
            .collect();
        let is_tie = rivals
            .iter()
            .any(|rival| self.content(rival) != self.content(&rivals[0]));
        let tie = is_tie.then(|| Claim {
            rule: Rule::Ambiguous,
            outcome: Outcome::Ambiguous(rivals),
            reason: "several packages define it".into(),
        });
        let relabelled = offers.into_iter().flat_map(|(other, claims)| {
            let rule = if is_dependency(other) {
                Rule::Dependency
            } else {
                Rule::OtherPackage
            };
            claims.into_iter().map(move |claim| {
                if claim.rule == Rule::Package {
                    Claim { rule, ..claim }
                } else {
                    claim
                }
            })
        });
        (
            (!is_tie).then_some(nearest),
            tie.into_iter().chain(relabelled).collect(),
        )
    }

    fn providers(&self, query: Query) -> impl Iterator<Item = &Member> + use<'_> {
        let names = self.providers.get(&(query.space, NameKey::new(query.name)));
        names.into_iter().flatten().map(|name| &self.members[name])
    }

    fn slot<'a>(&'a self, query: Query<'a>) -> Option<&'a Slot> {
        let declared = query
            .member
            .and_then(|member| by_name(&member.slots, query.name));
        let (_, slot) =
            declared.or_else(|| by_name(&self.inputs.project.manifest.slots, query.name))?;
        (query.space == Namespace::Agents).then_some(slot)
    }

    /// The first arm that holds, of `P:N` and then of `N`.
    fn overridden(&self, scope: Scope, query: Query) -> Option<Claim> {
        let rule = if scope == Scope::User {
            Rule::UserOverride
        } else {
            Rule::Override
        };
        let overrides = &self.layer(scope).manifest.overrides;
        let arms = query
            .keys()
            .filter_map(|key| by_name(overrides, &key))
            .flat_map(|(key, arms)| arms.0.iter().map(move |arm| (key, arm)));
        arms.filter(|(_, arm)| self.holds(&arm.when))
            .find_map(|(key, arm)| {
                let condition = if arm.when.is_always() {
                    String::new()
                } else {
                    format!(" when {}", arm.when)
                };
                self.aim(
                    rule,
                    query,
                    &arm.target,
                    format!("the {scope} overrides `{key}`{condition}"),
                )
            })
    }

    pub(crate) fn holds(&self, when: &When) -> bool {
        let changes = self.facts.changes.as_ref();
        when.language
            .as_ref()
            .is_none_or(|language| self.facts.language.as_ref() == Some(language))
            && when.changed_language.as_ref().is_none_or(|language| {
                changes.is_some_and(|it| it.language.as_ref() == Some(language))
            })
            && when
                .changed
                .as_ref()
                .is_none_or(|glob| changes.is_some_and(|it| glob.matches_any(&it.files)))
    }

    fn varies(&self, query: Query) -> bool {
        let tables =
            [&self.inputs.project, &self.inputs.user].map(|layer| &layer.manifest.overrides);
        let mut rules = query
            .keys()
            .flat_map(|key| tables.map(|table| by_name(table, &key)))
            .flatten();
        rules.any(|(_, rule)| rule.0.iter().any(|arm| arm.when.reads_changes()))
    }

    /// The claim of an override. `None` if it is about a namesake of the other kind.
    fn aim(&self, rule: Rule, query: Query, target: &str, reason: String) -> Option<Claim> {
        let other = if query.space == Namespace::Agents {
            Namespace::Skills
        } else {
            Namespace::Agents
        };
        let outcome = match self.find(query.space, target) {
            Some(outcome) => outcome,
            None if self.find(other, target).is_some() && self.is_known_as(other, query) => {
                return None;
            }
            None if !self.is_known_as(query.space, query) && self.is_known_as(other, query) => {
                return None;
            }
            None => Outcome::Broken(target.to_owned()),
        };
        Some(Claim {
            rule,
            outcome,
            reason,
        })
    }

    fn is_known_as(&self, space: Namespace, query: Query) -> bool {
        self.providers(Query { space, ..query }).next().is_some()
            || self.find(space, query.name).is_some()
    }

    /// The definition that `target` names outright. No override applies, so there are no cycles.
    pub(crate) fn find(&self, space: Namespace, target: &str) -> Option<Outcome> {
        let found = |definition: &Arc<Definition>| Outcome::Bound(definition.clone());
        let written = QualifiedName::parse(target);
        if let Some(member) = written.package.and_then(|package| self.member(package)) {
            return member.get(space, written.name).map(found);
        }
        let in_packages = |scope| {
            let members = self
                .providers(Query {
                    space,
                    name: target,
                    member: None,
                    prefix: None,
                })
                .filter(|member| member.package.scope == scope);
            let all: Vec<_> = members
                .filter_map(|member| member.get(space, target))
                .cloned()
                .collect();
            let first = all.first()?;
            Some(
                if all.iter().all(|it| self.content(it) == self.content(first)) {
                    found(first)
                } else {
                    Outcome::Ambiguous(all)
                },
            )
        };
        let own = |scope| self.own(scope, space, target).map(found);
        (own(Scope::Managed)
            .or_else(|| own(Scope::Project))
            .or_else(|| in_packages(Scope::Project)))
        .or_else(|| {
            own(Scope::User)
                .or_else(|| in_packages(Scope::User))
                .or_else(|| own(Scope::Builtin))
        })
    }
}
