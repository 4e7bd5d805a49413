//! What a sync says once, as packages arrive.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::count;
use crate::formats::manifest::Host;
use crate::formats::package::Package;
use crate::link::Linked;
use crate::project::Project;

/// What to say of a package as it arrives. Its mended headers come as one warning.
pub(super) fn of_arrival(package: &Package) -> Vec<Diagnostic> {
    let mut flawed = package.definitions.iter().filter_map(|definition| {
        definition
            .flaws()
            .into_iter()
            .max_by_key(|flaw| flaw.is_misread)
    });
    let first = flawed.next().map(|flaw| {
        let others = Some(flawed.count())
            .filter(|others| *others > 0)
            .map(|others| {
                format!(
                    "{} of `{}` had such a flaw",
                    count(others, "more header"),
                    package.name
                )
            });
        Diagnostic {
            hints: Vec::new(),
            ..flaw.warning
        }
        .detail(
            ["it is installed as its author meant it".to_owned()]
                .into_iter()
                .chain(others),
        )
    });
    package
        .arrival_warnings()
        .into_iter()
        .chain(first)
        .collect()
}

/// What each client still needs from the user.
pub(super) fn of_clients(project: &Project, linked: &Linked) -> Option<Diagnostic> {
    let hosts = &linked.layer(project.scope).manifest.project.hosts;
    let needs = [
        (
            Host::Claude,
            "Claude Code loads these once the folder is trusted and it starts at the root; in CI, pass `--plugin-dir .claude/skills`",
        ),
        (
            Host::Codex,
            "Codex loads the agents once the project is trusted",
        ),
        (Host::Gemini, "Gemini CLI asks you to approve each agent"),
    ];
    let mut lines = needs
        .into_iter()
        .filter(|(host, _)| project.scope == Scope::Project && hosts.contains(host))
        .map(|(_, line)| line.to_owned());
    Some(Diagnostic::note(Code::Todo, lines.next()?).detail(lines))
}
