//! Choosing one release of each package, with pubgrub. It does no I/O: the releases are passed in.
//!
//! pubgrub sees each release as its position in the package's list. That way `semver` alone decides
//! what a range admits, pre-releases included, and a release with no version is no special case.

mod explain;
mod provider;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use pubgrub::PubGrubError;

pub(crate) use self::provider::{Need, ReleaseSource};
use self::provider::{PubGrubProvider, SolverNode};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::PackageName;

/// What the solver found.
pub(crate) enum Solution {
    /// The chosen release of each package, by its position in [`ReleaseSource::releases`].
    Chosen(BTreeMap<PackageName, usize>),
    /// No choice meets every requirement. The diagnostic says which ones disagree.
    Conflict(Diagnostic),
}

/// Chooses releases that meet `roots`, which are the project's needs.
///
/// It fails only if `source` does.
pub(crate) fn solve(roots: &[Need], source: &mut dyn ReleaseSource) -> Result<Solution> {
    let provider = PubGrubProvider::new(roots, source);
    let resolved = match pubgrub::resolve(&provider, SolverNode::Project, 0_usize) {
        Ok(resolved) => resolved,
        Err(PubGrubError::NoSolution(proof)) => {
            return Ok(Solution::Conflict(explain::conflict(&proof, &provider)?));
        }
        Err(
            PubGrubError::ErrorRetrievingDependencies { source, .. }
            | PubGrubError::ErrorChoosingVersion { source, .. }
            | PubGrubError::ErrorInShouldCancel(source),
        ) => return Err(source),
    };

    let mut chosen = BTreeMap::new();
    for (node, release) in resolved {
        if let SolverNode::Package(name) = node {
            chosen.insert(name, release);
        }
    }
    Ok(Solution::Chosen(chosen))
}
