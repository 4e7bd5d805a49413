//! `skillpm info`.

use clap::Args;
use serde_json::json;

use super::list::COST_LEGEND;
use crate::base::diagnostic::Result;
use crate::base::path::RelPath;
use crate::base::text::{count, one_line};
use crate::cli::args::{ScopeArgs, examples};
use crate::cli::capabilities;
use crate::cli::shell::Shell;
use crate::cli::terminal::Terminal;
use crate::formats::definition::Kind;
use crate::ops;
use crate::ops::definition::LinkedDefinition;
use crate::ops::info::{DefinitionInfo, PackageInfo};

/// Show a package's contents and capabilities, or one skill, agent or command
#[derive(Args)]
#[command(after_help = examples!("info pr-review", "info pr-review:pr-reviewer --print"))]
pub(in crate::cli) struct InfoArgs {
    /// A package, anything that `install` takes, or an installed skill, command or agent
    #[arg(value_name = "NAME")]
    package: String,
    /// Print the Markdown of a skill, agent or command, after overrides and patches
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Describes a definition or a package.
pub(super) fn run(shell: &Shell, args: InfoArgs) -> Result<()> {
    let terminal = shell.terminal;
    let project = shell.project(&args.scope)?;
    if args.print {
        let definition = ops::definition::definition(&project, &args.package)?;
        if shell.json {
            return terminal.json(&json!({"definition": definition}));
        }
        return terminal.print(definition.text.replace("\r\n", "\n").trim_end());
    }

    let info = ops::info::info(&project, &args.package, &shell.cwd)?;
    if shell.json {
        terminal.json(&info)
    } else if let Some(definition) = &info.definition {
        show_definition(terminal, definition)
    } else if let Some(package) = &info.package {
        show_package(terminal, package)
    } else {
        Ok(())
    }
}

fn show_definition(terminal: Terminal, definition: &LinkedDefinition) -> Result<()> {
    let LinkedDefinition {
        name,
        kind,
        bound_to,
        path,
        scope,
        ..
    } = definition;
    if name == bound_to {
        terminal.heading(&format!("{kind} {name}"))?;
    } else {
        terminal.heading(&format!("{kind} {name} -> {bound_to}"))?;
    }
    terminal.field("about", &one_line(&definition.description, 400))?;
    terminal.field("file", &format!("{path} ({scope} scope)"))?;
    if let Some(model) = &definition.model {
        terminal.field("model", model)?;
    }
    match &definition.tools {
        Some(tools) if tools.is_empty() => terminal.field("tools", "none")?,
        Some(tools) => terminal.field("tools", &tools.join(", "))?,
        None if *kind == Kind::Agent => terminal.field("tools", "all")?,
        None => {}
    }
    terminal.print("\nAdd `--print` to read it.")
}

/// Prints the facts of a package, and then tables of its definitions and its prompt files.
fn show_package(terminal: Terminal, info: &PackageInfo) -> Result<()> {
    match &info.version {
        Some(version) => terminal.heading(&format!("{} {version}", info.name))?,
        None => terminal.heading(info.name.as_str())?,
    }
    for (label, value) in fields(info) {
        if !value.is_empty() {
            terminal.field(label, &value)?;
        }
    }

    terminal.print("")?;
    let header = ["NAME", "KIND", "ALWAYS", "ON USE", "TOOLS", "DESCRIPTION"];
    terminal.table(header, info.definitions.iter().map(row))?;
    terminal.print(&format!("\n{COST_LEGEND}"))?;
    if !info.prompt_files.is_empty() {
        show_prompt_files(terminal, info)?;
    }
    terminal.diagnostics(&info.diagnostics);
    Ok(())
}

fn show_prompt_files(terminal: Terminal, info: &PackageInfo) -> Result<()> {
    let mut rows = Vec::new();
    for file in &info.prompt_files {
        let replacement = file.overridden_by.clone().unwrap_or_default();
        rows.push([file.skill.clone(), file.path.to_string(), replacement]);
    }

    terminal.print("")?;
    terminal.table(["SKILL", "PROMPT FOR A SUBAGENT", "OVERRIDDEN BY"], rows)?;
    terminal.print(&format!(
        "\nTo replace one, run `skillpm override {}:PATH WITH`.",
        info.name
    ))
}

/// Returns the label and the value of each line above the table.
fn fields(info: &PackageInfo) -> Vec<(&'static str, String)> {
    let installed = match info.scope {
        Some(scope) => format!("in the {scope} scope"),
        None => "no".to_owned(),
    };
    let mut fields = vec![
        ("about", one_line(&info.description, 400)),
        ("source", info.source.clone()),
        ("installed", installed),
        ("entry", info.entry.clone().unwrap_or_default()),
    ];

    for dependency in &info.dependencies {
        fields.push(("needs", dependency.to_string()));
    }
    for slot in &info.slots {
        let agent = slot.bound_to.as_deref().unwrap_or("nothing");
        fields.push(("slot", format!("{} -> {agent}", slot.name)));
    }
    for line in capabilities::lines(&info.capabilities) {
        fields.push(("may use", line));
    }
    for rule in &info.rules {
        fields.push(("rule", rule.to_string()));
    }
    fields.push(("left out", summary_of_files(&info.left_out)));
    fields
}

/// Returns how many `paths` there are, and the top directories and files that they are in.
fn summary_of_files(paths: &[RelPath]) -> String {
    let mut tops = Vec::new();
    for path in paths {
        match path.as_str().split_once('/') {
            Some((directory, _)) => tops.push(format!("{directory}/")),
            None => tops.push(path.to_string()),
        }
    }
    tops.dedup();
    if tops.is_empty() {
        return String::new();
    }
    format!("{}, of {}", count(paths.len(), "file"), tops.join(", "))
}

fn row(definition: &DefinitionInfo) -> [String; 6] {
    let cost = &definition.cost;
    let tools = match &definition.tools {
        Some(tools) => one_line(&tools.join(","), 40),
        None if cost.kind == Kind::Agent => "all".to_owned(),
        None => String::new(),
    };
    [
        cost.name.clone(),
        cost.kind.to_string(),
        format!("~{}", cost.tokens),
        format!("~{}", cost.tokens_on_use),
        tools,
        one_line(&definition.description, 60),
    ]
}
