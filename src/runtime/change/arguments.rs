//! What a review's arguments say of the thing to review.

use std::path::Path;

/// The pull request and the paths that a skill's arguments name.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ReviewArguments {
    pub(super) pull_request: Option<u64>,
    /// The words that name a file or a directory.
    pub(super) paths: Vec<String>,
}

impl ReviewArguments {
    /// Reads `arguments`, whose paths start at `root`.
    pub(super) fn parse(arguments: &str, root: &Path) -> Self {
        // One argument is passed on as it was typed, so a path in it has no quotes.
        if !arguments.is_empty() && number_in(arguments).is_none() && root.join(arguments).exists()
        {
            return Self {
                pull_request: None,
                paths: vec![arguments.to_owned()],
            };
        }

        let words = shlex::split(&arguments.replace('#', r"\#"))
            .unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
        let mut parsed = Self::default();
        for (index, word) in words.iter().enumerate() {
            // Further into a sentence, a number could be anything.
            let may_be_number = index == 0 || words.len() == 2 || word.contains("://");
            if may_be_number && let Some(number) = number_in(word) {
                parsed.pull_request.get_or_insert(number);
            } else if !word.is_empty() && root.join(word).exists() {
                parsed.paths.push(word.clone());
            }
        }
        parsed
    }
}

/// Reads `12`, `#12`, GitLab's `!12`, or the address of a pull request's page.
fn number_in(word: &str) -> Option<u64> {
    if word.contains("://") {
        let (_, rest) = word
            .split_once("/pull/")
            .or_else(|| word.split_once("/merge_requests/"))?;
        return rest.split(['/', '#', '?']).next()?.parse().ok();
    }
    word.trim_start_matches(['#', '!']).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_request_is_named_by_its_number_or_its_page() {
        let root = tempfile::tempdir().unwrap();
        for (arguments, expected) in [
            ("12", Some(12)),
            ("#12 post", Some(12)),
            ("post !12", Some(12)),
            ("look at https://example.com/a/b/pull/12/files", Some(12)),
            ("https://example.com/a/-/merge_requests/12", Some(12)),
            ("mind line 12, and don't skip 13", None),
            ("", None),
        ] {
            let parsed = ReviewArguments::parse(arguments, root.path());
            assert_eq!(parsed.pull_request, expected, "{arguments}");
        }
    }

    #[test]
    fn a_word_is_a_path_if_it_exists() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("src/a b")).unwrap();
        for (arguments, expected) in [
            ("src absent", &["src"][..]),
            ("src/a b", &["src/a b"]),
            ("'src/a b' src", &["src/a b", "src"]),
            ("", &[]),
        ] {
            let parsed = ReviewArguments::parse(arguments, root.path());
            assert_eq!(parsed.paths, expected, "{arguments}");
        }
    }
}
