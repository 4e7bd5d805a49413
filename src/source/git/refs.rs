//! The branches and tags of a repository, as `git ls-remote` lists them.

use std::collections::BTreeMap;

use crate::formats::lockfile::Commit;

/// Each ref's commit, by its full name.
pub(in crate::source) struct Refs(BTreeMap<String, Commit>);

impl Refs {
    /// Reads what `git ls-remote` printed.
    pub(super) fn parse(listing: &str) -> Self {
        let mut refs = BTreeMap::new();
        for line in listing.lines() {
            if let Some((id, name)) = line.split_once('\t')
                && let Ok(commit) = Commit::try_from(id.to_owned())
            {
                // An annotated tag's commit follows it as `TAG^{}`, and so replaces it here.
                refs.insert(name.trim_end_matches("^{}").to_owned(), commit);
            }
        }
        Self(refs)
    }

    /// Returns the full name of each ref.
    pub(in crate::source) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Returns whether there is a ref with exactly this name.
    pub(super) fn contains(&self, full_name: &str) -> bool {
        self.0.contains_key(full_name)
    }

    /// Returns the commit that git takes `name` for: as a full name, or else a tag,
    /// or else a branch.
    pub(in crate::source) fn find(&self, name: &str) -> Option<&Commit> {
        ["", "refs/tags/", "refs/heads/"]
            .iter()
            .find_map(|prefix| self.0.get(&format!("{prefix}{name}")))
    }
}

/// Returns whether `name` could be a commit's id, whole or shortened.
pub(super) fn may_be_commit_id(name: &str) -> bool {
    name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_the_commit_of_a_tag_before_that_of_a_branch() {
        let [branch, tag_object, tagged] = ["a", "b", "c"].map(|digit| digit.repeat(40));
        let refs = Refs::parse(&format!(
            "{branch}\trefs/heads/v1\n{tag_object}\trefs/tags/v1\n{tagged}\trefs/tags/v1^{{}}\n"
        ));
        for (name, expected) in [
            ("v1", Some(tagged)),
            ("refs/heads/v1", Some(branch)),
            ("v2", None),
        ] {
            assert_eq!(refs.find(name).map(Commit::to_string), expected, "{name}");
        }
    }
}
