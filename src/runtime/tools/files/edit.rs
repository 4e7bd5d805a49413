//! `Edit`.

use std::path::PathBuf;

use regex::Regex;
use serde::Deserialize;

use super::marked_lines;
use super::seen::SeenFiles;
use super::text_file::TextFile;
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::text::{count, ending_like};
use crate::runtime::workspace::Workspace;

/// Each straight quote, with its opening and its closing typographic form.
const QUOTES: [[char; 3]; 2] = [['"', '“', '”'], ['\'', '‘', '’']];

/// The input of `Edit`.
#[derive(Deserialize)]
pub(crate) struct EditInput {
    file_path: String,
    /// The text to replace. It is empty to fill a file that is absent or blank.
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl EditInput {
    /// Returns the file that it changes.
    pub(crate) fn path(&self, workspace: &Workspace) -> PathBuf {
        workspace.resolve(&self.file_path)
    }

    /// Returns the lines that it takes out, each after a `-`, and those that it puts in.
    pub(crate) fn diff(&self) -> String {
        marked_lines('-', &self.old_string) + &marked_lines('+', &self.new_string)
    }

    /// Replaces the text. The file keeps its encoding, its byte-order mark and its line endings.
    pub(crate) fn run(&self, workspace: &Workspace, seen: &SeenFiles) -> Result<String> {
        let name = &self.file_path;
        let path = self.path(workspace);
        if self.old_string == self.new_string {
            bail!(Code::ToolFailed, "old_string must differ from new_string.");
        }
        let file = TextFile::open(&path, name, workspace)?;
        if !workspace.file_to_read(&path).exists() && !self.old_string.is_empty() {
            bail!(Code::NotFound, "`{name}` does not exist.");
        }

        let (edited, replacements) = self.apply(&file.text)?;
        file.replace(&edited, workspace)?;
        seen.forget(&path);
        let replacements = count(replacements, "replacement");
        Ok(format!("Made {replacements} in {name}."))
    }

    /// Returns `content` as edited, and how many replacements that took.
    fn apply(&self, content: &str) -> Result<(String, usize)> {
        if self.old_string.is_empty() {
            if !content.trim().is_empty() {
                bail!(
                    Code::ToolFailed,
                    "old_string may be empty only if the file is new or empty."
                );
            }
            return Ok((self.new_string.clone(), 1));
        }

        let Some(old) = find_loosely(content, &self.old_string) else {
            bail!(Code::ToolFailed, "old_string is not in the file.");
        };
        let found = content.matches(old).count();
        if found > 1 && !self.replace_all {
            bail!(
                Code::ToolFailed,
                "old_string occurs {found} times. Give more of its surroundings, or set replace_all."
            );
        }

        if self.new_string.is_empty() {
            return Ok((remove(content, old), found));
        }
        let neighbours = if old.contains('\n') { old } else { content };
        let mut new = ending_like(neighbours, &self.new_string);
        for quote @ [straight, opening, closing] in QUOTES {
            if self.old_string.matches(straight).count() > old.matches(straight).count()
                && old.contains([opening, closing])
            {
                new = curl(&new, quote);
            }
        }
        Ok((content.replace(old, &new), found))
    }
}

/// Returns `wanted` as `content` has it, if need be with other line endings or forms of quotes.
///
/// `Read` shows no carriage returns, and models tend to straighten the quotes that they copy.
fn find_loosely<'a>(content: &'a str, wanted: &'a str) -> Option<&'a str> {
    if content.contains(wanted) && !wanted.starts_with('\n') {
        return Some(wanted);
    }

    let mut pattern = String::new();
    for c in wanted.chars() {
        if let Some(forms) = QUOTES.iter().find(|forms| forms.contains(&c)) {
            pattern += &format!("[{}]", String::from_iter(forms));
        } else if c == '\n' {
            pattern += "\r?\n";
        } else {
            pattern += &regex::escape(&c.to_string());
        }
    }
    Some(Regex::new(&pattern).ok()?.find(content)?.as_str())
}

/// Returns `content` without `old`. Where that is whole lines, their last line break goes too.
fn remove(content: &str, old: &str) -> String {
    let mut kept = String::new();
    let mut rest = content;
    while let Some((before, after)) = rest.split_once(old) {
        kept += before;
        rest = after;

        let starts_a_line = kept.is_empty() || kept.ends_with('\n');
        if starts_a_line && !old.ends_with('\n') {
            let next_line = after.strip_prefix("\r\n").or(after.strip_prefix('\n'));
            rest = next_line.unwrap_or(after);
        }
    }
    kept + rest
}

/// Returns `text` with the typographic forms of one quote in place of the straight one.
fn curl(text: &str, [straight, opening, closing]: [char; 3]) -> String {
    let mut curled = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        if c != straight {
            curled.push(c);
        } else if previous.is_whitespace() || "([{—–".contains(previous) {
            curled.push(opening);
        } else {
            curled.push(closing);
        }
        previous = c;
    }
    curled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_fits_the_line_endings_and_the_quotes_that_it_meets() {
        for (content, old, new, expected) in [
            ("a\r\nb\r\n", "a", "x\ny", "x\r\ny\r\nb\r\n"),
            ("a\r\nb\r\n", "\nb", "\nc", "a\r\nc\r\n"),
            ("a\nb\r\nc\n", "b\nc", "B\nC", "a\nB\r\nC\n"),
            ("a\r\nb\r\nc", "b", "", "a\r\nc"),
            ("a b\nc", " b", "", "a\nc"),
            ("a\n\nb", "a\n", "", "\nb"),
            ("“a” 'b'", "\"a\" 'b'", "(\"c\") 'd'", "(“c”) 'd'"),
            ("“a”", "“a”", "\"a\"", "\"a\""),
        ] {
            let edit = EditInput {
                file_path: String::new(),
                old_string: old.to_owned(),
                new_string: new.to_owned(),
                replace_all: false,
            };
            assert_eq!(edit.apply(content).unwrap().0, expected, "{content:?}");
        }
    }
}
