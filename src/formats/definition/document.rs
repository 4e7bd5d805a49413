//! A Markdown file with a header: reading its fields, and changing one without disturbing the rest.

use std::fmt::Display;
use std::ops::Range;

use serde_json::Value;

use super::frontmatter::{self, Field, Flaw, Header};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::name::match_key;
use crate::base::text;

pub(crate) const MAX_BYTES: usize = 2 << 20;
const MAX_HEADER_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Document {
    /// With LF line endings and no byte-order mark.
    text: String,
    header: Header,
    body: usize,
    /// Why the file cannot be read. The text is then a guess, which shows what the file is called and what
    /// it asks for. It must never reach a model or a client.
    defect: Option<Box<Diagnostic>>,
}

impl Document {
    /// Reads a file, and fails if it is not text or is over a limit.
    pub(crate) fn parse(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        let document = Self::parse_any(bytes, path)?;
        match document.defect {
            Some(defect) => Err((*defect).into()),
            None => Ok(document),
        }
    }

    /// Reads a file, and fails only if it is over a limit. One that is not text has a `defect`.
    pub(crate) fn parse_any(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            bail!(
                Code::Todo,
                "`{path}` is over the limit of 2 MiB for one definition"
            );
        }
        let text = match decode(bytes, path) {
            Ok(text) => text,
            Err(error) => return Ok(Self::unreadable(bytes, &error)),
        };
        if locate(&text).is_some_and(|found| found.header.len() > MAX_HEADER_BYTES) {
            bail!(
                Code::Todo,
                "the header of `{path}` is over the limit of 64 KiB"
            );
        }
        let mut document = Self::from_text(text);
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            document.header.flaws.push(Flaw {
                line: 0,
                problem: "the file is UTF-16".to_owned(),
                misread: true,
            });
        }
        Ok(document)
    }

    /// What stands for a file that `error` kept from being read. `bytes` is as much of it as there is.
    pub(crate) fn unreadable(bytes: &[u8], error: &Error) -> Self {
        let mut text = text::lf(&String::from_utf8_lossy(bytes))
            .replace('\r', "\n")
            .replace(['\0', '\u{feff}'], "");
        if locate(&text).is_some_and(|found| found.header.len() > MAX_HEADER_BYTES) {
            text.truncate(text.floor_char_boundary(MAX_HEADER_BYTES));
        }

        let mut document = Self::from_text(text);
        document.header.flaws.clear();
        document.defect = Some(Box::new(error.diagnostics()[0].clone()));
        document
    }

    pub(crate) fn from_text(text: String) -> Self {
        let Some(found) = locate(&text) else {
            return Self {
                text,
                header: Header::default(),
                body: 0,
                defect: None,
            };
        };
        let mut header = Header::parse(&text[found.header.clone()]);
        let first_line = text[..found.header.start].matches('\n').count();
        header
            .flaws
            .iter_mut()
            .for_each(|flaw| flaw.line += first_line);
        header.flaws.extend(found.problem.map(|problem| Flaw {
            line: first_line.saturating_sub(1),
            problem: problem.to_owned(),
            misread: true,
        }));
        Self {
            text,
            header,
            body: found.body,
            defect: None,
        }
    }

    /// Why the file cannot be read, if it cannot.
    pub(crate) fn defect(&self) -> Option<&Diagnostic> {
        self.defect.as_deref()
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn body(&self) -> &str {
        &self.text[self.body..]
    }

    /// Where the body starts in the text.
    pub(crate) fn body_offset(&self) -> usize {
        self.body
    }

    pub(crate) fn has_header(&self) -> bool {
        !self.header.fields.is_empty()
    }

    pub(crate) fn flaws(&self) -> &[Flaw] {
        &self.header.flaws
    }

    /// The field `key`, however its words are joined: `maxTurns` finds `max-turns`.
    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.header
            .fields
            .iter()
            .rfind(|field| same_key(&field.key, key))
            .map(|field| &field.value)
    }

    /// A field as text, unless it is blank.
    pub(crate) fn string(&self, key: &str) -> Option<String> {
        let text = match self.get(key)? {
            Value::Null => return None,
            Value::String(text) => text.trim().to_owned(),
            Value::Array(items) => items.iter().map(scalar).collect::<Vec<_>>().join(" "),
            other => other.to_string(),
        };
        (!text.is_empty()).then_some(text)
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        match &*self.string(key)?.to_lowercase() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// A list in any of its spellings. `None` is an absent key; an empty value is an empty list.
    pub(crate) fn list(&self, key: &str) -> Option<Vec<String>> {
        Some(match self.get(key)? {
            Value::Null => Vec::new(),
            // YAML cuts `[Bash(a, b)]` at the comma, so the items are joined and split again.
            Value::Array(items) if key != "skills" => {
                split_list(&items.iter().map(scalar).collect::<Vec<_>>().join(", "))
            }
            Value::Array(items) => items.iter().map(scalar).collect(),
            Value::Object(switches) => switches
                .iter()
                .filter(|(_, on)| **on == true)
                .map(|(name, _)| name.clone())
                .collect(),
            other => split_list(&scalar(other)),
        })
    }

    /// With `key` set. Unchanged if it already has that value.
    pub(crate) fn with(&self, key: &str, value: impl Into<Value>) -> Self {
        let new = Field::new(key, value.into());
        if self.get(key) == Some(&new.value) {
            return self.clone();
        }
        let mut fields = self.header.fields.clone();
        let at = fields.iter().position(|field| same_key(&field.key, key));
        fields.retain(|field| !same_key(&field.key, key));
        fields.insert(
            at.unwrap_or(if key == "name" { 0 } else { fields.len() }),
            new,
        );
        render(&fields, self.body())
    }

    pub(crate) fn without(&self, keys: &[&str]) -> Self {
        let mut fields = self.header.fields.clone();
        fields.retain(|field| !keys.iter().any(|key| same_key(&field.key, key)));
        if fields.len() == self.header.fields.len() {
            self.clone()
        } else {
            render(&fields, self.body())
        }
    }

    pub(crate) fn with_body(&self, body: &str) -> Self {
        if self.has_header() {
            render(&self.header.fields, body)
        } else {
            Self::from_text(body.to_owned())
        }
    }

    /// With `text` as a paragraph before the body.
    pub(crate) fn prepend(&self, text: &str) -> Self {
        self.with_body(&format!(
            "{}\n\n{}",
            text.trim_end(),
            self.body().trim_start_matches('\n')
        ))
    }

    /// With `text` as a paragraph after the body.
    pub(crate) fn append(&self, text: &str) -> Self {
        self.with_body(&format!(
            "{}\n\n{}\n",
            self.body().trim_end(),
            text.trim_end()
        ))
    }

    /// With a header that Claude Code reads as we do. Unchanged if it already would.
    pub(crate) fn mended(&self) -> Self {
        if self.flaws().iter().any(|flaw| flaw.misread) {
            self.normalised()
        } else {
            self.clone()
        }
    }

    /// With a header that is strict YAML, even if it has no fields.
    pub(crate) fn normalised(&self) -> Self {
        render(&self.header.fields, self.body())
    }
}

