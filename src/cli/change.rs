//! The commands that change a scope: showing the plan, getting consent, and saying what was done.

use serde_json::json;

use super::Shell;
use super::args::{ChangeArgs, InstallArgs, OverrideArgs, PatchArgs, ScopeArgs};
use crate::apply::Verb;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::Scope;
use crate::base::text::{count, one_line, quoted};
use crate::formats::manifest::rules::When;
use crate::ops::difference::{Action, Change, DefinitionChange, Side};
use crate::ops::finder::Selection;
use crate::ops::patch::Edits;
use crate::ops::sync::{Consent, Options, Plan, Report, Transaction};
use crate::ops::{bind, stamp};
use crate::sys::fs::canonicalize_lenient;

impl Shell {
    pub(super) fn install(
        &self,
        InstallArgs {
            specs,
            plugins,
            all,
            rename,
            change,
        }: InstallArgs,
    ) -> Result<()> {
        if rename.is_some() && specs.len() > 1 {
            bail!(Code::Todo, "`--as` renames one package"; "install them one at a time");
        }
        let project = self.project(&change.scope)?;
        if specs.is_empty() && !project.manifest_path().exists() {
            bail!(Code::Todo,
                "there is no `{}` to install from", project.show(&project.manifest_path());
                "name a package, as in `skillpm install pr-review`"
            );
        }
        if let Some(stamp) = (specs.is_empty() && !change.force)
            .then(|| stamp::read(&project))
            .flatten()
        {
            return self.conclude(&Report {
                dry_run: change.dry_run,
                total: stamp.inventory.packages.len(),
                diagnostics: stamp.diagnostics,
                ..Report::default()
            });
        }
        let selection = Selection {
            plugins,
            all,
            rename,
        };
        self.change(&change, |it| {
            specs
                .iter()
                .try_for_each(|spec| it.add(spec, &selection, &self.cwd))
        })
    }

    pub(super) fn bind(
        &self,
        OverrideArgs {
            name,
            with,
            when,
            change,
            ..
        }: OverrideArgs,
    ) -> Result<()> {
        let when = When::from_pairs(&when)?;
        match (name, with) {
            (Some(name), Some(with)) => self.change(&change, |it| it.bind(&name, &with, when)),
            (Some(name), None) => self.change(&change, |it| it.unbind(&name, &when)),
            (None, _) => {
                let all = self.across(&change.scope, bind::list)?;
                match &all[..] {
                    _ if self.json => self.terminal.json(&json!({"overrides": all})),
                    [] => self.nothing(
                        "there are no overrides",
                        "add one with `skillpm override NAME WITH`",
                    ),
                    _ => self.terminal.table(
                        ["NAME", "USES", "WHEN", "SCOPE"],
                        all.into_iter().map(|it| {
                            [
                                it.name,
                                it.arm.target,
                                it.arm.when.to_string(),
                                it.scope.to_string(),
                            ]
                        }),
                    ),
                }
            }
        }
    }

    pub(super) fn patch(
        &self,
        PatchArgs {
            name,
            set,
            unset,
            append,
            prepend,
            remove,
            change,
        }: PatchArgs,
    ) -> Result<()> {
        let edits = Edits {
            set,
            unset,
            append,
            prepend,
        };
        self.change(&change, |it| {
            if remove {
                it.unpatch(&name)
            } else {
                it.patch(&name, &edits, &self.cwd)
            }
        })
    }

    pub(super) fn change(
        &self,
        args: &ChangeArgs,
        edit: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        self.change_showing(args, false, edit)
    }

    /// With `diff`, the text of each update is printed too.
    pub(super) fn change_showing(
        &self,
        args: &ChangeArgs,
        diff: bool,
        edit: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let project = self.project(&args.scope)?;
        let mut transaction = Transaction::begin(
            &project,
            Options {
                locked: args.locked,
                dry_run: args.dry_run,
                force: args.force,
            },
        )?;
        edit(&mut transaction)?;
        let plan = transaction.plan()?;
        plan.require_clear()?;
        if project.scope == Scope::Project && project.root != canonicalize_lenient(&self.cwd) {
            self.terminal
                .status("Project", &self.settings.show(&project.root, None));
        }
        self.describe(&plan.report, diff)?;
        if !args.dry_run {
            let consent = if args.yes {
                Consent::Given
            } else {
                self.ask_consent(&plan)?
            };
            let backups = plan.commit(consent)?;
            self.report_approvals(&plan, consent);
            if let Some(folder) = backups {
                self.terminal.diagnostics([&Diagnostic::warning(
                    Code::Todo,
                    format!("what was replaced is kept in `{}`", folder.display()),
                )]);
            }
        }
        self.conclude(&plan.report)
    }

