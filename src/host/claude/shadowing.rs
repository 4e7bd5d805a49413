//! Where Claude Code lets a definition from another scope hide the project's.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::formats::definition::{Kind, Namespace};
use crate::link::Linked;

/// A warning for each package and own definition of the project that the client will not use.
pub(crate) fn shadowed_in_client(linked: &Linked) -> Vec<Diagnostic> {
    let project = linked.layer(Scope::Project);
    let user = linked.layer(Scope::User);
    let mut warnings = Vec::new();

    for package in &project.packages {
        let name = &package.name;
        if user.packages.iter().any(|other| other.name == *name) {
            let message = format!("in Claude Code, your user-scope `{name}` hides the project's");
            warnings.push(warning(message).hint(format!("run `skillpm remove -g {name}`")));
        }
    }

    // The client prefers a project's agent to the user's, but the user's skill to a project's.
    for own in &project.own {
        if own.kind != Kind::Agent
            && let Some(users) = linked.own(Scope::User, Namespace::Skills, &own.name)
        {
            let message = format!(
                "in Claude Code, `{}` hides the project's `{}`",
                users.shown, own.shown
            );
            warnings.push(warning(message).hint("rename one of them"));
        }
    }

    for own in &project.own {
        if let Some(managed) = linked.own(Scope::Managed, own.kind.namespace(), &own.name) {
            let message = format!(
                "the managed `{}` hides the project's `{}`",
                managed.shown, own.shown
            );
            warnings.push(warning(message).hint("rename the project's"));
        }
    }
    warnings
}

fn warning(message: String) -> Diagnostic {
    Diagnostic::warning(Code::ShadowedInClient, message)
}