/// The text of a definition, with LF line endings.
fn decode(bytes: &[u8], path: &dyn Display) -> Result<String> {
    let text = text::decode(bytes, path)?;
    // UTF-16 with no byte-order mark passes for UTF-8 with no header, and so for an agent with every tool.
    if text.chars().take(2).any(|c| c == '\0') {
        bail!(Code::Todo, "`{path}` is not UTF-8 text"; "save it as UTF-8");
    }
    Ok(text::lf(&text).into_owned())
}

fn same_key(a: &str, b: &str) -> bool {
    a == b
        || a.len().abs_diff(b.len()) <= 2
            && a.as_bytes().first() == b.as_bytes().first()
            && match_key(a) == match_key(b)
}

fn render(fields: &[Field], body: &str) -> Document {
    let lines = |field: &Field| {
        if field.yaml.ends_with('\n') {
            field.yaml.clone()
        } else {
            format!("{}\n", field.yaml)
        }
    };
    Document::from_text(format!(
        "---\n{}---\n{body}",
        fields.iter().map(lines).collect::<String>()
    ))
}

fn scalar(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

/// Splits on commas and spaces outside parentheses.
pub(crate) fn split_list(text: &str) -> Vec<String> {
    let mut depth = 0_usize;
    let separates = |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (c.is_whitespace() || ",、，".contains(c))
    };
    let items = text
        .split(separates)
        .map(|item| item.trim_matches(['"', '\'', '[', ']']));
    items
        .filter(|item| !matches!(*item, "" | "-"))
        .map(str::to_owned)
        .collect()
}

struct Found {
    header: Range<usize>,
    body: usize,
    problem: Option<&'static str>,
}