    pub(super) fn outdated(&self, names: &[String], diff: bool, scope: &ScopeArgs) -> Result<()> {
        let project = self.project(scope)?;
        let mut transaction = Transaction::begin(
            &project,
            Options {
                dry_run: true,
                ..Options::default()
            },
        )?;
        transaction.update(names)?;
        let Report {
            packages,
            newer,
            total,
            ..
        } = transaction.plan()?.report;
        if self.json {
            return self
                .terminal
                .json(&json!({"packages": packages, "newer": newer}));
        }
        for change in &packages {
            self.terminal.heading(&title(change))?;
            account(change)
                .iter()
                .try_for_each(|line| self.terminal.print(&format!("  {line}")))?;
            self.terminal
                .stream(&if diff { change.diff() } else { String::new() })?;
        }
        for (name, version) in &newer {
            self.terminal.print(&format!("{name} v{version} is outside the range that is asked for; `skillpm install {name}@latest` takes it"))?;
        }
        if packages.is_empty() {
            self.terminal.status(
                "Fresh",
                &format!("{}, nothing to update", count(total, "package")),
            );
        }
        Ok(())
    }

    fn describe(&self, report: &Report, diff: bool) -> Result<()> {
        for change in &report.packages {
            let verb = match change.action {
                Action::Add => "Adding",
                Action::Update => "Updating",
                Action::Remove => "Removing",
            };
            self.terminal.status(verb, &title(change));
            account(change)
                .iter()
                .for_each(|line| self.terminal.detail(line));
            self.terminal.stream(&if diff && !self.json {
                change.diff()
            } else {
                String::new()
            })?;
        }
        report
            .edits
            .iter()
            .for_each(|(verb, object)| self.terminal.status(verb, object));
        Ok(())
    }

