//! The order in which rules claim a name. The numbers are those of `docs/reference/overriding.md`.

use super::claim::Claim;
use super::discover::discover;
use super::query::NameQuery;
use super::{baselines, overrides};
use crate::base::name::Scope;
use crate::link::facts::Facts;
use crate::link::member::Member;
use crate::link::resolution::BindingRule;
use crate::link::symbols::SymbolTable;

/// Every claim to one name.
pub(super) struct Claims<'a> {
    /// The strongest comes first.
    pub(super) in_order: Vec<Claim>,
    /// The query from the point of view of the package that provides the name, if just one does.
    pub(super) owner: NameQuery<'a>,
}

/// Applies every rule to `query`.
pub(super) fn collect<'a>(
    symbols: &'a SymbolTable,
    facts: &Facts,
    query: NameQuery<'a>,
) -> Claims<'a> {
    let NameQuery {
        namespace,
        name,
        member,
        ..
    } = query;
    let mut in_order = direct_claims(symbols, facts, query);
    let mut owner = query;

    // Rule 8. An empty slot may be filled from another package, and stays its own package's name.
    let is_defined = member.is_some_and(|member| member.get(namespace, name).is_some());
    if !is_defined {
        let borrowed = borrowed_claims(symbols, facts, query);
        let is_own_slot = member.is_some_and(|member| member.provides(namespace, name));
        if !is_own_slot {
            owner = borrowed.owner;
        }
        in_order.extend(borrowed.in_order);
    }

    // Rule 9. The user's override of a bare name counts here, so it can replace a built-in agent.
    if member.is_none() {
        in_order.extend(overrides::in_manifest(symbols, facts, Scope::User, query));
    }
    in_order.extend(own_claim(symbols, Scope::User, query));
    in_order.extend(own_claim(symbols, Scope::Builtin, query));

    Claims { in_order, owner }
}

/// Rules 1 to 7: every claim up to and including the package's own definition.
fn direct_claims(symbols: &SymbolTable, facts: &Facts, query: NameQuery) -> Vec<Claim> {
    let mut claims = Vec::new();
    claims.extend(own_claim(symbols, Scope::Managed, query));
    claims.extend(overrides::for_run(symbols, query));
    claims.extend(overrides::in_manifest(
        symbols,
        facts,
        Scope::Project,
        query,
    ));
    claims.extend(own_claim(symbols, Scope::Project, query));

    if let Some(slot) = query.slot(symbols)
        && let Some(skill) = &slot.discover
    {
        claims.extend(discover(symbols, facts, skill));
    }

    if query.is_from_user_package() {
        claims.extend(overrides::in_manifest(symbols, facts, Scope::User, query));
        claims.extend(own_claim(symbols, Scope::User, query));
    }

    claims.extend(baselines::claims(symbols, facts, query));

    if let Some(member) = query.member
        && let Some(shipped) = member.get(query.namespace, query.name)
    {
        let reason = format!("`{}` ships it", member.name());
        claims.push(Claim::bound(BindingRule::Package, shipped, reason));
    }
    claims
}

/// The claim of the definition that `scope` holds outside any package.
fn own_claim(symbols: &SymbolTable, scope: Scope, query: NameQuery) -> Option<Claim> {
    let own = symbols.own(scope);
    let mut names = query.names().into_iter();
    let definition = names.find_map(|name| own.get(query.namespace, name))?;
    let (rule, reason) = match scope {
        Scope::Managed => (BindingRule::Managed, "an administrator manages it"),
        Scope::Project => (BindingRule::Project, "the project has its own"),
        Scope::User => (BindingRule::User, "the user has their own"),
        Scope::Builtin => (BindingRule::Builtin, "it is built in"),
    };
    Some(Claim::bound(rule, definition, reason))
}

/// What a name means in another package that provides it.
struct ProviderOffer<'a> {
    provider: &'a Member,
    /// Whether the package that asks depends on the provider.
    is_dependency: bool,
    claims: Vec<Claim>,
}

impl ProviderOffer<'_> {
    /// The sort key of offers: dependencies come first, then the project's packages, then the
    /// user's.
    fn distance(&self) -> impl Ord + use<> {
        (!self.is_dependency, self.provider.package.scope)
    }

    /// Its claims, with the provider's own definition labelled as the package that asks sees it.
    fn into_claims(mut self) -> Vec<Claim> {
        for claim in &mut self.claims {
            if claim.rule == BindingRule::Package {
                claim.rule = if self.is_dependency {
                    BindingRule::Dependency
                } else {
                    BindingRule::OtherPackage
                };
            }
        }
        self.claims
    }
}

/// Rule 8: the claims that other packages offer.
///
/// A borrowed name means what it means in the package that provides it, overrides included. That
/// is also what the provider's installed file holds.
fn borrowed_claims<'a>(
    symbols: &'a SymbolTable,
    facts: &Facts,
    query: NameQuery<'a>,
) -> Claims<'a> {
    let offers = offers(symbols, facts, query);
    let mut borrowed = Claims {
        in_order: Vec::new(),
        owner: query,
    };
    let Some(nearest) = offers.first() else {
        return borrowed;
    };

    let rivals: Vec<_> = offers
        .iter()
        .filter(|offer| offer.distance() == nearest.distance())
        .filter_map(|offer| offer.claims.first()?.definition().cloned())
        .collect();
    if symbols.are_identical(&rivals) {
        borrowed.owner = query.asked_by(nearest.provider);
    } else {
        let tie = Claim::tie(rivals, "several packages define it");
        borrowed.in_order.push(tie);
    }

    for offer in offers {
        borrowed.in_order.extend(offer.into_claims());
    }
    borrowed
}

/// The offer of each other package that provides the name, nearest first. Empty slots come last.
fn offers<'a>(
    symbols: &'a SymbolTable,
    facts: &Facts,
    query: NameQuery<'a>,
) -> Vec<ProviderOffer<'a>> {
    let asker = query.member;
    let mut offers = Vec::new();
    for provider in symbols.providers(query.namespace, query.name) {
        if asker.is_some_and(|asker| asker.name() == provider.name()) {
            continue;
        }
        offers.push(ProviderOffer {
            provider,
            is_dependency: asker.is_some_and(|asker| asker.depends_on(provider)),
            claims: direct_claims(symbols, facts, query.asked_by(provider)),
        });
    }
    offers.sort_by_key(|offer| (offer.claims.is_empty(), offer.distance()));
    offers
}
