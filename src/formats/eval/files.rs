//! Reading a case's files, and those that it names.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result, bail};
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::Tree;
use crate::formats::yaml;

/// The name of the folders that hold cases.
pub(crate) const EVALS: &str = "evals";

/// The keys of a YAML or JSON mapping, with their values.
pub(super) type Fields = Map<String, Value>;

/// Whether `path` is anywhere in a folder named `evals`.
pub(super) fn is_case_file(path: &RelPath) -> bool {
    let dir = path.parent();
    dir.parts().any(|part| part.eq_ignore_ascii_case(EVALS))
}

/// Returns the path that `written` names from `dir`.
pub(super) fn follow(dir: &RelPath, written: &str) -> Result<RelPath> {
    match dir.follow(written) {
        Some(path) => Ok(path),
        None => bail!(
            Code::InvalidPath,
            "the path `{written}` leaves the package or project"
        ),
    }
}

/// Returns a file's text with the line endings that it has, and no byte-order mark.
pub(super) fn read_verbatim(tree: &Tree, path: &RelPath) -> Result<String> {
    let Some((_, file)) = tree.find(path.as_str()) else {
        bail!(Code::NotFound, "there is no file `{path}`");
    };
    Ok(text::decode(&file.bytes, path)?.into_owned())
}

/// Returns a file's text with LF line endings.
pub(super) fn read_text(tree: &Tree, path: &RelPath) -> Result<String> {
    Ok(text::lf(&read_verbatim(tree, path)?).into_owned())
}

/// Returns the keys of a YAML file.
pub(super) fn read_yaml(tree: &Tree, path: &RelPath) -> Result<Fields> {
    parse_yaml(&read_text(tree, path)?, path)
}

/// Returns the frontmatter of a Markdown file, and its trimmed body.
///
/// Nothing is repaired, as it is for a definition: a guess at a grader would be a wrong score.
pub(super) fn read_markdown(tree: &Tree, path: &RelPath) -> Result<(Fields, String)> {
    let text = read_text(tree, path)?;
    let lines: Vec<_> = text.trim_start().lines().collect();
    if lines.first().is_none_or(|line| line.trim_end() != "---") {
        return Ok((Fields::new(), text.trim().to_owned()));
    }

    let rest = &lines[1..];
    let Some(end) = rest.iter().position(|line| line.trim_end() == "---") else {
        bail!(
            Code::InvalidFrontmatter,
            "the frontmatter of `{path}` has no closing `---`"
        );
    };
    let fields = parse_yaml(&format!("\n{}\n", rest[..end].join("\n")), path)?;
    Ok((fields, rest[end + 1..].join("\n").trim().to_owned()))
}

fn parse_yaml(source: &str, path: &RelPath) -> Result<Fields> {
    if source.trim().is_empty() {
        return Ok(Fields::new());
    }
    match yaml::try_parse_mapping(source) {
        Ok(fields) => Ok(fields),
        Err(why) => bail!(Code::InvalidFile, "`{path}` is not valid YAML: {why}"),
    }
}

/// Removes `key` from `fields`, and returns its value unless that is absent or null.
pub(super) fn take<T: DeserializeOwned>(fields: &mut Fields, key: &str) -> Result<Option<T>> {
    let value = fields.remove(key).unwrap_or_default();
    serde_json::from_value(value)
        .map_err(|error| Error::new(Code::InvalidFile, format!("`{key}` is not valid: {error}")))
}

/// Fails if `fields`, from which all known keys were taken, has any left.
pub(super) fn refuse_unknown(fields: &Fields, place: &str) -> Result<()> {
    if let Some(key) = fields.keys().next() {
        bail!(Code::UnknownKey, "{place} has the unknown key `{key}`");
    }
    Ok(())
}

/// Copies the file or folder `from` to the path `to` of `workspace`.
///
/// It fails if that would show the agent one of the files in `hidden`.
pub(super) fn copy(
    tree: &Tree,
    from: &RelPath,
    to: &RelPath,
    hidden: &[RelPath],
    workspace: &mut Tree,
) -> Result<()> {
    if let Some(path) = hidden
        .iter()
        .find(|path| *path == from || path.below(from).is_some())
    {
        bail!(
            Code::InvalidPath,
            "the files for the workspace include `{path}`, which the agent must not see";
            "keep them in a folder of their own"
        );
    }

    if let Some(file) = tree.get(from.as_str()) {
        if to.is_root() {
            bail!(Code::InvalidPath, "`{from}` is a file, and not a folder");
        }
        workspace.insert(to.clone(), file.clone());
        return Ok(());
    }

    if tree.within(from).next().is_none() {
        bail!(Code::NotFound, "there is no file or folder `{from}`");
    }
    for (path, file) in tree.within(from) {
        if let Some(below) = path.below(from) {
            workspace.insert(to.join(&below), file.clone());
        }
    }
    Ok(())
}
