//! The one scanner for placeholders: `${NAME}` in a package's text, and `{name}` in our own templates.

/// Text with its placeholders replaced, as far as they could be.
pub(crate) struct Expanded<'a> {
    pub(crate) text: String,
    /// The placeholders that were left as they were written, in their order.
    pub(crate) unresolved: Vec<Unresolved<'a>>,
}

/// A placeholder that was not replaced.
#[derive(Debug, PartialEq)]
pub(crate) enum Unresolved<'a> {
    /// The lookup had no value for this text between the braces.
    Unknown(&'a str),
    /// No `}` comes before the next placeholder or the end of the text.
    Unclosed,
}

/// Replaces each `${…}` in `text` by what `lookup` gives for the text between its braces.
///
/// There is one pass, so a value that holds a placeholder is not expanded in its turn.
pub(crate) fn expand_variables<'a, 'v>(
    text: &'a str,
    lookup: impl Fn(&'a str) -> Option<&'v str>,
) -> Expanded<'a> {
    expand(text, "${", lookup)
}

/// Does the same for placeholders that run from `opening` to the next `}`.
pub(super) fn expand<'a, 'v>(
    text: &'a str,
    opening: &str,
    lookup: impl Fn(&'a str) -> Option<&'v str>,
) -> Expanded<'a> {
    let mut pieces = text.split(opening);
    let mut expanded = Expanded {
        text: pieces.next().unwrap_or_default().to_owned(),
        unresolved: Vec::new(),
    };

    for piece in pieces {
        match piece.split_once('}') {
            Some((inside, after)) => match lookup(inside) {
                Some(value) => {
                    expanded.text.extend([value, after]);
                    continue;
                }
                None => expanded.unresolved.push(Unresolved::Unknown(inside)),
            },
            None => expanded.unresolved.push(Unresolved::Unclosed),
        }
        expanded.text.extend([opening, piece]);
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(name: &str) -> Option<&'static str> {
        match name {
            "DIR" => Some("/a/${ROOT}"),
            "ROOT" => Some("/b"),
            _ => None,
        }
    }

    #[test]
    fn a_value_is_not_expanded_again() {
        let expanded = expand_variables("${DIR} ${ROOT}", lookup);
        assert_eq!(expanded.text, "/a/${ROOT} /b");
        assert_eq!(expanded.unresolved, []);
    }

    #[test]
    fn what_cannot_be_replaced_stays_and_is_listed() {
        let expanded = expand_variables("${HOME} ${X:-${ROOT}}", lookup);
        assert_eq!(expanded.text, "${HOME} ${X:-/b}");
        assert_eq!(
            expanded.unresolved,
            [Unresolved::Unknown("HOME"), Unresolved::Unclosed]
        );
    }
}
