//! The names that a user can give to a command.

use super::Linked;
use super::uses::Use;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::name::{QualifiedName, is_same_name};
use crate::formats::definition::Namespace;

impl Linked {
    /// Every name that some scope defines, declares or uses, bare and qualified.
    pub(crate) fn known_names(&self) -> Vec<(Namespace, String)> {
        let mut names = Vec::new();
        for definition in self.definitions() {
            let space = definition.kind.namespace();
            names.extend(
                [definition.name.clone(), definition.qualified()]
                    .into_iter()
                    .chain(definition.alias())
                    .map(|name| (space, name)),
            );
            for Use {
                reference,
                resolution,
            } in self.uses(definition)
            {
                let as_its_own = definition.package().map(|package| {
                    QualifiedName::in_package(package, &resolution.name).to_string()
                });
                names.extend(
                    [reference.name, resolution.name]
                        .into_iter()
                        .chain(as_its_own)
                        .map(|name| (resolution.space, name)),
                );
            }
        }
        for definition in self.unreadable() {
            let space = definition.kind.namespace();
            names.extend([
                (space, definition.name.clone()),
                (space, definition.qualified()),
            ]);
        }
        let slots = self.members().flat_map(|member| {
            member.slots.keys().flat_map(|slot| {
                [
                    slot.clone(),
                    QualifiedName::in_package(member.name(), slot).to_string(),
                ]
            })
        });
        names.extend(
            slots
                .chain(self.inputs.project.manifest.slots.keys().cloned())
                .map(|slot| (Namespace::Agents, slot)),
        );
        names.sort();
        names.dedup();
        names
    }

    /// `typed` as some scope spells it, and what kinds of thing have that name. Agents come first.
    pub(crate) fn known(&self, typed: &str) -> Result<(String, Vec<Namespace>)> {
        let all = self.known_names();
        let mut alike: Vec<_> = all
            .iter()
            .filter(|(_, name)| is_same_name(name, typed.trim_start_matches('/')))
            .collect();
        alike.sort_by_key(|(space, name)| (*space, name != typed));
        if let Some((_, name)) = alike.first() {
            let spaces = Namespace::BOTH
                .into_iter()
                .filter(|space| alike.iter().any(|(found, _)| found == space));
            return Ok((name.clone(), spaces.collect()));
        }
        let unknown = Diagnostic::error(
            Code::Todo,
            format!("nothing defines or calls an agent or skill named `{typed}`"),
        );
        Err(match self.member(typed) {
            Some(_) => unknown.hint(format!(
                "that is a package; `skillpm info {typed}` shows its names"
            )),
            None => unknown.suggest(
                typed,
                all.iter().map(|(_, name)| name),
                "install its package first; `skillpm list` shows the names",
            ),
        }
        .into())
    }
}
