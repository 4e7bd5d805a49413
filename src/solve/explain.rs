//! Wording a conflict: each requirement that pubgrub's proof rests on, and what
//! there was to choose.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use pubgrub::{DerivationTree, External};
use semver::Version;

use super::provider::{PubGrubProvider, ReleaseSet, SolverNode};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::quoted;

/// How many versions of one package are listed.
const MAX_VERSIONS_SHOWN: usize = 12;

/// How many lines say what the releases of one package need of another.
const MAX_NEEDS_SHOWN: usize = 5;

/// pubgrub's proof that there is no solution.
type Proof = DerivationTree<SolverNode, ReleaseSet, String>;

/// A leaf of the proof: these releases of one package need another.
struct Premise<'a> {
    dependent: &'a SolverNode,
    releases: &'a ReleaseSet,
    dependency: &'a SolverNode,
}

/// A sentence on what one release needs. They sort by package, and then newest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NeedLine {
    dependent: SolverNode,
    version: Reverse<Option<Version>>,
    text: String,
}

/// Returns the error that explains `proof` to the user.
pub(super) fn conflict(proof: &Proof, provider: &PubGrubProvider) -> Result<Diagnostic> {
    let mut needing = BTreeMap::<_, ReleaseSet>::new();
    for premise in premises(proof) {
        let pair = (premise.dependent, premise.dependency);
        let releases = needing.entry(pair).or_insert_with(ReleaseSet::empty);
        *releases = releases.union(premise.releases);
    }

    let mut need_lines = BTreeSet::new();
    let mut disputed = BTreeSet::new();
    for (&(dependent, dependency), releases) in &needing {
        let premise = Premise {
            dependent,
            releases,
            dependency,
        };
        need_lines.extend(shortened(describe_needs(&premise, provider)?, dependency));
        disputed.insert(dependency);
    }

    let mut lines: Vec<_> = need_lines.into_iter().map(|line| line.text).collect();
    for package in &disputed {
        lines.push(describe_releases(package, provider)?);
    }

    let message = format!(
        "no version of {} meets every requirement",
        quoted(&disputed)
    );
    let hint = "ask for another version with `skillpm install NAME@RANGE`, \
        or remove one of the packages that disagree";
    Ok(Diagnostic::error(Code::VersionConflict, message)
        .detail(lines)
        .hint(hint))
}

/// Returns the leaves of `proof` that are dependencies.
fn premises(proof: &Proof) -> Vec<Premise<'_>> {
    let mut premises = Vec::new();
    let mut pending = vec![proof];
    // Parts of a proof are shared, so walking each use of them could take exponential time.
    let mut visited = BTreeSet::new();

    while let Some(step) = pending.pop() {
        match step {
            DerivationTree::Derived(derived) => {
                if derived.shared_id.is_none_or(|id| visited.insert(id)) {
                    pending.extend([&*derived.cause1, &*derived.cause2]);
                }
            }
            DerivationTree::External(External::FromDependencyOf(
                dependent,
                releases,
                dependency,
                _,
            )) => {
                premises.push(Premise {
                    dependent,
                    releases,
                    dependency,
                });
            }
            // Our one custom reason is a release that needs another version of itself.
            DerivationTree::External(External::Custom(package, releases, _)) => {
                premises.push(Premise {
                    dependent: package,
                    releases,
                    dependency: package,
                });
            }
            DerivationTree::External(External::NotRoot(..) | External::NoVersions(..)) => {}
        }
    }
    premises
}

/// Returns a line such as "`a` 1.0.0 needs `c` ^1" for each release in `premise`.
fn describe_needs(premise: &Premise, provider: &PubGrubProvider) -> Result<BTreeSet<NeedLine>> {
    let Premise {
        dependent,
        releases,
        dependency,
    } = *premise;

    let mut lines = BTreeSet::new();
    for (release, version) in provider.releases(dependent)?.iter().enumerate() {
        if !releases.contains(&release) {
            continue;
        }
        let subject = match dependent {
            SolverNode::Project => dependent.to_string(),
            SolverNode::Package(name) => format!("`{name}` {}", label(version.as_ref())),
        };

        for need in provider.needs(dependent, release)? {
            if SolverNode::Package(need.name) != *dependency {
                continue;
            }
            let text = match need.range {
                Some(range) => format!("{subject} needs `{dependency}` {range}"),
                None => format!("{subject} needs `{dependency}`"),
            };
            lines.insert(NeedLine {
                dependent: dependent.clone(),
                version: Reverse(version.clone()),
                text,
            });
        }
    }
    Ok(lines)
}

/// Returns the newest of `lines`, on what one package needs of `dependency`, and a count of the rest.
fn shortened(lines: BTreeSet<NeedLine>, dependency: &SolverNode) -> Vec<NeedLine> {
    let mut lines = Vec::from_iter(lines);
    let count = lines.len();
    if count > MAX_NEEDS_SHOWN {
        lines.truncate(MAX_NEEDS_SHOWN);
        let last = &mut lines[MAX_NEEDS_SHOWN - 1];
        let rest = count - (MAX_NEEDS_SHOWN - 1);
        last.text = format!(
            "… and {rest} older releases of `{}` need `{dependency}` too",
            last.dependent
        );
    }
    lines
}

/// Returns a line such as "`c` has 2.0.0, 1.0.0".
fn describe_releases(package: &SolverNode, provider: &PubGrubProvider) -> Result<String> {
    let releases = provider.releases(package)?;
    let versions = BTreeSet::from_iter(releases.iter());
    if versions.is_empty() {
        return Ok(format!("`{package}` has no release that is not yanked"));
    }

    let newest = versions.iter().rev().take(MAX_VERSIONS_SHOWN);
    let labels: Vec<_> = newest.map(|version| label(version.as_ref())).collect();
    let mut line = format!("`{package}` has {}", labels.join(", "));
    if versions.len() > MAX_VERSIONS_SHOWN {
        line.push_str(" and older");
    }
    Ok(line)
}

fn label(version: Option<&Version>) -> String {
    match version {
        Some(version) => version.to_string(),
        None => "(no version)".to_owned(),
    }
}
