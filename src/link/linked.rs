//! A finished link, and the questions about names that it answers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::facts::{BranchChanges, Facts, LanguageUse};
use super::id::DefinitionId;
use super::inputs::Layer;
use super::member::Member;
use super::resolution::{BindingOutcome, Resolution};
use super::resolve::{self, NameQuery};
use super::symbols::SymbolTable;
use crate::base::language::Language;
use crate::base::name::{PackageName, Scope};
use crate::formats::definition::{Definition, Namespace};

/// A project with every name settled, ready to run.
#[derive(Clone)]
pub struct Linked {
    symbols: SymbolTable,
    facts: Facts,
    /// The names of each package, resolved when they are first needed.
    resolved_names: BTreeMap<PackageName, OnceLock<Vec<ResolvedName>>>,
}

/// What a link keeps of a [`Binding`].
#[derive(Clone)]
struct ResolvedName {
    original: Option<Arc<Definition>>,
    resolution: Resolution,
}

/// One name that a package defines or has a slot for, and what it is bound to.
pub(crate) struct Binding<'a> {
    pub(crate) member: &'a Member,
    /// The package's own definition of the name. An empty slot has none.
    pub(crate) original: Option<&'a Arc<Definition>>,
    pub(crate) resolution: &'a Resolution,
}

impl Linked {
    /// Links `symbols` under `facts`, which must hold whatever the table says that its rules read.
    pub(crate) fn new(symbols: SymbolTable, facts: Facts) -> Self {
        let resolved_names = symbols
            .members()
            .map(|member| (member.name().clone(), OnceLock::new()))
            .collect();
        Self {
            symbols,
            facts,
            resolved_names,
        }
    }

    /// The link of the same project on a branch that has `changes`.
    pub(crate) fn on_branch(self, changes: BranchChanges) -> Self {
        let facts = Facts {
            changes: Some(changes),
            ..self.facts
        };
        Self::new(self.symbols, facts)
    }

    /// The table that names are looked up in.
    pub(super) fn symbols(&self) -> &SymbolTable {
        &self.symbols
    }

    /// The facts that conditions are judged against.
    pub(crate) fn facts(&self) -> &Facts {
        &self.facts
    }

    /// What the project's language can affect in this link.
    pub(crate) fn language_use(&self) -> LanguageUse {
        self.symbols.language_use()
    }

    /// Whether any override has a condition on the branch's changes.
    pub(crate) fn reads_changes(&self) -> bool {
        self.symbols.reads_changes()
    }

    /// The language that the lock of `scope` must pin, so that every machine installs the same
    /// files.
    ///
    /// There is none if the manifest gives the language, or if no binding depends on it.
    pub(crate) fn language_to_pin(&self, scope: Scope) -> Option<&Language> {
        let is_declared = self.layer(scope).manifest.project.language.is_some();
        if is_declared || self.language_use() < LanguageUse::Bindings {
            return None;
        }
        self.facts.language.as_ref()
    }

    /// What the project or the user brought to the link.
    pub(crate) fn layer(&self, scope: Scope) -> &Layer {
        self.symbols.inputs().layer(scope)
    }

    /// The target of each name that `run --override` binds.
    pub(crate) fn run_overrides(&self) -> &BTreeMap<String, String> {
        &self.symbols.inputs().run_overrides
    }

