//! A Markdown file with frontmatter: reading it, and changing one field without disturbing the rest.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::Value;

use super::field::Field;
use super::frontmatter::{Fenced, Flaw, Frontmatter, KeyValue};
use super::searches::SearchResults;
use super::settings::DefinitionSettings;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Error, Result, bail};
use crate::base::text;

/// The largest file that is read as a definition.
pub(crate) const MAX_BYTES: usize = 2 << 20;
const MAX_FRONTMATTER_BYTES: usize = 64 << 10;

/// The text of a skill, command or agent, with its frontmatter read.
///
/// A document never changes. Each editing method returns a new one, read from the edited text.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Document {
    /// The whole file, with LF line endings and no byte-order mark.
    text: String,
    frontmatter: Frontmatter,
    settings: Box<DefinitionSettings>,
    body_offset: usize,
    /// Why the file cannot be read. `text` is then a guess, good only for telling what the file is
    /// called and what it asks for. It must never reach a model or a client.
    defect: Option<Box<Diagnostic>>,
    searches: Arc<SearchResults>,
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

    /// Reads a file, and fails only if it is over a limit. One that is not text gets a `defect`.
    pub(crate) fn parse_any(bytes: &[u8], path: &dyn Display) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            bail!(
                Code::OverLimit,
                "`{path}` is over the limit of 2 MiB for one definition"
            );
        }
        let text = match decode(bytes, path) {
            Ok(text) => text,
            Err(error) => return Ok(Self::unreadable(bytes, &error)),
        };
        if has_oversized_frontmatter(&text) {
            bail!(
                Code::OverLimit,
                "the header of `{path}` is over the limit of 64 KiB"
            );
        }

        let mut document = Self::from_text(text);
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            let frontmatter = &mut document.frontmatter;
            frontmatter.add_misread_flaw(0, "the file is UTF-16");
        }
        Ok(document)
    }

    /// Makes a placeholder for a file that `error` kept from being read, from what `bytes` there are.
    pub(crate) fn unreadable(bytes: &[u8], error: &Error) -> Self {
        let mut text = text::lf(&String::from_utf8_lossy(bytes))
            .replace('\r', "\n")
            .replace(['\0', '\u{feff}'], "");
        if has_oversized_frontmatter(&text) {
            text.truncate(text.floor_char_boundary(MAX_FRONTMATTER_BYTES));
        }

        let mut document = Self::from_text(text);
        document.frontmatter.flaws.clear();
        document.settings.invalid.clear();
        document.defect = error.diagnostics().first().cloned().map(Box::new);
        document
    }

    /// Reads text that already has LF line endings and no byte-order mark.
    pub(crate) fn from_text(text: String) -> Self {
        let mut frontmatter = Frontmatter::default();
        let mut body_offset = 0;
        if let Some(fenced) = Fenced::find(&text) {
            let first_line = text[..fenced.yaml.start].matches('\n').count();
            frontmatter = Frontmatter::parse(&text[fenced.yaml], first_line);
            if let Some(problem) = fenced.problem {
                frontmatter.add_misread_flaw(first_line.saturating_sub(1), problem);
            }
            body_offset = fenced.body_start;
        }

        Self {
            text,
            settings: Box::new(DefinitionSettings::read(&frontmatter)),
            frontmatter,
            body_offset,
            defect: None,
            searches: Arc::default(),
        }
    }

    /// Returns why the file cannot be read, if it cannot.
    pub(crate) fn defect(&self) -> Option<&Diagnostic> {
        self.defect.as_deref()
    }

    /// Returns the whole file, with LF line endings and no byte-order mark.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Returns the text after the frontmatter.
    pub(crate) fn body(&self) -> &str {
        &self.text[self.body_offset..]
    }

    /// Returns the byte of [`text`](Self::text) that the body starts at.
    pub(crate) fn body_offset(&self) -> usize {
        self.body_offset
    }

    /// Returns what has been found in the body so far.
    pub(super) fn searches(&self) -> &SearchResults {
        &self.searches
    }

    /// Whether the file has frontmatter with at least one key.
    pub(crate) fn has_frontmatter(&self) -> bool {
        !self.frontmatter.entries.is_empty()
    }

    /// Whether Claude Code would read the frontmatter differently from us.
    pub(crate) fn is_misread(&self) -> bool {
        self.flaws().iter().any(|flaw| flaw.is_misread)
    }

    /// Returns what had to be repaired in reading the frontmatter.
    pub(super) fn flaws(&self) -> &[Flaw] {
        &self.frontmatter.flaws
    }

    /// Returns all that the frontmatter sets, whether or not it applies to this kind of file.
    pub(crate) fn settings(&self) -> &DefinitionSettings {
        &self.settings
    }

    /// Returns the `name` field, unless it is absent or blank.
    pub(crate) fn name(&self) -> Option<&str> {
        self.settings.name.as_deref()
    }

    /// Returns the `description` field, unless it is absent or blank.
    pub(crate) fn description(&self) -> Option<&str> {
        self.settings.description.as_deref()
    }

    /// Whether the frontmatter has `field`, even with a blank value.
    pub(crate) fn has(&self, field: Field) -> bool {
        self.get(field).is_some()
    }

    /// Returns the value of `field` as it was parsed. For its meaning, use [`settings`](Self::settings).
    pub(crate) fn get(&self, field: Field) -> Option<&Value> {
        self.frontmatter.get(field).map(|entry| &entry.value)
    }

    /// Returns the document with `field` set. It is unchanged if the field already has that value.
    pub(crate) fn with(&self, field: Field, value: impl Into<Value>) -> Self {
        let value = value.into();
        if self.get(field) == Some(&value) {
            return self.clone();
        }

        let mut entries = self.frontmatter.entries.clone();
        let old_position = entries.iter().position(|entry| entry.field == Some(field));
        entries.retain(|entry| entry.field != Some(field));
        let position = match old_position {
            Some(position) => position,
            None if field == Field::Name => 0,
            None => entries.len(),
        };
        entries.insert(position, KeyValue::new(field.key(), value));
        Self::from_parts(&entries, self.body())
    }

    /// Returns the document without the fields for which `is_dropped` holds.
    pub(crate) fn without(&self, is_dropped: impl Fn(Field) -> bool) -> Self {
        let mut entries = self.frontmatter.entries.clone();
        entries.retain(|entry| !entry.field.is_some_and(&is_dropped));
        if entries.len() == self.frontmatter.entries.len() {
            self.clone()
        } else {
            Self::from_parts(&entries, self.body())
        }
    }

    /// Returns the document with the same frontmatter over another body.
    pub(crate) fn with_body(&self, body: &str) -> Self {
        if self.has_frontmatter() {
            Self::from_parts(&self.frontmatter.entries, body)
        } else {
            Self::from_text(body.to_owned())
        }
    }

    /// Returns the document with `text` as a paragraph before the body.
    pub(crate) fn prepend(&self, text: &str) -> Self {
        let body = self.body().trim_start_matches('\n');
        self.with_body(&format!("{}\n\n{body}", text.trim_end()))
    }

    /// Returns the document with `text` as a paragraph after the body.
    pub(crate) fn append(&self, text: &str) -> Self {
        let body = self.body().trim_end();
        self.with_body(&format!("{body}\n\n{}\n", text.trim_end()))
    }

    /// Returns the document in a form that Claude Code reads as we do. Most are unchanged.
    pub(crate) fn repaired(&self) -> Self {
        if self.is_misread() {
            self.normalised()
        } else {
            self.clone()
        }
    }

    /// Returns the document with frontmatter that is strict YAML, even if that has no keys.
    pub(crate) fn normalised(&self) -> Self {
        Self::from_parts(&self.frontmatter.entries, self.body())
    }

    fn from_parts(entries: &[KeyValue], body: &str) -> Self {
        Self::from_text(render(entries, body))
    }
}

