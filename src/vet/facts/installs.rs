//! Finding the packages that a command installs while it runs.

use super::specs::{Ecosystem, EscapeKind, Fetch, OPTIONS_WITH_VALUES, unpinned};

/// The options with which an installer takes only what a lock of its own pins, or fetches nothing.
const PINNING_OPTIONS: [&str; 5] = [
    "--frozen-lockfile",
    "--immutable",
    "--require-hashes",
    "--no-index",
    "--offline",
];

/// The options of installers that take a value which is no package.
const INSTALL_OPTIONS_WITH_VALUES: [&str; 6] =
    ["-t", "--target", "--cwd", "-c", "--constraint", "--root"];

/// Returns what `program` installs without pinning it, if it is an installer.
pub(super) fn installed_by(program: &str, arguments: &[String]) -> Vec<Fetch> {
    let Some(position) = arguments
        .iter()
        .position(|word| ["install", "i", "add"].contains(&word.as_str()))
    else {
        return Vec::new();
    };
    let (before, verb, rest) = (
        &arguments[..position],
        arguments[position].as_str(),
        &arguments[position + 1..],
    );
    let is_subcommand = before
        .first()
        .is_none_or(|word| word.starts_with('-') || word == "tool" || word == "global");
    let is_pinned = arguments
        .iter()
        .any(|word| PINNING_OPTIONS.contains(&word.as_str()));
    if !is_subcommand || is_pinned {
        return Vec::new();
    }

    let ecosystem = match (program, verb) {
        ("npm" | "pnpm" | "yarn" | "bun", _) => Ecosystem::Npm,
        // An exact version of a crate, a module or a gem passes the same test as Python's.
        ("pip" | "pip3" | "pipx" | "cargo" | "go" | "gem", "install") | ("uv", _) => {
            Ecosystem::Python
        }
        _ => return Vec::new(),
    };
    let specs = specs(rest);
    if specs.is_empty() {
        return vec![Fetch::new(
            EscapeKind::UnpinnedPackage,
            &format!("{program} {verb}"),
        )];
    }

    let mut found = Vec::new();
    for spec in specs {
        let plain = if program == "go" {
            spec.replace("@v", "@")
        } else {
            spec.to_owned()
        };
        found.extend(unpinned(&plain, ecosystem));
    }
    found
}

/// Returns the packages that `arguments` name. A file of requirements counts by its name alone.
fn specs(arguments: &[String]) -> Vec<&str> {
    let mut specs = Vec::new();
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(word) = rest.next() {
        if word.starts_with('#') {
            break;
        } else if word == "-r" || word == "--requirement" {
            specs.extend(rest.next().and_then(|path| path.rsplit('/').next()));
        } else if OPTIONS_WITH_VALUES.contains(&word) || INSTALL_OPTIONS_WITH_VALUES.contains(&word)
        {
            rest.next();
        } else if !word.starts_with('-') {
            specs.push(word);
        }
    }
    specs
}
