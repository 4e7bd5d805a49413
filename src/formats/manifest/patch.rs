//! The entries of `[patches]`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::is_same_name;
use crate::base::path::RelPath;
use crate::formats::definition::Field;
use crate::formats::definition::document::Document;

/// Header fields to set, and text to add to the body.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "BTreeMap<String, Value>")]
#[cfg_attr(test, schemars(with = "PatchSchema"))]
pub(crate) struct Patch {
    pub(crate) prepend: Option<RelPath>,
    pub(crate) append: Option<RelPath>,
    /// The fields to set, sorted by key. Installed files get new fields in this order.
    pub(crate) fields: Vec<(Field, Value)>,
}

impl Patch {
    /// Returns the files whose text it adds.
    pub(crate) fn files(&self) -> impl Iterator<Item = &RelPath> {
        self.prepend.iter().chain(&self.append)
    }

    /// Returns `original` with the patch applied. `texts` has the text of its files.
    pub(crate) fn applied(
        &self,
        original: &Document,
        texts: &BTreeMap<RelPath, String>,
    ) -> Document {
        let mut document = original.clone();
        for (field, value) in &self.fields {
            document = document.with(*field, value.clone());
        }
        if let Some(text) = self.prepend.as_ref().and_then(|path| texts.get(path)) {
            document = document.prepend(text);
        }
        if let Some(text) = self.append.as_ref().and_then(|path| texts.get(path)) {
            document = document.append(text);
        }
        document
    }
}

/// Header fields to set, under their own names, and text to add to the body.
#[cfg(test)]
#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "it only describes `Patch`")]
struct PatchSchema {
    /// A file in the project whose text goes before the body.
    prepend: Option<RelPath>,
    /// A file in the project whose text goes after the body.
    append: Option<RelPath>,
}

impl TryFrom<BTreeMap<String, Value>> for Patch {
    type Error = Error;

    fn try_from(written: BTreeMap<String, Value>) -> Result<Self> {
        let mut patch = Self::default();
        for (key, value) in written {
            let key = PatchKey::parse(&key)?;
            match key {
                PatchKey::Append => patch.append = Some(text_file(key, &value)?),
                PatchKey::Prepend => patch.prepend = Some(text_file(key, &value)?),
                PatchKey::Field(field) => {
                    patch.fields.retain(|(earlier, _)| *earlier != field);
                    patch.fields.push((field, value));
                }
            }
        }
        patch.fields.sort_by_key(|(field, _)| field.key());
        Ok(patch)
    }
}

/// Reads the value of `append` or `prepend`.
fn text_file(key: PatchKey, value: &Value) -> Result<RelPath> {
    let Some(path) = value.as_str() else {
        bail!(Code::InvalidFile, "`{key}` takes the path of a file");
    };
    RelPath::new(path)
}

/// A key that a patch may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PatchKey {
    Append,
    Prepend,
    /// A frontmatter field that is patchable.
    Field(Field),
}

impl PatchKey {
    /// Reads a key in any letter case, however its words are joined.
    pub(crate) fn parse(typed: &str) -> Result<Self> {
        if let Some(key) = Self::all().find(|key| is_same_name(key.as_str(), typed)) {
            return Ok(key);
        }

        let known: Vec<_> = Self::all().map(Self::as_str).collect();
        let otherwise = format!("it can set: {}", known.join(", "));
        let error = Diagnostic::error(Code::UnknownKey, format!("a patch cannot set `{typed}`"));
        Err(error.suggest(typed, known, otherwise).into())
    }

    /// Returns the key as the manifest and frontmatter spell it.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Append => "append",
            Self::Prepend => "prepend",
            Self::Field(field) => field.key(),
        }
    }

    fn all() -> impl Iterator<Item = Self> {
        let fields = Field::all().filter(|field| field.is_patchable());
        [Self::Append, Self::Prepend]
            .into_iter()
            .chain(fields.map(Self::Field))
    }
}

impl fmt::Display for PatchKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_cannot_rename_a_definition_or_give_it_privileges() {
        for key in ["name", "hooks", "mcp-servers", "permissionMode"] {
            assert!(PatchKey::parse(key).is_err(), "{key}");
        }
    }
}
