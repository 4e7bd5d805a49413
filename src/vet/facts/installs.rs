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

    let Some(ecosystem) = ecosystem_of(program, verb) else {
        return Vec::new();
    };
    let (version, rest) = take_version(rest, ecosystem);
    let specs = specs(&rest);
    if specs.is_empty() {
        return vec![Fetch::new(
            EscapeKind::UnpinnedPackage,
            &format!("{program} {verb}"),
        )];
    }

    let mut found = Vec::new();
    for spec in specs {
        let versioned = match version {
            Some(version) => format!("{spec}@{version}"),
            None => spec.to_owned(),
        };
        found.extend(unpinned(&versioned, ecosystem));
    }
    found
}

/// Returns the registry from which `program` installs, if `verb` makes it do so.
fn ecosystem_of(program: &str, verb: &str) -> Option<Ecosystem> {
    // `pip3.12` is pip.
    let program = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match (program, verb) {
        ("npm" | "pnpm" | "yarn" | "bun", _) => Some(Ecosystem::Npm),
        ("pip" | "pipx", "install") | ("uv", _) => Some(Ecosystem::Python),
        ("cargo", "install") => Some(Ecosystem::Cargo),
        ("gem", "install") => Some(Ecosystem::Gem),
        ("go", "install") => Some(Ecosystem::Go),
        _ => None,
    }
}

/// Returns the version that an option among `arguments` asks for, and the other arguments.
fn take_version(arguments: &[String], ecosystem: Ecosystem) -> (Option<&str>, Vec<&str>) {
    let options: &[&str] = match ecosystem {
        Ecosystem::Cargo => &["--version", "--vers"],
        Ecosystem::Gem => &["--version", "-v"],
        Ecosystem::Npm | Ecosystem::Python | Ecosystem::Go => &[],
    };
    let mut version = None;
    let mut others = Vec::new();
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(word) = rest.next().filter(|word| !word.starts_with('#')) {
        if options.contains(&word) {
            version = rest.next();
        } else if let Some((option, value)) = word.split_once('=')
            && options.contains(&option)
        {
            version = Some(value);
        } else {
            others.push(word);
        }
    }
    (version, others)
}

/// Returns the packages that `arguments` name. A file of requirements counts by its name alone.
fn specs<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let mut specs = Vec::new();
    let mut rest = arguments.iter().copied();
    while let Some(word) = rest.next() {
        if word == "-r" || word == "--requirement" {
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
