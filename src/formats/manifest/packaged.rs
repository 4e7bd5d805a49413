//! A package's `skillpm.toml`, which a later release may have written and its user cannot correct.
//!
//! An unknown key is passed over, with a warning, at the top of the file, in `[package]` and in `[project]`.
//! The first two describe the package and the third is its author's own, so a release that puts a limit or a
//! grant in one of them must raise `format-version`.
//!
//! Anywhere else an unknown key could limit or grant something, and is refused. `[dependencies]` and
//! `[registries]` say which bytes are fetched, `[flows]` what a step may run and how often, and `[slots]`,
//! `[overrides]` and `[patches]` which agent does the work and with which tools.

use std::fmt::Display;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::{Manifest, VERSION};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Location, Result};
use crate::base::format;
use crate::base::spelling::suggestion;

const TOP_KEYS: [&str; 10] = [
    "format-version",
    "project",
    "package",
    "registries",
    "dependencies",
    "overrides",
    "patches",
    "slots",
    "flows",
    "renamed",
];
const PACKAGE_KEYS: [&str; 5] = ["name", "version", "description", "entry", "rules"];
const PROJECT_KEYS: [&str; 9] = [
    "hosts",
    "accept-wider-tools",
    "token-budget",
    "disable",
    "language",
    "enforce-flows",
    "vendor",
    "folders",
    "require-review",
];

/// Reads a package's manifest, and returns a warning for each key that was passed over.
pub(crate) fn parse(source: &str, path: &dyn Display) -> Result<(Manifest, Vec<Diagnostic>)> {
    VERSION.check_declared(source, path)?;
    let mut document = format::table(source, path)?;
    let top = document.get_mut();

    let mut unknown = remove_unknown(top, &TOP_KEYS);
    for (name, known) in [
        ("package", &PACKAGE_KEYS[..]),
        ("project", &PROJECT_KEYS[..]),
    ] {
        if let Some(DeValue::Table(table)) = top.get_mut(name).map(Spanned::get_mut) {
            unknown.extend(remove_unknown(table, known));
        }
    }
    remove_authors_choices(top);

    let manifest = format::from_table(document, source, path).map_err(with_upgrade_hint)?;
    let warnings = unknown
        .iter()
        .map(|key| unknown_key_warning(key, source, path))
        .collect();
    Ok((Manifest::with_files_apart(manifest), warnings))
}

/// Takes the unknown keys out of `table`, and returns them.
///
/// A key that is close to a known one stays, to be refused: `[flow]` would hide a whole flow.
fn remove_unknown<'a>(table: &mut DeTable<'a>, known: &[&str]) -> Vec<Spanned<DeString<'a>>> {
    let unknown: Vec<_> = table
        .keys()
        .filter(|key| suggestion(key.get_ref(), known).is_none())
        .cloned()
        .collect();
    for key in &unknown {
        table.remove(key);
    }
    unknown
}

/// Removes the tables that are about the project that the package lives in, and not about the package.
fn remove_authors_choices(top: &mut DeTable) {
    // No install reads `[project]`, so a host that only a later release knows does no harm there.
    top.remove("project");
    if !top.contains_key("package") {
        for name in ["dependencies", "overrides", "patches"] {
            top.remove(name);
        }
    }
}

fn unknown_key_warning(key: &Spanned<DeString>, source: &str, path: &dyn Display) -> Diagnostic {
    let message = format!(
        "`{path}` has the key `{}`, which this skillpm ignores",
        key.get_ref()
    );
    Diagnostic::warning(Code::UnknownKey, message)
        .at(Location::new(path, source, key.span()))
        .hint("upgrade skillpm, if a later release reads it")
}

fn with_upgrade_hint(error: Error) -> Error {
    let hint =
        "if a later release reads that line, upgrade skillpm: it could limit or grant something";
    error.first().clone().hint(hint).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::manifest::{PackageTable, ProjectTable};

    fn keys_of<T: schemars::JsonSchema>() -> Vec<String> {
        schemars::schema_for!(T).as_value()["properties"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect()
    }

    #[test]
    fn the_known_keys_are_those_of_the_types() {
        assert_eq!(keys_of::<Manifest>(), TOP_KEYS);
        assert_eq!(keys_of::<PackageTable>(), PACKAGE_KEYS);
        assert_eq!(keys_of::<ProjectTable>(), PROJECT_KEYS);
    }
}
