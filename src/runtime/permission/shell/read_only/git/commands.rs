//! Git's commands that only read, each with the options under which that holds.

use crate::runtime::permission::shell::options::Options;

/// What a command does with its operands, and which files' contents it can show.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It shows names and history, and of contents only those of a file that it is given.
    Query,
    /// An operand would make it change something.
    NoOperands,
    /// An operand would become a new ref, unless an option asks for a list.
    Refs,
    /// It shows one value, and a second operand would set it.
    Lookup,
    /// It shows changes if an option asks for them.
    Log,
    /// It shows changes, unless an option asks for a summary.
    Diff,
    /// It is like `Diff`, and also shows any object.
    Show,
    /// It shows any object.
    Object,
    /// It searches the tracked files.
    Search,
}

/// One command of git.
pub(crate) struct GitCommand {
    /// One word, or two such as `stash list`.
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) options: &'static [Options],
}

const fn command(name: &'static str, kind: Kind, options: &'static [Options]) -> GitCommand {
    GitCommand {
        name,
        kind,
        options,
    }
}

/// The options that make `branch` and `tag` list refs.
pub(super) const LISTING: &str =
    "-l --contains --list --merged --no-contains --no-merged --points-at";
/// The options that show, or search, the lines of a change.
pub(super) const PATCH: &str =
    "-G -S -U -W -p -u --check --color-words --function-context --patch --unified --word-diff";
/// The options that show something else in place of those lines.
pub(super) const SUMMARY: &str = "-s --compact-summary --name-only --name-status --no-patch --numstat --quiet --raw \
     --shortstat --stat --summary";

const CHANGES: Options = Options::flags(
    "-R -W -a -b -p -s -u -w -z --check --compact-summary --exit-code --function-context \
     --histogram --ignore-all-space --ignore-blank-lines --ignore-space-change --minimal \
     --name-only --name-status --no-color --no-ext-diff --no-patch --no-prefix --no-renames \
     --no-textconv --numstat --patch --patience --quiet --raw --shortstat --summary",
)
.valued("-G -S --diff-filter")
.optional("-C -M -U --abbrev --color --color-words --find-renames --stat --unified --word-diff");

const COMMITS: Options = Options::flags(
    "-NUM -E -i --all --all-match --ancestry-path --cherry-pick --date-order --first-parent \
     --full-history --invert-grep --left-right --merges --no-merges --reverse --topo-order",
)
.valued("-n --after --author --before --committer --grep --max-count --since --skip --until")
.optional("--branches --remotes --tags");

const LAYOUT: Options = Options::flags("--abbrev-commit --graph --no-decorate --oneline --parents")
    .valued("--date")
    .optional("--decorate --format --pretty");

const REF_FILTERS: Options = Options::flags("-l --list")
    .valued("--format --points-at --sort")
    .optional("--color --contains --merged --no-contains --no-merged");

/// A command of two words comes before the one that is its first word.
pub(crate) const COMMANDS: &[GitCommand] = &[
    command(
        "blame",
        Kind::Query,
        &[
            Options::flags("-c -e -f -l -n -p -s -t -w --line-porcelain --porcelain --show-email")
                .valued("-L --date")
                .optional("-M"),
        ],
    ),
    command(
        "branch",
        Kind::Refs,
        &[
            REF_FILTERS,
            Options::flags("-a -r -v --all --no-color --remotes --show-current --verbose"),
        ],
    ),
    command("cat-file", Kind::Object, &[Options::flags("-e -p -s -t")]),
    command("check-ignore", Kind::Query, &[Options::flags("-q -v")]),
    command("config", Kind::Lookup, &[Options::flags("--get")]),
    command(
        "describe",
        Kind::Query,
        &[Options::flags("--all --always --exact-match --long --tags")
            .valued("--match")
            .optional("--abbrev --dirty")],
    ),
    command(
        "diff",
        Kind::Diff,
        &[CHANGES, Options::flags("--cached --merge-base --staged")],
    ),
    command(
        "for-each-ref",
        Kind::Query,
        &[Options::flags("").valued("--count --format --points-at --sort")],
    ),
    command(
        "grep",
        Kind::Search,
        &[Options::flags(
            "-NUM -E -F -H -I -L -P -W -c -h -i -l -n -o -p -q -v -w --cached --count \
             --files-with-matches --ignore-case --line-number --name-only --no-color",
        )
        .valued("-A -B -C -e")],
    ),
    command(
        "log",
        Kind::Log,
        &[CHANGES, COMMITS, LAYOUT, Options::flags("--follow")],
    ),
    command(
        "ls-files",
        Kind::Query,
        &[Options::flags(
            "-c -d -i -m -o -s -u -z --cached --deleted --directory --error-unmatch \
         --exclude-standard --full-name --ignored --modified --others --stage --unmerged",
        )],
    ),
    command(
        "ls-tree",
        Kind::Query,
        &[Options::flags(
            "-d -l -r -t -z --full-tree --long --name-only",
        )],
    ),
    command(
        "merge-base",
        Kind::Query,
        &[Options::flags("-a --all --fork-point --is-ancestor")],
    ),
    command("reflog show", Kind::Query, &[COMMITS, LAYOUT]),
    command("reflog", Kind::NoOperands, &[COMMITS, LAYOUT]),
    command(
        "remote get-url",
        Kind::Query,
        &[Options::flags("--all --push")],
    ),
    command(
        "remote",
        Kind::NoOperands,
        &[Options::flags("-v --verbose")],
    ),
    command(
        "rev-list",
        Kind::Query,
        &[COMMITS, LAYOUT, Options::flags("--count")],
    ),
    command(
        "rev-parse",
        Kind::Query,
        &[Options::flags(
            "-q --git-common-dir --git-dir --is-inside-work-tree --is-shallow-repository --quiet \
             --show-cdup --show-prefix --show-toplevel --symbolic-full-name --verify",
        )
        .optional("--abbrev-ref --short")],
    ),
    command(
        "shortlog",
        Kind::Query,
        &[
            Options::flags("-NUM -e -n -s --all --email --no-merges --numbered --summary")
                .valued("--author --since --until"),
        ],
    ),
    command(
        "show",
        Kind::Show,
        &[CHANGES, LAYOUT, Options::flags("-NUM")],
    ),
    command(
        "show-ref",
        Kind::Query,
        &[Options::flags("-q --heads --quiet --tags --verify")],
    ),
    command("stash list", Kind::NoOperands, &[LAYOUT]),
    command(
        "status",
        Kind::Query,
        &[
            Options::flags("-b -s -z --branch --long --no-renames --short --show-stash")
                .optional("-u --ignored --porcelain --untracked-files"),
        ],
    ),
    command(
        "symbolic-ref",
        Kind::Lookup,
        &[Options::flags("-q --quiet --short")],
    ),
    command(
        "tag",
        Kind::Refs,
        &[REF_FILTERS, Options::flags("").optional("-n")],
    ),
    command(
        "worktree list",
        Kind::NoOperands,
        &[Options::flags("-v --porcelain")],
    ),
];