    /// Asks for a yes to all that the plan would allow. It fails if the plan cannot be made without one.
    fn ask_consent(&self, plan: &Plan) -> Result<Consent> {
        let needing: Vec<_> = plan
            .report
            .packages
            .iter()
            .filter(|change| change.needs_consent)
            .collect();
        let mut lines = Vec::new();
        for change in &needing {
            lines.extend(
                gains(change)
                    .iter()
                    .map(|gain| format!("{}: {gain}", change.name)),
            );
        }
        for approval in &plan.approvals {
            for capability in &approval.offered {
                let line = format!("{}: {capability}", approval.subject.name());
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }

        if needing.is_empty() {
            if lines.is_empty() || !self.terminal.can_ask() {
                return Ok(Consent::NotGiven);
            }
            self.terminal.attention(
                "`skillpm run` uses these only if you approve them:",
                &lines.join("\n"),
            );
            return Ok(if self.terminal.confirm("Approve?") {
                Consent::Given
            } else {
                Consent::NotGiven
            });
        }

        let names = quoted(needing.iter().map(|change| &change.name));
        if !self.terminal.can_ask() {
            let refusal = Diagnostic::error(
                Code::Todo,
                format!(
                    "{names} would be allowed to do more, which needs a yes; nothing was changed"
                ),
            );
            return Err(refusal
                .detail(lines)
                .hint("if that is in order, run the command again with `--yes`")
                .into());
        }
        self.terminal.attention(
            &format!("{names} would be allowed to do more:"),
            &lines.join("\n"),
        );
        if !self.terminal.confirm("Go ahead?") {
            bail!(Code::Todo, "nothing was changed");
        }
        Ok(Consent::Given)
    }

    /// Says what a yes approved beyond the changes that were shown, or what still has no yes.
    fn report_approvals(&self, plan: &Plan, consent: Consent) {
        for approval in plan
            .approvals
            .iter()
            .filter(|approval| !approval.offered.is_empty())
        {
            let name = approval.subject.name();
            let is_arrival = plan
                .report
                .packages
                .iter()
                .any(|it| it.name.as_str() == name && it.action == Action::Add);
            match consent {
                Consent::Given if is_arrival => {}
                Consent::Given => {
                    self.terminal.status("Approving", name);
                    let offered: Vec<_> =
                        approval.offered.iter().map(ToString::to_string).collect();
                    for line in capability_lines(&offered) {
                        self.terminal.detail(&line);
                    }
                }
                Consent::NotGiven => {
                    let note = Diagnostic::note(
                        Code::Todo,
                        format!(
                            "`skillpm run` uses the capabilities of `{name}` only once you approve them"
                        ),
                    );
                    self.terminal
                        .diagnostics([&note.hint(format!("run `skillpm trust {name}`"))]);
                }
            }
        }
    }

    fn conclude(&self, report: &Report) -> Result<()> {
        for file in report.files.iter().filter(|_| report.dry_run) {
            let verb = match file.action {
                Verb::Create => "Would create",
                Verb::Update => "Would update",
                Verb::Delete => "Would delete",
            };
            self.terminal.status(verb, &file.path);
        }
        self.terminal.diagnostics(&report.diagnostics);
        let packages = count(report.total, "package");
        match (report.files.is_empty(), report.dry_run) {
            (true, _) => self
                .terminal
                .status("Fresh", &format!("{packages}, nothing to change")),
            (false, true) => self.terminal.status("Dry run", "nothing was changed"),
            (false, false) if report.packages.is_empty() && !report.edits.is_empty() => {
                self.terminal.status(
                    "Finished",
                    &format!("{} changed", count(report.files.len(), "path")),
                )
            }
            (false, false) if report.is_removal() => self.terminal.status(
                "Finished",
                &format!("{} removed", count(report.packages.len(), "package")),
            ),
            (false, false) => self
                .terminal
                .status("Finished", &format!("{packages} installed")),
        }
        if self.json {
            self.terminal.json(report)
        } else {
            Ok(())
        }
    }
}

fn title(change: &Change) -> String {
    let contents = |side: &Side| {
        let counts: Vec<_> = side
            .counts
            .iter()
            .filter(|(_, number)| *number > 0)
            .map(|(kind, number)| count(*number, &kind.to_string()))
            .collect();
        if counts.is_empty() {
            String::new()
        } else {
            format!(": {}", counts.join(", "))
        }
    };
    let named = |side: &Side| {
        format!("{} {}", change.name, side.label)
            .trim_end()
            .to_owned()
    };
    match (&change.from, &change.to) {
        (Some(from), Some(to)) if from.label != to.label => {
            format!("{} -> {}", named(from), to.label)
        }
        (None, Some(to)) => named(to) + &contents(to),
        (from, _) => from.as_ref().map(named).unwrap_or_default(),
    }
}

/// What a yes would allow.
fn gains(change: &Change) -> Vec<String> {
    let tools = change
        .definitions
        .iter()
        .filter(|it| !it.tools_gained.is_empty())
        .map(|it| format!("the agent {} gains {}", it.name, it.tools_gained.join(", ")));
    let code = change
        .changed_code
        .iter()
        .map(|path| format!("`{path}` changes, and it may be run"));
    let gains: Vec<_> = tools
        .chain(change.capabilities_gained.iter().cloned())
        .chain(code)
        .collect();
    if gains.is_empty() {
        vec![
            "its old files are gone, so its agents' tools and its scripts cannot be compared"
                .to_owned(),
        ]
    } else {
        gains
    }
}

/// The lines under a package's title.
fn account(change: &Change) -> Vec<String> {
    let definition = |it: &DefinitionChange| {
        let sign = match it.action {
            Action::Add => '+',
            Action::Update => '~',
            Action::Remove => '-',
        };
        let remarks = [
            (!it.tools_gained.is_empty()).then(|| format!("gains {}", it.tools_gained.join(", "))),
            it.overridden_by
                .as_ref()
                .map(|other| format!("overridden by {other}, which does not get this change")),
            it.patched.then(|| "your patch applies on top".to_owned()),
        ];
        let remarks: Vec<_> = remarks.into_iter().flatten().collect();
        format!(
            "{sign} {} {}{}{}",
            it.kind,
            it.name,
            if remarks.is_empty() { "" } else { ": " },
            remarks.join("; ")
        )
    };
    let mut lines: Vec<_> = change.definitions.iter().map(definition).collect();
    lines.extend(
        change
            .changed_code
            .iter()
            .map(|path| format!("~ code {path}")),
    );
    let others: Vec<_> = change
        .files
        .iter()
        .filter(|path| !change.changed_code.contains(path))
        .collect();
    if !others.is_empty() {
        lines.push(format!("~ {}", quoted(others)));
    }
    lines.extend(
        capability_lines(&change.capabilities_gained)
            .iter()
            .map(|line| format!("+ {line}")),
    );
    lines.extend(
        capability_lines(&change.capabilities_lost)
            .iter()
            .filter(|_| change.to.is_some())
            .map(|line| format!("- {line}")),
    );
    if let [Some(from), Some(to)] = [&change.from, &change.to].map(|side| side.as_ref()?.tokens) {
        lines.extend(
            (from != to).then(|| format!("about {from} -> {to} tokens in every conversation")),
        );
    }
    lines
}

/// One line for each capability, but one for all the `allowed-tools`.
pub(super) fn capability_lines(capabilities: &[String]) -> Vec<String> {
    const GRANT: &str = "allowed-tools ";
    let grants: Vec<_> = capabilities
        .iter()
        .filter_map(|it| it.strip_prefix(GRANT))
        .collect();
    let others = capabilities
        .iter()
        .filter(|it| !it.starts_with(GRANT))
        .map(|it| one_line(it, usize::MAX));
    others
        .chain((!grants.is_empty()).then(|| format!("{GRANT}{}", grants.join(", "))))
        .collect()
}
