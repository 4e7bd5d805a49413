//! Putting a baseline's text in place of files of the packages that it depends on.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::Digest;
use crate::base::name::is_same_name;
use crate::base::path::RelPath;
use crate::base::text::{quoted, shell_word};
use crate::base::tree::File;
use crate::formats::definition::Kind;
use crate::formats::manifest::file_key::{FileKey, is_path};
use crate::formats::manifest::rules::{Arm, Override};
use crate::formats::package::{Package, code, custom, renamed};
use crate::link::{Facts, Layer, ReplacedFile};

/// What one baseline would put in a file.
struct Offer<'a> {
    baseline: &'a Package,
    arm: &'a Arm,
    bytes: Arc<[u8]>,
}

impl Offer<'_> {
    /// Returns the record of its taking the place of the file at `path` in `package`.
    fn record(&self, package: &Package, path: &RelPath) -> ReplacedFile {
        let Arm { when, target, .. } = self.arm;
        let mut reason = format!("the baseline `{}` overrides it", self.baseline.name);
        if !when.is_always() {
            reason += &format!(" when {when}");
        }
        let mut agents = self.baseline.of_kind(Kind::Agent);
        let read_from = match agents.find(|agent| is_same_name(&agent.name, target)) {
            Some(agent) => agent.shown.clone(),
            None => format!("{}{target}", self.baseline.shown),
        };

        ReplacedFile {
            package: package.name.clone(),
            path: path.clone(),
            overridden_by: target.clone(),
            read_from,
            digest: Digest::of(&self.bytes),
            reason,
            own_file: None,
            baseline: Some(self.baseline.name.clone()),
        }
    }
}

/// Whether any baseline in `layer` overrides a file.
pub(super) fn are_overridden(layer: &Layer) -> bool {
    layer.packages.iter().any(|package| {
        package.baseline.is_in_force() && !package.manifest().file_overrides.is_empty()
    })
}

/// Applies the baselines' overrides to each file of `layer` that its scope has left alone.
///
/// What cannot be applied is recorded, and stops no link, so that the scope can still settle it.
pub(super) fn apply(layer: &mut Layer, facts: &Facts) -> Result<()> {
    let all = layer.packages.clone();
    let mut packages = Vec::new();
    let mut problems = Vec::new();
    for package in &all {
        let mut tree = package.tree.clone();
        for (path, offers) in offers_for(package, &all, facts, &mut problems) {
            if is_scopes_own(layer, package, path) {
                continue;
            }
            if offers.iter().any(|offer| offer.bytes != offers[0].bytes) {
                problems.push(dispute(package, path, &offers));
                continue;
            }

            let original = package.tree.get(path.as_str()).expect("it is a candidate");
            let file = File {
                bytes: offers[0].bytes.clone(),
                executable: original.executable,
            };
            tree.insert(path.clone(), file);
            layer.replaced_files.push(offers[0].record(package, path));
        }
        packages.push(custom::with_tree(package, tree)?);
    }

    layer.packages = packages;
    layer.baseline_problems = problems;
    Ok(())
}

/// Returns what the baselines among `all` offer for each file of `package`.
fn offers_for<'a>(
    package: &'a Package,
    all: &'a [Arc<Package>],
    facts: &Facts,
    problems: &mut Vec<Diagnostic>,
) -> BTreeMap<&'a RelPath, Vec<Offer<'a>>> {
    let mut offers = BTreeMap::<_, Vec<_>>::new();
    for baseline in all {
        if !baseline.baseline.packages.contains(&package.name) {
            continue;
        }
        for (key, rule) in &baseline.manifest().file_overrides {
            if !is_same_name(&key.package, package.name.as_str()) {
                continue;
            }
            let path = match replaceable_file(package, key, rule) {
                Ok(path) => path,
                Err(reason) => {
                    problems.push(unusable(baseline, key, reason));
                    continue;
                }
            };

            if let Some(arm) = rule.0.iter().find(|arm| facts.satisfy(&arm.when))
                && let Some(bytes) = content(baseline, &arm.target, package, path)
            {
                offers.entry(path).or_default().push(Offer {
                    baseline,
                    arm,
                    bytes,
                });
            }
        }
    }
    offers
}

/// Returns the file of `package` that `key` names, or else why `rule` cannot apply.
fn replaceable_file<'a>(
    package: &'a Package,
    key: &FileKey,
    rule: &Override,
) -> Result<&'a RelPath, &'static str> {
    if rule.0.iter().any(|arm| arm.when.reads_changes()) {
        return Err("a file cannot depend on the branch");
    }
    if rule.additions().next().is_some() {
        return Err("no file runs beside another");
    }
    match renamed::files_named(package, key)[..] {
        [] => Err("there is no such file"),
        [path] if code::is_manifest(path) => Err("a manifest cannot be replaced"),
        [path] => Ok(path),
        [_, _, ..] => Err("several files end so"),
    }
}

/// Returns what the `target` of `baseline` puts at `path` in `package`.
///
/// An agent's body goes under the frontmatter of the definition that is there, if one is.
fn content(
    baseline: &Package,
    target: &str,
    package: &Package,
    path: &RelPath,
) -> Option<Arc<[u8]>> {
    let bytes = baseline.baseline.replacements.get(target)?;
    let mut definitions = package.definitions.iter();
    if !is_path(target)
        && let Some(original) = definitions.find(|definition| definition.path() == Some(path))
    {
        let document = original.document.with_body(&String::from_utf8_lossy(bytes));
        return Some(document.text().as_bytes().into());
    }
    Some(bytes.clone())
}

/// Whether the scope has itself overridden or edited the file at `path` in `package`.
fn is_scopes_own(layer: &Layer, package: &Package, path: &RelPath) -> bool {
    let mut replaced = layer.replaced_files.iter();
    replaced.any(|file| file.package == package.name && file.path == *path)
        || custom::changed_files(package).contains(&path)
}

fn dispute(package: &Package, path: &RelPath, offers: &[Offer]) -> Diagnostic {
    let key = format!("{}:{path}", package.name);
    let baselines = quoted(offers.iter().map(|offer| &offer.baseline.name));
    let message = format!("the baselines {baselines} disagree about the file `{key}`");
    let hint = format!(
        "choose one with `skillpm override {} <FILE>`",
        shell_word(&key)
    );
    Diagnostic::error(Code::BaselineConflict, message).hint(hint)
}

fn unusable(baseline: &Package, key: &FileKey, reason: &str) -> Diagnostic {
    let message = format!(
        "the override of `{key}` in the baseline `{}` does not apply: {reason}",
        baseline.name
    );
    Diagnostic::warning(Code::UnusedRule, message).hint("update the baseline, or tell its author")
}
