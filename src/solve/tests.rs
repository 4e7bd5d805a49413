//! The solver, held against brute force.

use proptest::prelude::*;
use semver::Version;

use super::*;
use crate::formats::manifest::range::Range;

const VERSIONS: [&str; 5] = ["2.0.0", "1.5.0", "1.0.0", "2.1.0-rc.1", ""];
const RANGES: [&str; 7] = ["", "*", "^1", "^2", ">=1.2", "=1.0.0", ">=2.1.0-rc.0"];
const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// For each of `NAMES`, its releases: a version and what it needs.
#[derive(Clone, Debug)]
struct FakeRegistry(Vec<Vec<(Option<Version>, Vec<Need>)>>);

fn position(name: &PackageName) -> usize {
    NAMES
        .iter()
        .position(|known| *known == name.as_str())
        .unwrap()
}

impl ReleaseSource for FakeRegistry {
    fn releases(&mut self, name: &PackageName) -> Result<Vec<Option<Version>>> {
        Ok(self.0[position(name)]
            .iter()
            .map(|(version, _)| version.clone())
            .collect())
    }

    fn needs(&mut self, name: &PackageName, release: usize) -> Result<Vec<Need>> {
        Ok(self.0[position(name)][release].1.clone())
    }
}

impl FakeRegistry {
    /// Returns whether `choice`, a release or none for each of `NAMES`, meets every need.
    fn accepts(&self, roots: &[Need], choice: &[Option<usize>]) -> bool {
        let chosen = choice
            .iter()
            .zip(&self.0)
            .filter_map(|(release, releases)| releases.get((*release)?));
        roots
            .iter()
            .chain(chosen.flat_map(|(_, needs)| needs))
            .all(|need| {
                let at = position(&need.name);
                let release = choice[at].and_then(|release| self.0[at].get(release));
                release.is_some_and(|(version, _)| {
                    need.range
                        .as_ref()
                        .is_none_or(|range| range.admits(version.as_ref()))
                })
            })
    }
}

fn need(name: &str, range: &str) -> Need {
    Need {
        name: PackageName::new(name).unwrap(),
        range: Range::new(range).ok(),
    }
}

fn needs() -> impl Strategy<Value = Vec<Need>> {
    let one = (
        prop::sample::select(&NAMES[..]),
        prop::sample::select(&RANGES[..]),
    );
    prop::collection::vec(one.prop_map(|(name, range)| need(name, range)), 0..3)
}

fn registry() -> impl Strategy<Value = FakeRegistry> {
    let releases = (
        prop::sample::subsequence(&VERSIONS[..], 0..=3),
        prop::collection::vec(needs(), 3),
    );
    let releases = releases.prop_map(|(versions, needs)| {
        versions
            .iter()
            .map(|version| version.parse().ok())
            .zip(needs)
            .collect()
    });
    prop::collection::vec(releases, NAMES.len()).prop_map(FakeRegistry)
}

/// Returns each way to take one of three releases, or none, of every package.
fn every_choice() -> Vec<Vec<Option<usize>>> {
    let mut choices = vec![Vec::new()];
    for _ in NAMES {
        let mut longer = Vec::new();
        for choice in &choices {
            for release in [None, Some(0), Some(1), Some(2)] {
                longer.push([choice.as_slice(), &[release]].concat());
            }
        }
        choices = longer;
    }
    choices
}

proptest! {
    #![proptest_config(crate::properties::seeded(500))]

    #[test]
    fn it_finds_a_choice_exactly_when_brute_force_does(mut registry in registry(), roots in needs()) {
        let possible = every_choice().iter().any(|choice| registry.accepts(&roots, choice));
        match solve(&roots, &mut registry).unwrap() {
            Solution::Chosen(chosen) => {
                let choice = NAMES.map(|name| chosen.get(name).copied());
                prop_assert!(registry.accepts(&roots, &choice));
            }
            Solution::Conflict(why) => {
                prop_assert!(!possible);
                prop_assert!(!why.notes.is_empty());
            }
        }
    }
}

#[test]
fn a_conflict_is_explained_in_plain_words() {
    let release = |version: &str, needs| (version.parse().ok(), needs);
    let mut registry = FakeRegistry(vec![
        vec![release("1.0.0", vec![need("c", "^1")])],
        vec![release("1.0.0", vec![need("c", "^2")])],
        vec![release("2.0.0", vec![]), release("1.0.0", vec![])],
    ]);
    let roots = [need("a", "1"), need("b", "1")];
    let Solution::Conflict(why) = solve(&roots, &mut registry).unwrap() else {
        panic!("`a` and `b` cannot both be installed");
    };
    for fact in [
        "`a` 1.0.0 needs `c` ^1",
        "`b` 1.0.0 needs `c` ^2",
        "`c` has 2.0.0, 1.0.0",
    ] {
        assert!(why.notes.iter().any(|note| note == fact), "{why}");
    }
}

/// A registry that counts the questions that it is asked.
struct CountingRegistry {
    registry: FakeRegistry,
    lists_read: usize,
    needs_read: usize,
}

impl ReleaseSource for CountingRegistry {
    fn releases(&mut self, name: &PackageName) -> Result<Vec<Option<Version>>> {
        self.lists_read += 1;
        self.registry.releases(name)
    }

    fn needs(&mut self, name: &PackageName, release: usize) -> Result<Vec<Need>> {
        self.needs_read += 1;
        self.registry.needs(name, release)
    }
}

/// Solves for `a`, each of whose `count` releases needs its own `b`, which needs a missing `c`.
fn long_conflict(count: usize) -> (Diagnostic, CountingRegistry) {
    let mut packages = vec![Vec::new(); 3];
    for minor in (0..count).rev() {
        let version = format!("1.{minor}.0").parse().ok();
        packages[0].push((version.clone(), vec![need("b", &format!("=1.{minor}.0"))]));
        packages[1].push((version.clone(), vec![need("c", &format!("=9.{minor}.0"))]));
        packages[2].push((version, Vec::new()));
    }
    let mut source = CountingRegistry {
        registry: FakeRegistry(packages),
        lists_read: 0,
        needs_read: 0,
    };
    let Solution::Conflict(why) = solve(&[need("a", "*")], &mut source).unwrap() else {
        panic!("there is no `c` 9");
    };
    (why, source)
}

#[test]
fn a_conflict_reads_each_release_once_to_solve_and_once_to_explain() {
    let (_, source) = long_conflict(100);
    assert_eq!(source.lists_read, 3);
    assert!(source.needs_read <= 2 * 201, "{}", source.needs_read);
}

#[test]
fn a_conflict_among_many_releases_fits_on_a_screen() {
    let (why, _) = long_conflict(100);
    assert!(why.notes.len() < 20, "{why}");
    for fact in [
        "`b` 1.99.0 needs `c` =9.99.0",
        "… and 96 older releases of `b` need `c` too",
    ] {
        assert!(why.notes.iter().any(|note| note == fact), "{why}");
    }
}
