//! Reading TOML and JSON into types, with errors that show the line and mend a mistyped key.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Location, Result, bail};
use super::name::nearest;
use super::{conflict, text};

/// The version of every format that this release writes.
pub(crate) const VERSION: u32 = 1;

pub(crate) fn toml<T: DeserializeOwned>(source: &str, path: &dyn Display) -> Result<T> {
    toml::from_str(source).map_err(|error| {
        let at = error.span().map(|span| Location::new(path, source, span));
        invalid(path, error.message().trim(), at).into()
    })
}

/// Reads JSON from a file's bytes.
pub(crate) fn json<T: DeserializeOwned>(bytes: &[u8], path: &dyn Display) -> Result<T> {
    let source = text::decode(bytes, path)?;
    serde_json::from_str(&source).map_err(|error| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        invalid(path, message, Some(Location::line(path, &source, error.line()))).into()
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
    if at.as_ref().is_some_and(|at| at.text.starts_with(conflict::OPENING)) {
        return Diagnostic::error(format!("`{path}` has merge conflict markers"))
            .at(at)
            .hint("resolve the conflict, then run the command again");
    }
    // serde words these as "unknown field `a`, expected one of `b`, `c`".
    let mut names = message.split('`').skip(1).step_by(2);
    let typed = names.next().filter(|_| message.starts_with("unknown "));
    let (message, hint) = match typed.and_then(|typed| nearest(typed, names)) {
        Some(near) => {
            (message.split(", expected").next().unwrap_or(message), format!("did you mean `{near}`?"))
        }
        None => message
            .split_once("\nhint: ")
            .map_or((message, "correct that line, then run the command again".into()), |(m, h)| {
                (m, h.into())
            }),
    };
    Diagnostic::error(format!("`{path}` is not valid: {message}")).at(at).hint(hint)
}

/// The one field that every version of a stored format has. Read it before the rest.
#[derive(Deserialize)]
pub(crate) struct Versioned {
    version: u32,
}

impl Versioned {
    pub(crate) fn check(&self, path: &dyn Display) -> Result<()> {
        check_version(self.version, path)
    }
}

pub(crate) fn check_version(version: u32, path: &dyn Display) -> Result<()> {
    if version > VERSION {
        bail!(
            "`{path}` has format version {version}, and this skillpm reads up to {VERSION}";
            "upgrade skillpm"
        );
    }
    Ok(())
}

/// Checks the optional `format-version` of a file that people write. Call it first: a newer format may
/// have keys that this one refuses, and then its version is the real cause.
pub(crate) fn check_declared_version(source: &str, path: &dyn Display) -> Result<()> {
    #[derive(Deserialize)]
    struct Declared {
        #[serde(rename = "format-version", default)]
        version: u32,
    }
    if source.contains("format-version") {
        check_version(toml::<Declared>(source, path)?.version, path)
    } else {
        Ok(())
    }
}

/// Reads a stored JSON format, unless a newer skillpm wrote it.
pub(crate) fn versioned_json<T: DeserializeOwned>(bytes: &[u8], path: &dyn Display) -> Result<T> {
    json::<Versioned>(bytes, path)?.check(path)?;
    json(bytes, path)
}
