//! The programs that only read, each with the options under which that holds.
//!
//! An option is left out if it writes, runs a program, follows links, never ends, or takes the
//! name of a file.

use crate::runtime::permission::shell::options::{Options, lists};

/// What a program makes of its operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operands {
    /// They name no file.
    Text,
    /// They are programs to look for on the `PATH`.
    Names,
    /// They are formats. Any other would set the clock.
    DateFormats,
    /// It reads each file, or lists each directory.
    Paths,
    /// It reads the first, and would write a second.
    OnePath,
    /// It reads each file, and all in each directory, through links.
    Trees,
    /// A pattern, and then what `grep` searches.
    Grep,
    /// A pattern, and then what `rg` searches.
    Ripgrep,
    /// A script of `sed`, and then files.
    Sed,
    /// A filter of `jq`, and then files.
    Jq,
}

/// One program, or several that are used alike.
pub(super) struct Program {
    /// Their names, with spaces between.
    pub(super) names: &'static str,
    pub(super) operands: Operands,
    pub(super) options: Options,
}

/// Returns the program called `name`, if it is one that only reads.
pub(super) fn find(name: &str) -> Option<&'static Program> {
    PROGRAMS.iter().find(|program| lists(program.names, name))
}

/// The programs that have no option at all that writes or runs something. They may be given `*`,
/// though a file could be made whose name is an option.
pub(super) const NEVER_WRITE: &str = "cat du grep head ls stat tail wc";

const fn program(names: &'static str, operands: Operands, options: Options) -> Program {
    Program {
        names,
        operands,
        options,
    }
}

pub(super) const PROGRAMS: &[Program] = &[
    program(
        "basename dirname exit false seq sleep true whoami",
        Operands::Text,
        Options::flags(""),
    ),
    program(
        "cat",
        Operands::Paths,
        Options::flags("-A -E -T -b -e -n -s -t -v --number"),
    ),
    program("cmp", Operands::Paths, Options::flags("-b -l -s")),
    program("comm", Operands::Paths, Options::flags("-1 -2 -3")),
    program(
        "cut",
        Operands::Paths,
        Options::flags("-s --complement").valued("-b -c -d -f --delimiter --fields"),
    ),
    program(
        "date",
        Operands::DateFormats,
        Options::flags("-R -u --utc").optional("-I --iso-8601"),
    ),
    program(
        "diff",
        Operands::Trees,
        Options::flags("-B -N -a -b -c -i -p -q -r -s -u -w -y --brief --recursive")
            .valued("-U")
            .optional("--color --unified"),
    ),
    program(
        "du",
        Operands::Paths,
        Options::flags("-a -c -h -k -m -s --apparent-size").valued("-d --exclude --max-depth"),
    ),
    program(
        "file",
        Operands::Paths,
        Options::flags("-b -i --brief --mime --mime-type"),
    ),
    program(
        "grep",
        Operands::Grep,
        Options::flags(
            "-NUM -E -F -G -H -I -L -P -R -Z -a -b -c -h -i -l -n -o -q -r -s -v -w -x --count \
             --extended-regexp --files-with-matches --files-without-match --fixed-strings \
             --ignore-case --invert-match --line-number --no-filename --only-matching --quiet \
             --recursive --with-filename --word-regexp",
        )
        .valued(
            "-A -B -C -e -m --after-context --before-context --binary-files --exclude \
             --exclude-dir --include --max-count --regexp",
        )
        .optional("--color --context"),
    ),
    program(
        "head tail",
        Operands::Paths,
        Options::flags("-NUM -q -v").valued("-c -n --bytes --lines"),
    ),
    program("id", Operands::Text, Options::flags("-G -g -n -u")),
    program(
        "jq",
        Operands::Jq,
        Options::flags(
            "-M -S -a -c -e -j -n -r -s --compact-output --exit-status --null-input --raw-output \
             --slurp --sort-keys --tab",
        ),
    ),
    program(
        "ls",
        Operands::Paths,
        Options::flags(
            "-1 -A -C -F -G -R -S -a -c -d -g -h -i -l -m -n -o -p -r -s -t -u -x --all \
             --almost-all --directory --group-directories-first --human-readable --recursive \
             --reverse",
        )
        .valued("--sort --time-style")
        .optional("--color"),
    ),
    program(
        "md5sum readlink realpath sha1sum sha256sum",
        Operands::Paths,
        Options::flags(""),
    ),
    program(
        "nl",
        Operands::Paths,
        Options::flags("").valued("-b -n -s -v -w"),
    ),
    program(
        "od",
        Operands::Paths,
        Options::flags("-b -c -v -x").valued("-A -N -j -t"),
    ),
    program("paste", Operands::Paths, Options::flags("-s").valued("-d")),
    program("pwd", Operands::Text, Options::flags("-L -P")),
    program(
        "rg",
        Operands::Ripgrep,
        Options::flags(
            "-F -H -I -N -P -S -U -a -c -i -l -n -o -q -s -u -v -w -x --column --count --files \
             --files-with-matches --files-without-match --fixed-strings --heading --hidden \
             --ignore-case --invert-match --json --line-number --multiline --no-filename \
             --no-heading --no-ignore --only-matching --smart-case --word-regexp",
        )
        .valued(
            "-A -B -C -M -T -e -g -m -t --color --context --glob --max-count --max-depth \
             --regexp --sort --type --type-not",
        ),
    ),
    program("sed", Operands::Sed, Options::flags("-E -n -r --quiet")),
    program(
        "sort",
        Operands::Paths,
        Options::flags("-V -b -d -f -g -h -n -r -s -u --numeric-sort --reverse --unique")
            .valued("-k -t --key"),
    ),
    program(
        "stat",
        Operands::Paths,
        Options::flags("-t").valued("-c --format --printf"),
    ),
    program("tr", Operands::Text, Options::flags("-c -d -s")),
    program(
        "tree",
        Operands::Paths,
        Options::flags("-F -a -d -f -h -i -s --dirsfirst --noreport").valued("-I -L -P"),
    ),
    program(
        "uname",
        Operands::Text,
        Options::flags("-a -m -n -o -r -s -v"),
    ),
    program(
        "uniq",
        Operands::OnePath,
        Options::flags("-c -d -i -u --count"),
    ),
    program(
        "wc",
        Operands::Paths,
        Options::flags("-L -c -l -m -w --bytes --chars --lines --words"),
    ),
    program("which", Operands::Names, Options::flags("-a")),
];
