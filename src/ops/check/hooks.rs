//! Hooks that work on their author's machine, and not on everyone's.

use crate::base::code::Code;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::one_line;
use crate::formats::package::Package;
use crate::formats::package::extension::quote_directories;

const MAX_COMMAND_CHARS: usize = 300;

/// Warns of each hook of `package` that Claude Code cannot run from a path with a space in it.
pub(super) fn unquoted_directories(package: &Package) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for hook in &package.extensions.hooks {
        if hook.kind != "command" || hook.args.is_some() {
            continue;
        }
        let quoted = quote_directories(&hook.command);
        if quoted == hook.command {
            continue;
        }

        let message = format!(
            "a {} hook of `{}` leaves a folder unquoted, so in Claude Code it fails under a path with a space",
            hook.event, package.name
        );
        let hint = format!(
            "write its command as `{}`",
            one_line(&quoted, MAX_COMMAND_CHARS)
        );
        warnings.push(Diagnostic::warning(Code::InvalidDefinition, message).hint(hint));
    }
    warnings
}
