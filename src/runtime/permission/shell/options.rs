//! Sorting a program's arguments into options and operands, by a list of the options it may have.

use std::path::Path;

use super::word::Word;

/// The name under which a list holds options such as `-20`.
const NUMBER: &str = "-NUM";

/// Why a command is not known to be harmless, as a phrase for the model and the user.
pub(crate) type Doubt = String;

/// Some options of a program. Each field holds their full names, with spaces between.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// Those that take no value.
    pub(crate) flags: &'static str,
    /// Those whose value is the rest of the word, or else the next word. No value names a file.
    pub(crate) valued: &'static str,
    /// Those that may have a value in the same word.
    pub(crate) optional: &'static str,
}

impl Options {
    /// Returns options that take no value.
    pub(crate) const fn flags(flags: &'static str) -> Self {
        Self {
            flags,
            valued: "",
            optional: "",
        }
    }

    /// Adds options that take a value.
    pub(crate) const fn valued(self, valued: &'static str) -> Self {
        Self { valued, ..self }
    }

    /// Adds options that may have a value in the same word.
    pub(crate) const fn optional(self, optional: &'static str) -> Self {
        Self { optional, ..self }
    }
}

/// Returns whether `list`, which has spaces between its words, has `word`.
pub(crate) fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// One word after a program's name, in the directory where the program runs.
#[derive(Clone)]
pub(crate) struct Argument {
    pub(crate) text: String,
    /// The files that its wildcards may match now. The shell may match fewer, or none.
    pub(crate) matches: Vec<String>,
    /// Whether a file that is made later could turn it into an option.
    pub(crate) may_become_option: bool,
}

impl Argument {
    /// Reads `word` in the directory `base`.
    pub(crate) fn new(word: &Word, base: &Path) -> Result<Self, Doubt> {
        let glob = match word {
            Word::Literal(text) => {
                return Ok(Self {
                    text: text.clone(),
                    matches: Vec::new(),
                    may_become_option: false,
                });
            }
            Word::Glob(glob) => glob,
            Word::Braces(_) | Word::Unknown => return Err("only the shell knows its words".into()),
        };

        let text = glob.text();
        // A directory that a wildcard matches may be named `~`, and is then not the home.
        let matches = glob.expand(base, &base.join("~"));
        let Some(matches) = matches.filter(|names| !names.iter().any(|name| is_lossy(name))) else {
            return Err(format!(
                "the files that `{text}` matches cannot all be checked"
            ));
        };
        if text.starts_with('~') || matches.iter().any(|name| name.starts_with('-')) {
            return Err(format!("`{text}` may become an option, or lead anywhere"));
        }

        let name = text.split('=').next().unwrap_or(text);
        let is_fixed_option = name.len() < text.len() && !name.contains(['*', '?', '[']);
        Ok(Self {
            text: text.to_owned(),
            matches,
            may_become_option: glob.may_start_with("-") && !is_fixed_option,
        })
    }

    /// Returns each word that the program may get for it.
    pub(crate) fn readings(&self) -> impl Iterator<Item = &String> {
        self.matches.iter().chain([&self.text])
    }

    /// Returns its text, if the program gets that and nothing else.
    pub(crate) fn as_one_word(&self) -> Result<&str, Doubt> {
        if !self.matches.is_empty() {
            return Err(format!("`{}` needs quotes", self.text));
        }
        Ok(&self.text)
    }
}

