//! `skillpm why`.

use clap::Args;

use crate::base::diagnostic::Result;
use crate::base::name::QualifiedName;
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::shell::Shell;
use crate::ops;
use crate::ops::why::DefinitionSummary;

/// Explain which skill or agent a name resolves to, and why
#[derive(Args)]
#[command(after_help = examples!("why pr-reviewer"))]
pub(in crate::cli) struct WhyArgs {
    /// NAME or PACKAGE:NAME, or PACKAGE:PATH for a file
    name: String,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Prints what the name is bound to, and then the reasons.
pub(super) fn run(shell: &Shell, args: WhyArgs) -> Result<()> {
    let terminal = shell.terminal;
    let why = ops::why::why(&shell.project(&args.scope)?, &args.name, shell.warner())?;
    if shell.json {
        return terminal.json(&why);
    }

    let winner = why.bound_to.as_ref();
    let target = winner.map_or("nothing".to_owned(), qualified_name);
    terminal.heading(&format!("{} {} -> {target}", why.kind, why.name))?;
    terminal.field("rule", &format!("{}: {}", why.rule, why.reason))?;
    if let Some(winner) = winner {
        terminal.field("file", &place(winner))?;
    }
    for patch in &why.baseline_patches {
        let source = format!(
            "by [patches.\"{}\"] of the baseline {}",
            patch.key, patch.baseline
        );
        terminal.field("patched", &source)?;
    }
    for key in why.patches.iter().skip(why.baseline_patches.len()) {
        terminal.field("patched", &format!("by [patches.\"{key}\"]"))?;
    }
    for added in &why.also {
        let agent = match &added.bound_to {
            Some(agent) => format!("{} in {}", qualified_name(agent), place(agent)),
            None => "nothing".to_owned(),
        };
        terminal.field("also", &format!("{agent}: {}", added.reason))?;
    }
    for diff in &why.edits {
        terminal.field("edited", &format!("by {diff}"))?;
    }
    for file in &why.overridden_files {
        terminal.field("uses", &format!("{} as {}", file.read_from, file.path))?;
    }
    if why.varies {
        terminal.field(
            "varies",
            "another branch may get another one, since an override depends on which files changed",
        )?;
    }

    let label = if winner.is_some() {
        "shadows"
    } else {
        "could be"
    };
    for loser in &why.shadowed {
        terminal.field(
            label,
            &format!("{} in {}", qualified_name(loser), place(loser)),
        )?;
    }
    terminal.diagnostics(&why.problems);
    Ok(())
}

fn qualified_name(definition: &DefinitionSummary) -> String {
    QualifiedName::new(definition.package.as_ref(), &definition.name).to_string()
}

fn place(definition: &DefinitionSummary) -> String {
    format!("{} ({} scope)", definition.path, definition.scope)
}