    /// The packages of both scopes, in order of name.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Member> {
        self.symbols.members()
    }

    /// The package that is installed as `name`, however loosely that is spelled.
    pub(crate) fn member(&self, name: &str) -> Option<&Member> {
        self.symbols.member(name)
    }

    /// The package that `definition` is in, and whose names it uses.
    pub(crate) fn home_of(&self, definition: &Definition) -> Option<&Member> {
        self.symbols.home_of(definition)
    }

    /// The definition of `name`, readable or not, that `scope` holds outside any package.
    pub(crate) fn own(
        &self,
        scope: Scope,
        namespace: Namespace,
        name: &str,
    ) -> Option<&Arc<Definition>> {
        self.symbols.own(scope).get(namespace, name)
    }

    /// The readable definitions that `scope` holds outside any package.
    pub(crate) fn own_definitions(&self, scope: Scope) -> &[Arc<Definition>] {
        self.symbols.own(scope).readable()
    }

    /// The readable definitions that are in no package, strongest scope first.
    pub(crate) fn unpackaged(&self) -> impl Iterator<Item = &Arc<Definition>> {
        [Scope::Managed, Scope::Project, Scope::User, Scope::Builtin]
            .into_iter()
            .flat_map(|scope| self.own_definitions(scope))
    }

    /// Every readable definition that is not disabled.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = &Arc<Definition>> {
        let packaged = self.members().flat_map(Member::definitions);
        self.unpackaged().chain(packaged)
    }

    /// The definitions of every scope that are left out because their files cannot be read.
    pub(crate) fn unreadable(&self) -> impl Iterator<Item = &Arc<Definition>> {
        [Scope::Managed, Scope::Project, Scope::User]
            .into_iter()
            .flat_map(|scope| self.symbols.own(scope).unreadable())
            .chain(self.members().flat_map(Member::unreadable))
    }

    /// All that two copies of a definition share: the text and, for a skill, the files beside it.
    pub(crate) fn content<'a>(&'a self, definition: &'a Definition) -> Vec<&'a [u8]> {
        self.symbols.content(definition)
    }

    /// What `target` names outright, with no override applied: one definition, or several.
    pub(crate) fn find(&self, namespace: Namespace, target: &str) -> Option<BindingOutcome> {
        self.symbols.find(namespace, target)
    }

    /// What the name `written`, bare or as `PACKAGE:NAME`, means when the package `from` uses it.
    pub(crate) fn resolve(
        &self,
        namespace: Namespace,
        written: &str,
        from: Option<&Member>,
    ) -> Resolution {
        let written = NameQuery::normalise(written);
        let query = NameQuery::parse(&self.symbols, namespace, &written, from);
        resolve::resolve(&self.symbols, &self.facts, query)
    }

    /// What one of `member`'s own names is bound to. A `:` in `name` is part of the name.
    pub(crate) fn resolve_in(
        &self,
        member: &Member,
        namespace: Namespace,
        name: &str,
    ) -> Resolution {
        let query = NameQuery::bare(namespace, name).asked_by(member);
        resolve::resolve(&self.symbols, &self.facts, query)
    }

    /// Whether a call of the full name of `definition` starts it, and no other in its place.
    pub(crate) fn answers_to_own_name(&self, definition: &Definition) -> bool {
        let namespace = definition.kind.namespace();
        self.resolve(namespace, &definition.qualified(), None)
            .is_won_by(definition)
    }

    /// Whether `resolution` may still change, because it depends on a branch that was not read.
    pub(crate) fn is_provisional(&self, resolution: &Resolution) -> bool {
        resolution.depends_on_branch && self.facts.changes.is_none()
    }

    /// The binding of each name that `member` defines or has a slot for. It must be one of
    /// [`Self::members`].
    pub(crate) fn bindings_of<'a>(&'a self, member: &'a Member) -> Vec<Binding<'a>> {
        let names =
            self.resolved_names[member.name()].get_or_init(|| self.resolve_names_of(member));
        names
            .iter()
            .map(|name| Binding {
                member,
                original: name.original.as_ref(),
                resolution: &name.resolution,
            })
            .collect()
    }

    fn resolve_names_of(&self, member: &Member) -> Vec<ResolvedName> {
        let mut names = Vec::new();
        for original in member.definitions() {
            names.push(self.resolve_original(member, original));
        }

        // The name of an unreadable file counts only if a definition from elsewhere wins it.
        for original in member.unreadable() {
            let holder = member.get(original.kind.namespace(), &original.name);
            if holder.is_some_and(|holder| holder.is(original)) {
                let name = self.resolve_original(member, original);
                if name.resolution.winner().is_some() {
                    names.push(name);
                }
            }
        }

        for slot in member.slots.keys() {
            if member.get(Namespace::Agents, slot).is_none() {
                names.push(ResolvedName {
                    original: None,
                    resolution: self.resolve_in(member, Namespace::Agents, slot),
                });
            }
        }
        names
    }

    fn resolve_original(&self, member: &Member, original: &Arc<Definition>) -> ResolvedName {
        ResolvedName {
            original: Some(original.clone()),
            resolution: self.resolve_in(member, original.kind.namespace(), &original.name),
        }
    }

    /// The bindings of every package.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = Binding<'_>> {
        self.members().flat_map(|member| self.bindings_of(member))
    }

    /// What `scope` would run: all that the names of its packages start, and its own definitions.
    ///
    /// Each comes once, in the order in which messages list them.
    pub(crate) fn in_effect(&self, scope: Scope) -> Vec<Arc<Definition>> {
        let mut definitions = Vec::new();
        for member in self.members() {
            if member.package.scope == scope {
                for binding in self.bindings_of(member) {
                    definitions.extend(binding.resolution.started().cloned());
                }
            }
        }
        let own = self.layer(scope).own.iter();
        definitions.extend(own.filter(|own| own.is_readable()).cloned());

        let mut seen = BTreeSet::new();
        definitions.retain(|definition| seen.insert(DefinitionId::of(definition)));
        definitions.sort_by(|a, b| a.shown.cmp(&b.shown));
        definitions
    }
}

impl fmt::Debug for Linked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let packages: Vec<_> = self.members().map(Member::name).collect();
        f.debug_struct("Linked")
            .field("packages", &packages)
            .finish_non_exhaustive()
    }
}
