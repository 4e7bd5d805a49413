//! The question that the resolver answers.

use crate::base::name::{QualifiedName, Scope};
use crate::formats::definition::Namespace;
use crate::formats::manifest::rules::Slot;
use crate::formats::package::renamed;
use crate::link::index::by_name;
use crate::link::member::Member;
use crate::link::symbols::SymbolTable;

/// A name, and the package from whose point of view it is resolved.
#[derive(Clone, Copy)]
pub(in crate::link) struct NameQuery<'a> {
    pub(super) namespace: Namespace,
    /// The name, with no package prefix.
    pub(super) name: &'a str,
    pub(super) member: Option<&'a Member>,
    /// The name of that package. It is also set for a `PACKAGE:NAME` whose package is not
    /// installed.
    prefix: Option<&'a str>,
}

impl<'a> NameQuery<'a> {
    /// `written` without the variations that people and models type: `/name`, `p::name`, `p：name`.
    pub(in crate::link) fn normalise(written: &str) -> String {
        written
            .trim()
            .trim_start_matches('/')
            .replace("::", ":")
            .replace('：', ":")
    }

    /// A query for `name` from outside any package.
    pub(in crate::link) fn bare(namespace: Namespace, name: &'a str) -> Self {
        Self {
            namespace,
            name,
            member: None,
            prefix: None,
        }
    }

    /// The query that the package `from` makes by using the normalised name `written`.
    pub(in crate::link) fn parse(
        symbols: &'a SymbolTable,
        namespace: Namespace,
        written: &'a str,
        from: Option<&'a Member>,
    ) -> Self {
        let mut whole = Self::bare(namespace, written);
        if let Some(from) = from {
            whole = whole.asked_by(from);
        }
        let QualifiedName { package, name } = QualifiedName::parse(written);
        let Some(prefix) = package else {
            return whole;
        };

        // A package that is installed under another name still calls itself by its own.
        let itself = from.filter(|from| from.package.metadata.name() == Some(prefix));
        if let Some(member) = itself.or_else(|| symbols.member(prefix)) {
            return Self::bare(namespace, name).asked_by(member);
        }

        // A nested command, such as `git:sync`, has the colon in its own name.
        if symbols.find(namespace, written).is_some() {
            return whole;
        }
        Self {
            prefix: Some(prefix),
            ..Self::bare(namespace, name)
        }
    }

    /// The same name, from the point of view of `member`.
    pub(in crate::link) fn asked_by(self, member: &'a Member) -> Self {
        Self {
            member: Some(member),
            prefix: Some(member.name().as_str()),
            ..self
        }
    }

    /// The same query, with a loose spelling or an alias replaced by the name that a package
    /// defines.
    pub(super) fn with_defined_name(self, symbols: &'a SymbolTable) -> Self {
        let providers = symbols.providers(self.namespace, self.name);
        for member in self.member.into_iter().chain(providers) {
            if let Some(definition) = member.get(self.namespace, self.name) {
                return Self {
                    name: &definition.name,
                    ..self
                };
            }
        }
        self
    }

    /// The keys of a manifest that apply to it: `PACKAGE:NAME`, `NAME`, and then the same for each
    /// former name.
    pub(super) fn keys(self) -> Vec<String> {
        let mut keys = Vec::new();
        if let Some(prefix) = self.prefix {
            keys.push(QualifiedName::in_package(prefix, self.name).to_string());
        }
        keys.push(self.name.to_owned());
        if let Some(member) = self.member {
            keys.extend(renamed::former_keys(
                &member.package,
                self.namespace,
                self.name,
            ));
        }
        keys
    }

    /// The name, and then each that the package which asks once had for it.
    pub(super) fn names(self) -> Vec<&'a str> {
        let mut names = vec![self.name];
        if let Some(member) = self.member {
            names.extend(renamed::former_names(
                &member.package,
                self.namespace,
                self.name,
            ));
        }
        names
    }

    /// The baselines whose rules apply to the package that asks.
    pub(super) fn baselines(self, symbols: &SymbolTable) -> Vec<&Member> {
        match self.member {
            Some(member) => symbols.baselines_over(member),
            None => Vec::new(),
        }
    }

    /// Whether the package that asks is installed in the user scope.
    pub(super) fn is_from_user_package(self) -> bool {
        self.member
            .is_some_and(|member| member.package.scope == Scope::User)
    }

    /// The slot of this name: that of the package that asks, or else the project's.
    pub(super) fn slot(self, symbols: &'a SymbolTable) -> Option<&'a Slot> {
        if self.namespace != Namespace::Agents {
            return None;
        }
        let project_slots = &symbols.inputs().project.manifest.slots;
        let (_, slot) = self
            .member
            .and_then(|member| by_name(&member.slots, self.name))
            .or_else(|| by_name(project_slots, self.name))?;
        Some(slot)
    }
}
