//! The packages and their needs, in the form that pubgrub asks for.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;
use std::rc::Rc;

use pubgrub::{Dependencies, DependencyProvider, PackageResolutionStatistics, Ranges};
use semver::Version;

use crate::base::diagnostic::{Error, Result};
use crate::base::name::PackageName;
use crate::formats::manifest::range::Range;

/// One dependency: a package, and which of its versions will do.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub(crate) name: PackageName,
    /// `None` admits any release.
    pub(crate) range: Option<Range>,
}

impl Need {
    /// Returns whether a release with this version, or with none, meets the need.
    pub(super) fn admits(&self, version: Option<&Version>) -> bool {
        match &self.range {
            Some(range) => range.admits(version),
            None => true,
        }
    }
}

/// Where the solver learns which releases there are.
pub(crate) trait ReleaseSource {
    /// Returns the version of each release of `name`, most wanted first. The list never changes.
    fn releases(&mut self, name: &PackageName) -> Result<Vec<Option<Version>>>;

    /// Returns the dependencies of the release at position `release` of that list.
    fn needs(&mut self, name: &PackageName, release: usize) -> Result<Vec<Need>>;
}

/// What pubgrub calls a package. The project is one too, with a single release.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum SolverNode {
    Project,
    Package(PackageName),
}

impl fmt::Display for SolverNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project => f.write_str("the project"),
            Self::Package(name) => name.fmt(f),
        }
    }
}

/// A set of one package's releases, by their positions in its list.
pub(super) type ReleaseSet = Ranges<usize>;

/// The version of each release of one package, most wanted first.
type Versions = Rc<[Option<Version>]>;

/// The project's needs and a source of releases, as one graph for pubgrub to search.
pub(super) struct PubGrubProvider<'a> {
    roots: &'a [Need],
    /// pubgrub holds its provider by a shared reference, and a source loads as it is asked.
    source: RefCell<&'a mut dyn ReleaseSource>,
    /// What the source has said, so that it is asked once about each package.
    versions: RefCell<BTreeMap<PackageName, Versions>>,
}

impl<'a> PubGrubProvider<'a> {
    /// Returns the graph in which the project needs `roots`.
    pub(super) fn new(roots: &'a [Need], source: &'a mut dyn ReleaseSource) -> Self {
        Self {
            roots,
            source: RefCell::new(source),
            versions: RefCell::default(),
        }
    }

    /// Returns the version of each release of `node`, most wanted first.
    pub(super) fn releases(&self, node: &SolverNode) -> Result<Versions> {
        match node {
            SolverNode::Project => Ok(Rc::new([None])),
            SolverNode::Package(name) => self.releases_of_package(name),
        }
    }

    fn releases_of_package(&self, name: &PackageName) -> Result<Versions> {
        if let Some(known) = self.versions.borrow().get(name) {
            return Ok(known.clone());
        }
        let versions = Versions::from(self.source.borrow_mut().releases(name)?);
        self.versions
            .borrow_mut()
            .insert(name.clone(), versions.clone());
        Ok(versions)
    }

    /// Returns the dependencies of one release of `node`.
    pub(super) fn needs(&self, node: &SolverNode, release: usize) -> Result<Vec<Need>> {
        match node {
            SolverNode::Project => Ok(self.roots.to_vec()),
            SolverNode::Package(name) => self.source.borrow_mut().needs(name, release),
        }
    }

    fn releases_that_meet(&self, need: &Need) -> Result<ReleaseSet> {
        let versions = self.releases_of_package(&need.name)?;
        let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
        for (release, version) in versions.iter().enumerate() {
            if !need.admits(version.as_ref()) {
                continue;
            }
            match runs.last_mut() {
                Some(run) if run.end == release => run.end += 1,
                Some(_) | None => runs.push(release..release + 1),
            }
        }
        let bounds = runs
            .into_iter()
            .map(|run| (Bound::Included(run.start), Bound::Excluded(run.end)));
        Ok(bounds.collect())
    }
}

impl DependencyProvider for PubGrubProvider<'_> {
    type P = SolverNode;
    type V = usize;
    type VS = ReleaseSet;
    type Priority = (u32, Reverse<SolverNode>);
    type M = String;
    type Err = Error;

    /// The package with the most conflicts is decided first. Ties go by name, so the order of the
    /// manifest decides nothing.
    fn prioritize(
        &self,
        node: &SolverNode,
        _: &ReleaseSet,
        statistics: &PackageResolutionStatistics,
    ) -> Self::Priority {
        (statistics.conflict_count(), Reverse(node.clone()))
    }

    fn choose_version(&self, node: &SolverNode, among: &ReleaseSet) -> Result<Option<usize>> {
        let count = self.releases(node)?.len();
        Ok((0..count).find(|release| among.contains(release)))
    }

    fn get_dependencies(
        &self,
        node: &SolverNode,
        release: &usize,
    ) -> Result<Dependencies<SolverNode, ReleaseSet, String>> {
        let mut constraints = BTreeMap::new();
        for need in self.needs(node, *release)? {
            let admitted = self.releases_that_meet(&need)?;
            let needed = SolverNode::Package(need.name);
            if needed != *node {
                let allowed = constraints.entry(needed).or_insert_with(ReleaseSet::full);
                *allowed = allowed.intersection(&admitted);
            } else if !admitted.contains(release) {
                let reason = "it needs another version of itself".to_owned();
                return Ok(Dependencies::Unavailable(reason));
            }
        }
        Ok(Dependencies::Available(constraints.into_iter().collect()))
    }
}
