//! Taking an edit of an installed file back to the package's file that it was written from.
//!
//! A merge by lines would not do: the user may edit the very line in which skillpm rewrote a name,
//! or the one after its preface. So both are compared word by word.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// One difference between two texts, as the bytes that it has in each.
struct Difference {
    old: Range<usize>,
    new: Range<usize>,
}

/// Returns `source` with the changes that turned `written` into `edited`.
///
/// `written` is what skillpm made of `source`. If a change is inside something that only `written`
/// has, the error is the bytes of `edited` that hold that change.
pub(crate) fn transfer(source: &str, written: &str, edited: &str) -> Result<String, Range<usize>> {
    if source == written {
        return Ok(edited.to_owned());
    }
    let generated = differences(written, source);

    let mut result = String::new();
    let mut next = 0;
    for change in differences(written, edited) {
        if generated.iter().any(|part| breaks(&change.old, part)) {
            return Err(change.new);
        }
        let start = offset_in_source(change.old.start, &generated);
        result.push_str(&source[next..start]);
        result.push_str(&edited[change.new]);
        next = offset_in_source(change.old.end, &generated);
    }
    result.push_str(&source[next..]);
    Ok(result)
}

/// Whether a change to the bytes `changed` cuts into the `generated` part, or would only undo it.
fn breaks(changed: &Range<usize>, generated: &Difference) -> bool {
    let part = &generated.old;
    let ends = [changed.start, changed.end];
    let cuts = ends.iter().any(|&end| part.start < end && end < part.end);
    cuts || (generated.new.is_empty() && changed == part)
}

/// Returns where the source has the `offset` of the written text, which is in no `generated` part.
fn offset_in_source(offset: usize, generated: &[Difference]) -> usize {
    match generated.iter().rfind(|part| part.old.end <= offset) {
        Some(before) => before.new.end + (offset - before.old.end),
        None => offset,
    }
}

/// Returns the words that differ, in order. Lines are compared first, so that only like is
/// compared with like.
fn differences(old: &str, new: &str) -> Vec<Difference> {
    let old_lines: Vec<_> = old.split_inclusive('\n').collect();
    let new_lines: Vec<_> = new.split_inclusive('\n').collect();

    let mut all = Vec::new();
    for lines in compare(&old_lines, &new_lines, 0, 0) {
        let old_words = words(&old[lines.old.clone()]);
        let new_words = words(&new[lines.new.clone()]);
        all.extend(compare(
            &old_words,
            &new_words,
            lines.old.start,
            lines.new.start,
        ));
    }
    all
}

/// Compares the pieces of two texts, which start at the bytes `old_at` and `new_at`.
fn compare(old: &[&str], new: &[&str], mut old_at: usize, mut new_at: usize) -> Vec<Difference> {
    let mut found = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let old_end = old_at + old[operation.old_range()].concat().len();
        let new_end = new_at + new[operation.new_range()].concat().len();
        if operation.tag() != DiffTag::Equal {
            found.push(Difference {
                old: old_at..old_end,
                new: new_at..new_end,
            });
        }
        old_at = old_end;
        new_at = new_end;
    }
    found
}

/// Splits `text` into names, such as `kit:pr-reviewer`, and single other characters.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let name_length = rest.find(|c| !is_in_name(c)).unwrap_or(rest.len());
        let (word, after) = rest.split_at(name_length.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ':')
}
