//! A definition's text as a model gets it: arguments, variables and inline shell put in.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::{Captures, Regex};

use super::event::{Halt, Stop};
use super::permission::{Action, Rule, Rules};
use super::shared::Shared;
use super::tools;
use super::variables::Variables;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};
use crate::base::text::shell_word;
use crate::formats::definition::{Definition, Home, Kind};
use crate::formats::package::capability::{Capability, CapabilityKind, inline_shell};
use crate::link::{self, Resolution, report};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$ARGUMENTS\[([0-9]+)\]|\$([0-9]+)|\$([A-Za-z_][A-Za-z0-9_]*)|\{baseDir\}")
        .expect("a valid pattern")
});

/// What was typed after a skill's name.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub(super) raw: &'a str,
    /// For a shell command, where the user's words must stay words.
    pub(super) for_shell: bool,
}

impl Shared {
    /// The definition that a name is bound to. A call to one that has none fails the run.
    pub(super) fn winner(
        &self,
        resolution: &Resolution,
        called: &str,
    ) -> Result<Arc<Definition>, Halt> {
        let unbound = || {
            Halt::fatal(
                Stop::Unbound,
                report::explain(
                    &self.linked,
                    resolution,
                    &format!("the run needs the {} `{called}`", resolution.namespace),
                ),
            )
        };
        resolution.winner().cloned().ok_or_else(unbound)
    }

    /// The folder of a skill's supporting files.
    fn folder_of(&self, definition: &Definition) -> Result<Option<String>> {
        let folder = match (&definition.home, self.linked.home_of(definition)) {
            (Home::Package { path, .. }, Some(home)) => {
                Some(path.parent().under(&self.root_of(&home.package)?))
            }
            (Home::File(path), _) => path.parent().map(Into::into),
            _ => None,
        };
        Ok(folder.map(|folder| folder.display().to_string()))
    }

    /// `text` with variables and arguments put in, in one pass so that neither is read again.
    pub(super) fn expand(
        &self,
        definition: &Definition,
        text: &str,
        arguments: Option<Arguments>,
    ) -> Result<String> {
        if !text.contains('$') && !text.contains("{baseDir}") {
            return Ok(text.to_owned());
        }
        let mut variables = Variables::default();
        if text.contains("${CLAUDE_") || text.contains("{baseDir}") {
            variables = Variables::of(
                self,
                self.linked.home_of(definition).map(|home| &*home.package),
            )?;
            if let Some(folder) = self.folder_of(definition)? {
                variables.set("CLAUDE_SKILL_DIR", folder);
            }
        }
        let variable = |name: &str| variables.get(name).map(str::to_owned);
        let words = arguments.map(|it| {
            shlex::split(&it.raw.replace('#', "\\#"))
                .unwrap_or_else(|| it.raw.split_whitespace().map(str::to_owned).collect())
        });
        let words: Vec<_> = words
            .into_iter()
            .flatten()
            .map(|word| word.replace("\\#", "#"))
            .collect();
        let names = &definition.skill().arguments;
        let replace = |found: &Captures| {
            let given = |words: &[String]| {
                if arguments?.for_shell {
                    Some(quoted_for(&text[..found.get(0)?.start()], words))
                } else {
                    Some(words.join(" "))
                }
            };
            let word = |index: usize| given(words.get(index..=index)?);
            let value = match (
                found.get(1).or(found.get(2)),
                found.get(3).map(|name| name.as_str()),
            ) {
                (Some(index), ..) => index
                    .as_str()
                    .parse::<u16>()
                    .ok()
                    .and_then(|index| word(index.into())),

                (.., Some("ARGUMENTS")) => arguments.and_then(|it| {
                    if it.for_shell {
                        given(&words)
                    } else {
                        Some(it.raw.to_owned())
                    }
                }),
                (.., Some(name)) => names
                    .iter()
                    .position(|known| known == name)
                    .filter(|_| arguments.is_some())
                    .map(|index| word(index).unwrap_or_default()),
                _ => variable("CLAUDE_SKILL_DIR"),
            };
            value.unwrap_or_else(|| found[0].to_owned())
        };
        // Variables are looked for only between the arguments' places, so that no argument is read for one.
        let mut expanded = String::new();
        let mut done = 0;
        for found in PLACEHOLDER.captures_iter(text) {
            let span = found.get_match().range();
            expanded += &variables.expand_known(&text[done..span.start]);
            expanded += &replace(&found);
            done = span.end;
        }
        Ok(expanded + &variables.expand_known(&text[done..]))
    }

