//! Setting and removing the keys of a TOML document without losing the comments above them.

use toml_edit::{Decor, DocumentMut, Item, Table, TableLike, Value};

/// Sets `key` in the table at `path`, which is made if need be. An old value's comments stay.
///
/// Whatever is already at `path` must be tables.
pub(super) fn set(document: &mut DocumentMut, path: &[&str], key: &str, mut value: Value) {
    // The comments at the end of the file would slide below a new table, so they go above it.
    let mut closing_comments = None;
    let trailing = trailing(document);
    if !document.contains_key(path[0]) && !trailing.trim().is_empty() {
        closing_comments = Some(format!("{}\n\n", trailing.trim_end()));
        document.set_trailing("");
    }

    let mut table: &mut dyn TableLike = document.as_table_mut();
    for (depth, part) in path.iter().enumerate() {
        if !table.contains_key(part) {
            let mut new = Table::new();
            new.set_implicit(true);
            if depth + 1 == path.len()
                && let Some(comments) = closing_comments.take()
            {
                new.decor_mut().set_prefix(comments);
            }
            table.insert(part, Item::Table(new));
        }
        table = table
            .get_mut(part)
            .and_then(Item::as_table_like_mut)
            .expect("the manifest was validated");
    }

    if let Some(Item::Value(old)) = table.get_mut(key) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else {
        table.insert(key, Item::Value(value));
    }
}

/// Removes `key` from the table at `path`, and then each table that this leaves empty.
///
/// The comments above the key move to the next key, or else to the end of the file.
pub(super) fn remove(document: &mut DocumentMut, path: &[&str], key: &str) {
    let Some(table) = table_at(document, path) else {
        return;
    };
    let comments = match table.get_key_value(key) {
        Some((_, Item::Table(inner))) => prefix(inner.decor()).to_owned(),
        Some((key, _)) => prefix(key.leaf_decor()).to_owned(),
        None => return,
    };
    let next_key = key_after(table, key);

    table.remove(key);
    let is_emptied = table.is_empty();

    if comments.contains('#') {
        if let Some(mut next) = next_key.and_then(|next| table.key_mut(&next)) {
            let joined = comments + prefix(next.leaf_decor());
            next.leaf_decor_mut().set_prefix(joined);
        } else {
            document.set_trailing(comments + trailing(document));
        }
    }
    if is_emptied && let Some((last, parents)) = path.split_last() {
        remove(document, parents, last);
    }
}

fn table_at<'a>(document: &'a mut DocumentMut, path: &[&str]) -> Option<&'a mut dyn TableLike> {
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for part in path {
        table = table.get_mut(part)?.as_table_like_mut()?;
    }
    Some(table)
}

/// Returns the key that follows `key`, unless that starts a table of its own.
fn key_after(table: &dyn TableLike, key: &str) -> Option<String> {
    let (next, item) = table.iter().skip_while(|(name, _)| *name != key).nth(1)?;
    if item.is_value() {
        Some(next.to_owned())
    } else {
        None
    }
}

/// Returns the comments and blank lines before a key or a table.
fn prefix(decor: &Decor) -> &str {
    let text = decor.prefix().and_then(|prefix| prefix.as_str());
    text.unwrap_or_default()
}

/// Returns the comments and blank lines at the end of the file.
fn trailing(document: &DocumentMut) -> &str {
    document.trailing().as_str().unwrap_or_default()
}
