//! Finding the name that the user meant when they mistyped it.

/// The known name that is the fewest edits away from a typed one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClosestMatch {
    pub(crate) edits: usize,
    pub(crate) name: String,
}

/// Returns the name in `known` that is closest to `typed`, in any letter case. A tie goes by name.
pub(crate) fn closest_match<S: AsRef<str>>(
    typed: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<ClosestMatch> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| ClosestMatch {
            edits: strsim::osa_distance(&typed, &name.as_ref().to_lowercase()),
            name: name.as_ref().to_owned(),
        })
        .min()
}

/// Returns the name in `known` that is close enough to `typed` for a "did you mean".
pub(crate) fn suggestion<S: AsRef<str>>(
    typed: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    let max_edits = (typed.chars().count() / 3).clamp(1, 3);
    let closest = closest_match(typed, known)?;
    if closest.edits > max_edits {
        return None;
    }
    Some(closest.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_name_may_have_more_slips() {
        for (typed, expected) in [
            ("kti", Some("kit")),
            ("KIT", Some("kit")),
            ("cat", None),
            ("pr-rveiewre", Some("pr-reviewer")),
            ("code-reviewer", None),
        ] {
            let found = suggestion(typed, ["kit", "pr-reviewer"]);
            assert_eq!(found.as_deref(), expected, "{typed}");
        }
    }
}
