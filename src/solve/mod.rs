//! Choosing one release of each package, with pubgrub. No I/O: the catalogue is passed in.
//!
//! pubgrub sees each release as its position in the catalogue's list. That way `semver` alone decides
//! what a range admits, pre-releases included, and a release with no version is no special case.

#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use pubgrub::{
    Dependencies, DependencyProvider, DerivationTree, External, PackageResolutionStatistics,
    PubGrubError, Ranges,
};
use semver::Version;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result};
use crate::base::name::PackageName;
use crate::formats::manifest::range::Range;

#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub(crate) name: PackageName,
    /// `None` admits any release.
    pub(crate) range: Option<Range>,
}

pub(crate) trait Catalogue {
    /// The version of each release of `name`, most wanted first. Always the same list.
    fn releases(&mut self, name: &PackageName) -> Result<Vec<Option<Version>>>;

    fn needs(&mut self, name: &PackageName, release: usize) -> Result<Vec<Need>>;
}

/// The chosen release of each package, or the reasons why there can be no such choice.
pub(crate) type Solution = std::result::Result<BTreeMap<PackageName, usize>, Diagnostic>;

/// `Err` is the catalogue's own failure.
pub(crate) fn solve(roots: &[Need], catalogue: &mut dyn Catalogue) -> Result<Solution> {
    let provider = Provider {
        roots,
        catalogue: RefCell::new(catalogue),
    };
    match pubgrub::resolve(&provider, Node(None), 0_usize) {
        Ok(chosen) => Ok(Ok(chosen
            .into_iter()
            .filter_map(|(node, release)| Some((node.0?, release)))
            .collect())),
        Err(PubGrubError::NoSolution(proof)) => provider.explain(&proof).map(Err),
        Err(
            PubGrubError::ErrorRetrievingDependencies { source, .. }
            | PubGrubError::ErrorChoosingVersion { source, .. }
            | PubGrubError::ErrorInShouldCancel(source),
        ) => Err(source),
    }
}

/// A package, or `None` for the project.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Node(Option<PackageName>);

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0
            .as_ref()
            .map_or("the project", PackageName::as_str)
            .fmt(f)
    }
}

struct Provider<'a> {
    roots: &'a [Need],
    catalogue: RefCell<&'a mut dyn Catalogue>,
}

impl Provider<'_> {
    fn releases(&self, node: &Node) -> Result<Vec<Option<Version>>> {
        node.0.as_ref().map_or(Ok(vec![None]), |name| {
            self.catalogue.borrow_mut().releases(name)
        })
    }

    fn needs(&self, node: &Node, release: usize) -> Result<Vec<Need>> {
        node.0.as_ref().map_or_else(
            || Ok(self.roots.to_vec()),
            |name| self.catalogue.borrow_mut().needs(name, release),
        )
    }

    /// States each requirement that the proof rests on, and what there was to choose from.
    fn explain(&self, proof: &DerivationTree<Node, Ranges<usize>, String>) -> Result<Diagnostic> {
        let (mut facts, mut wanted) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = vec![proof];
        let mut seen = BTreeSet::new();
        while let Some(step) = pending.pop() {
            let (who, among, whom) = match step {
                DerivationTree::Derived(derived)
                    if derived.shared_id.is_none_or(|id| seen.insert(id)) =>
                {
                    pending.extend([&*derived.cause1, &*derived.cause2]);
                    continue;
                }
                DerivationTree::External(External::FromDependencyOf(who, among, whom, _)) => {
                    (who, among, whom)
                }
                DerivationTree::External(External::Custom(who, among, _)) => (who, among, who),
                _ => continue,
            };
            for (release, version) in self
                .releases(who)?
                .iter()
                .enumerate()
                .filter(|(release, _)| among.contains(release))
            {
                let subject = who.0.as_ref().map_or(who.to_string(), |name| {
                    format!("`{name}` {}", label(version.as_ref()))
                });
                for need in self
                    .needs(who, release)?
                    .into_iter()
                    .filter(|need| Some(&need.name) == whom.0.as_ref())
                {
                    let range = need
                        .range
                        .map(|range| format!(" {range}"))
                        .unwrap_or_default();
                    facts.insert((
                        who.clone(),
                        Reverse(version.clone()),
                        format!("{subject} needs `{whom}`{range}"),
                    ));
                }
            }
            wanted.insert(whom.clone());
        }
        let mut lines: Vec<_> = facts.into_iter().map(|(.., fact)| fact).collect();
        for node in &wanted {
            let versions: BTreeSet<_> = self.releases(node)?.into_iter().map(Reverse).collect();
            let labels: Vec<_> = versions
                .iter()
                .take(12)
                .map(|version| label(version.0.as_ref()))
                .collect();
            let more = if versions.len() > labels.len() {
                " and older"
            } else {
                ""
            };
            lines.push(match labels.is_empty() {
                true => format!("`{node}` has no release that is not yanked"),
                false => format!("`{node}` has {}{more}", labels.join(", ")),
            });
        }
        Ok(Diagnostic::error(Code::Todo, format!("no version of {} meets every requirement", crate::base::text::quoted(&wanted)))
            .detail(lines)
            .hint("ask for another version with `skillpm install NAME@RANGE`, or remove one of the packages that disagree"))
    }
}

fn label(version: Option<&Version>) -> String {
    version.map_or("(no version)".to_owned(), Version::to_string)
}

impl DependencyProvider for Provider<'_> {
    type P = Node;
    type V = usize;
    type VS = Ranges<usize>;
    type Priority = (u32, Reverse<Node>);
    type M = String;
    type Err = Error;

    /// Ties go by name, so the order of the manifest decides nothing.
    fn prioritize(
        &self,
        node: &Node,
        _: &Ranges<usize>,
        statistics: &PackageResolutionStatistics,
    ) -> Self::Priority {
        (statistics.conflict_count(), Reverse(node.clone()))
    }

    fn choose_version(&self, node: &Node, among: &Ranges<usize>) -> Result<Option<usize>> {
        Ok((0..self.releases(node)?.len()).find(|release| among.contains(release)))
    }

    fn get_dependencies(
        &self,
        node: &Node,
        release: &usize,
    ) -> Result<Dependencies<Node, Ranges<usize>, String>> {
        let mut constraints = BTreeMap::<Node, Ranges<usize>>::new();
        for Need { name, range } in self.needs(node, *release)? {
            let needed = Node(Some(name));
            let releases = self.releases(&needed)?.into_iter().enumerate();
            let admitted = releases.filter(|(_, version)| {
                range
                    .as_ref()
                    .is_none_or(|range| range.admits(version.as_ref()))
            });
            let admitted = admitted.fold(Ranges::empty(), |all, (release, _)| {
                all.union(&Ranges::between(release, release + 1))
            });
            if needed != *node {
                let before = constraints.entry(needed).or_insert_with(Ranges::full);
                *before = before.intersection(&admitted);
            } else if !admitted.contains(release) {
                return Ok(Dependencies::Unavailable(
                    "it needs another version of itself".to_owned(),
                ));
            }
        }
        Ok(Dependencies::Available(constraints.into_iter().collect()))
    }
}
