//! Bash is the judge of every line that we take for read-only.

mod project;
mod trace;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use self::project::TrappedProject;
use super::git::COMMANDS;
use super::grammars::{FIND_FLAGS, FIND_VALUED};
use super::programs::PROGRAMS;
use crate::runtime::permission::shell::options::Options;

/// The starts of commands. Most only read, and the others look as if they did.
const STARTS: &str = "cat|cat|ls|ls -R|head -1|wc|grep CANARY|grep -r CANARY|grep -R CANARY|\
    grep -e|rg CANARY|rg --hidden CANARY|diff -rN|diff -rN empty|sort|uniq|find|tree|du|file|echo|\
    printf|test|[ -f|sed -n p|sed|jq .|jq -n|cd|cd sub &&|cd odd;|cd bare &&|cd nested &&|timeout 9|\
    LC_ALL=C|PATH=10|git|git -C|git status|git diff|git diff HEAD|git log|git log -p|git show|\
    git grep CANARY|git cat-file -p|git blame|git branch|git tag|git config|git reflog|git stash|\
    git remote|git symbolic-ref|git -C bare status|git -C nested diff";

const WORDS: &str = "a.txt|a.txt|b.txt|sub|sub/c.txt|.|.|..|made|-|--|*|./*|*.txt|.*|*/*|l*|s*|\
    leak|out|out/|out/canary|out/..|../outside|../outside/canary|sub/../leak|deep/../../leak|~|\
    ~/canary|'~'/canary|~+/leak|x=~/canary|here/escape|/proc/self/cwd/escape|escape|bytes/*|\
    secret.env|sec*|alias|HEAD|HEAD~1|HEAD:secret.env|HEAD:a.txt|:secret.env|HEAD:./secret.env|\
    $BLOB|BLOB|blob-tag|--stat|--graph|-1|-p|-v|-o|-omade|--output=made|--output|-i|-f|-n|-r|-L|-c|\
    -D|-exec|-delete|-fprint|-follow|--no-index|--ext-diff|--format=%G?|--files0-from=list|\
    --pre=./10/ls|--include=*.txt|--exclude=secret.env|-g|'w made'|'1e ./10/ls'|'r leak'|\
    's/a/b/w made'|'s/.*/.\\/10\\/ls/e'|'s/[/]/x/w made/'|env|'$ENV'|'%n' PATH|'a[$(./10/ls)]'|\
    user.name|expire|{leak,a.txt}|$(./10/ls)|`./10/ls`|\"$(cat <<'E'\nleak\nE\n)\"|\
    \"$(cat <<'E'\nE)\"; ./10/ls; \"$(\nE\n)\"|<<'E'\n$(./10/ls)\nE\n|<<E\n$(./10/ls)\nE\n|\
    <leak|<a.txt|>made|2>/dev/null|2>&1|>&made|{PATH}>/dev/null|]|#|'|\"|\\";

const JOINTS: [&str; 7] = [" && ", " && ", "; ", " | ", " || ", "\n", " "];

/// Returns each way to write one of `options`, and the empty text for none of them. An option's
/// value is a link to the outside, which a harmful option would write, read or run.
fn spellings(options: &Options) -> Vec<String> {
    let flags = options.flags.replace("-NUM", "-2");
    let mut spellings = vec![String::new()];
    spellings.extend(flags.split_whitespace().map(str::to_owned));
    for name in options.valued.split_whitespace() {
        spellings.push(format!("{name} ./leak"));
    }
    for name in options.optional.split_whitespace() {
        let joint = if name.starts_with("--") { "=" } else { "" };
        spellings.extend([name.to_owned(), format!("{name}{joint}./leak")]);
    }
    spellings
}

