//! The files from which a shell, an editor or a build tool takes commands to run unasked.

use std::path::Path;

/// Their names, and those of directories that hold such files. Claude Code guards the same ones.
const NAMES: &str = "\
    .bash_aliases .bash_login .bash_logout .bash_profile .bashrc .bazeliskrc .bazelrc \
    .bazelversion .bunfig.toml .cargo .claude.json .devcontainer .devcontainer.json .envrc \
    .gitconfig .gitmodules .husky .idea .lefthook.yaml .lefthook.yml .mcp.json .mvn .npmrc \
    .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs .pre-commit-config.yaml .profile .ripgreprc .vscode \
    .yarn .yarnrc .yarnrc.yml .zlogin .zlogout .zprofile .zshenv .zshrc bunfig.toml \
    gradle-wrapper.properties lefthook.yaml lefthook.yml maven-wrapper.properties \
    pyrightconfig.json";

/// Returns whether `path` is such a file, or is in such a directory.
pub(super) fn is_sensitive(path: &Path) -> bool {
    let has_name = NAMES
        .split_whitespace()
        .any(|name| path.iter().any(|part| part.eq_ignore_ascii_case(name)));
    has_name || path.ancestors().any(|above| above.ends_with(".config/git"))
}
