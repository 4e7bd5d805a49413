//! Every definition of every scope, by name, before any rule chooses among them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::builtin;
use super::facts::LanguageUse;
use super::index::{DefinitionIndex, IndexKey};
use super::inputs::LinkInputs;
use super::member::Member;
use super::resolution::BindingOutcome;
use crate::base::name::{NameKey, PackageName, QualifiedName, Scope};
use crate::formats::definition::{Definition, Kind, Namespace};
use crate::formats::manifest::Manifest;
use crate::formats::manifest::rules::Arm;

/// The inputs of a link, indexed. Nothing in it depends on facts about the project.
#[derive(Clone)]
pub(crate) struct SymbolTable {
    inputs: LinkInputs,
    managed: DefinitionIndex,
    project: DefinitionIndex,
    user: DefinitionIndex,
    builtin: DefinitionIndex,
    members: BTreeMap<PackageName, Member>,
    /// The first package whose name is a spelling of each key.
    member_spellings: BTreeMap<NameKey, PackageName>,
    /// The packages that define each name, or have a slot for it.
    providers: BTreeMap<IndexKey, Vec<PackageName>>,
    /// The packages whose own rules are in force.
    baselines: Vec<PackageName>,
}

impl SymbolTable {
    /// Indexes `inputs`.
    pub(crate) fn new(inputs: LinkInputs) -> Self {
        // The project's packages come second, so that they replace the user's of the same name.
        let mut members = BTreeMap::new();
        for package in inputs.user.packages.iter().chain(&inputs.project.packages) {
            members.insert(package.name.clone(), Member::new(package, &inputs));
        }

        let mut providers = BTreeMap::<_, Vec<_>>::new();
        let mut baselines = Vec::new();
        let mut member_spellings = BTreeMap::new();
        for (name, member) in &members {
            let spelling = member_spellings.entry(NameKey::new(name.as_str()));
            spelling.or_insert_with(|| name.clone());
            if member.package.baseline.is_in_force() {
                baselines.push(name.clone());
            }
            for key in member.provided_keys() {
                providers.entry(key).or_default().push(name.clone());
            }
        }

        Self {
            managed: DefinitionIndex::new(inputs.managed.clone()),
            project: DefinitionIndex::new(inputs.project.own.clone()),
            user: DefinitionIndex::new(inputs.user.own.clone()),
            builtin: DefinitionIndex::new(builtin::agents()),
            members,
            member_spellings,
            providers,
            baselines,
            inputs,
        }
    }

    /// What was indexed.
    pub(crate) fn inputs(&self) -> &LinkInputs {
        &self.inputs
    }

    /// What the project's language can affect, and so whether it is worth detecting.
    pub(crate) fn language_use(&self) -> LanguageUse {
        let manifests = self
            .baseline_manifests()
            .chain([&self.inputs.project.manifest]);
        let of_files = manifests.flat_map(|manifest| manifest.file_overrides.values());
        let mut arms = self.arms().chain(of_files.flat_map(|arms| &arms.0));
        let has_language_arm = arms.any(|arm| arm.when.language.is_some());
        if has_language_arm || self.has_contested_slot() {
            return LanguageUse::Bindings;
        }

        let definitions = self.project.readable().iter();
        let agents_with_skills = definitions.filter(|agent| !agent.agent().skills.is_empty());
        if agents_with_skills.count() > 1 {
            LanguageUse::Runs
        } else {
            LanguageUse::Unused
        }
    }

    /// Whether any override has a condition on the branch's changes.
    pub(super) fn reads_changes(&self) -> bool {
        self.arms().any(|arm| arm.when.reads_changes())
    }

    fn arms(&self) -> impl Iterator<Item = &Arm> {
        let project = self.inputs.project.manifest.overrides.values();
        let user = self.inputs.user.manifest.overrides.values();
        let baselines = self
            .baseline_manifests()
            .flat_map(|manifest| manifest.overrides.values());
        project
            .chain(user)
            .chain(baselines)
            .flat_map(|arms| &arms.0)
    }

