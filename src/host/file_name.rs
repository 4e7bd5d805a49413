//! Choosing a name that no other installed file has.

/// The first of `stem`, `stem-2`, `stem-3` and so on that is not taken.
pub(super) fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = stem.to_owned();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    name
}
