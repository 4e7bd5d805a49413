//! What a run starts from.

use super::request::{OutputFormat, RunRequest};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::Scope;
use crate::base::text::{quoted, shell_word};
use crate::formats::definition::Kind;
use crate::link::Linked;
use crate::runtime::{Input, default_entry};

/// Returns the input of the first turn, or `None` to open a conversation with nothing said.
pub(super) fn first_input(
    request: &RunRequest,
    linked: &Linked,
    warn: impl Fn(&[Diagnostic]),
) -> Result<Option<Input>> {
    if request.wants_conversation && !request.options.interactive {
        bail!(
            Code::InvalidArgument,
            "a conversation needs a terminal";
            "give a prompt with `-p`"
        );
    }

    let arguments = join_arguments(&request.arguments, request.prompt.as_deref());
    if let Some(name) = request.target.clone() {
        return Ok(Some(Input::Target { name, arguments }));
    }
    if let Some(prompt) = &request.prompt {
        if prompt.trim().is_empty() {
            bail!(
                Code::InvalidArgument,
                "the prompt is empty";
                "say what to do, as in `skillpm run -p \"summarise the README\"`"
            );
        }
        return Ok(Some(Input::Prompt(prompt.clone())));
    }
    if request.wants_conversation {
        return Ok(None);
    }
    if request.continues_latest || request.options.resume.is_some() {
        return Ok(Some(Input::Continue));
    }

    let can_converse =
        request.options.interactive && !request.dry_run && request.format == OutputFormat::Text;
    match default_entry(linked) {
        Ok(name) => Ok(Some(Input::Target { name, arguments })),
        Err(why) if can_converse => {
            warn(&[Diagnostic::note(Code::NoEntry, why).detail(targets_by_kind(linked))]);
            Ok(None)
        }
        Err(why) => Err(no_entry(why, linked).into()),
    }
}

/// Returns a target's arguments as one would type them, with `prompt` after them.
///
/// A single argument is the user's own text. Of several, each stays one word.
pub(in crate::ops) fn join_arguments(arguments: &[String], prompt: Option<&str>) -> String {
    let mut words = Vec::new();
    for argument in arguments {
        if arguments.len() > 1 && argument.contains(char::is_whitespace) {
            words.push(shell_word(argument));
        } else {
            words.push(argument.into());
        }
    }
    words.extend(prompt.map(Into::into));
    words.join(" ")
}

/// Returns the error `why`, with what could be run in place of an entry.
fn no_entry(why: String, linked: &Linked) -> Diagnostic {
    let targets = targets_by_kind(linked);
    let example = linked
        .definitions()
        .filter(|definition| definition.scope != Scope::Builtin)
        .min_by_key(|definition| definition.kind == Kind::Agent);
    let advice = match example {
        Some(definition) => format!(
            "name one, as in `skillpm run {}`",
            shell_word(&definition.qualified())
        ),
        None => "install a package, as with `skillpm install pr-review`".to_owned(),
    };
    Diagnostic::error(Code::NoEntry, why)
        .detail(targets)
        .hint(format!("{advice}, or give a prompt with `-p`"))
}

/// Returns a line of names for each kind of definition that there is to run.
fn targets_by_kind(linked: &Linked) -> Vec<String> {
    let mut lines = Vec::new();
    for kind in [Kind::Skill, Kind::Command, Kind::Agent] {
        let names: Vec<_> = linked
            .definitions()
            .filter(|definition| definition.kind == kind && definition.scope != Scope::Builtin)
            .map(|definition| definition.qualified())
            .collect();
        if !names.is_empty() {
            lines.push(format!("{kind}s: {}", quoted(names)));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_several_arguments_are_quoted() {
        let cases: [(&[&str], Option<&str>, &str); 4] = [
            (&["fix the bug"], None, "fix the bug"),
            (&["12", "a b"], None, "12 'a b'"),
            (&["12"], Some("be brief"), "12 be brief"),
            (&[], Some("be brief"), "be brief"),
        ];
        for (arguments, prompt, expected) in cases {
            let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
            assert_eq!(join_arguments(&arguments, prompt), expected);
        }
    }
}