    fn baseline_manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.baselines
            .iter()
            .map(|name| self.members[name].package.manifest())
    }

    /// The baselines whose rules apply to `member`, in order of name. None reaches out of its scope.
    pub(super) fn baselines_over(&self, member: &Member) -> Vec<&Member> {
        let mut over = Vec::new();
        for name in &self.baselines {
            let baseline = &self.members[name];
            if baseline.package.scope == member.package.scope
                && baseline.package.baseline.packages.contains(member.name())
            {
                over.push(baseline);
            }
        }
        over
    }

    /// Whether several agents offer themselves for one slot, so that the language must choose.
    fn has_contested_slot(&self) -> bool {
        self.members()
            .flat_map(|member| member.slots.values())
            .chain(self.inputs.project.manifest.slots.values())
            .filter_map(|slot| slot.discover.as_deref())
            .any(|skill| self.agents_listing(skill).len() > 1)
    }

    /// The definitions that `scope` holds outside any package.
    pub(super) fn own(&self, scope: Scope) -> &DefinitionIndex {
        match scope {
            Scope::Managed => &self.managed,
            Scope::Project => &self.project,
            Scope::User => &self.user,
            Scope::Builtin => &self.builtin,
        }
    }

    /// The packages, in order of name.
    pub(super) fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// The package that is installed as `name`. An exact spelling beats a loose one.
    pub(super) fn member(&self, name: &str) -> Option<&Member> {
        if let Some(exact) = self.members.get(name) {
            return Some(exact);
        }
        self.members
            .get(self.member_spellings.get(&NameKey::new(name))?)
    }

    /// The package that `definition` is in.
    pub(super) fn home_of(&self, definition: &Definition) -> Option<&Member> {
        self.members.get(definition.package()?)
    }

    /// The packages that define `name`, or have a slot for it.
    pub(super) fn providers(
        &self,
        namespace: Namespace,
        name: &str,
    ) -> impl Iterator<Item = &Member> + use<'_> {
        let names = self.providers.get(&IndexKey::new(namespace, name));
        names.into_iter().flatten().map(|name| &self.members[name])
    }

    /// The project's agents, readable or not, whose `skills:` has `skill` or `ref-skill`.
    pub(super) fn agents_listing(&self, skill: &str) -> Vec<Arc<Definition>> {
        let skill = unprefixed_key(skill);
        let wanted = [NameKey::new(&format!("ref-{}", skill.as_str())), skill];

        let mut agents = Vec::new();
        for agent in self
            .project
            .readable()
            .iter()
            .chain(self.project.unreadable())
        {
            let mut listed = agent.agent().skills.iter();
            if listed.any(|name| wanted.contains(&unprefixed_key(name))) {
                agents.push(agent.clone());
            }
        }
        agents
    }

    /// The definition that `target` names outright, or the several that it could name.
    ///
    /// No override applies to a target, so overrides cannot form a cycle.
    pub(super) fn find(&self, namespace: Namespace, target: &str) -> Option<BindingOutcome> {
        let written = QualifiedName::parse(target);
        if let Some(prefix) = written.package
            && let Some(member) = self.member(prefix)
        {
            let definition = member.get(namespace, written.name);
            let definition = definition.or_else(|| member.get_renamed(namespace, written.name))?;
            return Some(BindingOutcome::Bound(definition.clone()));
        }

        for scope in [Scope::Managed, Scope::Project, Scope::User, Scope::Builtin] {
            if let Some(own) = self.own(scope).get(namespace, target) {
                return Some(BindingOutcome::Bound(own.clone()));
            }
            if let Some(outcome) = self.find_in_packages(scope, namespace, target) {
                return Some(outcome);
            }
        }

        let renamed = self
            .members()
            .filter_map(|member| member.get_renamed(namespace, target));
        self.one_of(renamed.cloned().collect())
    }

    /// Like [`find`](Self::find), for a target in the manifest of `baseline`. Its own definition
    /// comes before any but the project's and an administrator's.
    pub(super) fn find_for(
        &self,
        baseline: &Member,
        namespace: Namespace,
        target: &str,
    ) -> Option<BindingOutcome> {
        // A package that is installed under another name still calls itself by its own.
        let written = QualifiedName::parse(target);
        let is_itself = !written.is_bare() && written.package == baseline.package.metadata.name();
        let name = if is_itself { written.name } else { target };

        let is_replaced = [Scope::Managed, Scope::Project]
            .into_iter()
            .any(|scope| self.own(scope).get(namespace, target).is_some());
        match baseline.get(namespace, name) {
            Some(own) if !is_replaced => Some(BindingOutcome::Bound(own.clone())),
            Some(_) | None => self.find(namespace, target),
        }
    }

    fn find_in_packages(
        &self,
        scope: Scope,
        namespace: Namespace,
        name: &str,
    ) -> Option<BindingOutcome> {
        let found: Vec<_> = self
            .providers(namespace, name)
            .filter(|member| member.package.scope == scope)
            .filter_map(|member| member.get(namespace, name).cloned())
            .collect();
        self.one_of(found)
    }

    /// The one definition that all of `found` are copies of, or else the tie between them.
    fn one_of(&self, found: Vec<Arc<Definition>>) -> Option<BindingOutcome> {
        let first = found.first()?.clone();
        if self.are_identical(&found) {
            Some(BindingOutcome::Bound(first))
        } else {
            Some(BindingOutcome::Ambiguous(found))
        }
    }

    /// Whether all of `definitions` are copies of one another, so that any will do.
    pub(super) fn are_identical(&self, definitions: &[Arc<Definition>]) -> bool {
        definitions
            .windows(2)
            .all(|pair| self.content(&pair[0]) == self.content(&pair[1]))
    }

    /// All that two copies of a definition share: the text and, for a skill, the files beside it.
    pub(super) fn content<'a>(&'a self, definition: &'a Definition) -> Vec<&'a [u8]> {
        let mut content = vec![definition.document.text().as_bytes()];
        if definition.kind == Kind::Skill
            && let Some(home) = self.home_of(definition)
            && let Some(path) = definition.path()
        {
            for (other, file) in home.package.tree.within(&path.parent()) {
                if other != path {
                    content.push(&file.bytes);
                }
            }
        }
        content
    }
}

/// The key of `name` without any `PACKAGE:` prefix.
fn unprefixed_key(name: &str) -> NameKey {
    NameKey::new(QualifiedName::parse(name).last_segment())
}
