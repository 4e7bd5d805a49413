//! Importing the `a -> b` rules that people wrote in CLAUDE.md. Each becomes an override.

use std::ops::Range;

use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{Scope, is_same_name};
use crate::formats::claude_md::{self, HandRule, Instructions};
use crate::formats::definition::Namespace;
use crate::link::{Linked, report};
use crate::ops::sync::{Edits, Transaction};
use crate::sys::fs;

/// Makes overrides of the rules in the scope's CLAUDE.md, and takes them out of that file.
pub(super) fn import(transaction: &Transaction, edits: &mut Edits) -> Result<()> {
    let path = transaction.project.instructions_path();
    let shown = transaction.project.show(&path);
    let Some(bytes) = fs::read_bytes(&path)? else {
        return Ok(());
    };
    let Ok(source) = String::from_utf8(bytes) else {
        bail!(Code::NotText, "`{shown}` is not UTF-8 text"; "save it as UTF-8");
    };
    let mut file = Instructions::parse(&source, &shown)?;

    let linked = transaction.preview(edits)?;
    let mut user_text = file.rest.clone().unwrap_or_default();
    let mut imported = Vec::new();
    for rule in rules_about_agents(&user_text, &linked) {
        imported.extend(import_rule(edits, rule, &linked, &shown)?);
    }

    // Writing the file would lose a hand edit in skillpm's block.
    if imported.is_empty() || file.edited {
        return Ok(());
    }
    for span in imported.into_iter().rev() {
        user_text.replace_range(span, "");
    }
    file.rest = Some(user_text);
    edits.instructions = file.render();
    Ok(())
}

/// Binds what it can of `rule`, which is in the file `shown`. Returns its span if that was all of it.
fn import_rule(
    edits: &mut Edits,
    rule: HandRule,
    linked: &Linked,
    shown: &str,
) -> Result<Option<Range<usize>>> {
    if let Some(arm) = rule.arms.iter().find(|arm| !exists(linked, &arm.target)) {
        let why = format!("nothing is named `{}`", arm.target);
        let warning = rule_stays(&rule.name, shown, &why).hint("create it, then import again");
        edits.diagnostics.push(warning);
        return Ok(None);
    }

    let name = edits.bind(&rule.name, rule.arms)?;
    if rule.unread.is_empty() {
        return Ok(Some(rule.span));
    }
    for line in &rule.unread {
        let why = format!("the condition of `{line}` is not one language");
        let hint = "write it with `skillpm override --when`";
        edits
            .diagnostics
            .push(rule_stays(&name, shown, &why).hint(hint));
    }
    Ok(None)
}

fn exists(linked: &Linked, name: &str) -> bool {
    let mut namespaces = Namespace::BOTH.into_iter();
    namespaces.any(|namespace| linked.find(namespace, name).is_some())
}

fn rule_stays(name: &str, shown: &str, why: &str) -> Diagnostic {
    let message = format!("the rule for `{name}` stays in `{shown}`: {why}");
    Diagnostic::warning(Code::NotImported, message)
}

/// Returns the rules in `text` that are about an agent or a skill, and not prose with an arrow in it.
pub(crate) fn rules_about_agents(text: &str, linked: &Linked) -> Vec<HandRule> {
    let mut rules = claude_md::hand_rules(text);
    if !rules.is_empty() {
        let known = report::known_names(linked).into_iter();
        let known: Vec<_> = known.map(|(_, name)| name).collect();
        rules.retain(|rule| is_about_agents(rule, &known, linked));
    }
    rules
}

/// `known` has every name that `linked` defines or calls.
fn is_about_agents(rule: &HandRule, known: &[String], linked: &Linked) -> bool {
    if is_known_and_not_builtin(&rule.name, known, linked) {
        return true;
    }
    let may_be_called = is_known(&rule.name, known) || rule.name.contains(['-', ':']);
    let mut arms = rule.arms.iter();
    may_be_called && arms.any(|arm| is_known_and_not_builtin(&arm.target, known, linked))
}

/// A built-in agent's name proves nothing: people describe their way of working as `Explore -> Plan`.
fn is_known_and_not_builtin(name: &str, known: &[String], linked: &Linked) -> bool {
    let builtin = linked.own(Scope::Builtin, Namespace::Agents, name);
    is_known(name, known) && builtin.is_none()
}

fn is_known(name: &str, known: &[String]) -> bool {
    known.iter().any(|known| is_same_name(known, name))
}
