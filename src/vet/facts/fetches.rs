//! Finding, in a command, the code that it fetches and does not pin.
//!
//! A launcher counts wherever it stands in a command, so no list of wrappers such as `env` is needed.

use std::sync::LazyLock;

use regex::Regex;

use super::specs::{Ecosystem, EscapeKind, Fetch, OPTIONS_WITH_VALUES, is_git_url, unpinned};
use super::{installs, words};

/// Matches any text in which [`in_line`] could find something.
static MAY_FETCH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "(?i-u)npx|bun|dlx|npm|uvx|uv |pip|yarn|install|docker|podman|clone|curl|wget|iwr|irm |invoke-";
    Regex::new(pattern).expect("the pattern is valid")
});

static PIPED_DOWNLOAD: LazyLock<Regex> = LazyLock::new(|| {
    let download = "(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)";
    let shell = "(?:sh|bash|zsh|dash|ksh|iex|invoke-expression|pwsh|powershell)";
    let wrapper = r"(?:(?:\S*/)?(?:sudo|env)|-\S+|\w+=\S*)\s+";
    let (start, end) = (r"(?:^|[^a-z0-9_.-])", r"(?:$|[^a-z0-9_./-])");
    let piped = format!(r"{download}\s(?:.*[^|])?\|\s*(?:{wrapper})*(?:\S*/)?{shell}{end}");
    let substituted =
        format!(r#"(?:{shell}|source|eval)\s+(?:-\S+\s+)*["']?[$<]?\(\s*{download}\s"#);
    Regex::new(&format!("(?i){start}(?:{piped}|{substituted})")).expect("the pattern is valid")
});

/// The long options of `docker run` that take no value.
const DOCKER_SWITCHES: [&str; 8] = [
    "--rm",
    "--init",
    "--interactive",
    "--tty",
    "--detach",
    "--privileged",
    "--read-only",
    "--quiet",
];

/// Returns what a line of shell fetches.
pub(super) fn in_line(line: &str) -> Vec<Fetch> {
    let mut found = Vec::new();
    if !MAY_FETCH.is_match(line) {
        return found;
    }
    if PIPED_DOWNLOAD.is_match(line) {
        found.push(Fetch::new(EscapeKind::PipedDownload, line.trim()));
    }
    for command in words::commands(line) {
        found.extend(in_command(&command));
    }
    found
}

/// Returns what a program with its arguments fetches.
pub(super) fn in_command(command: &[String]) -> Vec<Fetch> {
    let only_prints = command
        .first()
        .is_some_and(|first| first == "echo" || first == "printf");

    let mut found = Vec::new();
    for (position, word) in command.iter().enumerate() {
        if word.contains(char::is_whitespace) && (!only_prints || word.contains("$(")) {
            found.extend(in_line(word));
        }
        if only_prints {
            continue;
        }
        for mut fetch in launched_by(&program_name(word), &command[position + 1..]) {
            // `python -m pip` and `uv pip` begin a command as `pip` does.
            let before = command[..position].last();
            fetch.begins_command = before.is_none_or(|before| before == "-m" || before == "uv");
            found.push(fetch);
        }
    }
    found
}

/// Returns `word` in lower case, without a directory or the ending that Windows gives programs.
fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.to_lowercase();
    let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
    name.to_owned()
}

fn launched_by(program: &str, arguments: &[String]) -> Vec<Fetch> {
    let first = arguments.first().map_or("", String::as_str);
    let second = arguments.get(1).map_or("", String::as_str);
    match (program, first, second) {
        ("npx" | "bunx" | "pnpx", _, _) => packages(arguments, Ecosystem::Npm),
        ("pnpm" | "yarn", "dlx", _) | ("npm", "exec" | "x", _) | ("bun", "x", _) => {
            packages(&arguments[1..], Ecosystem::Npm)
        }
        ("uvx", _, _) => packages(arguments, Ecosystem::Python),
        ("pipx", "run", _) => packages(&arguments[1..], Ecosystem::Python),
        ("uv", "tool", "run") => packages(&arguments[2..], Ecosystem::Python),
        ("uv", _, _) if arguments.iter().any(|word| word == "run") => added_packages(arguments),
        ("docker" | "podman", "run" | "pull", _) => Vec::from_iter(image(&arguments[1..])),
        ("docker" | "podman", "container", "run") => Vec::from_iter(image(&arguments[2..])),
        ("git", "clone", _) => {
            let url = arguments
                .iter()
                .find(|word| is_git_url(word) || word.contains("://"));
            Vec::from_iter(url.map(|url| Fetch::new(EscapeKind::UnpinnedGit, url)))
        }
        _ => installs::installed_by(program, arguments),
    }
}

/// Returns the unpinned packages among the arguments of a launcher such as `npx`.
fn packages(arguments: &[String], ecosystem: Ecosystem) -> Vec<Fetch> {
    let mut specs = Vec::new();
    let mut has_main_package = false;
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(word) = rest.next() {
        if !word.starts_with('-') {
            if !has_main_package {
                specs.push(word);
            }
            break;
        }

        let (option, attached) = split_option(word);
        let is_short_package = option == "-p" && ecosystem == Ecosystem::Npm;
        if ["--no-install", "--no", "--offline"].contains(&word) {
            return Vec::new();
        } else if is_short_package || ["--package", "--from", "--spec"].contains(&option) {
            has_main_package = true;
            specs.extend(attached.or_else(|| rest.next()));
        } else if option == "--with" {
            let list = attached.or_else(|| rest.next());
            specs.extend(list.unwrap_or_default().split(','));
        } else if attached.is_none() && (option == "-p" || OPTIONS_WITH_VALUES.contains(&option)) {
            rest.next();
        }
    }
    let specs = specs.into_iter();
    specs.filter_map(|spec| unpinned(spec, ecosystem)).collect()
}

/// Returns the unpinned packages that `uv run` adds with `--with`.
fn added_packages(arguments: &[String]) -> Vec<Fetch> {
    let mut found = Vec::new();
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(word) = rest.next() {
        if let ("--with", attached) = split_option(word) {
            let list = attached.or_else(|| rest.next());
            for spec in list.unwrap_or_default().split(',') {
                found.extend(unpinned(spec, Ecosystem::Python));
            }
        }
    }
    found
}

fn split_option(word: &str) -> (&str, Option<&str>) {
    match word.split_once('=') {
        Some((option, value)) => (option, Some(value)),
        None => (word, None),
    }
}

/// Returns the image among the arguments of `docker run`, unless it has a digest.
fn image(arguments: &[String]) -> Option<Fetch> {
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(word) = rest.next() {
        let Some(letters) = word.strip_prefix('-') else {
            if word.contains("@sha256:") {
                return None;
            }
            return Some(Fetch::new(EscapeKind::UnpinnedImage, word));
        };

        let is_switch =
            DOCKER_SWITCHES.contains(&word) || letters.chars().all(|c| "-itdqP".contains(c));
        let has_value = word.contains('=') || (!letters.starts_with('-') && letters.len() > 2);
        if !is_switch && !has_value {
            rest.next();
        }
    }
    None
}
