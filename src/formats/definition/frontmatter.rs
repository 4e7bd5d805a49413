//! The fields of a definition's header: YAML where it is valid, and what the author meant where not.

use serde_json::{Map, Value};

use crate::base::name::match_key;

/// The keys that can end a description which runs on over unindented lines.
const KNOWN: [&str; 31] = [
    "name",
    "description",
    "tools",
    "disallowedTools",
    "model",
    "color",
    "skills",
    "initialPrompt",
    "maxTurns",
    "permissionMode",
    "hooks",
    "mcpServers",
    "background",
    "memory",
    "effort",
    "isolation",
    "allowed-tools",
    "argument-hint",
    "arguments",
    "user-invocable",
    "disable-model-invocation",
    "context",
    "agent",
    "when_to_use",
    "paths",
    "license",
    "version",
    "metadata",
    "compatibility",
    "category",
    "author",
];

/// Fields of prose, in which ` #` is text and not a comment.
const PROSE: [&str; 4] = [
    "description",
    "when_to_use",
    "initialPrompt",
    "argument-hint",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field {
    pub(super) key: String,
    pub(super) value: Value,
    /// Valid YAML for this field: the author's own lines wherever they are.
    pub(super) yaml: String,
}

impl Field {
    /// JSON is YAML, and on one line it can hold any text safely.
    pub(super) fn new(key: &str, value: Value) -> Self {
        let written = match &value {
            Value::String(word) if is_bare_word(word) => word.clone(),
            other => one_line_json(other),
        };
        let quoted = if is_bare_word(key) {
            key.to_owned()
        } else {
            one_line_json(&key.into())
        };
        Self {
            key: key.to_owned(),
            yaml: format!("{quoted}: {written}\n"),
            value,
        }
    }
}

/// JSON leaves as they are some characters that YAML forbids, or takes for a line break.
fn one_line_json(value: &Value) -> String {
    let escaped = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        c => c.to_string(),
    };
    value.to_string().chars().map(escaped).collect()
}

fn is_bare_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && !word.ends_with(':')
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"]
            .contains(&&*word.to_lowercase())
}

/// Something that a strict reader would stumble on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flaw {
    /// Counted from 0, in the text that was parsed.
    pub(crate) line: usize,
    pub(crate) problem: String,
    /// Whether Claude Code would misread the header as it stands.
    pub(crate) misread: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Header {
    pub(super) fields: Vec<Field>,
    pub(super) flaws: Vec<Flaw>,
}

/// A line that starts with a key, and the lines that belong to it.
struct Chunk<'a> {
    line: usize,
    key: &'a str,
    text: &'a str,
}

impl Header {
    /// Never fails: what is not YAML is read as text, and listed in `flaws`.
    pub(super) fn parse(source: &str) -> Self {
        let mut header = Self::default();
        let mut chunks = split(source);
        let simple = !chunks.is_empty() && chunks.iter().all(|chunk| plain_value(chunk).is_some());
        let whole = if simple { None } else { yaml(source) };
        match &whole {
            // Flow style, or keys that are quoted or indented: the lines tell us nothing.
            Some(map)
                if !map
                    .keys()
                    .map(String::as_str)
                    .eq(chunks.iter().map(|chunk| chunk.key)) =>
            {
                map.iter()
                    .for_each(|(key, value)| header.add(0, Field::new(key, value.clone())));
                return header;
            }
            Some(_) => {}
            None => chunks = rejoin(source, chunks),
        }
        for chunk in &chunks {
            let field = header.read(chunk, whole.as_ref().and_then(|map| map.get(chunk.key)));
            header.add(chunk.line, field);
        }
        let loose = source
            .lines()
            .take(chunks.first().map_or(usize::MAX, |chunk| chunk.line));
        if whole.is_none()
            && loose
                .map(str::trim)
                .any(|line| !line.is_empty() && !line.starts_with('#'))
        {
            header.flaw(0, "the header has lines that belong to no field", true);
        }
        header
    }

    fn read(&mut self, chunk: &Chunk, known: Option<&Value>) -> Field {
        let Chunk { line, key, text } = *chunk;
        let kept = |value| Field {
            key: key.to_owned(),
            value,
            yaml: text.to_owned(),
        };
        if let Some(value) = plain_value(chunk) {
            return kept(value.into());
        }
        let raw = after_key(chunk).trim();
        let is_prose = PROSE.iter().any(|prose| prose.eq_ignore_ascii_case(key));
        let parsed = |text: &str| yaml(text).filter(|map| map.len() == 1)?.remove(key);
        match known.cloned().or_else(|| parsed(text)) {
            Some(_)
                if is_prose && !raw.starts_with(['"', '\'', '|', '>', '[']) && has_comment(raw) =>
            {
                self.flaw(line, &format!("YAML would cut `{key}` at its `#`"), true);
                Field::new(key, raw.into())
            }
            Some(value) => kept(value),
            None => {
                let untabbed = text.replace("\n\t", "\n  ").replacen(
                    '：',
                    ": ",
                    usize::from(text[key.len()..].starts_with('：')),
                );
                let colon_only = key == "description"
                    && !raw.contains('\n')
                    && raw.starts_with(char::is_alphanumeric)
                    && raw.contains(": ");
                self.flaw(
                    line,
                    &format!("`{key}` is not valid YAML"),
                    !colon_only || has_comment(raw),
                );
                Field::new(key, parsed(&untabbed).unwrap_or_else(|| raw.into()))
            }
        }
    }

