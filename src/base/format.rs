//! Reading TOML and JSON into types, with errors that show the line and mend a mistyped key.

use crate::base::code::Code;
use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::DeTable;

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

/// Reads into a type a `table` that was read from `source`.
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
    serde_json::from_str(&source).map_err(|error| {
        let message = error.to_string();
        let message = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(message, _)| message);
        invalid(
            path,
            message,
            Some(Location::line(path, &source, error.line())),
        )
        .into()
    })
}

/// Indented, with a final newline.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our types have string keys") + "\n"
}

pub(crate) fn to_json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have string keys")
}

fn invalid(path: &dyn Display, message: &str, at: Option<Location>) -> Diagnostic {
    if at
        .as_ref()
        .is_some_and(|at| at.text.starts_with(conflict::OPENING))
    {
        return Diagnostic::error(Code::Todo, format!("`{path}` has merge conflict markers"))
            .at(at)
            .hint("resolve the conflict, then run the command again");
    }
    // serde words these as "unknown field `a`, expected one of `b`, `c`".
    let mut names = message.split('`').skip(1).step_by(2);
    let typed = names.next().filter(|_| message.starts_with("unknown "));
    let (message, hint) = match typed.and_then(|typed| suggestion(typed, names)) {
        Some(near) => (
            message.split(", expected").next().unwrap_or(message),
            format!("did you mean `{near}`?"),
        ),
        None => message.split_once("\nhint: ").map_or(
            (
                message,
                "correct that line, then run the command again".into(),
            ),
            |(m, h)| (m, h.into()),
        ),
    };
    Diagnostic::error(Code::Todo, format!("`{path}` is not valid: {message}"))
        .at(at)
        .hint(hint)
}

/// The version of one stored format that this release writes, which is also the newest that it reads.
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
            bail!(Code::Todo,
                "`{path}` has format version {found}, and this skillpm reads up to {}", self.0;
                "upgrade skillpm"
            );
        }
        Ok(())
    }

    /// Checks the optional `format-version` of a file that people write. Call it first: a newer format
    /// may have keys that this one refuses, and then its version is the real cause.
    pub(crate) fn check_declared(self, source: &str, path: &dyn Display) -> Result<()> {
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
