//! Finding `/name` and `PACKAGE:NAME` in a definition's text, and telling the call of a skill from a path.

use std::ops::Range;

/// Verbs whose object is a skill. "Call" and "use" are also said of endpoints and directories.
const VERBS: [&str; 8] = [
    "run", "runs", "running", "re-run", "rerun", "invoke", "invokes", "invoking",
];
/// Verbs whose object is a skill if it also has the shape of a skill's name.
const WEAK_VERBS: [&str; 4] = ["use", "using", "execute", "start"];
const ARTICLES: [&str; 3] = ["a", "an", "the"];
const NEGATIONS: [&str; 3] = ["not", "never", "don't"];

/// Words that follow the name of a skill.
const NOUNS: [&str; 7] = [
    "skill",
    "command",
    "session",
    "スキル",
    "コマンド",
    "を実行",
    "技能",
];

/// The directories at the root of a disk.
const DIRECTORIES: [&str; 14] = [
    "app",
    "bin",
    "dev",
    "etc",
    "home",
    "mnt",
    "opt",
    "proc",
    "root",
    "srv",
    "tmp",
    "usr",
    "var",
    "workspace",
];

/// Finds each name that follows a lone `/` in `body`.
pub(super) fn names(body: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (slash, _) in body.match_indices('/') {
        spans.extend(name_after(body, slash));
    }
    spans
}

/// Finds each `a:b` in `body` that is a word of its own.
pub(super) fn qualified_names(body: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (colon, _) in body.match_indices(':') {
        if !body[colon + 1..].starts_with(is_name_character) {
            continue;
        }
        let before = body[..colon].trim_end_matches(|c| c != ':' && is_name_character(c));
        let rest = body[colon + 1..].trim_start_matches(is_name_character);
        let word = body[before.len()..body.len() - rest.len()].trim_end_matches(':');

        let is_in_path = before.ends_with(['/', '.', '@', ':'])
            || rest
                .strip_prefix(['/', '.'])
                .is_some_and(|more| more.starts_with(is_name_character));
        if before.len() < colon && word.contains(':') && !is_in_path {
            spans.push(before.len()..before.len() + word.len());
        }
    }
    spans
}

/// Returns the name after the `/` at the byte `slash`, unless that is within a path, a URL or a word.
fn name_after(body: &str, slash: usize) -> Option<Range<usize>> {
    let before = body[..slash].trim_end_matches(['`', '*', '"', '\'', '(']);
    if before.ends_with(|c: char| c.is_ascii_graphic()) {
        return None;
    }

    let rest = &body[slash + 1..];
    let length = rest.find(|c| !is_name_character(c)).unwrap_or(rest.len());
    let name = rest[..length].trim_end_matches(':');
    let after = &rest[name.len()..];
    let has_extension = after
        .strip_prefix('.')
        .is_some_and(|more| more.starts_with(is_name_character));
    let is_name = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.ends_with(|c: char| c.is_ascii_alphanumeric());

    if !is_name || has_extension || after.starts_with(['/', '=', '{', '<']) {
        return None;
    }
    Some(slash + 1..slash + 1 + name.len())
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ':')
}

/// Whether the words around the `/name` whose name is at `span` of `text` say that it is to be run.
pub(crate) fn is_invocation(text: &str, span: Range<usize>) -> bool {
    let name = &text[span.clone()];
    if DIRECTORIES.contains(&name) || name.ends_with("-name") {
        return false;
    }

    let line_before = text[..span.start].rsplit('\n').next().unwrap_or_default();
    let line_before = line_before.to_lowercase();
    let words: Vec<_> = line_before
        .rsplit(|c: char| c.is_whitespace() || "`*\"(/".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let mut nearest_first = words.iter().filter(|word| !ARTICLES.contains(word));
    let verb = nearest_first.next().unwrap_or(&"");
    if nearest_first
        .next()
        .is_some_and(|word| NEGATIONS.contains(word))
    {
        return false;
    }

    let is_compound = name.contains(['-', ':']);
    if VERBS.contains(verb) || (WEAK_VERBS.contains(verb) && is_compound) {
        return true;
    }

    // "A `/name` command" is one that some client may have, and not one that the skill needs.
    let is_indefinite = matches!(words.first(), Some(&("a" | "an")));
    let after = text[span.end..].trim_start_matches(['`', '*', '"', ' ']);
    !is_indefinite && NOUNS.iter().any(|noun| after.starts_with(noun))
}

/// Whether the sentence in which `span` of `text` stands has a "not" or the like before it.
pub(crate) fn is_negated(text: &str, span: Range<usize>) -> bool {
    let sentence = text[..span.start]
        .rsplit(['\n', '.'])
        .next()
        .unwrap_or_default();
    let sentence = sentence.to_lowercase();
    let mut words = sentence.split(|c: char| !c.is_alphabetic() && c != '\'');
    words.any(|word| NEGATIONS.contains(&word))
}
