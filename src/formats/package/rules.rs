//! A package's rules: the folder of instructions that goes to `.claude/rules/PACKAGE/`.

use super::{Package, renamed};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::is_same_name;
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::File;
use crate::formats::definition::Field;
use crate::formats::definition::document::Document;
use crate::formats::manifest::file_key::FileKey;

/// One Markdown file in a package's folder of rules.
#[derive(Clone)]
pub(crate) struct RuleFile {
    /// Its path in the package.
    pub(crate) path: RelPath,
    /// Its path in the folder, which it keeps when it is installed.
    pub(crate) inside: RelPath,
    pub(crate) file: File,
}

impl RuleFile {
    /// Whether `key`, as `disable` has it, names this rule of `package`.
    pub(crate) fn is_named(&self, package: &Package, key: &str) -> bool {
        FileKey::parse(key).is_some_and(|key| {
            is_same_name(&key.package, package.name.as_str())
                && renamed::files_named(package, &key).contains(&&self.path)
        })
    }

    /// Estimates the tokens that it adds to every conversation. One with `paths` adds none.
    pub(crate) fn tokens(&self) -> usize {
        match Document::parse(&self.file.bytes, &self.path) {
            Ok(document) if is_conditional(&document) => 0,
            Ok(document) => text::tokens(document.body().len()),
            Err(_) => text::tokens(self.file.bytes.len()),
        }
    }
}

fn is_conditional(document: &Document) -> bool {
    let Some(paths) = document.get(Field::Paths) else {
        return false;
    };
    let patterns = paths
        .as_array()
        .map_or(std::slice::from_ref(paths), Vec::as_slice);
    let mut patterns = patterns.iter().filter_map(|pattern| pattern.as_str());
    patterns.any(|pattern| !matches!(pattern.trim(), "" | "**"))
}

/// Returns the folder of rules that the scope names for `package`, or else the one that it names itself.
pub(crate) fn directory(package: &Package) -> Option<RelPath> {
    let table = package.manifest().package.as_ref();
    let own = table.and_then(|table| table.rules.as_ref());
    let directory = package.parts.rules.as_ref().or(own)?;

    if let Some(nesting) = &package.nesting
        && package.tree.within(directory).next().is_none()
    {
        return Some(nesting.directory.join(directory));
    }
    Some(directory.clone())
}

/// Returns a warning if a folder of rules is named for `package`, and has none.
pub(crate) fn missing(package: &Package) -> Option<Diagnostic> {
    let directory = directory(package)?;
    if !all(package).is_empty() {
        return None;
    }
    let message = format!("`{}` has no rules in `{directory}`", package.name);
    Some(Diagnostic::warning(Code::NotFound, message))
}

/// Returns the rules of `package`, disabled or not. A README is not one.
pub(crate) fn all(package: &Package) -> Vec<RuleFile> {
    let mut rules = Vec::new();
    let Some(directory) = directory(package) else {
        return rules;
    };
    for (path, file) in package.tree.within(&directory) {
        if let Some(stem) = path.markdown_stem()
            && !stem.eq_ignore_ascii_case("readme")
            && let Some(inside) = path.below(&directory)
        {
            rules.push(RuleFile {
                path: path.clone(),
                inside,
                file: file.clone(),
            });
        }
    }
    rules
}
