//! Programming languages: their names, their files, and which one dominates.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::code::Code;
use super::diagnostic::{Diagnostic, Error, Result};

/// A language that skillpm can detect.
struct KnownLanguage {
    name: &'static str,
    aliases: &'static [&'static str],
    extensions: &'static [&'static str],
}

const fn known(
    name: &'static str,
    aliases: &'static [&'static str],
    extensions: &'static [&'static str],
) -> KnownLanguage {
    KnownLanguage {
        name,
        aliases,
        extensions,
    }
}

const LANGUAGES: &[KnownLanguage] = &[
    known("c", &[], &["c", "h"]),
    known("clojure", &[], &["clj", "cljs", "cljc"]),
    known("cpp", &["c++"], &["cc", "cpp", "cxx", "hh", "hpp", "hxx"]),
    known("csharp", &["c#", "cs", "dotnet"], &["cs"]),
    known("dart", &[], &["dart"]),
    known("elixir", &[], &["ex", "exs"]),
    known("erlang", &[], &["erl", "hrl"]),
    known("fsharp", &["f#"], &["fs", "fsx"]),
    known("go", &["golang"], &["go"]),
    known("haskell", &[], &["hs"]),
    known("java", &[], &["java"]),
    known("javascript", &["js"], &["js", "jsx", "mjs", "cjs"]),
    known("julia", &[], &["jl"]),
    known("kotlin", &["kt"], &["kt", "kts"]),
    known("lua", &[], &["lua"]),
    known("objective-c", &["objc"], &["m", "mm"]),
    known("ocaml", &[], &["ml", "mli"]),
    known("perl", &[], &["pl", "pm"]),
    known("php", &[], &["php"]),
    known("powershell", &[], &["ps1", "psm1"]),
    known("python", &["py"], &["py", "pyi"]),
    known("r", &[], &["r"]),
    known("ruby", &["rb"], &["rb"]),
    known("rust", &["rs"], &["rs"]),
    known("scala", &[], &["scala"]),
    known("shell", &["bash", "sh"], &["sh", "bash", "zsh"]),
    known("sql", &[], &["sql"]),
    known("svelte", &[], &["svelte"]),
    known("swift", &[], &["swift"]),
    known("terraform", &["hcl"], &["tf"]),
    known("typescript", &["ts"], &["ts", "tsx", "mts", "cts"]),
    known("vue", &[], &["vue"]),
    known("zig", &[], &["zig"]),
];

/// Directories that hold other people's code or build output.
const FOREIGN_DIRS: &[&str] = &[
    "vendor",
    "vendored",
    "third_party",
    "third-party",
    "node_modules",
    "dist",
    "target",
    "generated",
    "__generated__",
    "site-packages",
    "venv",
    ".venv",
    ".yarn",
];

/// Parts of a file name that mark generated code.
const GENERATED_MARKS: &[&str] = &[
    ".min.",
    ".pb.",
    "_pb2",
    ".generated.",
    "_generated.",
    ".gen.",
    ".g.",
    ".bundle.",
];

/// A programming language, such as `python` or `typescript`, in any letter case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub(crate) struct Language(String);

impl Language {
    /// Returns the language that the user named, or an error that lists the known ones.
    pub(crate) fn new(name: &str) -> Result<Self> {
        if let Some(language) = Self::named(name) {
            return Ok(language);
        }
        let known: Vec<_> = LANGUAGES.iter().map(|known| known.name).collect();
        let message = format!("`{name}` is not a language that skillpm can detect");
        Err(Diagnostic::error(Code::InvalidArgument, message)
            .suggest(name, &known, format!("use one of: {}", known.join(", ")))
            .into())
    }

    /// Returns the language that has `word` as its name or an alias, in any letter case.
    pub(crate) fn named(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        let known = LANGUAGES
            .iter()
            .find(|known| known.name == word || known.aliases.contains(&word.as_str()))?;
        Some(Self(known.name.to_owned()))
    }

    /// Returns the languages that are words of `text`, as in `ts-reviewer` or `Pythonコード`.
    pub(crate) fn mentioned(text: &str) -> impl Iterator<Item = Self> {
        text.split(|c: char| !(c.is_ascii_alphanumeric() || "+#".contains(c)))
            .filter_map(Self::named)
    }

    /// Returns the language of the file at `path`, unless the file is vendored or generated.
    pub(crate) fn of_file(path: &str) -> Option<Self> {
        let (dirs, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_foreign = dirs.split('/').any(|dir| FOREIGN_DIRS.contains(&dir));
        let is_generated = GENERATED_MARKS.iter().any(|mark| name.contains(mark));
        if is_foreign || is_generated {
            return None;
        }

        let (_, extension) = name.rsplit_once('.')?;
        let extension = extension.to_lowercase();
        let known = LANGUAGES
            .iter()
            .find(|known| known.extensions.contains(&extension.as_str()))?;
        Some(Self(known.name.to_owned()))
    }

    /// Returns the language with the largest share of `files`, each a path and a size.
    pub(crate) fn dominant<'a>(files: impl IntoIterator<Item = (&'a str, u64)>) -> Option<Self> {
        let mut shares = BTreeMap::<Self, u64>::new();
        for (path, size) in files {
            if let Some(language) = Self::of_file(path) {
                *shares.entry(language).or_default() += size.max(1);
            }
        }

        // `max_by_key` takes the last of equals, so in reverse a tie goes to the first name.
        let (language, _) = shares.into_iter().rev().max_by_key(|(_, share)| *share)?;
        Some(language)
    }
}

impl TryFrom<String> for Language {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::new(&name)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vendored_and_generated_files_do_not_count() {
        let files = [
            ("a.py", 10),
            ("vendor/b.go", 999),
            ("c.min.js", 999),
            ("e.md", 999),
        ];
        assert_eq!(Language::dominant(files), Language::named("Python"));
    }

    #[test]
    fn a_language_is_named_by_a_whole_word() {
        let found = |text| {
            Language::mentioned(text)
                .map(|language| language.0)
                .collect::<Vec<_>>()
        };
        assert_eq!(found("ts-review-responder"), ["typescript"]);
        assert_eq!(found("JavaScriptが大半"), ["javascript"]);
        assert!(found("django-tests").is_empty());
    }
}
