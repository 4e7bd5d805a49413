//! What a sync says once, as packages arrive.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::count;
use crate::formats::package::Package;
use crate::host;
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
    if project.scope != Scope::Project {
        return None;
    }
    let hosts = &linked.layer(project.scope).manifest.project.hosts;
    let mut lines = hosts
        .iter()
        .filter_map(|host| host::profile(*host).first_install_note)
        .map(str::to_owned);
    Some(Diagnostic::note(Code::Todo, lines.next()?).detail(lines))
}
