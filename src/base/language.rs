//! Programming languages: their names, their files, and which one dominates.

use crate::base::code::Code;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Error, Result};

/// Each language's name, its other names, and its file extensions.
const LANGUAGES: &[(&str, &[&str], &[&str])] = &[
    ("c", &[], &["c", "h"]),
    ("clojure", &[], &["clj", "cljs", "cljc"]),
    ("cpp", &["c++"], &["cc", "cpp", "cxx", "hh", "hpp", "hxx"]),
    ("csharp", &["c#", "cs", "dotnet"], &["cs"]),
    ("dart", &[], &["dart"]),
    ("elixir", &[], &["ex", "exs"]),
    ("erlang", &[], &["erl", "hrl"]),
    ("fsharp", &["f#"], &["fs", "fsx"]),
    ("go", &["golang"], &["go"]),
    ("haskell", &[], &["hs"]),
    ("java", &[], &["java"]),
    ("javascript", &["js"], &["js", "jsx", "mjs", "cjs"]),
    ("julia", &[], &["jl"]),
    ("kotlin", &["kt"], &["kt", "kts"]),
    ("lua", &[], &["lua"]),
    ("objective-c", &["objc"], &["m", "mm"]),
    ("ocaml", &[], &["ml", "mli"]),
    ("perl", &[], &["pl", "pm"]),
    ("php", &[], &["php"]),
    ("powershell", &[], &["ps1", "psm1"]),
    ("python", &["py"], &["py", "pyi"]),
    ("r", &[], &["r"]),
    ("ruby", &["rb"], &["rb"]),
    ("rust", &["rs"], &["rs"]),
    ("scala", &[], &["scala"]),
    ("shell", &["bash", "sh"], &["sh", "bash", "zsh"]),
    ("sql", &[], &["sql"]),
    ("svelte", &[], &["svelte"]),
    ("swift", &[], &["swift"]),
    ("terraform", &["hcl"], &["tf"]),
    ("typescript", &["ts"], &["ts", "tsx", "mts", "cts"]),
    ("vue", &[], &["vue"]),
    ("zig", &[], &["zig"]),
];

/// Folders that hold other people's code or build output.
const NOT_OURS: &[&str] = &[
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
const GENERATED: &[&str] = &[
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
    pub(crate) fn new(name: &str) -> Result<Self> {
        Self::named(name).ok_or_else(|| {
            let known: Vec<_> = LANGUAGES.iter().map(|(name, ..)| *name).collect();
            Diagnostic::error(
                Code::Todo,
                format!("`{name}` is not a language that skillpm can detect"),
            )
            .suggest(name, &known, format!("use one of: {}", known.join(", ")))
            .into()
        })
    }

    pub(crate) fn named(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        let found = LANGUAGES
            .iter()
            .find(|(name, aliases, _)| *name == word || aliases.contains(&&*word));
        found.map(|(name, ..)| Self((*name).to_owned()))
    }

    /// The languages that are words of `text`, as in `ts-reviewer` or `Pythonコード`.
    pub(crate) fn mentioned(text: &str) -> impl Iterator<Item = Self> {
        text.split(|c: char| !(c.is_ascii_alphanumeric() || "+#".contains(c)))
            .filter_map(Self::named)
    }

    /// The language of a source file that the project itself wrote.
    pub(crate) fn of_file(path: &str) -> Option<Self> {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        if folders.split('/').any(|folder| NOT_OURS.contains(&folder))
            || GENERATED.iter().any(|mark| name.contains(mark))
        {
            return None;
        }
        let extension = name.rsplit_once('.')?.1.to_lowercase();
        let found = LANGUAGES
            .iter()
            .find(|(.., extensions)| extensions.contains(&&*extension));
        found.map(|(name, ..)| Self((*name).to_owned()))
    }

    /// The language with the largest share of `files`, each with a size. A tie goes by name.
    pub(crate) fn dominant<'a>(files: impl IntoIterator<Item = (&'a str, u64)>) -> Option<Self> {
        let mut shares = BTreeMap::<Self, u64>::new();
        for (path, size) in files {
            if let Some(language) = Self::of_file(path) {
                *shares.entry(language).or_default() += size.max(1);
            }
        }
        shares
            .into_iter()
            .rev()
            .max_by_key(|(_, share)| *share)
            .map(|(language, _)| language)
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
