//! The commands that only answer: `list`, `info`, `search`, `why`, `check` and `registry list`.

use serde_json::json;

use super::args::ScopeArgs;
use super::change::capability_lines;
use super::{Exit, Shell};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::name::QualifiedName;
use crate::base::text::{count, one_line};
use crate::link::Linked;
use crate::ops::inspect::{self, Candidate};
use crate::ops::inventory::{Cost, Inventory};
use crate::ops::load::{self, LinkRequest};
use crate::ops::{check, registries};

const ESTIMATES: &str =
    "Tokens are estimates: ALWAYS is in every conversation, ON USE when it is called.";

impl Shell {
    /// Says that there is nothing to show.
    pub(super) fn nothing(&self, message: &str, hint: &str) -> Result<()> {
        self.terminal
            .diagnostics([&Diagnostic::note(Code::Todo, message).hint(hint)]);
        Ok(())
    }

    /// Names each file that `linked` goes on without.
    pub(super) fn warn_of_unreadable(&self, linked: &Linked) {
        let warnings: Vec<_> = linked
            .unreadable()
            .filter_map(|definition| definition.left_out())
            .collect();
        self.terminal.diagnostics(&warnings);
    }

    pub(super) fn list(&self, scope: &ScopeArgs) -> Result<()> {
        let scopes = self.scopes(scope)?;
        let inventories = scopes
            .iter()
            .map(crate::ops::stamp::inventory)
            .collect::<Result<Vec<_>>>()?;
        let packages = || inventories.iter().flat_map(|it| &it.packages);
        if self.json {
            let warnings = inventories.iter().flat_map(|it| &it.advice);
            self.terminal
                .diagnostics(warnings.filter(|it| it.severity >= Severity::Warning));
            return self
                .terminal
                .json(&json!({"packages": packages().collect::<Vec<_>>()}));
        }
        let row = |cost: &Cost| {
            let bound = cost
                .bound_to
                .as_ref()
                .map(|other| format!(" -> {other}"))
                .unwrap_or_default();
            [
                format!("  {}{bound}", cost.name),
                cost.kind.to_string(),
                format!("~{}", cost.tokens),
                format!("~{}", cost.tokens_on_use),
            ]
        };
        let mut rows = Vec::new();
        for (project, inventory) in scopes.iter().zip(&inventories) {
            for (package, costs) in inventory.packages.iter().zip(&inventory.definitions) {
                let title = format!("{} {}", package.name, package.version);
                rows.push([
                    title.trim_end().to_owned(),
                    format!("{} package", package.scope),
                    format!("~{}", package.tokens),
                    String::new(),
                ]);
                rows.extend(costs.iter().map(row));
            }
            let own: usize = inventory.own.iter().map(|cost| cost.tokens).sum();
            rows.extend((!inventory.own.is_empty()).then(|| {
                [
                    format!("the {}'s own", project.scope),
                    String::new(),
                    format!("~{own}"),
                    String::new(),
                ]
            }));
            rows.extend(inventory.own.iter().map(row));
        }
        if rows.is_empty() {
            self.nothing(
                "nothing is installed",
                "see what there is with `skillpm search`",
            )?;
        } else {
            self.terminal
                .table(["NAME", "KIND", "ALWAYS", "ON USE"], rows)?;
            let total: usize = inventories.iter().map(Inventory::tokens).sum();
            self.terminal.print(&format!(
                "\n{}, ~{total} tokens. {ESTIMATES}",
                count(packages().count(), "package")
            ))?;
        }
        self.terminal
            .diagnostics(inventories.iter().flat_map(|it| &it.advice));
        Ok(())
    }

    pub(super) fn info(&self, package: &str, scope: &ScopeArgs) -> Result<()> {
        let info = inspect::info(&self.project(scope)?, package, &self.cwd)?;
        if self.json {
            return self.terminal.json(&info);
        }
        self.terminal.heading(
            format!(
                "{} {}",
                info.name,
                info.version
                    .map(|version| version.to_string())
                    .unwrap_or_default()
            )
            .trim_end(),
        )?;
        let slot = |slot: &inspect::SlotInfo| {
            format!(
                "{} -> {}",
                slot.name,
                slot.bound_to.as_deref().unwrap_or("nothing")
            )
        };
        let fields = [
            ("about", vec![one_line(&info.description, 400)]),
            ("source", vec![info.source]),
            (
                "installed",
                vec![
                    info.scope
                        .map_or("no".to_owned(), |scope| format!("in the {scope} scope")),
                ],
            ),
            ("entry", info.entry.into_iter().collect()),
            (
                "needs",
                info.dependencies.iter().map(ToString::to_string).collect(),
            ),
            ("slot", info.slots.iter().map(slot).collect()),
            ("may use", capability_lines(&info.capabilities)),
        ];
        for (label, value) in fields
            .iter()
            .flat_map(|(label, values)| values.iter().map(move |value| (label, value)))
            .filter(|(_, value)| !value.is_empty())
        {
            self.terminal.print(&format!("{label:>10}  {value}"))?;
        }
        let row = |it: inspect::Described| {
            let Cost {
                name,
                kind,
                tokens,
                tokens_on_use,
                ..
            } = it.cost;
            let tools = it.tools.map_or_else(
                || {
                    if kind == crate::formats::definition::Kind::Agent {
                        "all".to_owned()
                    } else {
                        String::new()
                    }
                },
                |tools| one_line(&tools.join(","), 40),
            );
            [
                name,
                kind.to_string(),
                format!("~{tokens}"),
                format!("~{tokens_on_use}"),
                tools,
                one_line(&it.description, 60),
            ]
        };
        self.terminal.print("")?;
        self.terminal.table(
            ["NAME", "KIND", "ALWAYS", "ON USE", "TOOLS", "DESCRIPTION"],
            info.definitions.into_iter().map(row),
        )?;
        self.terminal.print(&format!("\n{ESTIMATES}"))?;
        self.terminal.diagnostics(&info.diagnostics);
        Ok(())
    }

