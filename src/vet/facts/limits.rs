//! Holding a package against what a policy forbids: escapes, hooks and servers.

use super::escapes;
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::formats::manifest::policy::{self, Policy};
use crate::formats::package::Package;
use crate::formats::package::capability::CapabilityKind;

/// Returns an error for each sort of thing that `package` has and `policy` forbids.
pub(crate) fn forbidden_parts(package: &Package, policy: &Policy) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if policy.forbid_escapes {
        let escapes = escapes::in_what_runs(package);
        let lines = escapes.iter().map(ToString::to_string).collect();
        errors.extend(refusal(package, "code that the lock does not pin", lines));
    }
    if policy.forbid_hooks {
        // A monitor, or a status line, starts by itself as a hook does.
        let kinds = [CapabilityKind::Hook, CapabilityKind::Program];
        errors.extend(refusal(package, "hooks", capabilities(package, &kinds)));
    }
    if policy.forbid_servers {
        let kinds = [CapabilityKind::McpServer, CapabilityKind::LanguageServer];
        errors.extend(refusal(package, "servers", capabilities(package, &kinds)));
    }
    errors
}

fn capabilities(package: &Package, kinds: &[CapabilityKind]) -> Vec<String> {
    let mut all = package.capabilities();
    all.retain(|capability| kinds.contains(&capability.kind));
    all.iter().map(ToString::to_string).collect()
}

/// Returns the error that `package` has `what`, unless no `lines` show that it does.
fn refusal(package: &Package, what: &str, lines: Vec<String>) -> Option<Diagnostic> {
    if lines.is_empty() {
        return None;
    }
    let name = &package.name;
    let message = format!("`{name}` has {what}, which `{}` forbids", policy::FILE);
    let hint = "ask your administrator; if it is installed, drop it with `skillpm remove`";
    let error = Diagnostic::error(Code::PolicyViolation, message);
    Some(error.detail(lines).hint(hint))
}
