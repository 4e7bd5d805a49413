//! Reading TOML and JSON into types, with errors that show the line and correct a mistyped key.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::DeTable;

use super::code::Code;
use super::diagnostic::{Diagnostic, Location, Result, bail};
use super::spelling::suggestion;
use super::{conflict, text};

/// Reads TOML into a type.
pub(crate) fn toml<T: DeserializeOwned>(source: &str, path: &dyn Display) -> Result<T> {
    from_table(table(source, path)?, source, path)
}

/// Reads TOML into a table that knows where each key and value is in `source`.
pub(crate) fn table<'a>(source: &'a str, path: &dyn Display) -> Result<Spanned<DeTable<'a>>> {
    DeTable::parse(source).map_err(|error| invalid_toml(&error, source, path).into())
}

/// Turns a `table` that was read from `source` into a type.
pub(crate) fn from_table<T: DeserializeOwned>(
    table: Spanned<DeTable>,
    source: &str,
    path: &dyn Display,
) -> Result<T> {
    T::deserialize(toml::Deserializer::from(table))
        .map_err(|error| invalid_toml(&error, source, path).into())
}

fn invalid_toml(error: &toml::de::Error, source: &str, path: &dyn Display) -> Diagnostic {
    let at = error.span().map(|span| Location::new(path, source, span));
    invalid(path, error.message().trim(), at)
}

/// Reads JSON from a file's bytes.
pub(crate) fn json<T: DeserializeOwned>(bytes: &[u8], path: &dyn Display) -> Result<T> {
    let source = text::decode(bytes, path)?;
    serde_json::from_str(&source).map_err(|error| invalid_json(&error, &source, path).into())
}

fn invalid_json(error: &serde_json::Error, source: &str, path: &dyn Display) -> Diagnostic {
    // The message ends with the position, which the location shows better.
    let full = error.to_string();
    let message = match full.rsplit_once(" at line ") {
        Some((message, _position)) => message,
        None => &full,
    };
    let at = Location::line(path, source, error.line());
    invalid(path, message, Some(at))
}

/// Returns `value` as indented JSON, with a final newline.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our types have string keys") + "\n"
}

/// Returns `value` as JSON on one line, with no final newline.
pub(crate) fn to_json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have string keys")
}

/// Turns a parser's `message` into a diagnostic, with the most useful hint that it allows.
fn invalid(path: &dyn Display, message: &str, at: Option<Location>) -> Diagnostic {
    if let Some(location) = &at
        && location.text.starts_with(conflict::OPENING)
    {
        let message = format!("`{path}` has merge conflict markers");
        return Diagnostic::error(Code::MergeConflict, message)
            .at(at)
            .hint("resolve the conflict, then run the command again");
    }

    let mut problem = message;
    let mut hint = "correct that line, then run the command again".to_owned();
    if let Some(intended) = intended_name(message) {
        problem = message.split(", expected").next().unwrap_or(message);
        hint = format!("did you mean `{intended}`?");
    } else if let Some((own_problem, own_hint)) = message.split_once("\nhint: ") {
        // One of our own types refused the value, and serde has kept only the text of its error.
        problem = own_problem;
        hint = own_hint.to_owned();
    }
    Diagnostic::error(
        Code::InvalidFile,
        format!("`{path}` is not valid: {problem}"),
    )
    .at(at)
    .hint(hint)
}

/// Returns the likely meaning of `a` in serde's "unknown field `a`, expected one of `b`, `c`".
fn intended_name(message: &str) -> Option<String> {
    if !message.starts_with("unknown ") {
        return None;
    }
    let mut quoted = message.split('`').skip(1).step_by(2);
    let typed = quoted.next()?;
    suggestion(typed, quoted)
}

/// The version of one stored format that this release writes, which is also the
/// newest that it reads.
///
/// Each format has a constant of its own beside its type, so that raising one changes no other.
#[derive(Clone, Copy)]
pub(crate) struct FormatVersion(pub(crate) u32);

/// The one field that every version of a stored format has.
#[derive(Deserialize)]
pub(crate) struct Versioned {
    pub(crate) version: u32,
}

impl FormatVersion {
    /// Fails if the file at `path`, which has the version `found`, was written by a newer skillpm.
    pub(crate) fn check(self, found: u32, path: &dyn Display) -> Result<()> {
        if found > self.0 {
            bail!(
                Code::NewerFormat,
                "`{path}` has format version {found}, and this skillpm reads up to {}", self.0;
                "upgrade skillpm"
            );
        }
        Ok(())
    }

    /// Checks the optional `format-version` of a file that people write.
    ///
    /// Call it first: a newer format may have keys that this one refuses, and then its version is
    /// the real cause.
    pub(crate) fn check_declared(self, source: &str, path: &dyn Display) -> Result<()> {
        /// The file, with every other key ignored.
        #[derive(Deserialize)]
        struct Declared {
            #[serde(rename = "format-version", default)]
            version: u32,
        }

        if !source.contains("format-version") {
            return Ok(());
        }
        self.check(toml::<Declared>(source, path)?.version, path)
    }

    /// Reads a JSON file of this format, unless a newer skillpm wrote it.
    pub(crate) fn json<T: DeserializeOwned>(self, bytes: &[u8], path: &dyn Display) -> Result<T> {
        self.check(json::<Versioned>(bytes, path)?.version, path)?;
        json(bytes, path)
    }
}