fn is_lossy(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

/// The arguments of a command whose options are all known.
#[derive(Default)]
pub(crate) struct Arguments {
    /// The name of each option, with its value.
    pub(crate) options: Vec<(String, Option<String>)>,
    pub(crate) operands: Vec<Argument>,
    /// How many operands come before `--`, if there is one.
    pub(crate) before_dashes: Option<usize>,
    /// The words of the options that follow an operand. To a BSD program they are operands too.
    pub(crate) late_words: Vec<String>,
    /// A wildcard that a file's name could turn into an option.
    pub(crate) loose_wildcard: Option<String>,
}

impl Arguments {
    /// Sorts `words`. Fails on an option that is in none of `known`.
    pub(crate) fn parse(words: &[Argument], known: &[Options]) -> Result<Self, Doubt> {
        let mut parsed = Self::default();
        let mut rest = words;
        while let Some((word, after)) = rest.split_first() {
            if word.text == "--" {
                parsed.before_dashes = Some(parsed.operands.len());
                parsed.operands.extend_from_slice(after);
                break;
            }

            let mut length = 1;
            if word.text.starts_with('-') && word.text != "-" {
                length = parsed.add_options(&word.text, after.first(), known)?;
                if !parsed.operands.is_empty() {
                    parsed
                        .late_words
                        .extend(rest[..length].iter().map(|late| late.text.clone()));
                }
            } else {
                parsed.operands.push(word.clone());
            }

            if let Some(loose) = rest[..length].iter().find(|used| used.may_become_option) {
                parsed.loose_wildcard = Some(loose.text.clone());
            }
            rest = &rest[length..];
        }
        Ok(parsed)
    }

    /// Returns whether it has any of the options in `names`, which has spaces between them.
    pub(crate) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| lists(names, name))
    }

    /// Returns the values of the options in `names`.
    pub(crate) fn values(&self, names: &str) -> Vec<String> {
        let named = self.options.iter().filter(|(name, _)| lists(names, name));
        named.filter_map(|(_, value)| value.clone()).collect()
    }

    /// Returns each word that may name a file, if the first `skipped` operands do not.
    pub(crate) fn paths(&self, skipped: usize) -> Vec<String> {
        let operands = self
            .operands
            .iter()
            .skip(skipped)
            .flat_map(Argument::readings);
        operands.chain(&self.late_words).cloned().collect()
    }

    /// Fails if a file's name could become an option.
    pub(crate) fn refuse_loose_wildcard(&self) -> Result<(), Doubt> {
        match &self.loose_wildcard {
            Some(text) => Err(format!(
                "a file's name could turn `{text}` into an option; write `./{text}`, or quote it"
            )),
            None => Ok(()),
        }
    }

    /// Adds the options in `word`, and returns how many words they take.
    fn add_options(
        &mut self,
        word: &str,
        next: Option<&Argument>,
        known: &[Options],
    ) -> Result<usize, Doubt> {
        let is_number = word[1..].bytes().all(|byte| byte.is_ascii_digit());
        if is_number && known.iter().any(|options| lists(options.flags, NUMBER)) {
            self.options.push((word.to_owned(), None));
            return Ok(1);
        }

        for (name, attached) in split_options(word) {
            let is_given_value = name.starts_with("--") && attached.is_some();
            if !is_given_value && known.iter().any(|options| lists(options.flags, &name)) {
                self.options.push((name, None));
                continue;
            }
            if known.iter().any(|options| lists(options.optional, &name)) {
                self.options.push((name, attached.map(str::to_owned)));
                return Ok(1);
            }
            if !known.iter().any(|options| lists(options.valued, &name)) {
                return Err(format!("its option `{name}` is not known to be harmless"));
            }

            if let Some(value) = attached {
                self.options.push((name, Some(value.to_owned())));
                return Ok(1);
            }
            let value = separate_value(&name, next)?;
            self.options.push((name, Some(value)));
            return Ok(2);
        }
        Ok(1)
    }
}

/// Returns each option that `word` may hold, with what would be its value.
fn split_options(word: &str) -> Vec<(String, Option<&str>)> {
    if word.starts_with("--") {
        return match word.split_once('=') {
            Some((name, value)) => vec![(name.to_owned(), Some(value))],
            None => vec![(word.to_owned(), None)],
        };
    }

    let mut options = Vec::new();
    for (at, letter) in word.char_indices().skip(1) {
        let value = word
            .get(at + letter.len_utf8()..)
            .filter(|rest| !rest.is_empty());
        options.push((format!("-{letter}"), value));
    }
    options
}

/// Returns the value that `next` gives the option `name`. It must not look like an option, in case
/// another release of the program takes it for one.
fn separate_value(name: &str, next: Option<&Argument>) -> Result<String, Doubt> {
    let value = next.map_or(Ok(""), Argument::as_one_word)?;
    let is_option = value.starts_with('-') && value.parse::<i64>().is_err();
    if value.is_empty() || is_option {
        return Err(format!("its option `{name}` has no plain value"));
    }
    Ok(value.to_owned())
}