/// Finds the header, even after blank lines or a comment, or with no closing fence: to miss it would
/// give an agent every tool.
fn locate(text: &str) -> Option<Found> {
    let mut rest = text.trim_start();
    while let Some(comment) = rest.strip_prefix("<!--") {
        rest = comment.split_once("-->")?.1.trim_start();
    }
    let is_fence = |line: &str| line.trim_end() == "---";
    let fence = rest
        .split_inclusive('\n')
        .next()
        .filter(|line| is_fence(line))?;
    let late = rest.len() < text.len();
    let start = text.len() - rest.len() + fence.len();
    let lines = || text[start..].split_inclusive('\n');
    let length = |stop: &dyn Fn(&str) -> bool| {
        lines()
            .take_while(|line| !stop(line))
            .map(str::len)
            .sum::<usize>()
    };
    let has_fields = |end: usize| {
        text[start..end]
            .lines()
            .filter_map(|line| frontmatter::key_of(line.trim_start()))
            .any(frontmatter::is_known)
    };

    let end = start + length(&is_fence);
    if let Some(closing) = text[end..].split_inclusive('\n').next() {
        let problem = late.then_some("the header does not start on the first line");
        return (!late || has_fields(end)).then_some(Found {
            header: start..end,
            body: end + closing.len(),
            problem,
        });
    }
    let end = start + length(&|line| line.trim().is_empty());
    has_fields(end).then_some(Found {
        header: start..end,
        body: end,
        problem: Some("the header has no closing `---`"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Document {
        Document::parse(text.as_bytes(), &"a.md").unwrap()
    }

    #[test]
    fn a_header_means_the_same_however_it_is_saved() {
        for saved in [
            "---\nname: a\ntools: Read, Bash(git diff:*)\n---\nBody\n",
            "\u{feff}---\r\nname: a\r\ntools: Read Bash(git diff:*)\r\n---\r\nBody\r\n",
            "\n\n--- \nname: a\ntools: [Read, \"Bash(git diff:*)\"]\n---\nBody\n",
            "<!-- c -->\n---\nName: a\nTOOLS:\n- Read\n- Bash(git diff:*)\n---\nBody\n",
            "---\nname:\ta\ntools:\n\t- Read\n\t- Bash(git diff:*)\n---\nBody\n",
            "---\nname:a\ntools：Read、Bash(git diff:*)\n---\nBody\n",
            "---\n  name: a\n  tools: Read, Bash(git diff:*)\n---\nBody\n",
            "---\nname: b\nname: a # again\ntools: Read, Bash(git diff:*)\n\nBody\n",
        ] {
            for document in [read(saved), read(saved).mended()] {
                assert_eq!(document.string("name").unwrap(), "a", "{saved}");
                assert_eq!(
                    document.list("tools").unwrap(),
                    ["Read", "Bash(git diff:*)"],
                    "{saved}"
                );
                assert_eq!(document.body().trim(), "Body", "{saved}");
            }
            assert!(
                read(saved)
                    .mended()
                    .flaws()
                    .iter()
                    .all(|flaw| !flaw.misread),
                "{saved}"
            );
        }
    }

    #[test]
    fn a_description_is_kept_whole() {
        for description in [
            "Use when: a review is due",
            "Review PR #1 now",
            "`a` then *b*",
            "1.10",
            "Reviews.\n<example>\nContext: a change\nuser: \"go\"\nassistant: \"ok\"\n</example>",
        ] {
            let document = read(&format!(
                "---\ndescription: {description}\ntools: Read\nowner: me\n---\n"
            ));
            for document in [document.mended(), document] {
                assert_eq!(document.string("description").unwrap(), description);
                assert_eq!(document.list("tools").unwrap(), ["Read"]);
            }
        }
    }

    #[test]
    fn an_empty_list_is_not_an_absent_one() {
        assert_eq!(read("---\ntools:\n---\n").list("tools"), Some(Vec::new()));
        assert_eq!(read("---\nname: a\n---\n").list("tools"), None);
    }

    #[test]
    fn setting_a_field_leaves_the_others_as_written() {
        let document = read("---\nname: a\ndescription: >\n  two\n  lines\n---\nBody\n")
            .with("name", "x\ntools: *");
        assert_eq!(
            document.text(),
            "---\nname: \"x\\ntools: *\"\ndescription: >\n  two\n  lines\n---\nBody\n"
        );
    }
}