/// Writes a Markdown file whose frontmatter has any keys at all, such as those of another client.
pub(crate) fn compose(entries: Vec<(&str, Value)>, body: &str) -> String {
    let entries: Vec<_> = entries
        .into_iter()
        .map(|(key, value)| KeyValue::new(key, value))
        .collect();
    render(&entries, body)
}

fn render(entries: &[KeyValue], body: &str) -> String {
    let mut text = String::from("---\n");
    for entry in entries {
        text.push_str(&entry.yaml);
        if !entry.yaml.ends_with('\n') {
            text.push('\n');
        }
    }
    text + "---\n" + body
}

/// Decodes a definition's file, and gives it LF line endings.
fn decode(bytes: &[u8], path: &dyn Display) -> Result<String> {
    let text = text::decode(bytes, path)?;
    // UTF-16 with no byte-order mark passes for UTF-8 with no frontmatter, and so for an agent with
    // every tool.
    if text.chars().take(2).any(|c| c == '\0') {
        bail!(Code::NotText, "`{path}` is not UTF-8 text"; "save it as UTF-8");
    }
    Ok(text::lf(&text).into_owned())
}

fn has_oversized_frontmatter(text: &str) -> bool {
    Fenced::find(text).is_some_and(|fenced| fenced.yaml.len() > MAX_FRONTMATTER_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Document {
        Document::parse(text.as_bytes(), &"a.md").unwrap()
    }

    fn tools(document: &Document) -> Vec<String> {
        document.settings().agent.tools.clone().unwrap()
    }

    #[test]
    fn frontmatter_means_the_same_however_it_is_saved() {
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
            let original = read(saved);
            let repaired = original.repaired();
            assert!(!repaired.is_misread(), "{saved}");
            for document in [original, repaired] {
                assert_eq!(document.name(), Some("a"), "{saved}");
                assert_eq!(tools(&document), ["Read", "Bash(git diff:*)"], "{saved}");
                assert_eq!(document.body().trim(), "Body", "{saved}");
            }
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
            for document in [document.repaired(), document] {
                assert_eq!(document.description(), Some(description));
                assert_eq!(tools(&document), ["Read"]);
            }
        }
    }

    #[test]
    fn setting_a_field_leaves_the_others_as_written() {
        let document = read("---\nname: a\ndescription: >\n  two\n  lines\n---\nBody\n")
            .with(Field::Name, "x\ntools: *");
        assert_eq!(
            document.text(),
            "---\nname: \"x\\ntools: *\"\ndescription: >\n  two\n  lines\n---\nBody\n"
        );
    }
}
