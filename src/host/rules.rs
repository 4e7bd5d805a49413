//! Packages' rules, in the directory from which Claude Code loads them.

use super::git_files::protect_from_git;
use super::output::{Area, HostOutput};
use super::profile::{ScopedDir, UserDir};
use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::name::Scope;
use crate::base::text::quoted;
use crate::base::tree::Tree;
use crate::formats::manifest::Host;
use crate::link::Linked;

/// Where rules are loaded from.
pub(super) const RULES_DIR: ScopedDir = ScopedDir {
    project: ".claude/rules",
    user: UserDir::Claude("rules"),
};

/// The hosts that are not known to read that directory.
const HOSTS_WITHOUT_RULES: [Host; 4] = [Host::Codex, Host::Opencode, Host::Gemini, Host::Cursor];

/// Adds a directory to `output` for each package of `scope` that has rules.
pub(super) fn render(linked: &Linked, scope: Scope, output: &mut HostOutput) {
    let mut packages = Vec::new();
    for member in linked.members() {
        let mut tree = Tree::default();
        for rule in &member.rules {
            tree.insert(rule.inside.clone(), rule.file.clone());
        }
        if !tree.is_empty() {
            protect_from_git(Some(&member.package), &mut tree);
            let place = (Area::Rules, member.name().to_string());
            output.folders.insert(place, tree);
            packages.push(member.name());
        }
    }

    let mut hosts = HOSTS_WITHOUT_RULES.to_vec();
    hosts.retain(|host| linked.layer(scope).installs_for(*host));
    if !packages.is_empty() && !hosts.is_empty() {
        let (packages, hosts) = (quoted(packages), quoted(hosts));
        let message = format!("the rules of {packages} do not reach {hosts}");
        let warning = Diagnostic::warning(Code::HostLimitation, message)
            .hint("name the files in `.claude/rules` in the instructions that those hosts read");
        output.warnings.push(warning);
    }
}