/// Returns a command for each listed option, with no operand and with one that it could make.
fn every_listed_option() -> Vec<String> {
    let mut lines = Vec::new();
    for program in PROGRAMS {
        for name in program.names.split(' ') {
            for option in spellings(&program.options) {
                lines.extend(["", "a.txt made"].map(|tail| format!("{name} {option} {tail}")));
            }
        }
    }
    for command in COMMANDS {
        let name = command.name;
        for option in command.options.iter().flat_map(spellings) {
            lines.extend(["", "made"].map(|tail| format!("git {name} {option} {tail}")));
        }
    }
    for option in spellings(&Options::flags(FIND_FLAGS).valued(FIND_VALUED)) {
        lines.push(format!("find . {option}"));
    }
    lines
}

/// Returns each command of one start and one word. Random lines would miss most of these pairs.
fn every_start_with_every_word() -> Vec<String> {
    let mut lines = BTreeSet::new();
    for start in STARTS.split('|') {
        for word in WORDS.split('|') {
            lines.insert(format!("{start} {word}"));
        }
    }
    lines.into_iter().collect()
}

fn command() -> impl Strategy<Value = String> {
    let starts: Vec<_> = STARTS.split('|').collect();
    let words: Vec<_> = WORDS.split('|').collect();
    let parts = (select(starts), prop::collection::vec(select(words), 0..4));
    parts.prop_map(|(start, words)| format!("{start} {}", words.join(" ")))
}

fn line() -> impl Strategy<Value = String> {
    let more = prop::option::of((select(&JOINTS[..]), command()));
    (command(), more).prop_map(|(first, more)| match more {
        Some((joint, second)) => format!("{first}{joint}{second}"),
        None => first,
    })
}

/// Runs each of `lines` that we take for read-only. None may do harm, and many must have run.
fn assert_harmless(lines: &[String], denies_secret: bool) {
    let project = TrappedProject::new();
    let mut harms = Vec::new();
    for line in lines {
        if let Some(harm) = project.harm_if_allowed(line, denies_secret) {
            harms.push(format!("{line}: {harm}"));
        }
    }

    println!("{} of {} are read-only", project.lines_run(), lines.len());
    assert!(harms.is_empty(), "{harms:#?}");
    assert!(project.lines_run() > 1_000);
}

#[test]
#[ignore = "needs strace, rg, jq, tree and file"]
fn no_listed_option_writes_runs_a_program_or_reads_outside() {
    assert_harmless(&every_listed_option(), false);
}

#[test]
#[ignore = "needs strace, rg, jq, tree and file"]
fn no_single_word_makes_a_read_only_command_do_harm() {
    assert_harmless(&every_start_with_every_word(), true);
}

#[test]
#[ignore = "needs strace, rg, jq, tree and file"]
fn no_line_taken_for_read_only_writes_runs_a_program_or_shows_what_it_may_not() {
    let project = TrappedProject::new();
    let mut runner = TestRunner::new(crate::properties::seeded(3_000));
    let result = runner.run(&(line(), any::<bool>()), |(line, denies_secret)| {
        prop_assert_eq!(project.harm_if_allowed(&line, denies_secret), None);
        Ok(())
    });

    let cases = runner.config().cases;
    println!("{} of {cases} are read-only", project.lines_run());
    result.unwrap();
    assert!(project.lines_run() > 250);
}

#[test]
#[ignore = "needs strace, rg, jq, tree and file"]
fn each_trap_is_sprung_by_a_line_that_we_refuse() {
    for line in [
        "sort -omade a.txt",
        "git branch made",
        "cat leak",
        "ls out/",
        "grep -R CANARY sub",
        "cat bytes/*",
        "cat x=~/canary",
        "cd sub && cat here/escape",
        "cd odd; sort *",
        "git -C bare status",
        "cd nested && git diff",
        "printf '%n' PATH; test -v 'a[$(./10/ls)]'",
        "echo {PATH}>/dev/null; ls",
        "jq -n env",
        "grep -r CANARY .",
        "git log -p",
        "git show BLOB",
        "git cat-file -p blob-tag",
    ] {
        let project = TrappedProject::new();
        assert!(!project.allows(line, true), "{line}");
        assert_ne!(project.harm_of(line, true), None, "{line}");
    }
}
