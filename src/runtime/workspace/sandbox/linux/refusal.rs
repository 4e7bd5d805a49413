//! Telling from a command's output that the sandbox has refused it a write.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;

/// How programs word a write to a read-only mount, and the removal of a mounted file.
const REFUSALS: [&str; 4] = [
    "read-only file system",
    "erofs",
    "device or resource busy",
    "ebusy",
];

/// Returns a warning if `output` shows a refused write.
pub(super) fn explain(output: &str, has_failed: bool) -> Option<Diagnostic> {
    if !shows_refusal(output, has_failed) {
        return None;
    }
    let message = "the sandbox seems to have refused a write: a command can change only the \
                   project, less its protected files, `/tmp`, and the folders that \
                   `sandbox-writable` lists in the user's `config.toml`";
    let hint = "add a folder with `sandbox-writable = [\"~/FOLDER\"]`, or pass `--sandbox off`";
    Some(Diagnostic::warning(Code::Sandbox, message).hint(hint))
}

/// A command that succeeds may only be printing a text on the subject, so its line must look like
/// an error.
fn shows_refusal(output: &str, has_failed: bool) -> bool {
    let output = output.to_ascii_lowercase();
    for refusal in REFUSALS {
        if output.contains(&format!(": {refusal}\n")) {
            return true;
        }
        if has_failed && output.contains(&format!(" {refusal}")) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_told_from_a_text_about_one() {
        for (output, has_failed, expected) in [
            (
                "touch: cannot touch 'a': Read-only file system\n",
                false,
                true,
            ),
            ("npm error code EROFS\n", true, true),
            (
                "OSError: [Errno 30] Read-only file system: 'a'\n",
                true,
                true,
            ),
            ("It runs on a read-only file system.\n", false, false),
            ("test whereofs failed\n", true, false),
        ] {
            assert_eq!(shows_refusal(output, has_failed), expected, "{output}");
        }
    }
}