    /// A part of a skill's body, expanded, with each inline command replaced by its output.
    ///
    /// Commands are found before arguments go in, so an argument can never become one.
    pub(super) async fn render_text(
        &self,
        skill: &Definition,
        text: &str,
        raw: &str,
        rules: &Rules,
        asker: &str,
    ) -> Result<String, Halt> {
        let expand =
            |text: &str, for_shell| self.expand(skill, text, Some(Arguments { raw, for_shell }));
        let mut rules = rules.clone();
        rules.grant(Rule::all(&self.grants(skill)?));
        let (mut rendered, mut done) = (String::new(), 0);
        for (span, command) in inline_shell(text).collect::<Vec<_>>() {
            let is_withheld = self.withheld.has(
                skill.package(),
                &Capability::plain(CapabilityKind::InlineShell, command),
            );
            let command = expand(command, true)?;
            let output = async {
                if !self.inline_shell {
                    return Ok("[inline shell is turned off]".to_owned());
                }
                if is_withheld {
                    return Ok(
                        "[this inline command was not run, since the user has not approved it]"
                            .to_owned(),
                    );
                }
                self.authorise(asker, &rules, "Bash", &Action::Shell(command.clone()), None)
                    .await
                    .map_err(|text| Error::new(Code::Todo, text))?;
                tools::shell::run(self, &command, Duration::from_secs(120)).await
            };
            let failed = |error: Error| {
                Halt::local(
                    Stop::Error,
                    error.context(format!(
                        "`{}` could not run its inline command `{command}`",
                        skill.name
                    )),
                )
            };
            rendered += &expand(&text[done..span.start], false)?;
            rendered += tools::capped(
                output.await.map_err(failed)?.trim_end(),
                tools::MAX_OUTPUT_BYTES,
            )
            .as_str();
            done = span.end;
        }
        Ok(self
            .launcher
            .redactor
            .redact(&(rendered + &expand(&text[done..], false)?)))
    }

    /// A skill's `allowed-tools`, with variables put in.
    pub(super) fn grants(&self, skill: &Definition) -> Result<Vec<String>> {
        let mut rules = skill.skill().allowed_tools.clone();
        rules.retain(|rule| {
            !self.withheld.has(
                skill.package(),
                &Capability::plain(CapabilityKind::AllowedTool, rule),
            )
        });
        rules
            .iter()
            .map(|rule| self.expand(skill, rule, None))
            .collect()
    }

    /// What goes above a skill's text: its name, its folder if it has other files, and the linker's notes.
    pub(super) fn heading(&self, skill: &Definition) -> Result<String> {
        let is_alone = self
            .linked
            .home_of(skill)
            .zip(skill.path())
            .is_some_and(|(home, path)| home.package.tree.within(&path.parent()).count() == 1);
        let folder = if skill.kind == Kind::Skill && !is_alone {
            self.folder_of(skill)?
        } else {
            None
        };
        let title = format!(
            "Skill `{}`{}",
            skill.name,
            folder
                .map(|folder| format!(", whose files are in {folder}"))
                .unwrap_or_default()
        );
        Ok([title]
            .into_iter()
            .chain(link::preface(&self.linked, skill))
            .chain(link::discovery_note(&self.linked, skill))
            .collect::<Vec<_>>()
            .join("\n\n"))
    }

    /// A whole skill. Arguments for which it has no placeholder follow it.
    pub(super) async fn render(
        &self,
        skill: &Definition,
        raw: &str,
        rules: &Rules,
        asker: &str,
    ) -> Result<String, Halt> {
        let body = skill.document.body().trim();
        let expand = |arguments| self.expand(skill, body, arguments);
        let is_unused = !raw.is_empty()
            && expand(Some(Arguments {
                raw,
                for_shell: false,
            }))? == expand(None)?;
        let trailer = if is_unused {
            self.launcher
                .redactor
                .redact(&format!("\n\nARGUMENTS: {raw}"))
        } else {
            String::new()
        };
        Ok(format!(
            "{}\n\n{}{trailer}",
            self.heading(skill)?,
            self.render_text(skill, body, raw, rules, asker).await?
        ))
    }
}

/// `words` as they must be written after `before` for a shell to take them as text.
fn quoted_for(before: &str, words: &[String]) -> String {
    // Whichever quote closes the line so far is the one that is open.
    let open = ["", "\"", "'"]
        .into_iter()
        .find(|quote| shlex::split(&format!("{before}{quote}")).is_some())
        .unwrap_or_default();
    match open {
        "" => words
            .iter()
            .map(|word| shell_word(word))
            .collect::<Vec<_>>()
            .join(" "),
        quote => format!("{quote}{}{quote}", shell_word(&words.join(" "))),
    }
}
