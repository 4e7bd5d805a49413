//! `search`: finding packages in the registries by the words of their names and descriptions.

use serde::Serialize;

use super::load;
use super::resolve::RegistryLookup;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::project::Project;
use crate::registry::PackageListing;

/// What a search found.
#[derive(Default)]
pub(crate) struct SearchReport {
    /// The best comes first.
    pub(crate) hits: Vec<SearchHit>,
    /// A warning for each registry that could not be searched.
    pub(crate) warnings: Vec<Diagnostic>,
}

/// A package that was found, and the name of its registry.
#[derive(Serialize)]
pub(crate) struct SearchHit {
    #[serde(flatten)]
    pub(crate) listing: PackageListing,
    pub(crate) registry: String,
}

/// Returns the packages that have every word of `query`, in every registry or `only` in one.
pub(crate) fn search(
    project: &Project,
    query: &[String],
    only: Option<&str>,
) -> Result<SearchReport> {
    let sources = load::sources(project)?;
    let lookup =
        RegistryLookup::with_user_scope(project, &sources, project.manifest()?.registries)?;

    let words: Vec<_> = query
        .iter()
        .flat_map(|text| text.split_whitespace())
        .map(str::to_lowercase)
        .collect();

    let mut report = SearchReport::default();
    if let Some(registry) = only {
        let listings = sources.listings(&lookup.named(registry)?)?;
        report.hits = hits(registry, listings, &words);
    } else {
        for (registry, answer) in lookup.ask_all(|origin| sources.listings(origin)) {
            match answer {
                Ok(listings) => report.hits.extend(hits(registry, listings, &words)),
                Err(error) => {
                    let what = format!("the registry `{registry}` was not searched");
                    report.warnings.extend(error.context(what).into_warnings());
                }
            }
        }
    }

    rank(&mut report.hits, &words);
    Ok(report)
}

/// Returns those `listings` of `registry` that have all of `words`.
fn hits(registry: &str, listings: Vec<PackageListing>, words: &[String]) -> Vec<SearchHit> {
    let mut hits = Vec::new();
    for listing in listings {
        let text = [&*listing.name, &listing.description].join(" ");
        if count_missing(words, &text) == 0 {
            hits.push(SearchHit {
                listing,
                registry: registry.to_owned(),
            });
        }
    }
    hits
}

/// Puts a name that is one of the `words` first, and then the names that have the most of them.
fn rank(hits: &mut [SearchHit], words: &[String]) {
    hits.sort_by_cached_key(|hit| {
        let name = &hit.listing.name;
        let is_inexact = !words.contains(name);
        (is_inexact, count_missing(words, name), name.clone())
    });
}

/// Returns how many of `words`, which are in lower case, are not in `text`.
fn count_missing(words: &[String], text: &str) -> usize {
    let text = text.to_lowercase();
    words.iter().filter(|word| !text.contains(*word)).count()
}