    /// The last of two fields with one key wins, as it does in Claude Code.
    fn add(&mut self, line: usize, mut field: Field) {
        if let Some(proper) = KNOWN
            .iter()
            .find(|known| known.eq_ignore_ascii_case(&field.key) && **known != field.key)
        {
            self.flaw(
                line,
                &format!("`{}` should be written `{proper}`", field.key),
                true,
            );
            field = Field::new(proper, field.value);
        }
        if field.key == "tools" && field.value.is_null() {
            self.flaw(line, "`tools` is empty, which is read as no tools", true);
            field = Field::new("tools", Value::Array(Vec::new()));
        }
        if let Some(earlier) = self
            .fields
            .iter()
            .position(|earlier| earlier.key == field.key)
        {
            self.flaw(
                line,
                &format!("`{}` is given twice, and the last one counts", field.key),
                false,
            );
            self.fields.remove(earlier);
        }
        self.fields.push(field);
    }

    fn flaw(&mut self, line: usize, problem: &str, misread: bool) {
        self.flaws.push(Flaw {
            line,
            problem: problem.to_owned(),
            misread,
        });
    }
}

/// The only use of the YAML crate. The budget stops alias bombs and deep nesting early.
pub(crate) fn yaml(source: &str) -> Option<Map<String, Value>> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 10_000, max_aliases: 100, max_depth: 32 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
    };
    serde_saphyr::from_str_with_options(source, options).ok()
}

/// The key that `line` starts with.
pub(super) fn key_of(line: &str) -> Option<&str> {
    let end = line.find(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c)))?;
    let (key, rest) = line.split_at(end);
    let spaced = rest
        .trim_start_matches(' ')
        .strip_prefix(':')
        .is_some_and(|value| value.is_empty() || value.starts_with(char::is_whitespace));
    let cramped = rest.starts_with([':', '：']) && is_known(key);
    (key.starts_with(|c: char| c.is_ascii_alphabetic()) && (spaced || cramped)).then_some(key)
}

pub(super) fn is_known(key: &str) -> bool {
    let key = match_key(key);
    KNOWN.iter().any(|known| match_key(known) == key)
}

fn split(source: &str) -> Vec<Chunk<'_>> {
    let mut starts = Vec::new();
    let mut offset = 0;
    for (line, text) in source.split_inclusive('\n').enumerate() {
        starts.extend(key_of(text).map(|key| (line, key, offset)));
        offset += text.len();
    }
    let ends = starts
        .iter()
        .skip(1)
        .map(|start| start.2)
        .chain([source.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&(line, key, start), end)| Chunk {
            line,
            key,
            text: &source[start..end],
        })
        .collect()
}

/// Gives a description back the lines of its examples, such as `user:`, that only look like fields.
fn rejoin<'a>(source: &'a str, chunks: Vec<Chunk<'a>>) -> Vec<Chunk<'a>> {
    let runs_on = |chunk: &Chunk| {
        chunk
            .text
            .lines()
            .skip(1)
            .any(|line| !line.is_empty() && !line.starts_with([' ', '\t', '#', '-']))
    };
    let mut joined: Vec<Chunk> = Vec::new();
    let mut end = source.len() - chunks.iter().map(|chunk| chunk.text.len()).sum::<usize>();
    for chunk in chunks {
        end += chunk.text.len();
        let word = chunk.key.to_lowercase();
        let dialogue = matches!(&*word, "user" | "assistant" | "example" | "examples")
            || word == "context" && !after_key(&chunk).trim().eq_ignore_ascii_case("fork");
        match joined.last_mut() {
            Some(last)
                if last.key.eq_ignore_ascii_case("description")
                    && (dialogue || !is_known(chunk.key) && (runs_on(last) || runs_on(&chunk))) =>
            {
                last.text = &source[end - chunk.text.len() - last.text.len()..end];
            }
            _ => joined.push(chunk),
        }
    }
    joined
}

fn after_key<'a>(chunk: &Chunk<'a>) -> &'a str {
    let rest = chunk.text[chunk.key.len()..].trim_start_matches(' ');
    rest.strip_prefix([':', '：']).unwrap_or(rest)
}

/// A value that needs no parser. It stays as written, so `1.10` is not taken for a number.
fn plain_value<'a>(chunk: &Chunk<'a>) -> Option<&'a str> {
    let value = chunk.text[chunk.key.len()..]
        .strip_prefix(": ")?
        .trim_start_matches(' ')
        .trim_end();
    let odd = value.contains(char::is_control)
        || value.contains(": ")
        || value.ends_with(':')
        || has_comment(value);
    (value.starts_with(char::is_alphanumeric) && !odd && value != "null").then_some(value)
}

fn has_comment(value: &str) -> bool {
    value.starts_with('#') || value.lines().any(|line| line.trim_start().contains(" #"))
}