    pub(super) fn search(&self, words: &[String], registry: Option<&str>) -> Result<()> {
        let (found, warnings) = registries::search(&self.here()?, words, registry)?;
        self.terminal.diagnostics(&warnings);
        let row = |it: &registries::Found| {
            [
                it.listing.name.clone(),
                it.listing
                    .version
                    .as_ref()
                    .map(ToString::to_string)
                    .unwrap_or_default(),
                it.registry.clone(),
                one_line(&it.listing.description, 80),
            ]
        };
        match &found[..] {
            _ if self.json => self.terminal.json(&json!({"packages": found})),
            [] => self.nothing(
                "no package matches",
                "add more with `skillpm registry add`, or try `--registry claude-plugins-official`",
            ),
            _ => self.terminal.table(
                ["NAME", "VERSION", "REGISTRY", "DESCRIPTION"],
                found.iter().map(row),
            ),
        }
    }

    pub(super) fn registries(&self, scope: &ScopeArgs) -> Result<()> {
        let all = self.across(scope, registries::list)?;
        match &all[..] {
            _ if self.json => self.terminal.json(&json!({"registries": all})),
            [] => self.nothing(
                "no registry has been added; `builtin` and `claude-plugins-official` need not be",
                "add one with `skillpm registry add NAME SOURCE`",
            ),
            _ => self.terminal.table(
                ["NAME", "KIND", "SCOPE", "SOURCE"],
                all.into_iter()
                    .map(|it| [it.name, it.kind.to_owned(), it.scope.to_string(), it.source]),
            ),
        }
    }

    pub(super) fn why(&self, name: &str, scope: &ScopeArgs) -> Result<()> {
        let linked = load::link(&self.project(scope)?, &LinkRequest::on_branch())?;
        self.warn_of_unreadable(&linked);

        let why = inspect::why(&linked, name)?;
        if self.json {
            return self.terminal.json(&why);
        }
        let qualified =
            |it: &Candidate| QualifiedName::new(it.package.as_ref(), &it.name).to_string();
        self.terminal.heading(&format!(
            "{} {name} -> {}",
            why.kind,
            why.bound_to
                .as_ref()
                .map_or("nothing".to_owned(), qualified)
        ))?;
        let mut lines = vec![("rule", format!("{}: {}", why.rule, why.reason))];
        lines.extend(
            why.bound_to
                .iter()
                .map(|it| ("file", format!("{} ({} scope)", it.path, it.scope))),
        );
        lines.extend(
            why.patches
                .iter()
                .map(|key| ("patched", format!("by [patches.\"{key}\"]"))),
        );
        lines.extend(why.varies.then(|| {
            (
                "varies",
                "an override reads the branch's changes".to_owned(),
            )
        }));
        let lost = if why.bound_to.is_some() {
            "shadows"
        } else {
            "could be"
        };
        lines.extend(why.shadowed.iter().map(|it| {
            (
                lost,
                format!("{} in {} ({} scope)", qualified(it), it.path, it.scope),
            )
        }));
        lines
            .iter()
            .try_for_each(|(label, text)| self.terminal.print(&format!("{label:>10}  {text}")))?;
        self.terminal.diagnostics(&why.problem);
        Ok(())
    }

    pub(super) fn check(&self, scope: &ScopeArgs) -> Result<Exit> {
        let verdict = check::check(&self.project(scope)?, &self.cwd);
        let errors = verdict
            .diagnostics
            .iter()
            .filter(|it| it.is_error())
            .count();
        if self.json {
            self.terminal.json(&verdict)?;
        } else {
            self.terminal.diagnostics(&verdict.diagnostics);
            let budget = verdict
                .token_budget
                .map(|budget| format!(" of {budget}"))
                .unwrap_or_default();
            match errors {
                0 => self.terminal.status(
                    "Checked",
                    &format!(
                        "{}, about {}{budget} tokens in every conversation",
                        count(verdict.packages, "package"),
                        verdict.tokens
                    ),
                ),
                _ => self
                    .terminal
                    .status("Failed", &format!("with {}", count(errors, "error"))),
            }
        }
        Ok(if verdict.ok {
            Exit::Success
        } else {
            Exit::Failure
        })
    }
}
