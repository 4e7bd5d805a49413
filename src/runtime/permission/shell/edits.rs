//! The commands that do no more than `Write` and `Edit` can, and so count as edits.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::options::{Argument, Arguments, Options};
use super::read_only::is_plain_sed_script;
use super::word::Word;
use super::working_directory::destinations;
use crate::runtime::permission::path_policy::PathPolicy;

/// How many files one `rm -r` may remove as an edit.
const MAX_REMOVED: usize = 2_000;

/// The programs that may be edits, with the options that they may then have.
const EDITORS: [(&str, Options); 6] = [
    ("cp", Options::flags("-f -n -v")),
    ("mkdir", Options::flags("-p -v --parents")),
    ("rm", Options::flags("-R -f -r -v --force --recursive")),
    ("rmdir", Options::flags("-v")),
    ("sed", Options::flags("-E -r").optional("-i")),
    ("touch", Options::flags("-c")),
];

/// Returns every file that the command `words` uses in `base`, if it is a plain edit of them.
pub(super) fn edited_files(
    words: &[Word],
    base: &Path,
    policy: &PathPolicy,
) -> Option<Vec<PathBuf>> {
    let name = words.first()?.literal()?;
    let (_, options) = EDITORS.iter().find(|(editor, _)| *editor == name)?;
    let arguments: Result<Vec<_>, _> = words[1..]
        .iter()
        .map(|word| Argument::new(word, base))
        .collect();
    let arguments = Arguments::parse(&arguments.ok()?, &[*options]).ok()?;
    arguments.refuse_loose_wildcard().ok()?;

    let named = match name {
        "sed" => edited_by_sed(&arguments)?,
        "cp" => copied(&arguments, base)?,
        _ => arguments.paths(0),
    };
    let mut files = Vec::new();
    for word in named {
        files.extend(destinations(&word, base, policy)?);
    }

    if name == "rm" {
        return with_all_below(&files);
    }
    Some(files)
}

fn edited_by_sed(arguments: &Arguments) -> Option<Vec<String>> {
    let script = arguments.operands.first()?.as_one_word().ok()?;
    // The suffix of a backup may be a path, and BSD's `sed` takes the next word for it.
    let has_suffix = !arguments.values("-i").is_empty() || !cfg!(target_os = "linux");
    if !arguments.has("-i") || has_suffix || !is_plain_sed_script(script) {
        return None;
    }
    Some(arguments.paths(1))
}

/// Returns the files that `cp` reads and writes. A directory or a link is not taken, since
/// a later command would find links in new places.
fn copied(arguments: &Arguments, base: &Path) -> Option<Vec<String>> {
    let (target, sources) = arguments.operands.split_last()?;
    let target = target.as_one_word().ok()?;

    let mut files = arguments.paths(0);
    for source in sources.iter().flat_map(Argument::readings) {
        let path = base.join(source);
        if path.is_dir() || path.is_symlink() || source.starts_with('~') {
            return None;
        }
        files.push(format!("{target}/{}", path.file_name()?.to_str()?));
    }
    Some(files)
}

fn with_all_below(paths: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let mut files = paths.to_vec();
    for directory in paths.iter().filter(|path| path.is_dir()) {
        for entry in WalkDir::new(directory) {
            files.push(entry.ok()?.into_path());
            if files.len() > MAX_REMOVED {
                return None;
            }
        }
    }
    Some(files)
}
