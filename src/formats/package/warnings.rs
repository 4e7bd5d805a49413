//! What someone who installs a package should know about its files.

use super::{Package, lean};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Location};
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::File;

impl Package {
    /// Returns all that someone who installs it should know: what is left out or ignored, and hidden text.
    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.arrival_warnings();
        for definition in &self.unreadable {
            if lean::takes(self, definition) {
                warnings.extend(definition.left_out());
            }
        }
        warnings
    }

    /// Returns the warnings that a sync gives only once. The linker repeats those of unreadable files.
    pub(crate) fn arrival_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.layout_warnings.clone();
        if !self.parts.only.is_empty() {
            // `only` can name nothing that is not loaded, so none of these was asked for.
            warnings.retain(|warning| warning.code != Code::DefinitionNotLoaded);
        }
        for warning in &self.metadata.unknown_keys {
            warnings.push(Diagnostic {
                message: format!("`{}`: {}", self.name, warning.message),
                ..warning.clone()
            });
        }
        for definition in &self.definitions {
            if lean::takes(self, definition) {
                warnings.extend(definition.invalid_settings());
            }
        }
        for (_, warning) in self.hidden_text() {
            warnings.push(warning);
        }
        warnings
    }

    /// Returns each file that has a tag or direction character, with a warning about the first.
    pub(crate) fn hidden_text(&self) -> Vec<(&RelPath, Diagnostic)> {
        let mut found = Vec::new();
        for (path, file) in self.tree.iter() {
            if let Some(warning) = self.hidden_text_warning(path, file) {
                found.push((path, warning));
            }
        }
        found
    }

    /// Returns a warning about the first invisible character in `file`, if it is text and has one.
    fn hidden_text_warning(&self, path: &RelPath, file: &File) -> Option<Diagnostic> {
        if file.bytes.is_ascii() {
            return None;
        }
        let source = text::decode(&file.bytes, path).ok()?;
        let (start, c) = text::first_invisible(&source)?;

        let message = format!(
            "`{}` holds the invisible character U+{:04X}, which can hide instructions",
            self.name,
            u32::from(c)
        );
        let shown = format!("{}{path}", self.shown);
        let warning = Diagnostic::warning(Code::HiddenCharacters, message)
            .at(Location::new(shown, &source, start..start + c.len_utf8()))
            .hint("read the file before you use the package");
        Some(warning)
    }
}
