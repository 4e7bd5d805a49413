//! A definition's frontmatter: read as YAML where it is valid, and as the author meant it where not.

mod chunk;
mod fence;

use serde_json::{Map, Value};

use self::chunk::{Chunk, has_comment};
pub(super) use self::fence::Fenced;
use super::field::{self, Field, ValueType};
use crate::formats::yaml;

/// One key and its value.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct KeyValue {
    key: String,
    /// The field that the key spells, if it spells one.
    pub(super) field: Option<Field>,
    pub(super) value: Value,
    /// Valid YAML for the entry. It is the author's own text wherever that was valid.
    pub(super) yaml: String,
    /// The line of the file that it was read from, counted from 0.
    pub(super) line: usize,
}

impl KeyValue {
    /// Makes an entry whose YAML is written anew.
    pub(super) fn new(key: &str, value: Value) -> Self {
        Self::with_yaml(key, yaml::line(key, &value), value)
    }

    fn with_yaml(key: &str, yaml: String, value: Value) -> Self {
        Self {
            key: key.to_owned(),
            field: Field::from_key(key),
            value,
            yaml,
            line: 0,
        }
    }
}

/// Something in the frontmatter that a strict reader would stumble on, and that was repaired.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Flaw {
    /// The line of the file that it is on, counted from 0.
    pub(super) line: usize,
    pub(super) problem: String,
    /// Whether Claude Code would misread the frontmatter as it stands.
    pub(super) is_misread: bool,
}

/// The entries of a file's frontmatter, in their order, and the flaws found in reading them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Frontmatter {
    pub(super) entries: Vec<KeyValue>,
    pub(super) flaws: Vec<Flaw>,
}

impl Frontmatter {
    /// Reads `source`, the text between the fences, which starts on line `first_line` of its file.
    ///
    /// This never fails: what is not YAML is read as text, and listed in `flaws`.
    pub(super) fn parse(source: &str, first_line: usize) -> Self {
        let mut frontmatter = Self::parse_lines(source);
        for entry in &mut frontmatter.entries {
            entry.line += first_line;
        }
        for flaw in &mut frontmatter.flaws {
            flaw.line += first_line;
        }
        frontmatter
    }

    /// Returns the entry for `field`. Of two spellings of its key, the last counts.
    pub(super) fn get(&self, field: Field) -> Option<&KeyValue> {
        self.entries
            .iter()
            .rfind(|entry| entry.field == Some(field))
    }

    /// Records a flaw that makes Claude Code misread the file.
    pub(super) fn add_misread_flaw(&mut self, line: usize, problem: impl Into<String>) {
        self.flaws.push(Flaw {
            line,
            problem: problem.into(),
            is_misread: true,
        });
    }

    fn add_harmless_flaw(&mut self, line: usize, problem: String) {
        self.flaws.push(Flaw {
            line,
            problem,
            is_misread: false,
        });
    }

    fn parse_lines(source: &str) -> Self {
        let chunks = chunk::split(source);
        // Most frontmatter is plain `key: value` lines, for which the YAML parser is not worth starting.
        let is_plain =
            !chunks.is_empty() && chunks.iter().all(|chunk| chunk.plain_value().is_some());

        let mut frontmatter = Self::default();
        if !is_plain && let Some(mapping) = yaml::parse_mapping(source) {
            frontmatter.add_valid(&chunks, mapping);
        } else {
            frontmatter.add_one_by_one(source, chunks);
        }
        frontmatter
    }

    /// Adds the entries of frontmatter that is valid as a whole, and parses as `mapping`.
    fn add_valid(&mut self, chunks: &[Chunk], mapping: Map<String, Value>) {
        let chunk_keys = chunks.iter().map(|chunk| chunk.key);
        if mapping.keys().map(String::as_str).eq(chunk_keys) {
            for (chunk, (_, value)) in chunks.iter().zip(mapping) {
                self.add_chunk(chunk, Some(value));
            }
        } else {
            // In flow style, or with quoted or indented keys, the chunks are not the entries.
            for (key, value) in mapping {
                self.add(0, KeyValue::new(&key, value));
            }
        }
    }

    /// Adds an entry for each chunk, read with no regard to the others.
    fn add_one_by_one(&mut self, source: &str, chunks: Vec<Chunk>) {
        let first_chunk_line = chunks.first().map_or(usize::MAX, |chunk| chunk.line);
        for chunk in chunk::rejoin_description(source, chunks) {
            self.add_chunk(&chunk, None);
        }

        let mut lines_before = source.lines().take(first_chunk_line).map(str::trim);
        if lines_before.any(|line| !line.is_empty() && !line.starts_with('#')) {
            self.add_misread_flaw(0, "the header has lines that belong to no field");
        }
    }

    /// Adds the entry that `chunk` holds. `parsed` is its value, if the parser has read that already.
    fn add_chunk(&mut self, chunk: &Chunk, parsed: Option<Value>) {
        let Chunk {
            line, key, text, ..
        } = *chunk;
        if let Some(plain) = chunk.plain_value() {
            return self.add(
                line,
                KeyValue::with_yaml(key, text.to_owned(), plain.into()),
            );
        }

        let entry = match parsed.or_else(|| parse_value(key, text)) {
            Some(_) if is_prose_cut_at_comment(chunk) => {
                self.add_misread_flaw(line, format!("YAML would cut `{key}` at its `#`"));
                KeyValue::new(key, chunk.raw_value().into())
            }
            Some(value) => KeyValue::with_yaml(key, text.to_owned(), value),
            None => self.repair(chunk),
        };
        self.add(line, entry);
    }

    /// Makes an entry of a chunk that is not valid YAML, and records the flaw.
    fn repair(&mut self, chunk: &Chunk) -> KeyValue {
        let problem = format!("`{}` is not valid YAML", chunk.key);
        if is_description_with_colon(chunk) {
            self.add_harmless_flaw(chunk.line, problem);
        } else {
            self.add_misread_flaw(chunk.line, problem);
        }

        let value = parse_value(chunk.key, &chunk.with_yaml_punctuation());
        KeyValue::new(chunk.key, value.unwrap_or_else(|| chunk.raw_value().into()))
    }

    /// Adds `entry`. It replaces an earlier one with the same key, as it does in Claude Code.
    fn add(&mut self, line: usize, mut entry: KeyValue) {
        let proper_key = field::known_keys().find(|key| key.eq_ignore_ascii_case(&entry.key));
        if let Some(proper_key) = proper_key
            && proper_key != entry.key
        {
            let problem = format!("`{}` should be written `{proper_key}`", entry.key);
            self.add_misread_flaw(line, problem);
            entry = KeyValue::new(proper_key, entry.value);
        }

        if entry.key == Field::Tools.key() && entry.value.is_null() {
            self.add_misread_flaw(line, "`tools` is empty, which is read as no tools");
            entry = KeyValue::new(&entry.key, Value::Array(Vec::new()));
        }

        if let Some(earlier) = self.entries.iter().position(|old| old.key == entry.key) {
            let problem = format!("`{}` is given twice, and the last one counts", entry.key);
            self.add_harmless_flaw(line, problem);
            self.entries.remove(earlier);
        }
        self.entries.push(KeyValue { line, ..entry });
    }
}

/// Parses `text` as YAML that has `key` and no other, and returns its value.
fn parse_value(key: &str, text: &str) -> Option<Value> {
    let mut mapping = yaml::parse_mapping(text)?;
    if mapping.len() != 1 {
        return None;
    }
    mapping.remove(key)
}

/// Whether `chunk` is unquoted prose of which YAML would drop all from a ` #` on.
fn is_prose_cut_at_comment(chunk: &Chunk) -> bool {
    let is_prose = Field::all().any(|field| {
        field.value_type() == ValueType::Prose && field.key().eq_ignore_ascii_case(chunk.key)
    });
    let value = chunk.raw_value();
    is_prose && !value.starts_with(['"', '\'', '|', '>', '[']) && has_comment(value)
}

/// Whether `chunk` is a one-line description whose only fault is a `: `, which Claude Code forgives.
fn is_description_with_colon(chunk: &Chunk) -> bool {
    let value = chunk.raw_value();
    chunk.key == Field::Description.key()
        && !value.contains('\n')
        && value.starts_with(char::is_alphanumeric)
        && value.contains(": ")
        && !has_comment(value)
}
